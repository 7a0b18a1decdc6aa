import pickle
from dataclasses import replace

import numpy as np
import pytest
from naive import patterns as naive

from xbmad_bench import InputError, algorithm, assess, choose_k, factorize, read_patterns
from xbmad_bench.data.planted import Planted, plant
from xbmad_bench.patterns import assessment
from xbmad_bench.patterns.likeness import found_again


@pytest.mark.parametrize("shape", [(65, 20), (20, 65)])
@pytest.mark.parametrize("least", [0.5, 0.7])
def test_patterns_are_found_again_by_their_shared_cells(shape, least):
    random = np.random.default_rng(0)
    these = random.random((shape[0], 30)) < 0.4, random.random((30, shape[1])) < 0.4
    among = tuple(side ^ (random.random(side.shape) < 0.1) for side in these)
    expected = naive.likeness(these, among) >= least
    assert 0 < expected.sum() < 30 and (found_again(these, among, least) == expected).all()


@pytest.mark.parametrize("algebra", ["or", "xor"])
@pytest.mark.parametrize("shape", [(300, 60), (62, 60), (60, 300)])
def test_planted_patterns_recur(algebra, shape):
    choice = choose_k(plant(Planted(*shape, 3, 0.3, 0.02, algebra))[0], effort=8)
    reading = assess(pickle.loads(pickle.dumps(choice)), 3)
    assert (reading.repeats, reading.held_out) == (3, None)
    assert [pattern.recurs for pattern in reading.patterns] == [1, 1, 1]


def test_repeats_start_from_the_kind_that_the_winner_grew_from():
    choice = choose_k(plant(Planted(200, 30, 4, 0.4, 0.03, "xor", seed=18))[0], effort=2)
    reading = assess(pickle.loads(pickle.dumps(choice)), 3)
    assert [pattern.recurs for pattern in reading.patterns] == [1, 1, 1, 1]


def test_a_mix_up_of_arguments_is_explained():
    choice = choose_k(np.eye(3), "xbmad")
    with pytest.raises(InputError, match="what choose_k returns"):
        assess(choice.factorization)
    with pytest.raises(InputError, match="what factorize returns"):
        read_patterns(choice)
    with pytest.raises(InputError, match="whole number"):
        assess(choice, 1.5)


def test_patterns_in_noise_do_not_recur():
    T = np.random.default_rng(0).random((100, 100)) < 0.4
    reading = assess(choose_k(T, "search-or", coverage=0.15, effort=2), 4)
    assert np.mean([pattern.recurs for pattern in reading.patterns]) < 0.3


def test_held_out_cells_are_predicted_better_than_by_the_majority():
    T = plant(Planted(300, 60, 3, 0.3, 0.02, "or"))[0].dense()
    hidden = np.ma.array(T, mask=np.random.default_rng(0).random(T.shape) < 0.2)
    held = assess(choose_k(hidden, effort=8), 2).held_out
    assert held.cells == pytest.approx(2 * T.size * 0.9 * 0.8 * 0.1, rel=0.1)
    assert held.right / held.cells == pytest.approx(0.98, abs=0.01)
    majority = np.maximum(T.mean(axis=0), 1 - T.mean(axis=0)).mean()
    assert held.right_by_majority / held.cells == pytest.approx(majority, abs=0.03)
    assert held.ones_found_by_majority < held.ones_found <= held.ones


def test_held_out_cells_are_hidden_from_an_exact_fit():
    T = np.random.default_rng(0).choice([0, 1, np.nan], (200, 12), p=[0.45, 0.45, 0.1])
    held = assess(choose_k(T, "search-or", max_error=0, effort=2), 3).held_out
    assert held.right / held.cells == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("seconds", "asked", "made"), [(1, None, 6), (4, None, 2), (4, 5, 5)])
def test_repeats_keep_to_their_time_unless_they_were_asked_for(seconds, asked, made, monkeypatch):
    fits = []
    monkeypatch.setattr(assessment, "monotonic", lambda: seconds * len(fits))

    @algorithm(algebra="xor")
    def slow(T, k, rng):
        fits.append(fit := factorize(T, k, "xbmad"))
        return fit.A, fit.B

    choice = choose_k(np.tri(20, dtype=bool), slow)
    assert assess(choice, asked).repeats == made
    assert assess(replace(choice, making=replace(choice.making, seconds=100))).repeats == 0
