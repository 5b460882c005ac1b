"""How far the people in a designer's own survey agree: raw agreement, PABAK and ICC."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from levelscope.formats.tables.table import Table, TableSource, is_gap, read_table
from levelscope.formats.text import plain_name
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.notes import about
from levelscope.runtime.options import Command, Line, Option
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import listed, table_lines

_LONG_COLUMNS = (
    ("rater", "participant", "person", "player", "judge"),
    ("item", "pair", "level", "question"),
    ("answer", "choice", "rating", "score", "response"),
)
_ABOUT_RATERS = re.compile(
    r"(\w+_)?(age|gender|sex|comments?|notes?|remarks?|feedback|e_?mail(_address)?|timestamp|date|country|experience)"
    r"|(first_|last_|user_?)?name|id|group|occupation|consent|(start|completion)_time|duration|"
)
_NEITHER = {"equal", "same", "tie", "neither", "both"}
_NUMBER = re.compile(r"-?[\d.]+(e[-+]\d+)?")


@dataclass(frozen=True)
class Agreement(Brief):
    """How far a survey's raters agree. The ICC is None where the answers have no order."""

    raters: int
    items: int
    categories: int
    raw_agreement: float  # The share of pairs of raters who gave an item the same answer.
    pabak: float
    icc: float | None  # ICC(2,1): two-way random effects, absolute agreement, one rater
    icc_mean: float | None  # ICC(2,k): of the mean of all raters
    icc_p: float | None
    chose_intended: float | None
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@public
def agreement(
    survey: Annotated[TableSource, Option(metavar="SURVEY.csv")],
    *,
    intended: Annotated[str | None, Option(metavar="ANSWER")] = None,
    categories: int | None = None,
) -> Agreement:
    """Say how far the people in a survey agree.

    Args:
        survey: A table with the columns rater, item and answer, or a row for each rater and a column for each item.
        intended: The answer that you hoped for.
        categories: The number of answers on offer, if some were never chosen.

    Returns:
        An Agreement, with the raw agreement from 0 to 1, PABAK and the ICC.

    Raises:
        InputError: The table cannot be read, or no item has answers from two people.

    Example:
        >>> import pandas
        >>> survey = pandas.DataFrame({"rater": [1, 2], "a": ["left", "left"], "b": ["right", "right"]})
        >>> levelscope.agreement(survey).raw_agreement
        1.0
    """
    table = _table_with_numbered_columns(survey) or read_table(survey)
    path, notes = table.path, list[str]()
    answers, wanted = _read_answers(table, notes)
    if intended is not None:
        wanted = pd.Series(_answer(intended), answers.index)
    given = answers.to_numpy()
    names = sorted({answer for answer in given.ravel() if isinstance(answer, str)})
    words = [name for name in names if not _NUMBER.fullmatch(name) and name not in _NEITHER]
    if words and any(map(_NUMBER.fullmatch, names)):
        raise InputError(f"{path}: some answers are numbers, but {words[0]!r} is not")
    counts = np.array([(given == name).sum(axis=1) for name in names]).reshape(len(names), len(given)).T
    pairs = counts.sum(axis=1) * (counts.sum(axis=1) - 1)
    if not pairs.any():
        raise InputError(f"{path}: no item has answers from two people")
    categories = max(len(names), 2) if categories is None else categories
    require_range("categories", categories, max(len(names), 2))
    raw = float(((counts * (counts - 1)).sum(axis=1)[pairs > 0] / pairs[pairs > 0]).mean())
    complete, scale = answers.dropna(axis=1), _as_numbers(names)
    if scale is None:
        notes.append(
            about("statistics", "ICC needs answers in an order: numbers, or two choices with or without `equal`.")
        )
    elif complete.shape != answers.shape:
        notes.append(about("statistics", f"ICC uses the {complete.shape[1]} people who answered every item."))
    icc = (None, None, None) if scale is None else intraclass(complete.map(scale.get).to_numpy(float))
    if icc[0] is not None and icc[1] is None:
        notes.append(
            about(
                "statistics",
                "The ICC of the raters' mean has no value, as they differ more than chance would have them.",
            )
        )
    chose = None if wanted is None else float(answers.eq(wanted, axis=0).sum().sum() / counts.sum())
    pabak = (categories * raw - 1) / (categories - 1)
    return Agreement(answers.shape[1], len(answers), categories, raw, pabak, *icc, chose, notes)


def intraclass(ratings: Array) -> tuple[float | None, float | None, float | None]:
    """ICC(2,1), ICC(2,k) and the p of their F-test, from [item, rater] ratings."""
    items, raters = ratings.shape
    if min(items, raters) < 2 or not np.ptp(ratings):
        return None, None, None
    by_item, by_rater = ratings.mean(axis=1), ratings.mean(axis=0)
    between, among = raters * by_item.var(ddof=1), items * by_rater.var(ddof=1)
    freedom = (items - 1) * (raters - 1)
    error = ((ratings - by_item[:, None] - by_rater + ratings.mean()) ** 2).sum() / freedom
    with np.errstate(all="ignore"):
        single = (between - error) / (between + (raters - 1) * error + raters * (among - error) / items)
        found = (
            single,
            (between - error) / max(between + (among - error) / items, 0.0),
            fdtrc(items - 1, freedom, between / error),
        )
    one, mean, p = (float(value) if np.isfinite(value) else None for value in found)
    return one, mean, p


