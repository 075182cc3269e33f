"""Sees what outside code reads inside a worker: modules, files, folders and environment variables.

It keeps a graph. A method points to what was read while it ran, and a source file to what was read while its
code was on the stack. So a second method that finds a module or a value already loaded still depends on it.
"""

import builtins
import importlib.util
import os
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from fsbench.hashing.code_hash import module_of, outside_code
from fsbench.hashing.fingerprint import digest
from fsbench.hashing.inputs import ABSENT, Input, Inputs, current_value, source_hash
from fsbench.hashing.origins import file_of, in_standard_library, is_library, origin_of, path_in_site
from fsbench.registry import LOAD_EVENT

Owner = int | Input
"""A method's id, or a source file."""

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_NEVER_INPUTS = ("/proc/", "/sys/", "/dev/")
_CACHE_SUFFIXES = (".pyc", ".nbi", ".nbc")
_READ_VARIABLES = {"get", "getenv", "__contains__", "setdefault", "pop", "expandvars"}
_READ_VARIABLES |= {"convert", "substitute", "safe_substitute"}
"""The standard library's functions that read a variable for their caller, and not for themselves."""
_NOT_DATA = re.compile(r"\.(py|so|dll|dylib)$|\.so\.|-info[/\\]")
_BETWEEN_WORDS = re.compile(r"^file:|[\s=<|;&?'\"]")


