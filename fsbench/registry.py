"""Finds plugins and says which one provides each name."""

import ast
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, get_args

import pluggy

from fsbench import hookspecs
from fsbench.catalogue import NamedDataset
from fsbench.errors import InputError, unknown
from fsbench.local_plugins import PluginFile, import_beside

Kind = Literal["selector", "classifier", "regressor", "clusterer", "preprocessor", "dataset", "metric"]
KINDS: tuple[Kind, ...] = get_args(Kind)
LOAD_EVENT = "fsbench.load"
"""The audit event by which a worker sees that one method builds another by name."""


@dataclass(frozen=True)
class Registration:
    """One registered name. `target` is the object, or a "module:Name" string not yet imported."""

    name: str
    target: object
    provider: str

    def summary(self) -> str:
        """The first line of its docstring. A "module:Name" is read from its file, which is not imported."""
        text = getattr(self.target, "__doc__", None)
        if isinstance(self.target, str):
            text = _docstring_in_file(*self.target.partition(":")[::2])
        return (text or "").strip().partition("\n")[0]


class Registry:
    """The installed plugins and a suite's local plugin files."""

    def __init__(self, files: Sequence[PluginFile] = ()) -> None:
        self.files = tuple(files)
        self.broken: list[str] = []
        self.registrations: dict[Kind, dict[str, list[Registration]]] = {kind: {} for kind in KINDS}
        for point in entry_points(group="fsbench"):
            self._add(f"{point.dist.name} {point.dist.version}" if point.dist else point.name, point.load)
        twins: list[str] = []
        if self.files:
            import_beside(self.files)
        for file in self.files:
            self._add(file.path.name, partial(file.load, twins.count(file.path.stem)))
            twins.append(file.path.stem)

    def _add(self, provider: str, load: Callable[[], object]) -> None:
        # A manager per plugin, so that a fault in one leaves the others whole.
        manager = pluggy.PluginManager("fsbench")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(load(), name=provider)
            manager.check_pending()
            offers = [
                (kind, Registration(str(name), target, provider))
                for kind in KINDS
                for mapping in getattr(manager.hook, f"fsbench_{kind}s")()
                for name, target in mapping.items()
            ]
        except (Exception, SystemExit) as error:
            self.broken.append(f"plugin {provider} did not load: {type(error).__name__}: {error}")
            return
        for kind, offer in offers:
            self.registrations[kind].setdefault(offer.name, []).append(offer)

    def names(self, kind: Kind) -> list[str]:
        return sorted(self.registrations[kind])

    def named_datasets(self) -> dict[str, NamedDataset]:
        """The datasets that say what they are without being loaded, in the order of registration."""
        firsts = (claims[0] for claims in self.registrations["dataset"].values())
        return {claim.name: claim.target for claim in firsts if isinstance(claim.target, NamedDataset)}

    def is_built_in(self, kind: Kind, name: str) -> bool:
        return self.provider(kind, name).startswith("fsbench ")

    def provider(self, kind: Kind, name: object) -> str:
        """The package or file that registered a name; empty for anything else."""
        claims = self.registrations[kind].get(name) if isinstance(name, str) else None
        return claims[0].provider if claims else ""

    def clashes(self, local_only: bool = False) -> list[str]:
        """A message for each name that more than one plugin claims, or that a local file claims again."""
        local = {file.path.name for file in self.files}
        return [
            _clash(kind, claims)
            for kind in KINDS
            for claims in self.registrations[kind].values()
            if len(claims) > 1 and (not local_only or claims[-1].provider in local)
        ]

    def load(self, kind: Kind, name: str) -> Any:
        """The object behind a registered name or, for any other name with a colon, an import path."""
        claims = self.registrations[kind].get(name, [])
        if len(claims) > 1:
            raise InputError(_clash(kind, claims))
        if not claims and (kind == "dataset" or ":" not in name):
            hint = unknown(kind, name, self.names(kind)) + " `fsbench list` shows what is registered."
            if "." in name and kind != "dataset":
                hint += f" An import path has a colon: {':'.join(name.rsplit('.', 1))!r}."
            raise InputError("\n".join([hint, *(f"Note: {fault}" for fault in self.broken)]))
        target = claims[0].target if claims else name
        try:
            loaded = pkgutil.resolve_name(target) if isinstance(target, str) else target
        except (Exception, SystemExit) as error:
            raise InputError(
                f"cannot import {kind} {target!r}: {type(error).__name__}: {error}. Check the spelling, and "
                "that its package is installed or its file is listed under `plugins`."
            ) from error
        sys.audit(LOAD_EVENT, loaded)
        return loaded

    @contextmanager
    def active(self) -> Iterator[None]:
        """Serve `make_selector` and `make_classifier` from here, so that wrappers can name local plugins."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)


_active: ContextVar[Registry | None] = ContextVar("registry", default=None)
_installed = cache(Registry)


def current_registry() -> Registry:
    return _active.get() or _installed()


def _docstring_in_file(module: str, name: str) -> str | None:
    with suppress(Exception):  # a description is a courtesy; a broken target is reported when it is used
        top, *inner = module.split(".")
        spec: Any = find_spec(top)
        for part in inner:
            spec = PathFinder.find_spec(part, spec.submodule_search_locations)
        for node in ast.parse(Path(spec.origin).read_bytes()).body:
            # A constant is described by the function of the same name, as a metric is.
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name in (name, name.lower()):
                return ast.get_docstring(node)
    return None


def _clash(kind: Kind, claims: list[Registration]) -> str:
    providers = " and ".join(claim.provider for claim in claims)
    return (
        f"the {kind} name {claims[0].name!r} is claimed by both {providers}. Rename it in one, or remove one."
    )
