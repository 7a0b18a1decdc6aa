"""The factors under search, their errors, and the edits that keep the two in step.

A factor is a basis line and the set of its member lines. In both algebras, joining or leaving
a factor flips the cells of a line that are in the basis and in a mask: `free` when it joins,
`sole` when it leaves. Under XOR both masks are the known cells. Under OR they are the known
cells that no factor covers, and that exactly one does.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.algorithms.search.problem import Problem
from xbmad_bench.bits.jit import inline, step
from xbmad_bench.bits.lanes import (
    Lane,
    broadcast,
    copy_line,
    count_ones,
    load,
    or_line,
    store,
    total,
)
from xbmad_bench.bits.weighted import weighted_counts
from xbmad_bench.bits.words import (
    LANE,
    ZERO,
    Bools,
    Ints,
    Word,
    Words,
    empty_lines,
    flip_bit,
    get_bit,
    lowest_bit,
    popcount,
)

Records: TypeAlias = NDArray[Any]

# Rows of `State.planes`. Factor l's basis is row BASIS + l. After the factors come as many rows
# for their checkpoint, and as many again for scratch.
EXPONENTS, REAL, CHANGE, BASIS = range(4)
# Rows of `State.sets`, likewise, with twice the scratch. Factor l's members are row MEMBERS + l.
STALE_LINES, STALE_FACTORS, MOVED, TOUCHED = range(4)
CELL_ERRORS, CELL_KNOWN, FLIPPED, FLIPPED_AT_BEST, MEMBERS = range(4, 9)


def record(names: str, **others: type) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names.split()] + list(others.items()), align=True)


# The first four are rows of `planes`, and `uses` is the row of `sets` with the line's factors.
# `drift` sums the weight of all changes so far; `voter` and `side` are a list for `vote`.
_LINE = record("wrong free sole known uses weight cost drift voter side")
# `size` weighs the basis and `span` the members. `worth` is the last estimate of what dropping it
# would cost, or 0. `listed` is a list for `decode`, and `tabu` a note of `recode_cell`.
_FACTOR = record("size span drift worth listed tabu")
# `plain` is XOR with every cell known, which needs no masks.
_TALLY = record("xor plain cost work lanes", random=np.uint64)


class Packed(NamedTuple):
    """Factors in the form that kernels read and write: a row of each array per factor."""

    basis: Words
    members: Words


class State(NamedTuple):
    """Few arrays, because every call in a kernel copies the description of each."""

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


def new_state(problem: Problem, xor: bool, slots: int, stop: Bools) -> State:
    """A state with room for `slots` factors, all empty."""
    count, words = problem.lines.shape
    masked = problem.unknown is not None
    first = BASIS + 3 * slots
    planes = np.zeros((first + count * (1 + masked + 2 * (not xor)), words), np.uint64)
    planes[EXPONENTS], planes[REAL] = problem.exponents, problem.real
    planes[first : first + count] = problem.lines
    line = np.zeros(count, _LINE)
    line["wrong"] = first + np.arange(count)
    line["known"] = line["wrong"] + count if masked else REAL
    if problem.unknown is not None:
        np.bitwise_xor(problem.real, problem.unknown, planes[first + count : first + 2 * count])
    if xor:
        line["free"] = line["sole"] = line["known"]
    else:
        line["free"] = line["wrong"] + (1 + masked) * count
        line["sole"] = line["free"] + count
        known = planes[first + count : first + 2 * count] if masked else problem.real
        planes[-2 * count : -count] = known
    line["uses"] = MEMBERS + 4 * slots + np.arange(count)
    line["weight"], line["cost"] = problem.weights, problem.costs
    cost = line["cost"] @ line["weight"]
    return State(
        planes,
        empty_lines(MEMBERS + 4 * slots + count, max(count, slots)),
        line,
        np.zeros(slots, _FACTOR),
        np.array([(xor, xor and not masked, cost, 0, words // LANE, 1)], _TALLY),
        np.zeros((count, slots), np.int64),
        np.zeros((2 * count + slots, LANE), np.uint64),
        stop,
    )


@inline
def random_word(tally: Records) -> Word:
    """Marsaglia's xorshift."""
    word: Word = tally[0]["random"]
    word ^= word << np.uint64(13)
    word ^= word >> np.uint64(7)
    word ^= word << np.uint64(17)
    tally[0]["random"] = word
    return word


@inline
def below(tally: Records, count: int) -> int:
    """A random number from 0 to `count` - 1."""
    return int(np.int64(random_word(tally) >> np.uint64(34)) * count >> 30)


@inline
def next_bit(sets: Words, row: int, start: int) -> int:
    """The first element of a set from `start` on, or -1."""
    word = start >> 6
    wanted = ~ZERO << np.uint64(start & 63)
    while word < sets.shape[1]:
        if sets[row, word] & wanted:
            return 64 * word + lowest_bit(sets[row, word] & wanted)
        wanted = ~ZERO
        word += 1
    return -1


@step
def random_bit(tally: Records, sets: Words, row: int) -> int:
    """A random element of a set, or -1."""
    tally[0]["work"] += 10 + sets.shape[1] // 2
    skipped = below(tally, count_ones(sets, row))
    for word in range(sets.shape[1]):
        elements = sets[row, word]
        if skipped < popcount(elements):
            for _ in range(skipped):
                elements &= elements - np.uint64(1)
            return 64 * word + lowest_bit(elements)
        skipped -= popcount(elements)
    return -1


@inline
def mark(sets: Words, row: int, element: int) -> None:
    sets[row, element >> 6] |= np.uint64(1) << np.uint64(element & 63)


@inline
def weigh(planes: Words, word: int, lane: Lane) -> Lane:
    return weighted_counts(lane, load(planes, EXPONENTS, word))


@inline
def toggled_cost(planes: Words, wrong: int, basis: int, mask: int) -> int:
    """The weight of the row `wrong` after flipping the cells in both of the other rows."""
    cost = broadcast(ZERO)
    for word in range(0, planes.shape[1], LANE):
        flips = load(planes, basis, word) & load(planes, mask, word)
        cost += weigh(planes, word, load(planes, wrong, word) ^ flips)
    return total(cost)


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
        line["drift"] += 2 * weight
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
        line["drift"] += weight
        tally["work"] += 40 + (4 + count) * tally["lanes"]
    tally["cost"] += line["weight"] * (total(costs) - line["cost"])
    line["cost"] = total(costs)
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
    factor["drift"] += total(changed)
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
    sets, slots = s.sets, len(s.factor)
    slot = next_bit(sets, TOUCHED, 0)
    while slot >= 0 and not s.stop[0]:
        if keep:
            copy_line(s.planes, BASIS + slots + slot, s.planes, BASIS + slot)
            copy_line(sets, MEMBERS + slots + slot, sets, MEMBERS + slot)
        else:
            assign(s, slot, BASIS + slots + slot, MEMBERS + slots + slot)
        flip_bit(sets, TOUCHED, slot)
        slot = next_bit(sets, TOUCHED, slot + 1)
