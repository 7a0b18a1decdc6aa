"""Reads factors as patterns, and as exceptions to earlier patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from xbmad_bench.api import Factorization
from xbmad_bench.bits.words import Bools, Ints
from xbmad_bench.errors import InputError
from xbmad_bench.patterns.buildup import WHOLE, Buildup, build_up, members
from xbmad_bench.patterns.side import Side
from xbmad_bench.patterns.sparsest_basis import sparsest_factors


@dataclass(eq=False)
class PartialFactorization(Factorization):
    """Its patterns say which items go together, and may cover more zeros than ones."""

    min_fill: float = field(kw_only=True)


def least_fill(fit: Factorization) -> float:
    return fit.min_fill if isinstance(fit, PartialFactorization) else WHOLE


@dataclass(frozen=True, eq=False)
class Pattern:
    """One factor, and what it does to the known cells after the factors before it."""

    #: Its place in the order, from 1.
    number: int
    #: An exception clears more cells than it sets.
    kind: Literal["pattern", "exception"]
    #: Its columns: their names, or their indices if they have none.
    items: list[Any]
    #: Those of them in which it clears more cells than it sets.
    cleared_items: list[Any]
    #: How many rows have it.
    support: int
    #: The share of ones in its cells, and that as a multiple of the share in its whole columns.
    fill: float
    lift: float
    #: For each item, the share of its rows that have it.
    shares: list[float] = field(repr=False)
    sets: int
    clears: int
    #: The earlier patterns whose cells it clears, by number, most affected first.
    clears_from: list[int]
    errors_removed: int
    errors_left: int
    #: The ones that are still missed after it.
    missed_left: int
    #: The share of the repeats that found it again, if there were any.
    recurs: float | None
    #: Masks over the matrix's rows and columns; and over its items, for the cleared ones.
    rows: Bools = field(repr=False)
    columns: Bools = field(repr=False)
    cleared: Bools = field(repr=False)


@dataclass(frozen=True, slots=True)
class HeldOut:
    """Known cells that were hidden from the repeats, and how many of them were predicted."""

    cells: int
    right: int
    #: Right by the value that most known cells of the same column have.
    right_by_majority: int
    ones: int
    ones_found: int
    ones_found_by_majority: int


@dataclass(frozen=True, eq=False)
class Reading:
    """A factorization arranged for people: factor i of `factorization` is `patterns[i]`."""

    factorization: Factorization
    #: For XOR factors, whether no other basis has fewer ones. False means not proven.
    sparsest: bool | None
    side: Side = field(repr=False)
    buildup: Buildup = field(repr=False)
    #: What `assess` adds: how often the fit was repeated, and how often each pattern was found.
    repeats: int = 0
    found: Ints | None = field(default=None, repr=False)
    held_out: HeldOut | None = None

    @cached_property
    def patterns(self) -> list[Pattern]:
        assert self.side.by_columns
        fit = self.factorization
        names = range(fit.B.shape[1]) if fit.column_names is None else list(fit.column_names)
        numbers = np.argsort(self.buildup.order) + 1
        usual = self.side.ones / self.side.known.clip(1)
        return [self._pattern(step, names, numbers, usual) for step in range(fit.rank)]

    def _pattern(self, step: int, names: Sequence[Any], numbers: Ints, usual: Any) -> Pattern:
        fit, buildup, factor = self.factorization, self.buildup, self.buildup.order[step]
        rows, columns = members(fit.A[:, step]), members(fit.B[step])
        entries = buildup.entries[buildup.start[factor] : buildup.start[factor + 1]]
        sets, clears = int(entries["sets"].sum()), int(entries["clears"].sum())
        own = entries[columns[entries["line"]]]
        ones, expected = own["ones"].sum(), own["cells"] @ usual[own["line"]]
        cleared = own["clears"] > own["sets"]
        under = buildup.cleared_from[factor, : fit.rank * (clears > 0)]
        earlier = np.flatnonzero(under)
        return Pattern(
            number=step + 1,
            kind="exception" if clears > sets else "pattern",
            items=[names[column] for column in own["line"].tolist()],
            cleared_items=[names[column] for column in own["line"][cleared].tolist()],
            support=int(np.count_nonzero(rows)),
            fill=float(ones / max(own["cells"].sum(), 1)),
            lift=float(ones / expected) if expected else 1.0,
            shares=(own["ones"] / own["cells"].clip(1)).tolist(),
            sets=sets,
            clears=clears,
            clears_from=numbers[earlier[np.lexsort((numbers[earlier], -under[earlier]))]].tolist(),
            errors_removed=int(buildup.errors[step] - buildup.errors[step + 1]),
            errors_left=int(buildup.errors[step + 1]),
            missed_left=int(buildup.missed[step + 1]),
            recurs=None if self.found is None else float(self.found[step] / self.repeats),
            rows=rows,
            columns=columns,
            cleared=cleared,
        )


def read_patterns(fit: Factorization) -> Reading:
    """The same product, from factors in the order of the errors they remove.

    XOR factors change to the sparsest basis that can be found. Empty factors are dropped.
    Partial patterns go by the ones that they cover beyond their least fill.
    """
    if not isinstance(fit, Factorization):
        raise InputError("read_patterns takes what factorize returns, or choice.factorization.")
    return read_along(Side(fit.matrix, True), fit)


def read_along(side: Side, fit: Factorization) -> Reading:
    """The order is the same along the rows, but only the columns give `patterns`."""
    used = fit.A.any(axis=0) & fit.B.any(axis=1)
    A, B = (fit.A, fit.B) if used.all() else (fit.A[:, used], fit.B[used])
    sparsest = None
    if fit.algebra == "xor":
        A, B, sparsest = sparsest_factors(A, B)
    buildup = build_up(side, A, B, fit.algebra, least_fill(fit))
    ordered = replace(fit, A=A.T[buildup.order].T, B=B[buildup.order])
    return Reading(ordered, sparsest, side, buildup)
