"""How sure patterns are: the fit is repeated from other seeds, on part of the rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from math import ceil
from time import monotonic

import numpy as np
from loky import cpu_count

from xbmad_bench.api import require_whole
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.packing import transpose
from xbmad_bench.bits.products import Factor, Factors, product
from xbmad_bench.bits.words import Bools, Ints, line_counts
from xbmad_bench.data.planted import random_cells
from xbmad_bench.errors import InputError
from xbmad_bench.patterns.buildup import members
from xbmad_bench.patterns.choosing.choice import Choice, Making
from xbmad_bench.patterns.likeness import found_again
from xbmad_bench.patterns.reading import HeldOut, Reading, read_patterns
from xbmad_bench.patterns.side import Side
from xbmad_bench.patterns.sparsest_basis import sparsest_factors

REPEATS = 6
_KEPT_ROWS, _HIDDEN_CELLS = 0.9, 0.1
_LIKENESS = 0.5
_USUAL_SECONDS = 10.0
_SLOW_FIT_SECONDS = 60.0  # after a longer fit, even one repeat has to be asked for
_MOST_THREADS = 3


def assess(choice: Choice, repeats: int | None = None, *, time: float | None = None) -> Reading:
    """The choice's patterns, each with how often it recurs; and, if cells are unknown, `held_out`.

    By default there are six repeats, or those that fit into ten seconds. With `time` they share
    that many seconds. Ctrl-C keeps those that are done.
    """
    if not isinstance(choice, Choice):
        raise InputError("assess takes what choose_k returns. For one fit, call read_patterns.")
    repeats = None if repeats is None else require_whole("repeats", repeats, 0)
    reading = read_patterns(choice.factorization)
    fit, done = reading.factorization, list[tuple[Bools, Ints]]()
    if fit.stopped_by != "interrupt" and (fit.rank or fit.matrix.unknown is not None):
        with suppress(KeyboardInterrupt):
            done.extend(_repeats(choice.making, reading, repeats, time))
    if not done:
        return reading
    found, counts = (np.sum(each, axis=0) for each in zip(*done, strict=True))
    held_out = HeldOut(*counts.tolist()) if counts[0] else None
    return replace(reading, repeats=len(done), found=found, held_out=held_out)


def _repeats(
    making: Making, reading: Reading, asked: int | None, time: float | None
) -> Iterator[tuple[Bools, Ints]]:
    count = REPEATS if asked is None else asked
    if not count or (asked is None and time is None and making.seconds > _SLOW_FIT_SECONDS):
        return
    threads = min(making.threads or cpu_count(), _MOST_THREADS) if making.method.searches else 1
    deadline = monotonic() + (time or (_USUAL_SECONDS if asked is None else np.inf))
    each = time and time / ceil(count / threads)

    def repeat(number: int) -> tuple[Bools, Ints]:
        return _repeat(making, reading, np.random.default_rng([making.seed, number]), each)

    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, count, threads):
            started = monotonic()
            others = pool.map(repeat, range(first + 1, min(first + threads, count)))
            yield repeat(first)
            yield from others
            if monotonic() + (monotonic() - started) * (0.5 if time else 1) > deadline:
                return


def _repeat(
    making: Making, reading: Reading, rng: np.random.Generator, time: float | None
) -> tuple[Bools, Ints]:
    """Which patterns one repeat finds, and its counts for `HeldOut`."""
    fit = reading.factorization
    rows = len(fit.A)
    kept = np.sort(rng.permutation(rows)[: ceil(_KEPT_ROWS * rows)])
    whole = shown = _of_rows(fit.matrix, kept)
    if fit.matrix.unknown is not None:
        hidden = random_cells(whole.shape, _HIDDEN_CELLS, rng)
        unknown = hidden if whole.unknown is None else hidden | whole.unknown
        shown = BitMatrix(whole.shape, whole.lines & ~unknown, unknown)
    again = making.again(making.method, shown, int(rng.integers(2**32)), time)
    if again.stopped_by == "interrupt":
        raise KeyboardInterrupt
    A, B = sparsest_factors(again.A, again.B)[:2] if again.algebra == "xor" else (again.A, again.B)
    found = found_again(_blocks(fit.A.T[:, kept].T, fit.B), _blocks(A, B), _LIKENESS)
    if shown is whole:
        return found, np.zeros(1, np.int64)
    return found, _predictions(whole, shown, product(again.A, again.B, again.algebra))


def _blocks(A: Factor, B: Factor) -> Factors:
    if A.dtype == bool:
        return A, B
    rows, columns = (np.array([members(f) for f in side], bool) for side in (A.T, B))
    return rows.reshape(A.T.shape).T, columns.reshape(B.shape)


def _of_rows(matrix: BitMatrix, kept: Ints) -> BitMatrix:
    shape, mask = (len(kept), matrix.shape[1]), matrix.unknown_mask()
    layers = [each.packed_rows()[kept] for each in (matrix, mask) if each is not None]
    if shape[0] >= shape[1]:
        layers = [transpose(layer, shape[1]) for layer in layers]
    return BitMatrix(shape, *layers)


def _predictions(whole: BitMatrix, shown: BitMatrix, built: BitMatrix) -> Ints:
    truth, seen, predicted = Side(whole, True), Side(shown, True), built.packed_columns()
    hidden = seen.unknown & ~truth.unknown
    cells, ones = line_counts(hidden), line_counts(hidden & truth.lines)
    wrong = line_counts(hidden & (predicted ^ truth.lines))
    found = line_counts(hidden & predicted & truth.lines)
    full = 2 * seen.ones > seen.known
    counts = [cells, cells - wrong, np.where(full, ones, cells - ones), ones, found, ones * full]
    totals: Ints = np.sum(counts, axis=1)
    return totals
