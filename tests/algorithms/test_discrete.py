from functools import cache

import naive
import numpy as np
import pytest
from naive import WIDTHS, discrete, random_matrix

from xbmad_bench import factorize
from xbmad_bench.algorithms import xbmad
from xbmad_bench.algorithms.selection import ballots
from xbmad_bench.data.planted import Planted, plant

TWINS = [
    ("xbmad", {}, discrete.xbmad, ()),
    ("hillclimb-or", {}, discrete.hillclimb, ("or", "or")),
    ("hillclimb-xor", {}, discrete.hillclimb, ("xor", "xor")),
    ("hillclimb-xor-2019", {}, discrete.hillclimb, ("xor", "or")),
    ("dbp", {}, discrete.dbp, ()),
    ("dbp", {"threshold": 0.7, "ones_weight": 3, "zeros_weight": 2}, discrete.dbp, ("0.7", (3, 2))),
    ("dbp-2019", {}, discrete.dbp, ("0.5", (1, 1), True)),
    ("asso", {}, discrete.asso, ()),
    ("asso-2019", {}, discrete.asso_2019, ()),
    ("loc-iter", {}, discrete.loc_iter, (True,)),
    ("loc-iter-2019", {}, discrete.loc_iter, (False,)),
]


def noisy_product(rows, columns, seed):
    planted = random_matrix(rows, 4, 0.35, seed), random_matrix(4, columns, 0.35, seed + 1)
    return naive.product(*planted, "or") ^ random_matrix(rows, columns, 0.15, seed + 2)


@pytest.mark.parametrize(("name", "options", "twin", "arguments"), TWINS)
def test_kernels_equal_their_twins(name, options, twin, arguments):
    for seed, width in enumerate(WIDTHS):
        for shape, k in (((width, 21), 6), ((13, width), 3)):
            T = noisy_product(*shape, seed)
            fit = factorize(T, k, name, seed, **options)
            A, B = twin(T, k, np.random.default_rng(seed), *arguments)
            assert np.array_equal(fit.A, A)
            assert np.array_equal(fit.B, B)
            assert fit.errors == naive.errors(T, A, B, fit.algebra)


@pytest.mark.parametrize("row_price", [0, 10**6])
@pytest.mark.parametrize(
    ("name", "options", "twin", "arguments", "shape"),
    [
        (*TWINS[4], (40, 600)),
        (*TWINS[5], (40, 600)),
        (*TWINS[5], (1100, 70)),
        (*TWINS[6], (1100, 70)),
        (*TWINS[9], (1100, 20)),
        (*TWINS[9], (70, 600)),
    ],
)
def test_bounds_and_batches_change_no_choice(
    monkeypatch, row_price, name, options, twin, arguments, shape
):
    """On more than a chunk of rows and a batch of candidates, some equal, counted either way."""
    monkeypatch.setattr(ballots, "_PER_ROW", row_price)
    monkeypatch.setattr(ballots, "_PER_ROW_WORD", 0)
    T = noisy_product(*shape, 0)
    T[:, -5:] = T[:, :5]
    fit = factorize(T, 4, name, **options)
    A, B = expected(twin, T.tobytes(), shape, arguments)
    assert np.array_equal(fit.A, A)
    assert np.array_equal(fit.B, B)


def test_counting_by_row_in_several_tiles_equals_counting_by_column(monkeypatch):
    T = noisy_product(30, 2 * 64 * ballots._TILE + 100, 0)
    fits = []
    for row_price in (0, 10**9):
        monkeypatch.setattr(ballots, "_PER_ROW", row_price)
        fits.append(factorize(T, 5, "loc-iter"))
    assert np.array_equal(fits[0].A, fits[1].A)
    assert np.array_equal(fits[0].B, fits[1].B)


@cache
def expected(twin, cells, shape, arguments):
    return twin(np.frombuffer(cells, bool).reshape(shape), 4, np.random.default_rng(0), *arguments)


@pytest.mark.parametrize("restarts", [1, 10])
def test_xbmad_is_the_same_whether_or_not_it_remembers_overlaps(monkeypatch, restarts):
    T = noisy_product(700, 90, 0)
    remembering = factorize(T, 60, "xbmad", restarts=restarts)
    monkeypatch.setattr(xbmad, "_MOST_LINES_REMEMBERED", 0)
    assert np.array_equal(factorize(T, 60, "xbmad", restarts=restarts).A, remembering.A)


@pytest.mark.parametrize(("shape", "threads"), [((900, 600), 1), ((300, 1500), 3)])
def test_xbmad_is_the_same_with_a_transposed_residual(monkeypatch, shape, threads):
    T = plant(Planted(rows=shape[0], columns=shape[1], rank=40, density=0.015, noise=0.002))[0]
    plain = factorize(T, 150, "xbmad", threads=1)
    monkeypatch.setattr(xbmad, "_CROSSING_WORDS", 0)
    monkeypatch.setattr(xbmad, "_THREADED_WORDS", 0)
    assert len(xbmad._crossing(T, 1500)) == max(shape)
    crossed = factorize(T, 150, "xbmad", threads=threads)
    assert np.array_equal(crossed.A, plain.A)
    assert np.array_equal(crossed.B, plain.B)


@pytest.mark.parametrize("k", [5, 200])
def test_xbmad_is_the_same_on_any_number_of_threads(monkeypatch, k):
    monkeypatch.setattr(xbmad, "_THREADED_WORDS", 0)
    T = noisy_product(300, 20, 0)
    alone, shared = (factorize(T, k, "xbmad", threads=threads) for threads in (1, 3))
    assert np.array_equal(alone.A, shared.A)
    assert np.array_equal(alone.B, shared.B)
    assert (alone.errors == 0) == (alone.rank < k)


def test_densest_columns_are_copied():
    T = random_matrix(40, 9)
    assert factorize(T, 4, "densest-columns").errors == np.sort(T.sum(axis=0))[:5].sum()


@pytest.mark.long
def test_xbmad_equals_its_twin_on_a_matrix_of_several_tiles():
    T = noisy_product(64 * xbmad._CACHED_WORDS // 40, 50, 0)
    fit = factorize(T, 1, "xbmad", threads=1)
    A, B = discrete.xbmad(T, 1, np.random.default_rng(0))
    assert np.array_equal(fit.A, A)
    assert np.array_equal(fit.B, B)