class Watcher:
    def __init__(self, report: Callable[[int, Inputs], None], real_paths: Mapping[str, str]) -> None:
        """`report` gets each method's inputs once. `real_paths` names the originals of copied files."""
        self._report, self._real_paths = report, real_paths
        self._edges: dict[Owner, set[Input]] = defaultdict(set)
        self._values: dict[Input, str] = {}
        self._reported: dict[int, set[Input]] = defaultdict(set)
        self._up_to_date: set[int] = set()
        self._undecided: list[tuple[list[Owner], Input, str, int | None]] = []
        self._written: set[str] = set()
        self._temporary: list[str] = []
        self._method: int | None = None
        self._busy = threading.local()
        self._folder, self._environment = Path.cwd(), dict(os.environ)
        self._copies_environment_at: tuple[CodeType, int] | None = None
        self._sender = (os.getpid(), threading.get_ident())

    def install(self) -> None:
        """Begin watching, for as long as the process lives."""
        handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            "os.mkdir": self._on_write,
            "tempfile.mkdtemp": self._temporary.append,
            "os.rename": lambda _, target, *rest: self._on_write(target),
            "sqlite3.connect": self._on_command,
            "ctypes.dlopen": self.mention,
            "subprocess.Popen": lambda _, arguments, folder, *rest: self._on_command(arguments, folder),
            "os.system": self._on_command,
            LOAD_EVENT: self.add_code,
        }

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                self._guarded(handlers[event], *arguments)

        sys.addaudithook(audit)
        # Python has no event for an import that finds its module loaded, a test for a path, or a variable.
        self._watch_imports()
        self._after(importlib, "import_module", self._on_import_module)
        for name in ("exists", "isfile", "isdir"):
            self._after(os.path, name, self._on_path_test)
        for name in ("stat", "lstat", "access"):
            self._after(os, name, self._on_path_test)
        self._after(os, "readlink", self._on_link)
        # A library that reads from C passes the path through one of these first.
        self._after(os, "fspath", self._on_path_use)
        self._after(os.path, "expanduser", self._on_path_use)
        self._after(importlib.util, "find_spec", self._on_find_spec)
        self._after(type(os.environ), "__getitem__", self._on_variable)
        self._after(type(os.environ), "keys", self._on_all_variables)
        self._compile_own_files_afresh()

    @contextmanager
    def running(self, method: int | None) -> Iterator[None]:
        """Put what is read inside down to this method. With None, only to the files that read it."""
        outer, self._method, succeeded = self._method, method, False
        try:
            yield
            succeeded = True
        finally:
            self._guarded(self._decide, succeeded)
            self._method = outer

    def add_source(self, file: str, source: bytes) -> None:
        """Take note of the very text that a module is run from."""
        self._values[Input("file", self._real_paths.get(file, file))] = source_hash(source)

    def add_code(self, value: Any) -> None:
        """The running method is made of this object's classes and functions."""
        if self._method is not None:
            self._link([self._method], self._modules(map(module_of, outside_code(value))))

    def mention(self, value: Any) -> None:
        """A file that is named in a parameter or a command may be read where no event shows it, as from C."""
        if isinstance(value, dict | list | tuple):
            for item in value.values() if isinstance(value, dict) else value:
                self.mention(item)
        elif (read := self._path_input("file", value)) and os.path.isfile(read.name):  # noqa: PTH113
            self._suspect(read)

    def inputs_of_file(self, file: str) -> Inputs:
        return self._reach(self._source(file))

    def _guarded(self, handler: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
        """Handlers read files too, which must not count."""
        if not getattr(self._busy, "now", False):
            self._busy.now = True
            try:
                handler(*arguments, **keywords)
            finally:
                self._busy.now = False

    def _after(self, holder: Any, name: str, handler: Callable[..., None]) -> None:
        """Have `handler(caller's frame, result, *arguments)` follow each call, even one that raises."""
        original = getattr(holder, name)

        @wraps(original)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            result = None
            try:
                result = original(*arguments, **keywords)
                return result
            finally:
                self._guarded(handler, sys._getframe().f_back, result, *arguments, **keywords)

        setattr(holder, name, watched)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if original in able:
                able.add(watched)

    def _watch_imports(self) -> None:
        """Libraries import inside functions that run in every fit, so each statement is looked at once."""
        original, seen = builtins.__import__, set()

        def watched(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            if level == 0 and is_library(name):
                return original(name, globals, locals, fromlist, level)
            caller, module = sys._getframe().f_back, None
            statement = (caller and caller.f_code.co_filename, name, level, self._method, *(fromlist or ()))
            try:
                module = original(name, globals, locals, fromlist, level)
                return module
            finally:
                if statement not in seen and not getattr(self._busy, "now", False):
                    self._guarded(self._on_import, caller, module, name, fromlist)
                    if module is not None:
                        seen.add(statement)

        builtins.__import__ = watched

    def _compile_own_files_afresh(self) -> None:
        """A .pyc file passes for current after an edit that keeps the size, within the same second."""
        original = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if is_library(name) or origin_of(loader.path) != "own":
                return original(loader, name)
            source = loader.get_data(loader.path)
            self.add_source(loader.path, source)
            return loader.source_to_code(source, loader.path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _on_open(self, path: Any, _mode: Any, flags: int) -> None:
        if flags & os.O_RDWR and flags & os.O_APPEND:
            self.mention(path)
        elif flags & _WRITING:
            self._on_write(path)
        elif (read := self._path_input("file", path)) and (owners := self._owners()):
            value = self._values.get(read) or current_value(read)
            if value == ABSENT:
                self._suspect(read)
                return
            self._values[read] = value
            self._link(owners, [read])
            self._send()  # now, since the step may never end

    def _on_write(self, path: Any, *_: Any) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            self._written.add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100 (it also removes `..`)

    def _on_listing(self, path: Any) -> None:
        for frame in _stack(sys._getframe()):
            if "importlib" in frame.f_code.co_filename and "resources" not in frame.f_code.co_filename:
                return  # a search for a module or a distribution, whose result is seen as an import
            if self._source(frame.f_code.co_filename):
                break
        if read := self._path_input("folder", "." if path is None else path):
            self._link(self._owners(), [read])

    def _on_path_test(
        self, caller: FrameType, found: Any, path: Any = None, *_: Any, dir_fd: Any = None, **__: Any
    ) -> None:
        """A path that is missing would be read once it appears. One that is there counts when it is read."""
        while caller.f_back and _passes_on(caller):
            caller = caller.f_back
        if dir_fd is not None:
            return
        if origin_of(caller.f_code.co_filename) == "own":
            if not found and (read := self._path_input("exists", path)):
                self._suspect(read)
        elif found:
            self._on_path_use(caller, found, path)
        elif _works_for_own_code(caller) and (read := self._path_input("file", path)) and read.kind == "file":
            self._suspect(read)

    def _on_path_use(self, caller: FrameType, _result: Any, path: Any = None) -> None:
        if _works_for_own_code(caller) and not str(path).endswith(".py"):
            self.mention(path)

    def _on_link(self, caller: FrameType, target: Any, path: Any = None, **_: Any) -> None:
        """Where a plugin's own file lies is no input, or the project could not move."""
        while caller.f_back and _passes_on(caller):
            caller = caller.f_back
        file = caller.f_code.co_filename
        is_own = target is not None and (origin_of(file) == "own" or _works_for_own_code(caller))
        if is_own and (read := self._path_input("link", path)) and not Path(file).is_relative_to(read.name):
            self._suspect(read)

    def _on_command(self, command: Any, folder: Any = None) -> None:
        for argument in command if isinstance(command, list | tuple) else [command]:
            if isinstance(argument, str | bytes | os.PathLike):
                words = [os.fsdecode(argument), *_BETWEEN_WORDS.split(os.fsdecode(argument))]
                self.mention([Path(os.fsdecode(folder), word) for word in words] if folder else words)

    def _on_find_spec(self, caller: FrameType, _spec: Any, name: str, package: Any = None) -> None:
        if (
            origin_of(caller.f_code.co_filename) == "own"
            and not name.startswith(".")
            and not is_library(name)
        ):
            self._link(self._owners(), [Input("package", name.partition(".")[0])])

    def _suspect(self, read: Input) -> None:
        """Count a path as an input, unless the step goes on to change it."""
        value = self._values.get(read) or current_value(read)
        self._undecided.append((self._owners(), read, value, _modified(self._folder / read.name)))

    def _on_variable(self, caller: FrameType, _value: Any, _environ: Any, name: str) -> None:
        while caller.f_back and caller.f_code.co_name in _READ_VARIABLES:
            if not in_standard_library(caller.f_code.co_filename):
                break
            caller = caller.f_back
        if (
            origin_of(caller.f_code.co_filename) == "own"
            and isinstance(name, str)
            and (caller.f_code, caller.f_lasti) != self._copies_environment_at
        ):
            self._undecided.append(
                (self._owners(), Input("variable", name), digest(self._environment.get(name)), None)
            )

    def _on_all_variables(self, caller: FrameType, *_: Any) -> None:
        """A copy of the environment for a subprocess does not depend on each of its variables."""
        self._copies_environment_at = (caller.f_code, caller.f_lasti)

    def _on_import(self, caller: FrameType | None, module: Any, name: str, fromlist: Any) -> None:
        if fromlist:
            name = getattr(module, "__name__", name)
        self._imported(caller, name, [f"{name}.{member}" for member in fromlist or ()])

    def _on_import_module(self, caller: FrameType, module: Any, name: str, package: Any = None) -> None:
        self._imported(caller, getattr(module, "__name__", name), [])

    def _imported(self, caller: FrameType | None, name: str, members: list[str]) -> None:
        if is_library(name) or caller is None:
            return
        importer = caller.f_code.co_filename
        reads, origin = self._modules([name, *members]), origin_of(importer)
        if origin == "own" and name not in sys.modules:
            reads.append(Input("package", name.partition(".")[0]))  # optional, and may yet be installed
        if source := self._source(importer):
            self._link([source], reads)
        # Unpickling imports what a method refers to. A library imports other packages for itself.
        for_method = origin == "own" or caller.f_globals.get("__package__") in (
            "cloudpickle",
            "fsbench.runner",
        )
        if self._method is not None:
            self._link([self._method], [read for read in reads if for_method or read.kind == "file"])

    def _modules(self, names: Iterable[str]) -> list[Input]:
        """The files of these modules and of their parents, and the packages that they are installed with."""
        reads = []
        for name in names:
            while name and name != "__main__":
                if (file := file_of(sys.modules.get(name))) and origin_of(file) == "own":
                    reads.append(Input("file", self._real_paths.get(file, file)))
                elif file and origin_of(file) == "installed":
                    reads.append(Input("package", name.partition(".")[0]))
                    reads += filter(None, [self._source(file)])
                name = name.rpartition(".")[0]
        return reads

    def _source(self, file: str) -> Input | None:
        """The node of a source file whose code can run here."""
        if (read := Input("file", self._real_paths.get(file, file))) in self._values:
            return read
        if file.endswith(".py") and origin_of(file) == "installed":
            return Input("installed", str(path_in_site(file)))
        return None

    def _path_input(self, kind: Any, path: Any) -> Input | None:
        if not isinstance(path, str | bytes | os.PathLike):
            return None
        given = os.fsdecode(path)
        whole = os.path.abspath(given)  # noqa: PTH100
        if whole.startswith(_NEVER_INPUTS) or whole.endswith(_CACHE_SUFFIXES):
            return None
        if (origin := origin_of(whole)) != "own":
            is_data = kind == "file" and origin == "installed" and not _NOT_DATA.search(whole)
            return Input("installed", str(path_in_site(whole))) if is_data else None
        if whole.startswith(tuple(self._temporary)) or (kind != "folder" and self._is_output(whole)):
            return None
        # A relative path stays so, since the next run may start in another folder.
        return Input(kind, self._real_paths.get(given, given if Path.cwd() == self._folder else whole))

    def _is_output(self, path: str) -> bool:
        return os.path.abspath(path) in self._written  # noqa: PTH100

    def _owners(self) -> list[Owner]:
        owners: list[Owner] = [] if self._method is None else [self._method]
        for frame in _stack(sys._getframe()):
            file = frame.f_code.co_filename
            if (read := Input("file", self._real_paths.get(file, file))) in self._values:
                # It may leave what it reads in a helper that other methods share.
                owners += [read, *(one for one in self._edges[read] if _is_own_source(one))]
            elif frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
                # What a package reads while it is imported is its own affair, whoever imported it first.
                return list(filter(None, [self._source(file)]))
            elif loader := self._source(file):
                owners.append(loader)
        return owners

    def _link(self, owners: Iterable[Owner], reads: list[Input]) -> None:
        for owner in owners:
            if not self._edges[owner].issuperset(reads):
                self._edges[owner].update(reads)
                self._up_to_date.clear()

    def _decide(self, succeeded: bool) -> None:
        """At a step's end. What it went on to write is no input, and a failure is only retried when asked."""
        undecided, self._undecided = self._undecided, []
        for owners, read, value, modified in undecided:
            if read.kind != "variable" and (
                self._is_output(read.name) or _modified(self._folder / read.name) != modified
            ):
                continue
            if succeeded or read.kind == "file":
                self._values.setdefault(read, value)
                self._link(owners, [read])
        self._send()

    def _send(self) -> None:
        method = self._method
        if method is None or method in self._up_to_date:
            return
        if (os.getpid(), threading.get_ident()) != self._sender:
            return  # a plugin's own thread or process must not write to the pipe
        self._up_to_date.add(method)
        new = {
            read: value for read, value in self._reach(method).items() if read not in self._reported[method]
        }
        if new:
            self._reported[method].update(new)
            self._report(method, new)

    def _reach(self, start: Owner | None) -> dict[Input, str]:
        reached = {start} if isinstance(start, Input) else set()
        waiting = [] if start is None else [start]
        while waiting:
            new = self._edges.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        for read in reached - self._values.keys():
            self._values[read] = current_value(read)
        return {read: self._values[read] for read in reached}


def _passes_on(frame: FrameType) -> bool:
    return in_standard_library(frame.f_code.co_filename) or frame.f_code.co_filename == __file__


def _works_for_own_code(frame: FrameType) -> bool:
    """Whether a frame is a library's, in a call that a plugin's own code made."""
    if _passes_on(frame) or origin_of(frame.f_code.co_filename) == "own":
        return False
    for outer in _stack(frame):
        if origin_of(outer.f_code.co_filename) == "own":
            return True
        if outer.f_code.co_name == "<module>" or outer.f_globals.get("__package__") == "fsbench.runner":
            break
    return False


def _is_own_source(read: Input) -> bool:
    return read.kind == "file" and read.name.endswith(".py")


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except (OSError, ValueError):
        return None


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back
