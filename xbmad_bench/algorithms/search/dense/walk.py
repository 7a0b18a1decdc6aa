"""Simulated annealing over polished factorizations."""

import math

import numpy as np

from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.budget import Budget
from xbmad_bench.algorithms.search.dense import moves
from xbmad_bench.algorithms.search.dense.choices import random_factor, rank_of
from xbmad_bench.algorithms.search.dense.descent import ANY_TIES, RANDOM_TIES
from xbmad_bench.algorithms.search.dense.melting import melt
from xbmad_bench.algorithms.search.dense.rebase import BOTH_AREAS, lighten
from xbmad_bench.algorithms.search.dense.state import (
    BASIS,
    MEMBERS,
    MOVED,
    STALE_FACTORS,
    STALE_LINES,
    TOUCHED,
    State,
    halted,
    new_state,
    settle,
)
from xbmad_bench.algorithms.search.problem import Problem, Solution
from xbmad_bench.bits.dispatch import most_owed, switch
from xbmad_bench.bits.jit import kernel, step
from xbmad_bench.bits.lanes import clear_line, copy_line
from xbmad_bench.bits.packing import pack
from xbmad_bench.bits.reference import by_reference
from xbmad_bench.bits.sets import next_bit
from xbmad_bench.bits.tally import NO_LIMIT, Records, below, luck, record
from xbmad_bench.bits.words import Words, words_for

# What `Walker.walk` asks for, then the least cost met and the work done by then.
_PLAN = record("steps opening goal best found", heat=np.float64, cooling=np.float64)
# A row of `MOVES` for one walk, and the work that it has had.
_MOVE = record("share ties decodes lightens spent")
_NUMBERS = {function: number for number, function in enumerate(moves.MOVES)}
_EXTEND = _NUMBERS[moves.extend]
_make_move = switch(list(moves.MOVES))
# Under OR, under XOR, and refining under XOR.
_TABLES = np.array(
    [[(each.shares[mix], *each[1:], 1) for each in moves.MOVES.values()] for mix in range(3)], _MOVE
)


