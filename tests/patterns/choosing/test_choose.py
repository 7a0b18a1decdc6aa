import signal

import numpy as np
import pytest

from xbmad_bench import (
    InputError,
    Result,
    algorithm,
    choose_k,
    factorize,
    read_matrix,
    read_patterns,
)
from xbmad_bench.data.planted import Planted, plant
from xbmad_bench.patterns.choosing import shortest, trials
from xbmad_bench.patterns.shaping.draft import Draft


def greedy(T, k):
    fit = factorize(T, k, "xbmad")
    return fit.A, fit.B


def blocks(count, side):
    return np.kron(np.eye(count, dtype=bool), np.ones((side, side), bool))


def bundles(fill, rows=3000):
    """Long-tailed baskets with four bundles of eight items."""
    random = np.random.default_rng(0)
    T = random.random((rows, 60)) < 0.4 / np.arange(1, 61) ** 0.8
    items = random.permutation(60)[:32].reshape(4, 8)
    for bundle in items:
        T[np.ix_(random.permutation(rows)[: rows // 12], bundle)] |= (
            random.random((rows // 12, 8)) < fill
        )
    return T, sorted(np.sort(items).tolist())


@pytest.mark.parametrize("algebra", ["or", "xor"])
@pytest.mark.parametrize(("rank", "density"), [(3, 0.1), (11, 0.15)])
def test_the_planted_algebra_and_rank_are_chosen(algebra, rank, density):
    choice = choose_k(plant(Planted(600, 150, rank, density, 0.05, algebra))[0])
    assert (choice.factorization.algebra, choice.k) == (algebra, rank)
    assert min(choice.curve, key=lambda point: point.bits).k == rank < choice.curve[-1].k
    assert choice.reason.startswith(f"k = {rank} ")
    assert f"{algebra.upper()} was chosen" in choice.algebra_reason
    errors = [point.errors for point in choice.curve]
    assert errors == sorted(errors, reverse=True)


def test_dense_xor_patterns_that_do_not_grow_come_from_the_search():
    choice = choose_k(plant(Planted(400, 100, 6, 0.5, 0.02))[0], effort=400)
    assert (choice.factorization.algebra, choice.k) == ("xor", 6)


def test_where_growth_is_slow_the_search_gives_the_start(monkeypatch):
    monkeypatch.setattr(shortest, "_FIRST_WORK", 1e5)
    monkeypatch.setattr(shortest, "_WORK_PER_ONE", 3000)
    choice = choose_k(plant(Planted(600, 150, 12, 0.15, 0.02))[0])
    assert (choice.factorization.algebra, choice.k) == ("xor", 12)


def test_a_given_algorithm_keeps_its_algebra():
    choice = choose_k(plant(Planted(200, 60, 3, 0.25, 0.02, "or"))[0], "search-xor", effort=20)
    assert choice.factorization.algorithm == "search-xor" and not choice.algebra_reason


@pytest.mark.parametrize("fill", [0.3, 0.55])
def test_partial_bundles_are_recovered_and_vanish_in_shuffled_columns(fill):
    T, planted = bundles(fill)
    patterns = read_patterns(choose_k(T, effort=8).factorization).patterns
    assert sorted(pattern.items for pattern in patterns) == planted
    shuffled = choose_k(np.random.default_rng(0).permuted(T, axis=0), effort=8)
    assert shuffled.k == 0 and "noise" in shuffled.reason


@pytest.mark.parametrize("least", [0.5, 0.9])
def test_no_pattern_is_less_full_than_asked(least):
    choice = choose_k(bundles(0.6, 1500)[0], "search-or", min_fill=least, effort=8)
    fills = [pattern.fill for pattern in read_patterns(choice.factorization).patterns]
    assert fills and min(fills) >= least


def test_real_baskets(reference_data):
    choice = choose_k(read_matrix(reference_data / "wild/groceries.csv"))
    patterns = read_patterns(choice.factorization).patterns
    assert sum(len(pattern.items) > 2 for pattern in patterns) >= 2
    assert any({"liquor", "bottled beer"} <= set(p.items) and p.lift > 5 for p in patterns)


@pytest.mark.parametrize("method", [None, "xbmad"])
def test_noise_has_no_patterns_even_if_its_columns_differ_in_density(method):
    random, options = np.random.default_rng(0), {} if method else {"effort": 8}
    for density in (0.05, 0.5, np.linspace(0.01, 0.4, 60)):
        assert choose_k(random.random((300, 60)) < density, method, **options).k == 0
    wide = random.random((200, 1500)) < 0.1 / np.arange(1, 1501) ** 0.5
    assert choose_k(wide, method, **options).k == 0


def test_time_that_ran_out_is_not_called_noise():
    choice = choose_k(bundles(0.55)[0], time=1e-6)
    assert choice.k == 0 and choice.factorization.stopped_by == "time"
    assert "time ran out" in choice.reason and "noise" not in choice.reason


def test_weights_are_obeyed_and_not_shaped_away():
    T = plant(Planted(200, 40, 3, 0.3, 0.05, "or"))[0]
    fit = choose_k(T, "search-or", zeros_weight=10**5, effort=8).factorization
    assert fit.rank and not fit.score.extra


@pytest.mark.parametrize("options", [{"max_error": 0}, {"algorithm": "search-cover"}])
def test_the_fewest_factors_come_from_one_fit_with_their_proof(options):
    T, fits = plant(Planted(60, 40, 7, 0.2, 0, "or"))[0].dense(), []
    choice = choose_k(T, on_fit=fits.append, **options)
    assert fits == [40] and choice.factorization.errors == 0
    assert choice.k == choice.least_k == len(choice.isolated) == 7
    assert "7 patterns, and no fewer are possible" in choice.reason
    spans = T[np.ix_(*choice.isolated.T)]
    assert ((spans & spans.T) == np.eye(7)).all()


@pytest.mark.parametrize(
    ("least", "isolated", "words"), [(2, 2, "a gap of 1 remains"), (3, 2, "integer programme")]
)
def test_what_the_isolated_ones_do_not_prove_is_said(least, isolated, words):
    @algorithm(algebra="or", searches=True)
    def cover(T, k, rng, *, effort=None):
        cells = np.arange(isolated)[:, None] * [4, 4]
        return Result(*greedy(T, 3), least_k=least, isolated=cells)

    assert words in choose_k(blocks(3, 4), cover, max_error=0).reason


@pytest.mark.parametrize("options", [{"max_error": 0}, {"max_error": 0.001}])
def test_xor_is_chosen_for_a_target_if_it_needs_clearly_fewer_factors(options):
    choice = choose_k(plant(Planted(80, 40, 5, 0.4))[0], effort=16, **options)
    assert (choice.factorization.algebra, choice.k) == ("xor", 5)
    assert choice.least_k == (None if options["max_error"] else 5)


def test_an_exact_xor_product_makes_use_of_unknown_cells():
    T = plant(Planted(80, 30, 3, 0.4))[0].dense()
    hidden = np.ma.array(T, mask=np.random.default_rng(0).random(T.shape) < 0.1)
    choice = choose_k(hidden, "search-xor", max_error=0, effort=40)
    assert (choice.k, choice.least_k) == (3, None)


@pytest.mark.parametrize(("coverage", "k"), [(1, 10), (0.7, 7), (0.71, 8)])
def test_coverage_is_not_reached_by_covering_zeros(coverage, k):
    choice = choose_k(blocks(10, 4), coverage=coverage, effort=8)
    assert choice.k == k and choice.factorization.score.recall >= coverage


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": 5}, "share"),
        ({"coverage": 0}, "above 0"),
        ({"min_fill": "half"}, "share"),
        ({"coverage": 0.5, "max_error": 0.1}, "not both"),
        ({"min_fill": 0.2, "algorithm": "search-xor"}, "needs search-or"),
        ({"seed": -1}, "seed"),
        ({"algorithm": 5}, "must be a name"),
    ],
)
def test_wrong_arguments_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        choose_k(blocks(3, 4), **options)


@pytest.mark.parametrize(("value", "k"), [(0, 0), (1, 1)])
@pytest.mark.parametrize("options", [{"algorithm": "xbmad"}, {}, {"max_error": 0}])
def test_a_constant_matrix_is_exact(value, k, options):
    choice = choose_k(np.full((20, 7), value), **options)
    assert (choice.k, choice.factorization.errors) == (k, 0)


def test_a_rank_in_the_hundreds_takes_few_fits():
    fits = []
    assert choose_k(blocks(150, 8), "hillclimb-or", on_fit=fits.append).k == 150
    assert len(fits) <= 20


def test_an_exact_xor_rank_is_found_though_lower_ranks_look_like_noise():
    assert choose_k(plant(Planted(400, 200, 45, 0.5))[0], effort=2).k == 45


@pytest.mark.parametrize(("max_error", "k"), [(0, 10), (0.03, 7), (0.0299, 8), (0.1, 0)])
def test_max_error_gives_the_smallest_k(max_error, k):
    choice = choose_k(blocks(10, 4), "xbmad", max_error=max_error)
    assert choice.reached and choice.k == k
    assert choice.factorization.score.error <= max_error
    assert ("--coverage" in choice.reason) == (k == 0)


def test_an_error_out_of_reach_is_reported():
    @algorithm(algebra="xor")
    def stubborn(T, k, rng):
        return greedy(T, 1)

    choice = choose_k(blocks(3, 4), stubborn, max_error=0)
    assert not choice.reached and choice.k == 1 and "did not reach" in choice.reason


def test_all_fits_together_get_the_time(monkeypatch):
    spent = []
    monkeypatch.setattr(trials, "monotonic", lambda: sum(spent))

    @algorithm(algebra="xor")
    def timed(T, k, rng, *, time=None):
        spent.append(time)
        return greedy(T, k)

    assert choose_k(plant(Planted(200, 60, 5, 0.2, 0.05))[0], timed, time=60.0).k == 5
    assert sum(spent) == pytest.approx(60) and spent[-1] == max(spent)


@pytest.mark.parametrize("caught", [(), (KeyboardInterrupt,)])
def test_ctrl_c_ends_the_choice_even_if_the_fit_catches_it(caught):
    @algorithm(algebra="xor")
    def interrupted(T, k, rng):
        try:
            if k == 4:
                signal.raise_signal(signal.SIGINT)
        except caught:
            return Result(*greedy(T, k), stopped_by="interrupt")
        return greedy(T, k)

    choice = choose_k(blocks(9, 9), interrupted)
    assert choice.k == (4 if caught else 2) and "interrupted" in choice.reason


def test_ctrl_c_during_a_growth_keeps_the_patterns_so_far(monkeypatch):
    add = Draft.add

    def interrupted(draft, block):
        if len(draft.blocks) == 3:
            raise KeyboardInterrupt
        return add(draft, block)

    monkeypatch.setattr(Draft, "add", interrupted)
    choice = choose_k(blocks(9, 9))
    assert choice.k == 3 and choice.factorization.stopped_by == "interrupt"
