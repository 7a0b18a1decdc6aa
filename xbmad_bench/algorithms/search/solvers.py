"""The three algorithms that the one search gives."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from xbmad_bench.algorithms.contract import Algorithm, Count, Positive, algorithm
from xbmad_bench.algorithms.result import Result
from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.costs import EVEN, Prices
from xbmad_bench.algorithms.search.solve import Limits, solve
from xbmad_bench.algorithms.xbmad import RESTARTS, repays_transposing, xbmad
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.memory import free_memory
from xbmad_bench.bits.products import Algebra
from xbmad_bench.bits.tally import NO_LIMIT
from xbmad_bench.bits.words import line_counts
from xbmad_bench.metrics import score

Weight: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


@cache
def compile_kernels(dense_first: bool = True) -> None:
    """Compile or load every kernel, so that none of that falls within a time budget."""
    cells = np.random.default_rng(0).random((24, 20)) < 0.8
    fits: list[tuple[Callable[..., Result], int, int]] = [
        (_or, 2, 1),
        (_xor, 2, 1),
        (_cover, 20, 2),
    ]
    for fit, k, effort in fits if dense_first else reversed(fits):
        fit(BitMatrix.from_dense(cells), k, np.random.default_rng(0), effort=effort)


def _limits(
    matrix: BitMatrix, k: int, xor: bool, effort: int | None, time: float | None, threads: int
) -> Limits:
    if effort is not None or time is None:  # a fixed effort repeats exactly
        threads = 1
    else:
        threads = max(1, min(threads, int(free_memory() // _memory(*matrix.shape, k, xor=xor))))
    if time is not None:
        compile_kernels()
    return Limits(effort, time, threads)


def _xor(
    matrix: BitMatrix,
    k: int,
    rng: np.random.Generator,
    *,
    effort: Count | None = None,
    time: Positive | None = None,
    ones_weight: Weight = 1,
    zeros_weight: Weight = 1,
    threads: int = 1,
) -> Result:
    """Annealed local search over GF(2), with changes of basis."""
    prices = Prices.of(ones_weight, zeros_weight)
    limits = _limits(matrix, k, True, effort, time, threads)
    if prices != EVEN or matrix.unknown is not None or not _xbmad_is_affordable(matrix, k, limits):
        return solve(matrix, k, rng, True, prices, limits)
    A, B = xbmad.function(matrix, k, copy.deepcopy(rng), threads=threads)
    errors = score(matrix, A, B, "xor").errors
    copying = np.sort(line_counts(matrix.lines))[:-k].sum()  # no search does worse
    result = solve(matrix, k, rng, True, prices, limits)
    if errors < copying and errors < score(matrix, result.A, result.B, "xor").errors:
        return replace(result, A=A, B=B, effort=None)
    return result


def _xbmad_is_affordable(matrix: BitMatrix, k: int, limits: Limits) -> bool:
    """At high k it can win, by covering zeros and clearing them again, so it is tried too."""
    if k >= len(matrix.lines):
        return False
    work = k * matrix.lines.size * tuning.XBMAD_WORK
    if repays_transposing(matrix, RESTARTS * k):
        work = (
            k * len(matrix.lines) * tuning.SIFTING_WORK + matrix.lines.size * tuning.CROSSING_WORK
        )
    if limits.effort is None and limits.time is None:
        sparse = matrix.ones <= tuning.EDGES_PER_WORD * matrix.lines.size
        return work <= tuning.MOST_XBMAD_WORK or not sparse
    efforts = (limits.effort or NO_LIMIT, (limits.time or NO_LIMIT) * 1000)
    return work <= tuning.XBMAD_SHARE * min(efforts) * tuning.WORK_PER_EFFORT


def _or(
    matrix: BitMatrix,
    k: int,
    rng: np.random.Generator,
    *,
    effort: Count | None = None,
    time: Positive | None = None,
    ones_weight: Weight = 1,
    zeros_weight: Weight = 1,
    threads: int = 1,
) -> Result:
    """Annealed local search in OR algebra."""
    limits = _limits(matrix, k, False, effort, time, threads)
    return solve(matrix, k, rng, False, Prices.of(ones_weight, zeros_weight), limits)


def _cover(
    matrix: BitMatrix,
    k: int,
    rng: np.random.Generator,
    *,
    effort: Count | None = None,
    time: Positive | None = None,
    threads: int = 1,
) -> Result:
    """The OR search from below: it never covers a zero."""
    limits = _limits(matrix, k, False, effort, time, threads)
    return solve(matrix, k, rng, False, Prices.from_below(matrix.ones), limits)


def _memory(rows: int, columns: int, k: int, *, xor: bool) -> float:
    """Copies of the matrix, the pool, and a table of lines by factors for the backward start."""
    short, long = sorted((rows, columns))
    k = min(k, short)
    planes = (3 if xor else 5) * short + 40 * k
    return planes * (long / 8 + 32) + 8 * short * min(short, 9 * k) + short**2 / 8 + 64 * long


def _declare(
    name: str, function: Callable[..., Result], algebra: Algebra, **facts: Any
) -> Algorithm:
    memory = partial(_memory, xor=algebra == "xor")
    shared = {"source": "this project", "packed": True, "handles_unknown": True, "searches": True}
    return algorithm(name, algebra=algebra, memory=memory, **shared, **facts)(function)


search_xor = _declare("search-xor", _xor, "xor")
search_or = _declare("search-or", _or, "or")
search_cover = _declare("search-cover", _cover, "or", from_below=True)
