"""Brings a store of format 1 to format 2."""

import json
import sqlite3
from contextlib import closing

_STATEMENTS = (
    "ALTER TABLE datasets RENAME COLUMN labels TO target",
    "ALTER TABLE datasets ADD COLUMN type TEXT NOT NULL DEFAULT '<i4'",
    "ALTER TABLE predictions RENAME COLUMN labels TO predicted",
    "ALTER TABLE predictions ADD COLUMN type TEXT NOT NULL DEFAULT '<i4'",
    "ALTER TABLE cells RENAME COLUMN classifier TO model",
    "CREATE TABLE IF NOT EXISTS inputs (key TEXT, kind TEXT, name TEXT, value TEXT, place TEXT, "
    "PRIMARY KEY (key, kind, name, value, place)) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS trials (key TEXT PRIMARY KEY, answer TEXT, inputs TEXT)",
    "PRAGMA user_version = 2",
)


def from_format_1(db: sqlite3.Connection, in_place: bool) -> sqlite3.Connection:
    """Only a run rewrites the file. A reader gets a temporary copy, so that the folder may be read-only."""
    if not in_place:
        with closing(db) as original:
            original.backup(db := sqlite3.connect(""))
    with db:
        db.execute("BEGIN IMMEDIATE")
        if db.execute("PRAGMA user_version").fetchone() != (1,):  # a run has migrated it meanwhile
            return db
        for statement in _STATEMENTS:
            db.execute(statement)
        for (description,) in db.execute("SELECT description FROM study").fetchall():
            db.execute("UPDATE study SET description = ?", (_described_anew(description, db),))
    return db


def _described_anew(description: str, db: sqlite3.Connection) -> str:
    study = json.loads(description)
    ids = study.pop("ids")
    # Format 1 lists only the selectors that declared this. The others show it in their fits.
    unranked = db.execute(
        "SELECT DISTINCT selector FROM selections WHERE failure IS NULL AND ranking IS NULL"
    )
    subset_only = {*ids["subset_only"], *(selector for (selector,) in unranked)}
    for selector, selector_id in zip(study["selectors"], ids["selectors"], strict=True):
        selector["subset_only"] = selector_id in subset_only
    for dataset, layout in zip(study["datasets"], study.pop("layouts"), strict=True):
        dataset["deepest_auto"] = layout["deepest_auto"]
        study.setdefault("folds", []).append(layout["folds"])
    study["models"], study["model_kind"] = study.pop("classifiers"), "classifier"
    study["suite"]["task"], study["cv"]["starts"] = "classification", 1
    return json.dumps(study)
