"""The factors under search, their errors, and the edits that keep the two in step.

A factor is a basis line and the set of its member lines. In both algebras, joining or leaving
a factor flips the cells of a line that are in the basis and in a mask: `free` when it joins,
`sole` when it leaves. Under XOR both masks are the known cells. Under OR they are the known
cells that no factor covers, and that exactly one does.
"""

from typing import Any, NamedTuple

import numpy as np

from xbmad_bench.algorithms.search.costs import EVEN, EXPONENTS, NOTHING, line_cost, weigh
from xbmad_bench.algorithms.search.problem import Problem
from xbmad_bench.bits.decoding import TABU_ROWS
from xbmad_bench.bits.jit import inline, step
from xbmad_bench.bits.lanes import (
    broadcast,
    copy_line,
    load,
    or_line,
    store,
    total,
)
from xbmad_bench.bits.sets import mark, next_bit
from xbmad_bench.bits.tally import NO_LIMIT, TALLY, Records, record
from xbmad_bench.bits.words import (
    LANE,
    ZERO,
    Bools,
    Ints,
    Words,
    empty_lines,
    flip_bit,
    get_bit,
    line_counts,
    lowest_bit,
)

# The fixed rows of `State.planes`. Factor l's basis is row BASIS + l.
REAL, CHANGE, BASIS = range(NOTHING + 1, NOTHING + 4)
# The fixed rows of `State.sets`, after those of a tabu search. Its members are row MEMBERS + l.
STALE_LINES, STALE_FACTORS, MOVED, TOUCHED, MEMBERS = range(TABU_ROWS, TABU_ROWS + 5)
FREE_VOTES = 6  # the most that `carries` has room for, beside those of the lines
# Further blocks of a row per factor. The tally holds the first row of each, under these names.
_PLANE_BLOCKS = ("saved_basis", "best_basis", "donor_basis", "basis_sums")
_SET_BLOCKS = ("saved_members", "best_members", "donor_members", "member_sums", "terms")

# The first five are rows of `planes`, and `uses` is the row of `sets` with the line's factors.
# `errors` weighs its wrong cells, and `votes` has the digits of their prices times its weight.
# `drift` sums the weight of all changes so far; `voter` and `side` are a list for `vote`.
_LINE = record("ones wrong free sole known uses weight votes errors cost drift voter side")
# `size` weighs the basis and `span` the members. `worth` is the last estimate of what dropping it
# would cost, or 0. `listed` is a list for `decode`, and `tabu` a note of `recode_cell`.
_FACTOR = record("size span drift worth listed tabu")
# `one` and `zero` are the prices. `plain` is XOR with even ones and every cell known, which needs
# no masks. `rank`, `limit` and `ties` are for the move under way; the donor has `gifts` factors.
# `sweeps` and the heats are for `melt`.
_NOTES = "xor one zero uneven plain cost lanes until rank limit ties gifts sweeps"
_HEATS = {"line_heat": np.float64, "daring": np.float64}
_TALLY = record(" ".join([_NOTES, *_PLANE_BLOCKS, *_SET_BLOCKS]), **_HEATS, **TALLY)


class State(NamedTuple):
    planes: Words
    sets: Words
    line: Records
    factor: Records
    tally: Records
    #: Line j cannot gain from toggling factor l until their drifts add up to `safe[j, l]`.
    safe: Ints
    carries: Words
    #: Another thread sets this to end the search.
    stop: Bools


class _Rows:
    """Hands out the rows of an array."""

    def __init__(self, taken: int) -> None:
        self.taken = taken

    def take(self, count: int) -> Ints:
        self.taken += count
        return np.arange(self.taken - count, self.taken)


