"""Numbers, names and lists as they are worded in messages and reports."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

MISSING = "-"


def plain(text: str) -> str:
    """One line, without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]", " ", text)


def quote(text: object, longest: int = 60) -> str:
    """Users' text in quotes, shortened, with control characters made visible."""
    text = str(text)
    return repr(text if len(text) <= longest else text[: longest - 3] + "...")


def option_value(text: str) -> str:
    """A name as both a suite and a shell would take it."""
    if re.fullmatch(r"[^\W\d][\w.-]*", text):
        return text
    return f'"{text}"' if "'" in text else f"'{text}'"


def number(value: Any, digits: int = 3, signed: bool = False) -> str:
    if pd.isna(value):
        return MISSING
    sign = "+" if signed and round(value, digits) else ""
    return format(value, f"{sign}z.{digits}f" if abs(value) < 1e7 else f"{sign}.3g")


def amount(value: Any) -> str:
    """A number in unknown units, to five figures."""
    return MISSING if pd.isna(value) else f"{value:#.5g}".rstrip(".")


def interval(value: Any, low: Any, high: Any, digits: int, signed: bool = False) -> str:
    centre = number(value, digits, signed)
    if pd.isna(value) or pd.isna(low) or low == high:
        return centre
    return f"{centre} [{number(low, digits, signed)}, {number(high, digits, signed)}]"


def percent(share: Any) -> str:
    """Only all is 100%, and only none is 0%."""
    if pd.isna(share):
        return MISSING
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < share <= 0.005 else f"{share:.0%}"


def p_value(p: Any) -> str:
    if pd.isna(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def duration(seconds: Any) -> str:
    if pd.isna(seconds):
        return ""
    if seconds < 0.9995:
        value, unit = seconds * 1000, "ms"
    elif seconds < 100:
        value, unit = seconds, "s"
    elif seconds < 6000:
        value, unit = seconds / 60, "min"
    else:
        value, unit = seconds / 3600, "h"
    return f"{value:.1f} {unit}" if value < 9.95 else f"{value:.0f} {unit}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 9 others"."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} others"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_few(items: Iterable[object], shown: int = 5, quoted: bool = True) -> str:
    """Examples of the values in a user's data, as in "'a', 'b' and 9 more"."""
    every = list(items)
    more = f" and {len(every) - shown:,} more" if len(every) > shown else ""
    return ", ".join(map(quote if quoted else str, every[:shown])) + more


def terminal_width() -> int:
    return shutil.get_terminal_size(fallback=(120, 24)).columns


def paragraphs(sentences: Iterable[str]) -> str:
    """Sentences for a terminal, each starting its own line."""
    wrap = textwrap.TextWrapper(
        min(terminal_width(), 100), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrap.fill(plain(sentence)) for sentence in sentences)


def say(text: str) -> None:
    """Print a note or a line of progress. Standard output is kept for results."""
    print(text, file=sys.stderr, flush=True)
