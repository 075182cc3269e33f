"""Public collections of datasets, fetched by name."""

import gzip
import re
import sys
from pathlib import Path
from typing import Any

import fsbench
from fsbench_plugins.datasets.catalogue import catalogue, load_listed
from fsbench_plugins.datasets.download import AbsentError, fetch, offline_folder

PMLB_URL = "https://github.com/EpistasisLab/pmlb/raw/master/datasets/{name}/{name}.tsv.gz"
_OTHER_NAMES = {"asu:lung_discrete": "asu:lung_small", "weka:segment": "weka:segment-challenge"}
_RETIRED = "_deprecated_"


def _listed(collection: str, name: str) -> Any:
    wanted = _OTHER_NAMES.get(f"{collection}:{name}", f"{collection}:{name}")
    for key, row in catalogue().items():
        if key.lower() == wanted.lower():
            return load_listed(row)
    names = ", ".join(key.partition(":")[2] for key in catalogue() if key.startswith(f"{collection}:"))
    raise fsbench.InputError(f"there is no dataset {name!r} in {collection}. Choose from: {names}.")


def asu(name: str) -> Any:
    """Arizona State University's feature selection collection, as in asu:colon."""
    return _listed("asu", name)


def weka(name: str) -> Any:
    """The example files of Weka, as in weka:vote."""
    return _listed("weka", name)


def pmlb(name: str) -> dict[str, Any]:
    """A table from the Penn Machine Learning Benchmarks, as in pmlb:sonar."""
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise fsbench.InputError(f"{name!r} is not a PMLB name, which has only letters, digits and _ . + -")
    try:
        advice = f"Check the name; PMLB renames a set that it withdraws to {_RETIRED}{name}."
        path = fetch(f"pmlb/{name}.tsv.gz", PMLB_URL.format(name=name), if_absent=advice)
    except AbsentError:
        if not name.startswith(_RETIRED) and _pmlb_metadata(_RETIRED + name):
            raise fsbench.InputError(
                f"PMLB has deprecated {name}, and keeps it as {_RETIRED}{name}. To use it all the same, "
                f"ask for pmlb:{_RETIRED}{name}."
            ) from None
        raise
    offline = offline_folder()
    about = _pmlb_metadata(name, download=not (offline and path.is_relative_to(offline)))
    if not about:
        print(
            f"warning: there is no {_metadata_file(name)}, so every column of pmlb:{name} is read as a "
            "number. Name those that are categories in `categorical`.",
            file=sys.stderr,
        )
    with gzip.open(path, "rt", encoding="utf-8") as file:
        header = set(file.readline().rstrip("\r\n").split("\t"))
    features = [feature for feature in about.get("features") or () if isinstance(feature, dict)]
    coded = [
        one.get("name") for one in features if str(one.get("type")).lower() in ("categorical", "nominal")
    ]
    task = about.get("task") if about.get("task") in ("classification", "regression") else None
    if task == "classification":
        coded.append("target")
    credit = "Penn Machine Learning Benchmarks (Olson et al. 2017; Romano et al. 2021)"
    categorical = [column for column in coded if column in header]
    return {"path": path, "target": "target", "categorical": categorical, "credit": credit, "task": task}


def _metadata_file(name: str) -> str:
    return f"pmlb/{name}/metadata.yaml"


def _pmlb_metadata(name: str, download: bool = True) -> dict[str, Any]:
    """What PMLB says of a set, whose table has only codes for its categories. Empty if it says nothing."""
    file, offline = _metadata_file(name), offline_folder()
    if not (download or (offline and (offline / file).is_file())):
        return {}
    url = PMLB_URL.format(name=name).rpartition("/")[0] + "/metadata.yaml"
    try:
        return _read_yaml(fetch(file, url, check=lambda path: "features" in _read_yaml(path)))
    except AbsentError:
        return {}


def _read_yaml(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        read = YAML(typ="base").load(path.read_bytes())  # all as text, so that a column 01 keeps its name
    except YAMLError:
        return {}
    return read if isinstance(read, dict) else {}
