"""Expands an entry such as `{domain: radiomics}` or `{wide: true}` into the named datasets that it means."""

from collections.abc import Iterator
from contextlib import contextmanager

from fsbench.catalogue import EVERY_DOMAIN, loose_name, matching
from fsbench.data.spec import DatasetSpec
from fsbench.errors import InputError, within
from fsbench.registry import Registry
from fsbench.suite.schema import Suite


def expanded_datasets(suite: Suite, registry: Registry) -> list[tuple[int, DatasetSpec]]:
    """Each dataset, with the position of its entry. One that has an entry of its own is not added again."""
    taken = {loose_name(spec.label) for spec in suite.datasets if not spec.is_set}
    expanded = []
    for position, spec in enumerate(suite.datasets):
        if not spec.is_set:
            expanded.append((position, spec))
            continue
        with within("datasets", position, "domain"):
            domains, task = spec.domain or [EVERY_DOMAIN], suite.task_type.dataset_task
            names = matching(registry.named_datasets(), domains, task, spec.wide)
            if not names:
                raise InputError(
                    f"no {suite.task} dataset is of this kind. `fsbench list` shows what there is."
                )
        shared = {key: getattr(spec, key) for key in spec.model_fields_set - {"domain", "wide"}}
        for name in names:
            if loose_name(name) not in taken:
                taken.add(loose_name(name))
                expanded.append((position, DatasetSpec.model_validate({**shared, "use": name})))
    return expanded


@contextmanager
def naming_member(spec: DatasetSpec, entry: DatasetSpec) -> Iterator[None]:
    """An entry's line does not say which of its datasets is at fault, so the message must."""
    try:
        yield
    except InputError as error:
        if not entry.is_set:
            raise
        raise InputError(f"{spec.label}: {error}", error.at) from error