def new_state(problem: Problem, xor: bool, slots: int, stop: Bools) -> State:
    """A state with room for `slots` factors, all empty."""
    count, words = problem.lines.shape
    line, tally = np.zeros(count, _LINE), np.zeros(1, _TALLY)
    plane_rows, set_rows = _Rows(BASIS + slots), _Rows(MEMBERS + slots)
    for rows, names in ((plane_rows, _PLANE_BLOCKS), (set_rows, _SET_BLOCKS)):
        for name in names:
            tally[name] = rows.take(slots)[0]
    line["uses"], line["wrong"] = set_rows.take(count), plane_rows.take(count)
    line["known"] = REAL if problem.unknown is None else plane_rows.take(count)
    prices, uneven = problem.prices, problem.prices != EVEN
    line["ones"] = plane_rows.take(count) if uneven else line["wrong"]
    for mask in ("free", "sole"):
        line[mask] = line["known"] if xor else plane_rows.take(count)
    planes = np.zeros((plane_rows.taken, words), np.uint64)
    planes[EXPONENTS], planes[REAL] = problem.exponents, problem.real
    planes[line["wrong"]] = problem.lines
    if uneven:
        planes[line["ones"]] = problem.lines
    if problem.unknown is not None:
        planes[line["known"]] = planes[line["free"]] = problem.real ^ problem.unknown
    elif not xor:
        planes[line["free"]] = problem.real
    line["weight"], line["errors"] = problem.weights, problem.costs
    line["cost"] = problem.costs * prices.one
    line["votes"] = problem.weights * prices.one | problem.weights * prices.zero
    tally["one"], tally["zero"], tally["uneven"], tally["until"] = *prices, uneven, NO_LIMIT
    tally["xor"], tally["plain"] = xor, xor and problem.unknown is None and not uneven
    tally["cost"], tally["lanes"] = line["cost"] @ line["weight"], words // LANE * (1 + uneven)
    return State(
        planes,
        empty_lines(set_rows.taken, max(count, slots)),
        line,
        np.zeros(slots, _FACTOR),
        tally,
        np.zeros((count, slots), np.int64),
        np.zeros((2 * count + slots + FREE_VOTES, LANE), np.uint64),
        stop,
    )


def bare_state(basis: Words, members: Words) -> State:
    """XOR factors without a matrix, for changes of basis alone. Those only flip bits of `uses`."""
    slots, count = len(basis), 64 * members.shape[1]
    planes = np.vstack([np.zeros((BASIS, basis.shape[1]), np.uint64), basis])
    planes[REAL] = ~ZERO
    sets = empty_lines(MEMBERS + slots, max(count, slots))
    sets[MEMBERS:, : members.shape[1]] = members
    factor = np.zeros(slots, _FACTOR)
    factor["size"] = line_counts(basis)
    line, tally = np.zeros(count, _LINE), np.zeros(1, _TALLY)
    tally["until"] = NO_LIMIT
    unused = np.zeros((0, 0), np.int64), planes[:0], np.zeros(1, bool)
    return State(planes, sets, line, factor, tally, *unused)


@inline
def halted(s: State) -> bool:
    return bool(s.stop[0] or s.tally[0]["work"] >= s.tally[0]["until"])


@step
def _update_line(s: State, j: int, change: int, weight: int) -> None:
    """Bring line j up to date after the row `change`, of this weight, flipped in its factors."""
    planes, sets, line, tally = s.planes, s.sets, s.line[j], s.tally[0]
    wrong, free, sole, known = line["wrong"], line["free"], line["sole"], line["known"]
    costs = broadcast(ZERO)
    if tally["xor"]:
        for word in range(0, planes.shape[1], LANE):
            flips = load(planes, change, word) & load(planes, known, word)
            errors = load(planes, wrong, word) ^ flips
            store(planes, wrong, word, errors)
            costs += weigh(planes, word, errors)
        line["drift"] += 2 * weight * max(tally["one"], tally["zero"])
        tally["work"] += 30 + 2 * tally["lanes"]
    else:
        rows, count = s.carries, 0
        for word in range((len(s.factor) + 63) >> 6):
            factors = sets[line["uses"], word]
            while factors:
                rows[count >> 2, count & 3] = BASIS + 64 * word + lowest_bit(factors)
                factors &= factors - np.uint64(1)
                count += 1
        for word in range(0, planes.shape[1], LANE):
            once, twice = broadcast(ZERO), broadcast(ZERO)
            for each in range(count):
                cover = load(planes, rows[each >> 2, each & 3], word)
                twice |= once & cover
                once |= cover
            cells = load(planes, known, word)
            errors = load(planes, wrong, word) ^ load(planes, free, word) ^ (cells & ~once)
            store(planes, wrong, word, errors)
            store(planes, free, word, cells & ~once)
            store(planes, sole, word, cells & once & ~twice)
            costs += weigh(planes, word, errors)
        line["drift"] += weight * max(tally["one"], tally["zero"])
        tally["work"] += 40 + (4 + count) * tally["lanes"]
    cost = line_cost(planes, tally, line, total(costs))
    tally["cost"] += line["weight"] * (cost - line["cost"])
    line["errors"], line["cost"] = total(costs), cost
    mark(sets, STALE_LINES, j)
    or_line(sets, STALE_FACTORS, sets, line["uses"])