def _answer(text: str) -> str | None:
    try:
        return None if is_gap(text) else f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return plain_name(text) + "".join(re.findall(r"[+-]+$", text.strip()))  # A+ is not A-.


def _as_numbers(names: list[str]) -> dict[Any, float] | None:
    try:
        return {name: float(name) for name in names}
    except ValueError:
        sides = [name for name in names if name not in _NEITHER]
        return {name: 0.5 if name in _NEITHER else sides.index(name) for name in names} if len(sides) <= 2 else None


def _read_answers(table: Table, notes: list[str]) -> tuple[pd.DataFrame, "pd.Series[Any] | None"]:
    """Answers by item and rater, and each item's intended answer if the table has them."""
    path = table.path
    columns = [next((name for name in names if name in table.header), "") for names in _LONG_COLUMNS]
    if not all(columns):
        return _wide_answers(table, notes), None
    raters, items = (list(map(plain_name, table.texts(name))) for name in columns[:2])
    long = pd.DataFrame({"rater": raters, "item": items, "answer": list(map(_answer, table.texts(columns[2])))})
    if (nameless := np.flatnonzero((long["rater"] == "") | (long["item"] == ""))).size:
        raise InputError(f"{path}, line {table.lines[nameless[0]]}: it names no {columns[0]} or no {columns[1]}")
    if (again := np.flatnonzero(long.duplicated(["rater", "item"]))).size:
        raise InputError(
            f"{path}, line {table.lines[again[0]]}: {raters[again[0]]} has answered {items[again[0]]} already"
        )
    answers = long.pivot(index="item", columns="rater", values="answer").astype(object)
    if "intended" not in table.header:
        return answers, None
    return answers, pd.Series(list(map(_answer, table.texts("intended"))), items).groupby(level=0).first()


def _table_with_numbered_columns(source: TableSource) -> Table | None:
    """A header such as `rater, 1, 2, 3` would pass for a row of values."""
    for name in (*_LONG_COLUMNS[0], *_LONG_COLUMNS[1]):
        with suppress(InputError):
            table = read_table(source, required=[name])
            others = [other for other in table.header if other != name and not _ABOUT_RATERS.fullmatch(other)]
            if len(others) > 1 and all(other.isdecimal() for other in others):
                return table
    return None


def _wide_answers(table: Table, notes: list[str]) -> pd.DataFrame:
    key = next((name for name in table.header if name in (*_LONG_COLUMNS[0], *_LONG_COLUMNS[1])), None)
    left_out = [name for name in table.header if _ABOUT_RATERS.fullmatch(name)]
    columns = {name: list(map(_answer, table.texts(name))) for name in table.header if name not in (key, *left_out)}
    if key is None or len(columns) < 2:
        raise InputError(
            f"{table.path}: expected the columns rater, item and answer; or a column named rater and one for each item;"
            " or a column named item and one for each rater"
        )
    if odd := _odd_column(columns):
        raise InputError(f"{table.path}: the column {odd!r} has answers unlike all the others; take it out, or mend it")
    if named := listed(list(filter(None, left_out))):
        notes.append(about("reading", f"These columns hold no answers, and are left out: {named}."))
    answers = pd.DataFrame(list(columns.values()), dtype=object).dropna(how="all").dropna(how="all", axis=1)
    return answers if key in _LONG_COLUMNS[0] else answers.T


def _odd_column(columns: dict[str, list[str | None]]) -> str | None:
    """One whose answers differ from each other and occur in no other column, and if numbers lie far off the scale."""
    answers = {name: set(filter(None, column)) for name, column in columns.items()}
    counts = Counter(answer for some in answers.values() for answer in some)
    for name, own in answers.items() if len(columns) > 2 else ():
        others = counts.keys() - own
        if len(own) < 2 or not others or any(counts[answer] > 1 for answer in own):
            continue
        if not all(map(_NUMBER.fullmatch, own | others)):
            if max(counts.values()) > 1:
                return name
            continue
        ours, theirs = (np.array(list(some), float) for some in (own, others))
        if abs(np.median(ours) - np.median(theirs)) > 2 * max(np.ptp(theirs), 1):
            return name
    return None


def _text(result: Agreement) -> Iterator[Line]:
    yield f"{result.raters:,} raters, {result.items:,} items, {result.categories} answers\n"
    rows = {"Raw agreement": result.raw_agreement, "PABAK": result.pabak, "ICC, one rater": result.icc}
    rows |= {
        "ICC, their mean": result.icc_mean,
        "p of the ICC": result.icc_p,
        "Chose as intended": result.chose_intended,
    }
    yield from table_lines(None, [row for row in rows.items() if row[1] is not None])


COMMANDS = [Command(agreement, _text)]
