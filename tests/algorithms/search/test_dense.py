import numpy as np
import pytest
from algorithms.search.problems import (
    any_prices,
    both_algebras,
    random_matrix,
    random_solution,
    shapes,
    unpacked,
    with_and_without_gaps,
)
from naive.search import Dense, combine, lightest_sum

from xbmad_bench.algorithms.search import starts
from xbmad_bench.algorithms.search.budget import Budget
from xbmad_bench.algorithms.search.dense import moves
from xbmad_bench.algorithms.search.dense.choices import pliant_line
from xbmad_bench.algorithms.search.dense.descent import DARE, KEEP, vote
from xbmad_bench.algorithms.search.dense.detours import by_higher_rank, by_melting
from xbmad_bench.algorithms.search.dense.rebase import light_sum
from xbmad_bench.algorithms.search.dense.recode import recode_cell
from xbmad_bench.algorithms.search.dense.state import BASIS, MEMBERS, settle
from xbmad_bench.algorithms.search.dense.walk import Walker
from xbmad_bench.algorithms.search.merging import reduce, unreduced
from xbmad_bench.algorithms.search.problem import Solution
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.packing import pack, unpack
from xbmad_bench.metrics import score


def loaded_walker(problem, xor, k):
    walker = Walker(problem, xor, k, np.random.default_rng(0), Budget())
    walker.load(random_solution(problem, k))
    return walker


def factors_of(state):
    slots, length = len(state.factor), 64 * state.planes.shape[1]
    basis = unpack(state.planes[BASIS : BASIS + slots], length)
    return basis, unpack(state.sets[MEMBERS : MEMBERS + slots], len(state.line))


@both_algebras
@with_and_without_gaps
@shapes
@pytest.mark.parametrize("repeats", [1, 7])
def test_a_reduced_cost_is_the_error_of_the_expanded_factors(xor, gaps, shape, repeats):
    matrix = random_matrix(shape, gaps, repeats)
    reduction = reduce(matrix)
    dense, solution = Dense(reduction.problem, xor), random_solution(reduction.problem, 3)
    cost = dense.costs(*unpacked(reduction.problem, solution)).sum()
    A, B = reduction.expand(solution)
    assert cost * reduction.scale == score(matrix, A, B, "xor" if xor else "or").errors


@both_algebras
@with_and_without_gaps
@shapes
@any_prices
def test_a_walk_keeps_its_books(xor, gaps, shape, prices):
    problem = reduce(random_matrix(shape, gaps, repeats=7), prices).problem
    dense, walker = Dense(problem, xor), loaded_walker(problem, xor, 5)
    walker.walk(5, 300, heat=30, donor=random_solution(problem, 2), opening=moves.nudge)
    state, best = walker.state, walker.best()
    basis, usage = factors_of(state)
    costs = dense.costs(basis, usage)
    assert np.array_equal(unpack(state.planes[state.line["wrong"]], dense.length), costs > 0)
    assert np.array_equal(state.line["cost"] * problem.weights, costs.sum(axis=1))
    assert np.array_equal(unpack(state.sets[state.line["uses"]], len(usage)), usage.T)
    assert np.array_equal(state.factor["span"], usage @ problem.weights)
    assert best.cost <= state.tally["cost"][0] == costs.sum()
    assert best.cost == dense.costs(*unpacked(problem, best)).sum()
    assert len(best.basis) <= 5


@both_algebras
@with_and_without_gaps
@any_prices
def test_melting_returns_at_rank_k_with_its_true_cost(xor, gaps, prices):
    problem = reduce(random_matrix((150, 14), gaps, repeats=7), prices).problem
    walker = loaded_walker(problem, xor, 4)
    walker.walk(4, 5)
    melted = by_melting(walker, walker.best(), random_solution(problem, 2), 4, 10**5, 1.0)
    assert melted.cost == Dense(problem, xor).costs(*unpacked(problem, melted)).sum()
    assert len(melted.basis) <= 4


@pytest.mark.parametrize("loss", [1, 2, 3])
def test_a_daring_vote_follows_metropolis(loss):
    cells = np.ones((20_000, loss), bool)
    walker = loaded_walker(unreduced(BitMatrix.from_dense(cells)), False, 1)
    walker.load(Solution(0, pack(cells.T[:1]), pack(cells[:1])))
    settle(walker.state, False)
    walker.state.tally["daring"] = 0.375
    vote(walker.state, 0, 0, DARE)
    flipped = 1 - factors_of(walker.state)[0][0, : len(cells)].mean()
    assert flipped == pytest.approx(0.375**loss, rel=0.15)


