"""The search that both algebras share: starts, a pool of good solutions, and walks from them."""

import itertools
import threading

import numpy as np

from xbmad_bench.algorithms.search import detours, moves, starts
from xbmad_bench.algorithms.search.descent import NO_LIMIT
from xbmad_bench.algorithms.search.problem import Problem, Solution
from xbmad_bench.algorithms.search.walk import Walker
from xbmad_bench.bits.words import Bools

_POOL_SIZE = 8
_KINDS_OF_START = 4
_START_SHARE, _WANDER_SHARE, _REFINE_SHARE = 0.08, 0.6, 0.2
_SHALLOW_COST = 100  # per factor
_RESTART_CHANCE = 0.9
_PROGRESS = 0.999  # a smaller gain is polish within one basin
_STEPS_PER_FACTOR = 120
_DOUBLING_TURNS = 20
_NEAR = 0.15  # times the cost per factor
# Of ten, times the cost per factor, by whether it is XOR. OR has fewer moves that cost nothing.
_HEAT_EXPONENTS = {True: (-1.8, -0.95), False: (-1.5, -0.8)}
_WANDER_EXPONENTS, _REFINE_EXPONENTS = (-1.7, -1.2), (-2.3, -1.2)
_SAMPLE_WORK = 10**8


class Search:
    """On one thread its course depends on the seed alone, and a budget only cuts it short."""

    def __init__(self, problem: Problem, xor: bool, k: int, goal: int, stop: Bools) -> None:
        self.problem, self.xor, self.k, self.goal, self.stop = problem, xor, k, goal, stop
        self.best = problem.nothing()
        #: The work that its thread had done when it found the best.
        self.found = 0
        self._pool: list[Solution] = []
        self._costs_walked_from: set[int] = set()
        self._start_costs: dict[int, int] = {}
        self._starts, self._turns = itertools.count(), itertools.count(1)
        self._lock = threading.Lock()

    def run(self, rng: np.random.Generator, budget: int) -> int:
        """Take turns until stopped, the goal is met or the budget is spent. Returns the work.

        Several threads may run at once, and share the pool.
        """
        walker = Walker(self.problem, self.xor, self.k, rng, self.stop, budget)
        starting = wandering = refining = progressed = 0
        milestone, wanderer = self.best.cost, None
        while not walker.spent and self.best.cost > self.goal:
            before = walker.work
            if self.best.cost < _PROGRESS * milestone:
                milestone, progressed = self.best.cost, before
            stalled, depth = 1 - progressed / max(before, 1), self._depth()
            if len(self._start_costs) < _KINDS_OF_START or starting < _START_SHARE * before:
                self._try_start(walker)
                starting += walker.work - before
            elif wandering < _WANDER_SHARE * depth * before:
                wanderer = self._wander(walker, wanderer or self.best)
                wandering += walker.work - before
            elif refining < _REFINE_SHARE * depth * stalled * before:
                self._refine(walker)
                refining += walker.work - before
            else:
                turn = next(self._turns)
                restart = rng.random() < _RESTART_CHANCE * stalled * turn / (turn + 10)
                (self._restart if restart else self._revisit)(walker, turn)
        return walker.work

    def tidied(self) -> Solution:
        """The best in a light basis, without the cells and members that a tie left in."""
        rank, never = len(self.best.basis), np.zeros(1, bool)
        walker = Walker(self.problem, self.xor, rank, np.random.default_rng(0), never)
        walker.load(self.best)
        walker.walk(rank, 1, opening=moves.TIDY)
        return walker.best() or self.best

    def _depth(self) -> float:
        """From 0 to 1. With few errors per factor, basins are shallow: any walk crosses them."""
        # A large problem has no room for a second walker, and the first gains come from annealing.
        if self.problem.large or not self._costs_walked_from:
            return 0
        return self.best.cost / (self.best.cost + _SHALLOW_COST * self.k)

    def _next_start(self, walker: Walker, loyalty: float) -> int:
        """Each kind in turn, but once all are tried, with this chance the kind that did best."""
        number, costs = next(self._starts), dict(self._start_costs)
        if len(costs) < _KINDS_OF_START or self.problem.large or walker.rng.random() > loyalty:
            return number
        return min(costs, key=costs.__getitem__)

    def _try_start(self, walker: Walker) -> None:
        """A short cold walk from a start."""
        k, large, costs = self.k, self.problem.large, dict(self._start_costs)
        number = self._next_start(walker, 0.7)
        start = self._start(walker, number)
        if not costs and number == 0:  # whatever the budget, get as far as k factors
            walker.load(start)
            walker.walk(k, 1 if large else 2 * k + 2, goal=self.goal, forced=True)
            start = self._offer(walker, start)
        cost = self._walk(walker, start, (1 if large else 8) * (k + 1)).cost
        kind = number % _KINDS_OF_START
        self._start_costs[kind] = min(cost, costs.get(kind, cost))

    def _start(self, walker: Walker, number: int) -> Solution:
        if self.problem.large:
            return self._from_sample(walker, number)
        kind = number % _KINDS_OF_START
        if kind == 1:
            return starts.densest_lines(self.problem, self.k)
        if kind == 2:
            return starts.densest_cells(self.problem, self.k)
        return (detours.backward(walker, self.k) if kind == 3 else None) or self.problem.nothing()

    def _from_sample(self, walker: Walker, number: int) -> Solution:
        """The members that suit a sample of the cells. The walker's votes then give the basis."""
        # Extending a sample's factors costs about as much as the first sample gets.
        work = max(_SAMPLE_WORK, self.problem.lines.size * self.k // 3) * (1 + number)
        inner = Search(self.problem.sample(walker.rng), self.xor, self.k, 0, self.stop)
        allowed = min(work, walker.budget - walker.work) if number else work
        walker.charge(inner.run(walker.rng, allowed))
        usage = inner.tidied().usage  # votes from nothing go astray unless the factors are sparse
        basis = np.zeros((len(usage), len(self.problem.exponents)), np.uint64)
        return Solution(NO_LIMIT, basis, usage)

    def _wander(self, walker: Walker, start: Solution) -> Solution:
        """One leg of a journey that never turns back. It cools wherever it nears the best."""
        steps, heat = 15 * (self.k + 4), self._heat(walker, _WANDER_EXPONENTS)
        reached = detours.by_higher_rank(walker, start, self.k, steps, heat) or start
        near = reached.cost < self.best.cost * (1 + _NEAR / self.k)
        return self._walk(walker, reached, steps, 0.4 * heat) if near else reached

    def _refine(self, walker: Walker) -> None:
        """Cool one of the best by equal ratios, as a basin holds smaller ones at every scale."""
        pool, rng = self._pool or [self.best], walker.rng
        best = pool[int(min(len(pool), 4) * rng.random() ** 4)]
        heat, steps = self._heat(walker, _REFINE_EXPONENTS), 30 * (self.k + 4)
        refining = rng.random() < 0.7
        walker.load(best)
        while not walker.spent and self.best.cost > self.goal:
            walker.walk(self.k, steps, heat=heat, cooling=0.6, goal=self.goal, refining=refining)
            if walker.least <= best.cost:
                best = self._offer(walker, best)
            if (heat := 0.4 * heat) < 0.5:
                return

    def _restart(self, walker: Walker, turn: int) -> None:
        """Anneal a start until that fails twice. Without donors, which lead to the pool's basin."""
        latest = self._start(walker, self._next_start(walker, 0.9))._replace(cost=NO_LIMIT)
        failures = 0
        while failures < 2:
            before, latest = latest.cost, self._anneal(walker, latest, turn)
            failures += latest.cost >= _PROGRESS * before

    def _revisit(self, walker: Walker, turn: int) -> None:
        """Walk from a member of the pool, most likely a good one, and early on the best."""
        pool, rng = self._pool or [self.best], walker.rng
        parent = pool[int(len(pool) * rng.random() ** (2 + 20 / turn))]
        donor = pool[rng.integers(len(pool))]
        stale = parent.cost in self._costs_walked_from and not self.problem.large
        self._costs_walked_from.add(parent.cost)
        # Full heat has failed on a stale parent, and may only have melted it.
        self._anneal(walker, parent, turn, donor, 10 ** -rng.random() if stale else 1)

    def _heat(self, walker: Walker, exponents: tuple[float, float]) -> float:
        """Enough to take on a single error even when few are left."""
        share: float = 10 ** walker.rng.uniform(*exponents)
        return share * self.best.cost / self.k + 0.3 * walker.rng.random()

    def _anneal(
        self,
        walker: Walker,
        start: Solution,
        turn: int,
        donor: Solution | None = None,
        damping: float = 1,
    ) -> Solution:
        """A hot walk, then a cool one from its best, which it may have met while still hot."""
        steps = _STEPS_PER_FACTOR * (self.k + 4) * (_DOUBLING_TURNS + turn) // _DOUBLING_TURNS
        heat = self._heat(walker, _HEAT_EXPONENTS[self.xor])
        opening = moves.RESTATE if self.xor and walker.rng.random() < 0.5 else moves.POLISH
        # The best basins form in a narrow band of heat, which later walks can afford to stay in.
        cooling = 1 - 0.7 * turn / (turn + 15)
        warm = self._walk(walker, start, steps, heat * damping, donor, opening, cooling)
        return self._walk(
            walker, warm, steps // 4, heat * 10 ** -walker.rng.uniform(0.7, 2.5), donor
        )

    def _walk(
        self,
        walker: Walker,
        start: Solution,
        steps: int,
        heat: float = 0,
        donor: Solution | None = None,
        opening: int = moves.POLISH,
        cooling: float = 1,
    ) -> Solution:
        if walker.spent or self.best.cost <= self.goal:
            return start
        walker.load(start)
        walker.walk(
            self.k, steps, opening=opening, heat=heat, cooling=cooling, goal=self.goal, donor=donor
        )
        return self._offer(walker, start)

    def _offer(self, walker: Walker, parent: Solution) -> Solution:
        """The walker's best takes its parent's place in the pool, and that of any equal."""
        if (child := walker.best()) is None:
            return parent
        with self._lock:
            if child.cost < self.best.cost:
                self.best, self.found = child, walker.found
            others = [each for each in self._pool if each is not parent and each.cost != child.cost]
            self._pool = sorted([*others, child], key=lambda each: each.cost)[:_POOL_SIZE]
        return child
