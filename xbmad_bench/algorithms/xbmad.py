"""XBMAD: greedy rank-1 steps on the XOR residual (the paper's Algorithm 2).

The paper's text has one start per step, from a row. Its numbers need ten, from long lines.

A descent alternates between a long vector a, and the lines b that use it. A line's *margin* is
what it gains by using a. Most are far below zero, so a line is counted only if a bound allows more.
A large sparse residual is also kept transposed, where a's few cells can vote on who is counted.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.algorithms.contract import Count, algorithm
from xbmad_bench.algorithms.sources import WICKER
from xbmad_bench.bits.jit import inline, kernel, step
from xbmad_bench.bits.lanes import (
    WIDE,
    broadcast_wide,
    copy_line,
    count_common_of_four,
    count_ones,
    counts,
    lesser,
    load_like,
    positive,
    store,
    total,
    wide_lines,
    widened,
    xor_line,
)
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.memory import free_memory
from xbmad_bench.bits.packing import transpose
from xbmad_bench.bits.products import Factors
from xbmad_bench.bits.reference import by_reference
from xbmad_bench.bits.sets import next_bit
from xbmad_bench.bits.vote import PLANES, majority_like
from xbmad_bench.bits.words import (
    ZERO,
    Bools,
    Ints,
    Places,
    Words,
    flip_bit,
    get_bit,
    line_counts,
    list_byte,
    list_ones,
    never_unroll,
    words_for,
)

RESTARTS = 10
_THREADED_WORDS = 2**17  # on less, handing a step to threads costs more than the step
_CACHED_WORDS = 2**16
_MOST_LINES_REMEMBERED = 2048
_CROSSING_WORDS, _CROSSING_LINES, _CROSSING_STARTS = 2**16, 256, 80  # the least that repay it
_CROSSING_ONES = 3  # the most in a word
_NO_LINES = np.zeros((0, WIDE), np.uint64)
_FEW_VOTERS = 2  # the start wins a vote of one or two
_UNKNOWN = 2**60  # is taken off each remembered overlap, so that a zero says nothing
# Rows of `Problem.facts`. A line's growth is the number of ones that steps have ever added to it.
_ONES, _GROWTH = range(2)
_CURRENT, _BEST, _ELECTED = range(3)  # rows of `Descent.long`
# Rows of `Descent.lists`. From `_USERS` on, each start has one for the lines in its b.
_DUE, _STARTS, _CELLS, _USERS = range(4)
# Rows of `Descent.numbers`: the overlap of each line that is due, a mark for each line in b, and
# for each start the size of b and its gain. From `_MARGINS` on, its margins less a's drift.
_COMMON, _USING, _VOTERS, _GAINS, _MARGINS = range(5)


class Problem(NamedTuple):
    """What all threads share. Rows with a value for each line are padded to wide lanes."""

    residual: Words
    crossing: Words  #: the residual transposed, or no lines
    facts: Ints
    #: Of two lines when they were last counted, less their growth until then. It may have one row.
    overlaps: Ints


class Descent(NamedTuple):
    """One thread's workspace."""

    long: Words
    lists: Places
    numbers: Ints
    planes: Words


