"""Reads a board of format 1 as one of format 2. Its files are never rewritten."""

from collections.abc import Mapping
from typing import Any

from fsbench.hashing.fingerprint import digest


def current_terms(written: Mapping[str, Any]) -> dict[str, Any]:
    """The terms in a board.json. Newer entries hold hashes of the result, so it must never change."""
    terms = dict(written["terms"])
    if written["format"] == 1:
        terms |= {"task": "classification", "models": terms["classifiers"]}
        del terms["classifiers"]
    return terms


def current_entry(entry: Any, written: Mapping[str, Any], hashes: Mapping[str, str]) -> Any:
    """An entry of format 1 has one hash, for the terms of all datasets. `written` is its board.json."""
    if not isinstance(entry["terms"], str):
        return entry
    holds = entry["terms"] == digest(written["terms"])
    return entry | {"terms": dict(hashes) if holds else {}}
