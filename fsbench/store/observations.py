"""What outside code was seen to read, and what its trial showed."""

import json
from collections.abc import Mapping
from typing import Any

from fsbench.hashing.inputs import Input, Inputs
from fsbench.store.database import Store


def add_inputs(store: Store, key: str, inputs: Inputs, place: str) -> None:
    """`place` stands for where the code lay, from which it may have worked out an absolute path."""
    rows = [(key, *read, value, place) for read, value in inputs.items()]
    store.db.executemany("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, ?, ?)", rows)


def read_inputs(store: Store, key: str) -> list[tuple[Input, str, str]]:
    """Each input, its value and its place. An input that changed during a run has several values."""
    rows = store.db.execute("SELECT kind, name, value, place FROM inputs WHERE key = ?", (key,))
    return [(Input(kind, name), value, place) for kind, name, value, place in rows]


def add_trial(store: Store, key: str, answer: Mapping[str, Any], inputs: Inputs) -> None:
    row = (key, json.dumps(answer), json.dumps(list(inputs.items())))
    store.db.execute("REPLACE INTO trials VALUES (?, ?, ?)", row)


def read_trial(store: Store, key: str) -> tuple[dict[str, Any], Inputs] | None:
    for answer, inputs in store.db.execute("SELECT answer, inputs FROM trials WHERE key = ?", (key,)):
        return json.loads(answer), {Input(*read): value for read, value in json.loads(inputs)}
    return None
