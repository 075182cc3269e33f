"""Finds the methods that the argument of `fsbench check` stands for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fsbench.errors import InputError, pick, unknown
from fsbench.local_plugins import PluginFile
from fsbench.methods.building import kind_of_model
from fsbench.methods.parameters import construct
from fsbench.registry import Kind, Registry
from fsbench.tasks.by_name import TASKS

_MODELS = tuple(task.model_kind for task in TASKS.values())
_CHECKED: tuple[Kind, ...] = ("selector", *_MODELS)


def find_methods(
    name_or_file: str, plugins: Sequence[Path], params: dict[str, Any], task: str | None
) -> tuple[Registry, list[tuple[Kind, str, Any]]]:
    """A registry with the plugin files loaded, and each method's kind, name and target."""
    has_folder = Path(name_or_file).name != name_or_file
    is_file = name_or_file.endswith(".py") or (":" not in name_or_file and has_folder)
    if is_file and Path(name_or_file).is_dir():
        raise InputError(f"{name_or_file} is a folder. Give the .py file in it that holds the hooks.")
    files = [PluginFile.read(path) for path in plugins]
    if is_file:
        files.append(PluginFile.read(Path(name_or_file)))
    registry = Registry(files)
    for file in files:
        for fault in registry.broken:
            if fault.startswith(f"plugin {file.path.name} "):
                raise InputError(fault)
    found = _in_file(registry, files[-1].path) if is_file else _named(registry, name_or_file, params)
    kinds = ("selector", pick("task", task, TASKS).model_kind) if task else _CHECKED
    if not (methods := [method for method in found if method[0] in kinds]):
        raise InputError(f"{name_or_file} has no {' or '.join(kinds)}. Leave out --task.")
    return registry, methods


def _in_file(registry: Registry, path: Path) -> list[tuple[Kind, str, Any]]:
    """What the file registers, even if the package that it belongs to is installed and registers it too."""
    methods = [
        (kind, claim.name, claim.target)
        for kind in _CHECKED
        for claims in registry.registrations[kind].values()
        for claim in claims
        if claim.provider == path.name
    ]
    if not methods:
        raise InputError(
            f"{path.name} registers no selector or model. Add to it:\n\n@fsbench.hookimpl\n"
            'def fsbench_selectors():\n    return {"my_name": MySelector}'
        )
    return methods


def _named(registry: Registry, name: str, params: dict[str, Any]) -> list[tuple[Kind, str, Any]]:
    if kinds := [kind for kind in _CHECKED if name in registry.names(kind)]:
        return [(kind, name, name) for kind in kinds]
    if ":" not in name:
        known = dict.fromkeys(each for kind in _CHECKED for each in registry.names(kind))
        hint = unknown("selector or model", name, known)
        hint += " Install its package, or give the path of its .py file."
        raise InputError("\n".join([hint, *(f"Note: {fault}" for fault in registry.broken)]))
    target = registry.load("selector", name)
    if hasattr(target, "get_support") or not (hasattr(target, "predict") or hasattr(target, "fit_predict")):
        return [("selector", name, target)]
    declared = kind_of_model(construct(target, params))
    return [(next((kind for kind in _MODELS if kind == declared), "classifier"), name, target)]