def _workspace(problem: Problem, restarts: int) -> Descent:
    count, words = problem.residual.shape
    starts, padded = min(restarts, count), problem.facts.shape[1]
    aligned = wide_lines(3 + -(-PLANES * WIDE // words), words)  # aligning twice would take longer
    return Descent(
        aligned[:3],
        np.empty((_USERS + starts, padded + WIDE), np.uint32),
        np.zeros((_MARGINS + starts, padded), np.int64),
        aligned[3:].reshape(-1, WIDE),
    )


@step
def _vote(lines: Words, voters: Places, count: int, row: int, space: Descent) -> int:
    never_unroll()
    return majority_like(broadcast_wide(ZERO), lines, voters, count, space.long, row, space.planes)


@step
def _sift_due(crossing: Words, probes: Words, probe: int, due: int, space: Descent) -> int:
    """Keep the lines that have at least half of the probe's ones."""
    never_unroll()
    listed, cells = space.lists[_DUE], space.lists[_CELLS]
    for word in range(0, crossing.shape[1], WIDE):
        store(space.long, _ELECTED, word, ~broadcast_wide(ZERO))  # a tie keeps these
    _vote(crossing, cells, list_ones(probes, probe, cells, 0), _ELECTED, space)
    kept = 0
    for at in range(np.uint64(due)):
        line = listed[np.uint64(kept)] = listed[at]
        kept += get_bit(space.long, _ELECTED, int(np.int64(line)))
    return kept


@step
def _count_due(
    problem: Problem, probes: Words, probe: int, size: int, due: int, space: Descent
) -> int:
    """The overlap of each line that is due with one other, of `size` ones. Fewer may stay due."""
    never_unroll()
    residual, crossing = problem.residual, problem.crossing
    if len(crossing) and 0 < size <= min(len(residual), due * len(crossing) // len(residual)):
        due = _sift_due(crossing, probes, probe, due, space)
    listed, common = space.lists[_DUE], space.numbers[_COMMON]
    for spare in range(3):
        listed[np.uint64(due + spare)] = listed[0]
    for at in range(0, due, 4):
        four = count_common_of_four(residual, listed, at, probes, probe, (0, residual.shape[1]))
        for place, count in enumerate(four):
            common[np.uint64(at + place)] = count
    return due


@step
def _first_margins(problem: Problem, starts: int, space: Descent) -> None:
    """Each line's margin for a = each start. An upper bound is enough where it is not positive."""
    never_unroll()
    residual, facts, overlaps = problem.residual, problem.facts, problem.overlaps
    numbers, listed, remembering = space.numbers, space.lists[_DUE], len(overlaps) > 1
    cached = len(residual) if len(problem.crossing) else _CACHED_WORDS // residual.shape[1]
    tile = (cached // WIDE + 1) * WIDE
    for first in range(0, len(residual), tile):  # all starts visit a tile while it is in cache
        for attempt in range(starts):
            start = int(np.int64(space.lists[_STARTS, attempt]))
            size, growth, due = facts[_ONES, start], facts[_GROWTH, start], 0
            sizes = broadcast_wide(size)
            for line in range(first, min(first + tile, len(residual)), WIDE):
                most = load_like(sizes, overlaps, start * remembering, line)
                most += load_like(sizes, facts, _GROWTH, line) + broadcast_wide(growth + _UNKNOWN)
                most = lesser(most, load_like(sizes, facts, _ONES, line))
                store(numbers, _MARGINS + attempt, line, most + most - sizes)
                due = list_byte(listed, due, line, positive(most + most - sizes))
            due = _count_due(problem, residual, start, size, due, space)
            margins, b = numbers[_MARGINS + attempt], space.lists[_USERS + attempt]
            voters = numbers[_VOTERS, attempt] if first else 0
            gain = numbers[_GAINS, attempt] if first else 0
            for at in range(np.uint64(due)):
                other, common = listed[at], numbers[_COMMON, at]
                margin = 2 * common - size
                margins[other], b[np.uint64(voters)] = margin, other
                voters, gain = voters + (margin > 0), gain + max(margin, 0)
                if remembering:
                    kept = common - growth - facts[_GROWTH, other] - _UNKNOWN
                    overlaps[np.uint64(start), other] = overlaps[other, np.uint64(start)] = kept
            numbers[_VOTERS, attempt], numbers[_GAINS, attempt] = voters, gain


@inline
def _size(long: Words) -> int:
    ones = broadcast_wide(ZERO)
    for word in range(0, long.shape[1], WIDE):
        ones += counts(load_like(ones, long, _CURRENT, word))
    return total(ones)


@step
def _descend(problem: Problem, attempt: int, space: Descent) -> None:
    """From a = that attempt's start, until neither a nor b changes.

    Changing a in d cells moves a margin by at most d, so a line is counted again only once a has
    drifted as far as its margin.
    """
    never_unroll()
    residual, numbers, row = problem.residual, space.numbers, _MARGINS + attempt
    b, listed = space.lists[_USERS + attempt], space.lists[_DUE]
    using, margins = numbers[_USING], numbers[row]
    wide, drift, start = broadcast_wide(ZERO), 0, space.lists[_STARTS, attempt]
    for word in range(0, residual.shape[1], WIDE):
        store(space.long, _CURRENT, word, load_like(wide, residual, start, word))
    voters = numbers[_VOTERS, attempt]
    moving = voters > _FEW_VOTERS
    while moving:
        changed = _vote(residual, b, voters, _CURRENT, space)
        if changed == 0:
            break
        drift += changed
        size, due = _size(space.long), 0
        for line in range(0, len(residual), WIDE):
            ones = load_like(wide, problem.facts, _ONES, line)
            most = load_like(wide, numbers, row, line) + broadcast_wide(drift)
            due = list_byte(
                listed, due, line, positive(lesser(most, ones + ones - broadcast_wide(size - 1)))
            )
        due = _count_due(problem, space.long, _CURRENT, size, due, space)
        using[-1] = mark = using[-1] + 1
        for at in range(np.uint64(voters)):
            using[b[at]] = mark
        before, voters, gain, moving = voters, 0, 0, False
        for at in range(np.uint64(due)):
            other, margin = listed[at], 2 * numbers[_COMMON, at] - size
            margins[other], b[np.uint64(voters)] = margin - drift, other
            was_used = using[other] == mark
            used = margin + was_used > 0  # a tie keeps its side
            voters, gain, moving = voters + used, gain + max(margin, 0), moving | (used > was_used)
        moving |= voters != before
        numbers[_VOTERS, attempt], numbers[_GAINS, attempt] = voters, gain


@step
def _best_descent(problem: Problem, draws: NDArray[np.float64], space: Descent) -> tuple[int, int]:
    """The first best gain from the starts that `draws` pick, and the attempt that reached it."""
    never_unroll()
    starts, live = space.lists[_STARTS], space.lists[_DUE]
    live_count = distinct = 0
    for line in range(0, len(problem.residual), WIDE):
        ones = load_like(broadcast_wide(ZERO), problem.facts, _ONES, line)
        live_count = list_byte(live, live_count, line, positive(ones))
    if live_count == 0:
        return 0, 0
    for draw in draws:
        starts[distinct] = live[int(draw * live_count)]
        fresh = True
        for earlier in range(distinct):
            fresh &= starts[earlier] != starts[distinct]
        distinct += fresh
    _first_margins(problem, distinct, space)
    gains, best, winner = space.numbers[_GAINS], 0, 0
    for attempt in range(distinct):
        if space.numbers[_VOTERS, attempt] > _FEW_VOTERS or gains[attempt] > best:
            _descend(problem, attempt, space)
        if gains[attempt] > best:
            best, winner = gains[attempt], attempt
            copy_line(space.long, _BEST, space.long, _CURRENT)
    return best, winner


@step
def _append_best(
    problem: Problem, space: Descent, attempt: int, basis: Words, usage: Bools, rank: int
) -> None:
    never_unroll()
    copy_line(basis, rank, space.long, _BEST)
    size = count_ones(basis, rank)
    for at in range(space.numbers[_VOTERS, attempt]):
        line = int(np.int64(space.lists[_USERS + attempt, at]))
        usage[rank, line] = True
        xor_line(problem.residual, line, space.long, _BEST)
        ones = count_ones(problem.residual, line)
        problem.facts[_GROWTH, line] += (size + ones - problem.facts[_ONES, line]) // 2
        problem.facts[_ONES, line] = ones
        cell = next_bit(basis, rank, 0) if len(problem.crossing) else -1
        while cell >= 0:
            flip_bit(problem.crossing, cell, line)
            cell = next_bit(basis, rank, cell + 1)


@kernel
def _fit(
    shared: Problem, draws: NDArray[np.float64], basis: Words, usage: Bools, own: Descent
) -> int:
    """The whole fit in one call, since a step on a small matrix takes about a microsecond."""
    never_unroll()
    problem, space = by_reference(shared), by_reference(own)
    for line in range(len(problem.residual)):
        problem.facts[_ONES, line] = count_ones(problem.residual, line)
    for rank in range(len(basis)):
        gain, attempt = _best_descent(problem, draws[rank], space)
        if gain == 0:
            return rank
        _append_best(problem, space, attempt, basis, usage, rank)
    return len(basis)


_best_descent_kernel = kernel(_best_descent)
_append_best_kernel = kernel(_append_best)


def _fit_on_threads(
    problem: Problem, draws: NDArray[np.float64], basis: Words, usage: Bools, spaces: list[Descent]
) -> int:
    """The same result as `_fit`, with each step's starts shared out."""
    problem.facts[_ONES, : len(problem.residual)] = line_counts(problem.residual)
    descend = partial(_best_descent_kernel, problem)
    with ThreadPoolExecutor(len(spaces)) as pool:
        for rank in range(len(basis)):
            found = pool.map(descend, np.array_split(draws[rank], len(spaces)), spaces)
            (gain, attempt), space = max(
                zip(found, spaces, strict=True), key=lambda each: each[0][0]
            )
            if gain == 0:
                return rank
            _append_best_kernel(problem, space, attempt, basis, usage, rank)
    return len(basis)


def repays_transposing(matrix: BitMatrix, starts: int) -> bool:
    lines = matrix.lines
    large = lines.size >= _CROSSING_WORDS and len(lines) >= _CROSSING_LINES
    return large and starts >= _CROSSING_STARTS and matrix.ones <= _CROSSING_ONES * lines.size


def _crossing(matrix: BitMatrix, starts: int) -> Words:
    lines = matrix.lines
    if repays_transposing(matrix, starts) and free_memory() > 4 * lines.nbytes:
        return transpose(lines, matrix.length, wide_lines(matrix.length, words_for(len(lines))))
    return _NO_LINES


def _memory(rows: int, columns: int, k: int) -> float:
    lines = min(rows, columns)
    return rows * columns / 8 + 200 * lines + 8 * min(lines, _MOST_LINES_REMEMBERED) ** 2


@algorithm(algebra="xor", source=WICKER, packed=True, memory=_memory)
def xbmad(
    matrix: BitMatrix,
    k: int,
    rng: np.random.Generator,
    *,
    restarts: Count = RESTARTS,
    threads: int = 1,
) -> Factors:
    """Appends the best rank-1 descent on the XOR residual, k times."""
    count, words = matrix.lines.shape
    residual = widened(matrix.lines)
    draws = rng.random((k, restarts))
    basis, usage = np.empty((k, words), np.uint64), np.zeros((k, count), bool)
    padded = (count // WIDE + 1) * WIDE
    remembered = count if count <= min(4 * draws.size, _MOST_LINES_REMEMBERED) else 1
    facts, overlaps = np.zeros((2, padded), np.int64), np.zeros((remembered, padded), np.int64)
    problem = Problem(residual, _crossing(matrix, draws.size), facts, overlaps)
    if threads > 1 and residual.size >= _THREADED_WORDS:
        spaces = [_workspace(problem, restarts) for _ in range(min(threads, restarts))]
        rank = _fit_on_threads(problem, draws, basis, usage, spaces)
    else:
        rank = _fit(problem, draws, basis, usage, _workspace(problem, restarts))
    return matrix.factors(basis[:rank], usage[:rank])
