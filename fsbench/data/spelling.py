"""How people write missing values, numbers, dates and categories."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from fsbench.data.references import loose
from fsbench.data.table import Factor, Floats, Indices, Table, spell
from fsbench.text import quote

MISSING_WHERE_DECLARED = frozenset({"", "?", "<null>"})
"""Where the source lists its categories, any other word is one of them."""
_SPREADSHEET_ERRORS = (
    "#n/a #div/0! #value! #num! #null! #ref! #name? #nv #wert! #zahl! #bezug! #valeur! #nombre! #nul! "
    "#n/d #\xa1div/0! #\xa1valor! #valor! #valore! #n/b #waarde!"
)
ALWAYS_MISSING = MISSING_WHERE_DECLARED | {"<na>", "nan", "\\n", *_SPREADSHEET_ERRORS.split()}
MAYBE_MISSING = frozenset({"na", "n/a", "n.a.", "null", "."})
"""Missing in a feature, but as a label among words each may be a class."""
MISSING_AMONG_NUMBERS = (
    ALWAYS_MISSING | MAYBE_MISSING | {"none", "missing", "-nan", "-", "--", "\u2013", "\u2014"}
)
TRUTH = {"true": 1.0, "false": 0.0}
UNSEEN = -1
"""The index of a level that is not among the known ones."""

_MONTH = (
    r"(jan(uary?)?|feb(ruary?)?|mar(ch)?|apr(il)?|ma[yi]|ju(n[ei]?|l[yi]?)|aug(ust)?|sep(t|tember)?"
    r"|o[ck]t(ober)?|nov(ember)?|de[cz](ember)?|m\xe4rz?|mrz)\.?"
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[a-z]{2,3}t)?([+-]\d\d:?(\d\d)?)?"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(\d\d)?\d\d"
_DATES = (
    r"\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?",
    rf"\d\d?(?P<b>[-/]|\. ?)\d\d?(?P=b){_YEAR}",
    r"(19|20)\d\d-(0\d|1[012])|(0?\d|1[012])/(19|20)\d\d",
    r"\d{4}[\u5e74\ub144] ?\d\d?[\u6708\uc6d4] ?\d\d?[\u65e5\uc77c]",
    rf"(\d{{4}}[- ])?{_DAY}[-./ ]*{_MONTH}([-,/ ]*{_YEAR})?",
    rf"{_MONTH}[-/ ]+({_DAY},? +({_TIME} )?)?{_YEAR}",
)
DATE = re.compile(rf"{_WEEKDAY}({'|'.join(_DATES)})([t,: ]+{_TIME})?|{_TIME}", re.IGNORECASE)

MEASUREMENT = re.compile(
    r"[<>~\u2264\u2265(]?=? ?[-+]?\d+([.,]\d+)* ?(\xb0?[^\W\d]{1,7}(/\w{1,4})?|[)*\xb0-]|\xb1 ?[\d.,]+)?"
)
"""A number with a unit, a limit or a footnote's mark."""


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019\xa0\u202f\u2009]\d{{3}})+"
    sign, currency = r"[-+\u2212\u2013]", "[$\u20ac\xa3\xa5]"
    return re.compile(
        rf"(?P<sign>{sign})?(?:{currency}\s?(?P<late_sign>{sign})?)?(?=[{decimal}]?\d)"
        rf"(?P<whole>{grouped}|\d*)(?:[{decimal}](?P<fraction>\d*))?(?:(?:[eE]|D(?=[-+]))(?P<power>[-+]?\d{{1,3}}))?"
        rf"\s?(?:(?P<percent>%)|{currency})?"
    )


_NUMBER_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def missing_where_declared(factor: Factor) -> frozenset[str]:
    return frozenset({""}) if factor.literal else MISSING_WHERE_DECLARED


def is_number_or_truth(word: str) -> bool:
    return word.lower() in TRUTH or read_number(word, ".") is not None


