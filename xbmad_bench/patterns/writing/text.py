"""Patterns in words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from textwrap import TextWrapper
from typing import Any

import numpy as np

from xbmad_bench.api import Factorization
from xbmad_bench.bits.words import Ints
from xbmad_bench.output.inert import inert
from xbmad_bench.patterns.reading import PartialFactorization, Pattern, Reading
from xbmad_bench.wording import counted

_ROWS_NAMED = 5
_EARLIER_NAMED = 3
_WRAPPER = TextWrapper(100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
_QUESTION_AND_ANSWER = re.compile(r"(.{30,}(?: - |[:?;=|[]))\s*(\w.*?)\]?")


def labels(names: Sequence[Any] | None, count: int, noun: str) -> list[str]:
    """The user's names, or "row 1", "row 2", ..."""
    return [f"{noun} {n}" for n in range(1, count + 1)] if names is None else list(map(str, names))


def row_and_column_labels(fit: Factorization) -> tuple[list[str], list[str]]:
    rows, columns = fit.matrix.shape
    return labels(fit.row_names, rows, "row"), labels(fit.column_names, columns, "column")


def brief(names: Sequence[Any]) -> list[str]:
    """Without a long opening that names share, as a survey repeats its question in each answer."""
    full = list(map(str, names))
    found = (_QUESTION_AND_ANSWER.fullmatch(name) if len(name) < 1000 else None for name in full)
    parts = {at: each.groups() for at, each in enumerate(found) if each}
    openings = Counter(opening for opening, _ in parts.values())
    endings = Counter(ending for _, ending in parts.values())
    for at, (opening, ending) in parts.items():
        if openings[opening] > 1 == endings[ending]:
            full[at] = f"...{ending}"
    return full


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that, and never with an exponent."""
    for digits in range(0 if 0.1 <= share <= 0.99 else 1, 14):
        rounded = round(100 * share, digits)
        if share in (0, 1) or 0 < rounded < 100:
            break
    return f"{rounded:.{digits * (share not in (0, 1))}f}%"


def outcome(reading: Reading) -> str:
    fit, score = reading.factorization, reading.factorization.score
    ones = fit.matrix.ones
    within = f" (k = {fit.k:,})" * (fit.rank != fit.k)
    found = f"{counted(fit.rank, 'pattern', 'no')}{within}"
    if not score.errors:
        return f"{fit.algorithm} found {found} and no errors: all {counted(ones, 'one')} covered."
    text = (
        f"{fit.algorithm} found {found}, covering {ones - score.missed:,} of the "
        f"{counted(ones, 'one')} ({percent(score.recall)}). That leaves "
        f"{counted(score.errors, 'error')}: {counted(score.missed, 'missed one')} and "
        f"{counted(score.extra, 'covered zero')}."
    )
    if fit.lower_bound == score.errors:
        return f"{text} No factors of this rank have fewer."
    bound = f" No factors of this rank have fewer than {fit.lower_bound or 0:,}."
    return text + bound * bool(fit.lower_bound)


def copies(reading: Reading, by_bits: bool) -> str:
    """A warning if most patterns say nothing of what goes together."""
    patterns = reading.patterns
    columns = sum(len(pattern.items) == 1 for pattern in patterns)
    rows = sum(len(pattern.items) > 1 and pattern.support == 1 for pattern in patterns)
    fit = reading.factorization
    if fit.algebra == "xor" and np.count_nonzero(fit.B.any(axis=0)) == fit.rank:
        columns, rows = fit.rank, 0  # in another basis
    if 2 * (columns + rows) <= len(patterns) or not fit.errors:
        return ""
    kinds = {"item": (columns, "columns"), "row": (rows, "rows")}
    each = [
        f"{count:,} of the {fit.rank:,} patterns only copy {lines}: each is a single {noun}."
        if count > 1
        else f"One pattern is a single {noun}."
        for noun, (count, lines) in kinds.items()
        if count
    ]
    if by_bits:
        return f"{' '.join(each)} That marks what is unusually full, not what goes together."
    return (
        f"{' '.join(each)} That gives the fewest errors, but does not say what goes together. "
        "For that, run it again with no -k, --coverage, --max-error or --algorithm."
    )


def only_usual(reading: Reading) -> str:
    fit = reading.factorization
    if fit.rank != 1 or not fit.errors or not (fit.A.all() or fit.B.all()):
        return ""
    lines = "columns" if fit.A.all() else "rows"
    return f"The one pattern just says which {lines} are mostly ones, not what goes together."


def certainty(reading: Reading) -> str:
    if not reading.repeats:
        return ""
    text = ""
    if rank := reading.factorization.rank:
        steady = sum((pattern.recurs or 0) > 0.5 for pattern in reading.patterns)
        text = (
            f"{steady:,} of {counted(rank, 'pattern')} recurred in most of "
            f"{counted(reading.repeats, 'repeat')}, each from another seed on nine tenths of the "
            "rows."
        )
    if held := reading.held_out:
        text += (
            f" Of {counted(held.cells, 'known cell')} hidden from the repeats, the patterns "
            f"predict {percent(held.right / held.cells)} right, and each column's majority "
            f"{percent(held.right_by_majority / held.cells)}. Of the {counted(held.ones, 'one')} "
            f"among them they find {held.ones_found:,}, and the majority "
            f"{held.ones_found_by_majority:,}."
        )
        if held.right <= held.right_by_majority:
            text += " So the patterns are no better a guess at the unknown cells."
    return text.strip()


def how_to_read(reading: Reading) -> str:
    fit = reading.factorization
    terms = (
        " Fill is the share of ones in a pattern's cells, and lift is how many times fuller they "
        "are than those columns as a whole."
    )
    if isinstance(fit, PartialFactorization):
        return (
            "A partial pattern says that its rows have its items more often than other rows do, so "
            f"it may cover many zeros. Beside an item is the share of the rows that have it.{terms}"
        )
    if fit.algebra == "or":
        return f"A cell is 1 if any pattern covers it.{terms}"
    if fit.algebra == "threshold":
        return (
            "These factors are real weights: a cell is 1 where A times B is at least 1. Each is "
            f"listed by the rows and items that have at least half of its greatest weight.{terms}"
        )
    basis = "the sparsest basis" if reading.sparsest else "the sparsest basis found (not proven)"
    return (
        f"In XOR each pattern flips its cells, so a later one can clear what an earlier one set. "
        f"The factors are in {basis}. For plain patterns, use --algorithm search-or.{terms}"
    )


def telling_first(pattern: Pattern, reading: Reading) -> Ints:
    """The places of its items, first those whose share differs most from the usual one."""
    side = reading.side
    usual = (side.ones[pattern.columns] + 0.5) / (side.known[pattern.columns] + 1)
    share = np.clip(pattern.shares, 1e-9, 1 - 1e-9)
    surprise = share * np.log(share / usual) + (1 - share) * np.log((1 - share) / (1 - usual))
    return np.argsort(-surprise, kind="stable")


def paragraphs(reading: Reading, most_items: int | None = None) -> Iterable[str]:
    """One for each pattern, best first."""
    rows, columns = row_and_column_labels(reading.factorization)
    columns, partial = brief(columns), isinstance(reading.factorization, PartialFactorization)
    for pattern in reading.patterns:
        items = [inert(columns[column]) for column in np.flatnonzero(pattern.columns).tolist()]
        groups = {"items": np.arange(len(items))}
        if partial:
            items = [
                f"{name} {share:.0%}" for name, share in zip(items, pattern.shares, strict=True)
            ]
            groups = {"items": telling_first(pattern, reading)}
        elif pattern.cleared_items:
            groups = {
                "set": np.flatnonzero(~pattern.cleared),
                "cleared": np.flatnonzero(pattern.cleared),
            }
        first_rows = [inert(rows[row]) for row in np.flatnonzero(pattern.rows)[:_ROWS_NAMED]]
        lines = [
            *(
                f"{label}: {_listed([items[at] for at in places[:most_items]], len(places))}"
                for label, places in groups.items()
                if len(places)
            ),
            f"rows: {_listed(first_rows, pattern.support)}",
            _cover(pattern, reading) if partial else _effect(pattern),
        ]
        yield "\n".join([_heading(pattern, reading.repeats), *map(_WRAPPER.fill, lines)])


def _heading(pattern: Pattern, repeats: int) -> str:
    exception = f", an exception to {_earlier(pattern)}" * (pattern.kind == "exception")
    size = f"{counted(len(pattern.items), 'item')} in {counted(pattern.support, 'row')}"
    recurs = f", in {round((pattern.recurs or 0) * repeats)} of {counted(repeats, 'repeat')}"
    figures = f"fill {percent(pattern.fill)}, lift {pattern.lift:,.1f}{recurs * (repeats > 0)}"
    return f"Pattern {pattern.number}{exception}: {size} ({figures})"


def _cover(pattern: Pattern, reading: Reading) -> str:
    ones = int(reading.buildup.missed[pattern.number - 1]) - pattern.missed_left
    return (
        f"covers {ones:,} more ones and {counted(pattern.sets - ones, 'zero')}, leaving "
        f"{counted(pattern.missed_left, 'one')} missed"
    )


def _effect(pattern: Pattern) -> str:
    clears = f", clears {pattern.clears:,}" * (pattern.clears > 0)
    source = f" of {_earlier(pattern)}" if pattern.clears_from else ""
    removed = pattern.errors_removed
    change = f"{'removes' if removed >= 0 else 'adds'} {counted(abs(removed), 'error')}"
    cells = f"sets {counted(pattern.sets, 'cell')}{clears}{source}"
    return f"{cells}; {change}, leaving {pattern.errors_left:,}"


def _earlier(pattern: Pattern) -> str:
    numbers = [str(number) for number in pattern.clears_from]
    if not numbers:
        return "earlier patterns"
    noun = "patterns" if len(numbers) > 1 else "pattern"
    return f"{noun} {_listed(numbers[:_EARLIER_NAMED], len(numbers))}"


def _listed(shown: list[str], count: int) -> str:
    return ", ".join(shown) + f" and {count - len(shown):,} more" * (count > len(shown))