@inline
def flip_member(sets: Words, line: Any, factor: Any, slot: int, j: int) -> None:
    """Only the bookkeeping: the caller answers for the line's errors."""
    flip_bit(sets, MEMBERS + slot, j)
    flip_bit(sets, line["uses"], slot)
    factor["span"] += line["weight"] if get_bit(sets, MEMBERS + slot, j) else -line["weight"]
    mark(sets, TOUCHED, slot)
    mark(sets, STALE_FACTORS, slot)


@step
def flip_basis(s: State, slot: int, change: int) -> int:
    """Only the bookkeeping, as in `flip_member`. Returns the weight of the row `change`."""
    planes, factor = s.planes, s.factor[slot]
    size, changed = broadcast(ZERO), broadcast(ZERO)
    for word in range(0, planes.shape[1], LANE):
        flips = load(planes, change, word)
        cells = load(planes, BASIS + slot, word) ^ flips
        store(planes, BASIS + slot, word, cells)
        size += weigh(planes, word, cells)
        changed += weigh(planes, word, flips)
    factor["size"] = total(size)
    factor["drift"] += total(changed) * max(s.tally[0]["one"], s.tally[0]["zero"])
    mark(s.sets, TOUCHED, slot)
    mark(s.sets, MOVED, slot)
    s.tally[0]["work"] += 30 + 3 * s.tally[0]["lanes"]
    return total(changed)


@step
def toggle(s: State, slot: int, j: int) -> None:
    """Line j joins or leaves the factor."""
    flip_member(s.sets, s.line[j], s.factor[slot], slot, j)
    if not s.tally[0]["xor"]:
        s.safe[j, slot] = 0
    if s.factor[slot]["size"]:
        _update_line(s, j, BASIS + slot, s.factor[slot]["size"])


@step
def change_basis(s: State, slot: int) -> None:
    """Flip the cells of the row CHANGE in the factor's basis."""
    weight = flip_basis(s, slot, CHANGE)
    j = next_bit(s.sets, MEMBERS + slot, 0) if weight else -1
    while j >= 0:
        _update_line(s, j, CHANGE, weight)
        j = next_bit(s.sets, MEMBERS + slot, j + 1)


@step
def assign(s: State, slot: int, basis: int, members: int) -> None:
    """Make the factor that of these rows of `planes` and `sets`, or empty if they are -1."""
    planes, sets = s.planes, s.sets
    for joining in range(2):  # members leave before the basis changes and join after it
        for word in range((len(s.line) + 63) >> 6):
            now, wanted = sets[MEMBERS + slot, word], sets[members, word] if members >= 0 else ZERO
            lines = (now ^ wanted) & (wanted if joining else now)
            while lines:
                toggle(s, slot, 64 * word + lowest_bit(lines))
                lines &= lines - np.uint64(1)
        if not joining:
            for word in range(0, planes.shape[1], LANE):
                cells = load(planes, basis, word) if basis >= 0 else broadcast(ZERO)
                store(planes, CHANGE, word, load(planes, BASIS + slot, word) ^ cells)
            change_basis(s, slot)


@step
def settle(s: State, keep: bool) -> None:
    """Make the factors the new checkpoint, or take them back to the last one."""
    sets, tally = s.sets, s.tally[0]
    slot = next_bit(sets, TOUCHED, 0)
    while slot >= 0 and not halted(s):
        basis, members = tally["saved_basis"] + slot, tally["saved_members"] + slot
        if keep:
            copy_line(s.planes, basis, s.planes, BASIS + slot)
            copy_line(sets, members, sets, MEMBERS + slot)
        else:
            assign(s, slot, basis, members)
        flip_bit(sets, TOUCHED, slot)
        slot = next_bit(sets, TOUCHED, slot + 1)