def read_number(word: str, decimal: str) -> float | None:
    """A number with separated thousands, a currency, a percent sign or a typographic minus; else None."""
    if word.lower().lstrip("+-") in ("inf", "infinity"):
        return -np.inf if word[0] == "-" else np.inf
    if not (found := _NUMBER_PATTERNS[decimal].fullmatch(word)):
        return None
    digits = re.sub(r"\D", "", found["whole"])
    power = int(found["power"] or 0) - (2 if found["percent"] else 0)
    value = float(f"0{digits}.{found['fraction'] or 0}e{power}")
    return value if (found["sign"] or found["late_sign"] or "+") == "+" else -value


def decimal_marks_shown(words: Iterable[str]) -> set[str]:
    """The decimal marks without which some word would not be a number."""
    shown: set[str] = set()
    for word in words:
        if "," in word or "." in word:
            fitting = [mark for mark in ".," if read_number(word, mark) is not None]
            shown.update(fitting if len(fitting) == 1 else ())
    return shown


def decimal_mark(numbers: Floats, words: Iterable[str]) -> str | None:
    """The mark that cells show, where no reader has told it. `numbers` were parsed with a point."""
    if (np.nan_to_num(numbers, posinf=0, neginf=0) % 1).any():
        return "."
    shown = decimal_marks_shown(words)
    return shown.pop() if len(shown) == 1 else None


def decimal_mark_of(table: Table) -> str | None:
    numbers = table.numbers.data if table.is_sparse else table.numbers
    return table.decimal or decimal_mark(numbers[:1000], table.words)


def two_readings(word: str) -> str:
    """Sentences for an error on a number that can be read with either mark."""
    return (
        f"{quote(word)} may be {read_number(word, '.'):g} or {read_number(word, ','):g}. "
        "Set `decimal` to '.' or ',' to say which mark the file uses for decimals."
    )


def canonical(text: str) -> str:
    """Text for matching ids and markers, in which 7, 7.0 and 007 are the same, as are s1 and S1."""
    with suppress(ValueError):
        if "_" not in text and (number := float(text)) == number:
            return str(int(text)) if text.isdigit() else spell(number)
    return loose(text)


def spelling_variants(factor: Factor) -> list[list[str]]:
    """Each set of levels that differ only in case or spaces, the commonest spelling first."""
    alike = defaultdict(list)
    for level, _ in sorted(zip(factor.levels, factor.counts(), strict=True), key=lambda pair: -pair[1]):
        alike[loose(level)].append(level)
    return [spellings for spellings in alike.values() if len(spellings) > 1]


def case_may_matter(factor: Factor, variants: list[list[str]]) -> bool:
    """Whether case looks deliberate: the genotypes AA and Aa, the vowels hid and hId, or an alphabet."""
    evenly_spaced = [{" ".join(s.split()) for s in spellings} for spellings in variants]
    cased = [spellings for spellings in evenly_spaced if len(spellings) > 1]
    if not cased:
        return False
    is_all_that_differs = len({loose(level) for level in factor.levels} - {""}) == 1
    is_alphabet = sum(len(min(spellings)) == 1 for spellings in cased) > 10
    is_mixed_inside = any(s[0].islower() and not s.islower() for spellings in cased for s in spellings)
    return is_all_that_differs or is_alphabet or is_mixed_inside


def merged(factor: Factor, variants: list[list[str]]) -> Factor:
    commonest = {spelling: spellings[0] for spellings in variants for spelling in spellings}
    return factor.renamed([commonest.get(level, level) for level in factor.levels])


def match_levels(levels: Sequence[str], known: Sequence[str]) -> Indices:
    """Each level's index among the known ones, or UNSEEN. Case and spacing may differ if only one fits."""
    exact = {level: index for index, level in enumerate(known)}
    near: dict[str, int] = {}
    for index, level in enumerate(map(_level_key, known)):
        near[level] = UNSEEN if level in near else index
    return np.array([exact.get(level, near.get(_level_key(level), UNSEEN)) for level in levels], np.intp)


def _level_key(level: str) -> str:
    return canonical(str(TRUTH.get(level.lower(), level)))
