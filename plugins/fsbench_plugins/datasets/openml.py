"""Datasets on OpenML. scikit-learn downloads and caches them, and fsbench reads them as any ARFF file."""

import gzip
import hashlib
import json
import re
import sys
import warnings
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import fsbench
from fsbench_plugins.datasets.download import cache_folder, offline_folder


class _Record(NamedTuple):
    about: dict[str, Any]
    columns: list[dict[str, Any]]
    path: Path


def openml(number: str, column: str | None = None, target: str | int | None = None) -> dict[str, Any]:
    """A dataset on OpenML by its id, as in openml:61."""
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise fsbench.InputError(
            f"give the id from the dataset's OpenML page, as in openml:61, not {number!r}."
        )
    data_id, offline = int(number), offline_folder()
    record = (offline and _cached(offline, data_id)) or _cached(cache_folder(), data_id) or _download(data_id)
    about = record.about
    if about.get("status", "active") != "active":
        warnings.warn(
            f"OpenML marks dataset {data_id} as inactive; it may have a later version.", stacklevel=2
        )
    defaults = [one for one in record.columns if one["is_target"] == "true"]
    if target is None and column is None and len(defaults) != 1:
        names = ", ".join(one["name"] for one in defaults)
        cause = f"several targets for it ({names})" if defaults else "no target for it"
        rest = ", and the others in `drop`" if defaults else ""
        raise fsbench.InputError(f"OpenML names {cause}. Name one in `target`{rest}.")
    creator = about.get("creator", [])
    credit = [
        ", ".join(creator) if isinstance(creator, list) else creator,
        f"OpenML {data_id} ({about['name']})",
    ]
    # Columns go by number, since OpenML may spell a name otherwise than the file does.
    ignored = [one for one in record.columns if "true" in (one["is_ignore"], one["is_row_identifier"])]
    # Numbers may be codes of classes, so only a nominal target tells the task.
    is_nominal = not (target or column) and defaults[0].get("data_type") == "nominal"
    return {
        "task": "classification" if is_nominal else None,
        "path": record.path,
        "target": target or column or int(defaults[0]["index"]) + 1,
        "drop": [int(one["index"]) + 1 for one in ignored],
        "credit": "; ".join(filter(None, credit)),
    }


def _cached(home: Path, data_id: int) -> _Record | None:
    """What scikit-learn has saved of a dataset in this folder, if all of it is there and whole."""
    try:
        about = _json(next(home.glob(f"openml/**/json/data/{data_id}.gz")))["data_set_description"]
        columns = _json(next(home.glob(f"openml/**/json/data/features/{data_id}.gz")))["data_features"]
        # Its versions name the table's file differently.
        start = f"openml/**/download/{about['file_id']}"
        for path in (*home.glob(f"{start}.gz"), *home.glob(f"{start}/*.gz")):
            with gzip.open(path) as file:
                if hashlib.file_digest(file, "md5").hexdigest() == about["md5_checksum"]:
                    return _Record(about, columns["feature"], path)
    except (StopIteration, OSError, EOFError, zlib.error, ValueError, KeyError):
        pass
    return None


def _json(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def _download(data_id: int) -> _Record:
    from sklearn.datasets import fetch_openml

    print(f"Downloading dataset {data_id} from OpenML", file=sys.stderr)
    home, cause = cache_folder(), "what arrived is not the published file"
    try:
        with warnings.catch_warnings(action="ignore"):
            fetch_openml(data_id=data_id, data_home=home, target_column=None, parser="liac-arff", n_retries=1)
    except Exception as error:  # it also parses the file, which need not succeed
        cause = str(error)
    if record := _cached(home, data_id):
        return record
    folder = (offline_folder() or home) / "openml"
    raise fsbench.InputError(
        f"could not download dataset {data_id} from OpenML ({cause}). To work offline, run this once on a "
        f"connected machine and copy the folder openml from its cache to {folder}"
    )