class Walker:
    """One thread's factors, at any rank up to `room`. It takes no step past its `budget`."""

    def __init__(
        self, problem: Problem, xor: bool, room: int, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.problem, self.xor, self.rng, self.budget = problem, xor, rng, budget
        self.state = new_state(problem, xor, room + tuning.SPARE_SLOTS, budget.stop)
        self.state.tally["random"] = rng.integers(1, 2**63)
        self._plan = np.zeros(1, _PLAN)
        budget.spend(self.state.planes.size + self.state.safe.size)

    def _rows(self, name: str) -> tuple[Words, Words]:
        """The bases and members of the factors that the state keeps under this name."""
        state, slots = self.state, len(self.state.factor)
        basis, members = (state.tally[f"{name}_{side}"][0] for side in ("basis", "members"))
        return state.planes[basis : basis + slots], state.sets[members : members + slots]

    def _put(self, name: str, solution: Solution) -> None:
        basis, members = self._rows(name)
        basis[:], members[:] = 0, 0
        rank, words = solution.members.shape
        basis[:rank], members[:rank, :words] = solution.basis, solution.members

    def load(self, start: Solution) -> None:
        """Put these factors in the checkpoint, where the next walk starts."""
        self._put("saved", start)
        every_slot = pack(np.ones((1, len(self.state.factor)), bool))
        self.state.sets[[TOUCHED, MOVED, STALE_FACTORS], : every_slot.shape[1]] = every_slot

    def walk(
        self,
        rank: int,
        steps: int,
        *,
        opening: moves.MoveFunction = moves.stay,
        heat: float = 0,
        cooling: float = 1,
        goal: int = -1,
        donor: Solution | None = None,
        refining: bool = False,
    ) -> None:
        """Make `steps` moves, first `opening`, while `heat` falls by the share `cooling`.

        It ends early when the cost reaches `goal` or the budget is spent.
        """
        self._plan[0] = (steps, _NUMBERS[opening], goal, NO_LIMIT, 0, heat, cooling)
        tally, budget = self.state.tally, self.budget
        tally["rank"], tally["work"], tally["until"] = rank, budget.work, budget.limit
        table = _TABLES[self.xor * (1 + refining)].copy()
        if donor is None or not len(donor.basis):
            table["share"][_NUMBERS[moves.borrow]] = 0
        else:
            self._put("donor", donor)
            tally["gifts"] = len(donor.basis)
        _walk(self.state, self._plan, table)
        budget.spend(tally["work"][0] - budget.work + tuning.CALL_WORK)

    def melted(self, start: Solution, rank: int, work: int, strength: float) -> Solution | None:
        """After annealing its single bits for about this much work. None if that was cut short."""
        problem, tally, price = self.problem, self.state.tally, min(self.problem.prices)
        tally["sweeps"] = work // (tuning.MELT_WORK * rank * problem.lines.size) + 1
        tally["line_heat"] = strength * math.sqrt(price * start.cost / problem.weights.sum())
        tally["daring"] = math.exp(-1 / (strength * price * tuning.MELT_CELL_HEAT))
        self.load(start)
        self.walk(rank, 1, opening=melt)
        return None if self.budget.spent else self.best()

    @property
    def found(self) -> int:
        """The work done when the last walk met its best."""
        return int(self._plan["found"][0])

    @property
    def least(self) -> int:
        """The lowest cost that the last walk met."""
        return int(self._plan["best"][0])

    def best(self) -> Solution | None:
        """Of the last walk, unless that ended before its first step."""
        if self.least == NO_LIMIT:
            return None
        basis, members = self._rows("best")
        words = words_for(len(self.state.line))
        used = basis.any(axis=1) & members.any(axis=1)
        return Solution(self.least, basis[used], members[used, :words].copy())


@step
def _accept(s: State, lighter: bool) -> None:
    """Forget the changed factors' worth."""
    slot = next_bit(s.sets, TOUCHED, 0)
    while slot >= 0:
        if lighter:
            lighten(s, slot, BOTH_AREAS)
        s.factor[slot]["worth"] = 0
        slot = next_bit(s.sets, TOUCHED, slot + 1)


@kernel
def _walk(state: State, plans: Records, table: Records) -> None:
    """Follow `plans[0]`, and leave the best factors met in the rows named `best`."""
    s = by_reference(state)
    plan, tally, sets = plans[0], s.tally[0], s.sets
    settle(s, False)
    rank = 0
    for done in range(plan["steps"]):
        started = tally["work"]
        if plan["best"] <= plan["goal"] or halted(s):
            return
        number, tally["limit"] = plan["opening"], NO_LIMIT
        if done:
            number = _EXTEND if rank < tally["rank"] and done & 3 else most_owed(table)
            rise = int(luck(s.tally) * plan["heat"] * (1 - plan["cooling"] * done / plan["steps"]))
            tally["limit"] = tally["cost"] + (-1 if table[number]["decodes"] else rise)
        move, slot = table[number], random_factor(s)
        tally["ties"] = below(s.tally, RANDOM_TIES) if move["ties"] == ANY_TIES else move["ties"]
        _make_move(number, s, slot)
        if done and halted(s):  # a longer walk would not have met what a broken move leaves
            return
        new_rank = rank_of(s)
        keep = tally["cost"] <= tally["limit"] and new_rank <= tally["rank"]
        if keep:
            rank = new_rank
            _accept(s, tally["xor"] != 0 and move["lightens"] != 0)
            if tally["cost"] < plan["best"]:
                plan["best"], plan["found"] = tally["cost"], tally["work"]
                for slot in range(len(s.factor)):
                    copy_line(s.planes, tally["best_basis"] + slot, s.planes, BASIS + slot)
                    copy_line(sets, tally["best_members"] + slot, sets, MEMBERS + slot)
                tally["work"] += len(s.factor) * tally["lanes"]
        settle(s, keep)
        if not keep:  # the checkpoint was polished already
            for row in (STALE_LINES, STALE_FACTORS, MOVED):
                clear_line(sets, row)
        tally["work"] += 300 + 3 * len(s.factor)
        earned = tuning.REWARD if keep and move["decodes"] else 0
        move["spent"] += (tally["work"] - started) * (1 - earned) if move["share"] else 0
