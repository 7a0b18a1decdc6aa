"""One thread's turns at the dense walk: starts, and walks from the pool."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from xbmad_bench.algorithms.search import starts, tuning
from xbmad_bench.algorithms.search.budget import Budget
from xbmad_bench.algorithms.search.dense import detours, moves
from xbmad_bench.algorithms.search.dense.walk import Walker
from xbmad_bench.algorithms.search.pool import Pool
from xbmad_bench.algorithms.search.problem import Problem, Solution
from xbmad_bench.bits.tally import NO_LIMIT


class DenseTurns:
    def __init__(
        self,
        problem: Problem,
        xor: bool,
        k: int,
        pool: Pool,
        rng: np.random.Generator,
        budget: Budget,
    ) -> None:
        self.problem, self.xor, self.k = problem, xor, k
        self.pool, self.rng, self.budget = pool, rng, budget
        self._kinds: list[Callable[[], Solution]] = [
            problem.nothing,
            lambda: starts.densest_lines(problem, k),
            lambda: starts.densest_cells(problem, k),
            lambda: detours.backward(self.walker, k) or problem.nothing(),
        ]
        self._start_costs: dict[int, int] = {}
        self._costs_walked_from: set[int] = set()
        self._starts = self._turns = 0
        self._settled: Solution | None = None
        self._step_work = 1.0
        self._melt_share = tuning.FIRST_MELT_SHARE
        self._wanderer: Solution | None = None
        self._work = dict.fromkeys(
            [self._try_start, self._melt, self._wander, self._refine, self._anneal_one], 0
        )
        # The last cost that was real progress, and the work done by then.
        self._milestone = NO_LIMIT, 0

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.problem, self.xor, self.k, self.rng, self.budget)

    def take(self) -> None:
        work, before = sum(self._work.values()), self.budget.work
        if self.pool.best.cost < tuning.PROGRESS * self._milestone[0]:
            self._milestone = self.pool.best.cost, work
        self._stalled = 1 - self._milestone[1] / max(work, 1)
        untried = len(self._start_costs) < len(self._kinds)
        shares = {
            self._melt: self._melt_share * self._meltable(),
            self._try_start: 2 if untried else tuning.START_SHARE,
            self._wander: tuning.WANDER_SHARE * self._depth(),
            self._refine: tuning.REFINE_SHARE * self._depth() * self._stalled,
        }
        owed = (turn for turn, share in shares.items() if self._work[turn] < share * max(work, 1))
        turn = next(owed, self._anneal_one)
        turn()
        self._work[turn] += self.budget.work - before

    @property
    def _over(self) -> bool:
        return self.budget.spent or self.pool.done

    def _depth(self) -> float:
        # A large problem has no room for a second walker, and the first gains come from annealing.
        if self.problem.large or not self._costs_walked_from:
            return 0
        return self.pool.depth(self.k, self.problem.prices)

    def _meltable(self) -> bool:
        least = tuning.MELTABLE_COST * min(self.problem.prices) * self.k
        ripe = self.budget.work > tuning.MELT_AFTER and not self.problem.large
        return ripe and self.pool.best.cost > least

    def _next_start(self, loyalty: float) -> tuple[int, Solution]:
        """Each kind in turn, but once all are tried, with this chance the kind that did best."""
        costs, kind = self._start_costs, self._starts % len(self._kinds)
        self._starts += 1
        if self.problem.large:
            return kind, self._from_sample()
        if len(costs) == len(self._kinds) and self.rng.random() < loyalty:
            kind = min(costs, key=costs.__getitem__)
        return kind, self._kinds[kind]()

    def _try_start(self) -> None:
        """A short cold walk from a start."""
        kind, start = self._next_start(tuning.START_LOYALTY)
        steps = (1 if self.problem.large else tuning.START_STEPS) * (self.k + 1)
        cost = self._walk(start, steps).cost
        self._start_costs[kind] = min(cost, self._start_costs.get(kind, cost))

    def _from_sample(self) -> Solution:
        """The members that suit a sample of the cells. The walker's votes then give the basis."""
        # Extending a sample's factors costs about as much as the first sample gets.
        work = max(tuning.SAMPLE_WORK, self.problem.lines.size * self.k // 3) * self._starts
        sample = self.problem.sample(self.rng)
        pool, budget = Pool(sample.nothing(), 0), self.budget.part(work)
        turns = DenseTurns(sample, self.xor, self.k, pool, self.rng, budget)
        while not turns._over:
            turns.take()
        # Votes from nothing go astray unless the factors are sparse.
        members = tidied(sample, self.xor, pool.best, self.budget).members
        basis = np.zeros((len(members), len(self.problem.exponents)), np.uint64)
        return Solution(NO_LIMIT, basis, members)

    def _wander(self) -> None:
        """One leg of a journey that never turns back. It cools wherever it nears the best."""
        steps, heat = self._steps(tuning.WANDER_STEPS), self._heat(tuning.WANDER_EXPONENTS)
        start = self._wanderer or self.pool.best
        reached = detours.by_higher_rank(self.walker, start, self.k, steps, heat) or start
        near = reached.cost < self.pool.best.cost * (1 + tuning.NEAR / self.k)
        self._wanderer = self._walk(reached, steps, tuning.COOLER * heat) if near else reached

    def _melt(self) -> None:
        """Melt a member of the pool. The share of this turn follows its success."""
        rng, pool, walker, k = self.rng, self.pool.members, self.walker, self.k
        parent, best = self._pick(pool, tuning.MELT_BIAS), self.pool.best
        work = int(10 ** rng.uniform(*tuning.MELT_WORK_EXPONENTS))
        settling = self._settled is not best and rng.random() < tuning.SETTLE_CHANCE
        if settling:
            parent, melted = best, walker.melted(best, k, 2 * work, tuning.SETTLING_STRENGTH)
        else:
            donor, strength = pool[rng.integers(len(pool))], rng.uniform(*tuning.MELT_STRENGTHS)
            melted = detours.by_melting(walker, parent, donor, k, work, strength)
        if melted is None:
            return
        walker.load(melted)
        walker.walk(k, tuning.MELT_STEPS * tuning.EXTRA_FACTORS)
        # A child of nearly the same cost is in the same basin, of which the pool needs only one.
        if not 0 <= walker.least - parent.cost < tuning.SAME_BASIN * parent.cost / k:
            self._offer(parent if walker.least < parent.cost else melted)
        if settling:
            self._settled = self.pool.best
        penalty = tuning.MELT_PENALTIES[self._melt_share > tuning.FIRST_MELT_SHARE]
        self._melt_share *= tuning.MELT_REWARD if walker.least < best.cost else penalty
        self._melt_share = float(np.clip(self._melt_share, *tuning.MELT_SHARES))

    def _refine(self) -> None:
        """Cool one of the best by equal ratios, as a basin holds smaller ones at every scale."""
        pool, walker = self.pool.members[: tuning.REFINE_PARENTS], self.walker
        best = self._pick(pool, tuning.REFINE_BIAS)
        heat, steps = self._heat(tuning.REFINE_EXPONENTS), self._steps(tuning.REFINE_STEPS)
        refining, cooling = self.rng.random() < tuning.REFINE_MOVES_CHANCE, 1 - tuning.COOLER
        walker.load(best)
        while not self._over:
            walker.walk(
                self.k, steps, heat=heat, cooling=cooling, goal=self.pool.goal, refining=refining
            )
            if walker.least <= best.cost:
                best = self._offer(best)
            if (heat := tuning.COOLER * heat) < tuning.COLD * min(self.problem.prices):
                return

    def _anneal_one(self) -> None:
        """The longer the best has stood, the more often from a new start."""
        self._turns += 1
        ripe = self._turns / (self._turns + tuning.RESTART_TURNS)
        if self.rng.random() < tuning.RESTART_CHANCE * self._stalled * ripe:
            self._restart()
        else:
            self._revisit()

    def _restart(self) -> None:
        """Anneal a start until that fails. Without donors, which lead to the pool's basin."""
        latest = self._next_start(tuning.RESTART_LOYALTY)[1]._replace(cost=NO_LIMIT)
        failures = 0
        while failures < tuning.RESTART_FAILURES:
            before, latest = latest.cost, self._anneal(latest)
            failures += latest.cost >= tuning.PROGRESS * before

    def _revisit(self) -> None:
        """Walk from a member of the pool, most likely a good one, and early on the best."""
        pool, rng = self.pool.members, self.rng
        bias = tuning.PARENT_BIAS + tuning.EARLY_PARENT_BIAS / self._turns
        parent, donor = self._pick(pool, bias), pool[rng.integers(len(pool))]
        stale = parent.cost in self._costs_walked_from and not self.problem.large
        self._costs_walked_from.add(parent.cost)
        # Full heat has failed on a stale parent, and may only have melted it.
        self._anneal(parent, donor, 10 ** -rng.random() if stale else 1)

    def _pick(self, members: list[Solution], bias: float) -> Solution:
        """A random one. The higher the bias, the more likely one of the first."""
        return members[int(len(members) * self.rng.random() ** bias)]

    def _steps(self, per_factor: float) -> int:
        """As many as that, unless they would outweigh all the work so far."""
        allowed = max(tuning.FIRST_WALK_WORK, tuning.WALK_SHARE * self.budget.work)
        return int(min(per_factor * (self.k + tuning.EXTRA_FACTORS), allowed / self._step_work)) + 1

    def _heat(self, exponents: tuple[float, float]) -> float:
        share: float = 10 ** self.rng.uniform(*exponents)
        least = tuning.LEAST_HEAT * min(self.problem.prices)
        return share * self.pool.best.cost / self.k + least * self.rng.random()

    def _anneal(
        self, start: Solution, donor: Solution | None = None, damping: float = 1
    ) -> Solution:
        """A hot walk, then a cool one from its best, which it may have met while still hot."""
        steps = self._steps(tuning.ANNEAL_STEPS * (1 + self._turns / tuning.DOUBLING_TURNS))
        heat = self._heat(tuning.HEAT_EXPONENTS[self.xor])
        opening = moves.restate if self.xor and self.rng.random() < 0.5 else moves.stay
        # The best basins form in a narrow band of heat, which later walks can afford to stay in.
        cooling = 1 - tuning.HEAT_KEPT * self._turns / (self._turns + tuning.HEAT_KEPT_TURNS)
        warm = self._walk(start, steps, heat * damping, donor, opening, cooling)
        cool = heat * 10 ** -self.rng.uniform(*tuning.COOL_EXPONENTS)
        return self._walk(warm, int(steps * tuning.COOL_STEPS), cool, donor)

    def _walk(
        self,
        start: Solution,
        steps: int,
        heat: float = 0,
        donor: Solution | None = None,
        opening: moves.MoveFunction = moves.stay,
        cooling: float = 1,
    ) -> Solution:
        if self._over:
            return start
        self.walker.load(start)
        goal, before = self.pool.goal, self.budget.work
        self.walker.walk(
            self.k, steps, opening=opening, heat=heat, cooling=cooling, goal=goal, donor=donor
        )
        self._step_work = (self.budget.work - before) / max(steps, 1)
        return self._offer(start)

    def _offer(self, parent: Solution) -> Solution:
        if (child := self.walker.best()) is None:
            return parent
        self.pool.offer(child, self.walker.found, parent)
        return child


def tidied(problem: Problem, xor: bool, solution: Solution, budget: Budget) -> Solution:
    """In a light basis, without the cells and members that a tie left in."""
    rank = len(solution.basis)
    walker = Walker(problem, xor, rank, np.random.default_rng(0), budget)
    walker.load(solution)
    walker.walk(rank, 1, opening=moves.tidy)
    return walker.best() or solution