@both_algebras
@with_and_without_gaps
@shapes
@pytest.mark.parametrize("repeats", [1, 7])
@any_prices
def test_polishing_leaves_no_bit_that_gains(xor, gaps, shape, repeats, prices):
    problem = reduce(random_matrix(shape, gaps, repeats), prices).problem
    walker = loaded_walker(problem, xor, 4)
    walker.walk(4, 50, heat=5)  # so that there are margins to skip by
    walker.load(random_solution(problem, 3))
    walker.walk(4, 1, opening=moves.rebase if xor else moves.stay)
    assert Dense(problem, xor).is_polished(*factors_of(walker.state))


@both_algebras
@with_and_without_gaps
@pytest.mark.parametrize("slots", [[1], [0, 2]])
@any_prices
def test_a_vote_flips_the_cells_that_gain(xor, gaps, slots, prices):
    problem = reduce(random_matrix((65, 11), gaps, repeats=7), prices).problem
    state = loaded_walker(problem, xor, 3).state
    settle(state, False)
    before, usage = factors_of(state)
    vote(state, slots[0], slots[-1], KEEP)
    assert np.array_equal(factors_of(state)[0], Dense(problem, xor).vote(before, usage, slots))
    assert not np.array_equal(factors_of(state)[0], before)


@both_algebras
@with_and_without_gaps
def test_the_pliant_line_is_the_cheapest_to_toggle_before_a_new_vote(xor, gaps):
    problem = unreduced(random_matrix((150, 14), gaps))
    dense, walker = Dense(problem, xor), loaded_walker(problem, xor, 6)
    walker.walk(6, 1)
    basis, usage = factors_of(walker.state)
    for slot in np.flatnonzero(usage.any(axis=1)):
        costs = [dense.cost_after_toggle(basis, usage, slot, line) for line in range(14)]
        assert pliant_line(walker.state, slot, 8) == np.argmin(costs)


@pytest.mark.parametrize("on_lines", [True, False])
def test_a_light_sum_of_heavy_factors_is_unearthed_and_the_product_kept(on_lines):
    problem = unreduced(random_matrix((64, 64), 0))
    rng = np.random.default_rng(0)
    hiding, other = rng.random((2, 6, 64)) < 0.5
    hiding[5] = np.logical_xor.reduce(hiding[:5]) ^ (np.arange(64) < 3)
    basis, usage = (other, hiding) if on_lines else (hiding, other)
    walker, sizes = loaded_walker(problem, True, 6), []
    for _ in range(10):
        walker.load(Solution(0, pack(basis), pack(usage)))
        settle(walker.state, False)
        slot = light_sum(walker.state, on_lines)
        after = factors_of(walker.state)
        assert np.array_equal(combine(*after, True)[:, :64], combine(basis, usage, True))
        sizes.append(after[on_lines][slot].sum())
    assert min(sizes) == lightest_sum(hiding) == 3


def test_recoding_one_cell_mends_all_that_miss_the_same_factors():
    usage = np.random.default_rng(0).random((4, 40)) < 0.5
    cells = np.repeat(np.logical_xor.reduce(usage)[:, None], 100, axis=1)
    walker = loaded_walker(unreduced(BitMatrix.from_dense(cells)), True, 4)
    walker.load(Solution(0, pack(np.eye(4, 100, dtype=bool)), pack(usage)))
    settle(walker.state, False)
    recode_cell(walker.state)
    assert 0 < walker.state.tally["cost"][0] < 4 * 40


def test_the_exact_start_uses_lines_as_they_are():
    rng = np.random.default_rng(0)
    cells = combine(rng.random((6, 70)) < 0.5, rng.random((6, 30)) < 0.5, xor=True)
    problem = unreduced(BitMatrix.from_dense(cells))
    exact = starts.exact_factors(problem, True, 6)
    assert np.array_equal(combine(unpack(exact.basis, 70), unpack(exact.members, 30), True), cells)
    assert all((problem.lines == line).all(axis=1).any() for line in exact.basis)
    assert starts.exact_factors(problem, True, 5) is None


@both_algebras
@pytest.mark.parametrize("k", [1, 5, 30])
def test_a_walk_at_a_higher_rank_returns_at_rank_k_with_its_true_cost(xor, k):
    matrix = random_matrix((120, 50), 0)
    reduction = reduce(matrix)
    walker = loaded_walker(reduction.problem, xor, k)
    reached = by_higher_rank(walker, reduction.problem.nothing(), k, 100, 2.0)
    A, B = reduction.expand(reached)
    assert len(B) == k
    assert score(matrix, A, B, "xor" if xor else "or").errors == reached.cost < matrix.ones
    walker.budget.limit = walker.budget.work + 10**4
    assert by_higher_rank(walker, reached, k, 100, 2.0) is None


@both_algebras
def test_a_budget_cuts_a_step_short_however_high_the_rank(xor):
    walker = loaded_walker(unreduced(random_matrix((600, 600), 0)), xor, 300)
    walker.budget.limit = walker.budget.work + 10**7
    walker.walk(300, 10**6)
    assert walker.budget.work < 1.3 * walker.budget.limit
