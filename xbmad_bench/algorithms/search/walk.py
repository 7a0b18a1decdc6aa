"""Simulated annealing over polished factorizations."""

import math

import numpy as np

from xbmad_bench.algorithms.search import moves
from xbmad_bench.algorithms.search.choices import rank_of
from xbmad_bench.algorithms.search.descent import NO_LIMIT
from xbmad_bench.algorithms.search.problem import Problem, Solution
from xbmad_bench.algorithms.search.rebase import lighten
from xbmad_bench.algorithms.search.state import (
    BASIS,
    MEMBERS,
    MOVED,
    STALE_FACTORS,
    STALE_LINES,
    TOUCHED,
    Packed,
    Records,
    State,
    below,
    new_state,
    next_bit,
    record,
    settle,
)
from xbmad_bench.bits.jit import kernel, step
from xbmad_bench.bits.lanes import copy_line
from xbmad_bench.bits.packing import pack, unpack
from xbmad_bench.bits.words import Bools, Ints

# What `Walker.walk` asks for, then the least cost met and the work done before that step.
_PLAN = record("rank steps opening until goal best found", heat=np.float64, cooling=np.float64)
_REWARD = 8
_CALL_WORK = 100_000  # what Python spends around one walk


class Walker:
    """One thread's factors, at any rank up to `room`. It takes no step past its `budget`."""

    def __init__(
        self,
        problem: Problem,
        xor: bool,
        room: int,
        rng: np.random.Generator,
        stop: Bools,
        budget: int = NO_LIMIT,
    ) -> None:
        self.problem, self.xor, self.rng, self.budget = problem, xor, rng, budget
        slots = room + moves.SPARE_SLOTS
        self.state = new_state(problem, xor, slots, stop)
        self.state.tally["random"] = rng.integers(1, 2**63)
        self._plan = np.zeros(1, _PLAN)
        self._best = Packed(self.state.planes[:slots].copy(), self.state.sets[:slots].copy())

    @property
    def work(self) -> int:
        """The work done so far, in operations of about a nanosecond."""
        return int(self.state.tally["work"][0])

    def charge(self, work: int) -> None:
        self.state.tally["work"] += work

    @property
    def spent(self) -> bool:
        return self.work >= self.budget or bool(self.state.stop[0])

    def branch(self, room: int) -> "Walker":
        """Another walker, with what is left of the budget. Charge its work to this one."""
        left = self.budget - self.work
        return Walker(self.problem, self.xor, room, self.rng, self.state.stop, left)

    def load(self, start: Solution) -> None:
        """Put these factors in the checkpoint, where the next walk starts."""
        planes, sets, slots = self.state.planes, self.state.sets, len(self.state.factor)
        basis, members = planes[BASIS + slots :][:slots], sets[MEMBERS + slots :][:slots]
        basis[:], members[:] = 0, 0
        usage, every_slot = pack(start.usage), pack(np.ones((1, slots), bool))
        basis[: len(usage)], members[: len(usage), : usage.shape[1]] = start.basis, usage
        sets[[TOUCHED, MOVED, STALE_FACTORS], : every_slot.shape[1]] = every_slot

    def walk(
        self,
        rank: int,
        steps: int,
        *,
        opening: int = moves.POLISH,
        heat: float = 0,
        cooling: float = 1,
        forced: bool = False,
        goal: int = -1,
        donor: Solution | None = None,
        refining: bool = False,
    ) -> None:
        """Make `steps` moves, first `opening`, while `heat` falls by the share `cooling`.

        It ends early when the cost reaches `goal` or, unless `forced`, the budget is spent.
        """
        until = NO_LIMIT if forced else self.budget
        self._plan[0] = (rank, steps, opening, until, goal, NO_LIMIT, 0, heat, cooling)
        shares = np.array((moves.REFINING_SHARES if refining else moves.SHARES)[self.xor])
        gifts = self._best
        if donor is None or not len(donor.usage):
            shares[moves.BORROW] = 0
        else:
            gifts = Packed(donor.basis, pack(donor.usage))
        spent = np.ones_like(shares)
        _walk(self.state, self._plan, shares, spent, gifts, self._best)
        self.charge(_CALL_WORK)

    @property
    def found(self) -> int:
        """The work done before the last walk met its best."""
        return int(self._plan["found"][0])

    @property
    def least(self) -> int:
        """The lowest cost that the last walk met."""
        return int(self._plan["best"][0])

    def best(self) -> Solution | None:
        """Of the last walk, unless that ended before its first step."""
        if self.least == NO_LIMIT:
            return None
        used = self._best.basis.any(axis=1) & self._best.members.any(axis=1)
        usage = unpack(self._best.members[used], len(self.state.line))
        return Solution(self.least, self._best.basis[used], usage)


@step
def _accept(s: State, lighter: bool) -> None:
    """Forget the changed factors' worth. Moves find more in a light basis, so restore one."""
    slot = next_bit(s.sets, TOUCHED, 0)
    while slot >= 0:
        if lighter:
            lighten(s, slot, False)
        s.factor[slot]["worth"] = 0
        slot = next_bit(s.sets, TOUCHED, slot + 1)


@kernel
def _walk(s: State, plans: Records, shares: Ints, spent: Ints, donor: Packed, best: Packed) -> None:
    """Follow `plans[0]`, and leave the best factors met in `best`.

    Each kind of move gets its share of the work, so cheap ones are tried more often.
    """
    plan, tally, sets = plans[0], s.tally[0], s.sets
    settle(s, False)
    rank = 0
    for done in range(plan["steps"]):
        started = tally["work"]
        if started >= plan["until"] or plan["best"] <= plan["goal"] or s.stop[0]:
            return
        move, limit = plan["opening"], NO_LIMIT
        if done:
            move = 0
            for other in range(len(shares)):
                if spent[other] * shares[move] < spent[move] * shares[other]:
                    move = other
            if rank < plan["rank"] and done & 3:
                move = moves.EXTEND
            luck = -math.log((1 + below(s.tally, 2**20)) / 2**20)
            rise = int(luck * plan["heat"] * (1 - plan["cooling"] * done / plan["steps"]))
            limit = tally["cost"] + (-1 if moves.PROBE <= move <= moves.CELL else rise)
        moves.make_move(s, move, plan["rank"], donor, limit)
        new_rank = rank_of(s)
        keep = tally["cost"] <= limit and new_rank <= plan["rank"]
        if keep:
            rank = new_rank
            _accept(s, tally["xor"] != 0 and move != moves.REBASE)
            if tally["cost"] < plan["best"]:
                plan["best"], plan["found"] = tally["cost"], started
                for slot in range(len(s.factor)):
                    copy_line(best.basis, slot, s.planes, BASIS + slot)
                    copy_line(best.members, slot, sets, MEMBERS + slot)
                tally["work"] += len(s.factor) * tally["lanes"]
        settle(s, keep)
        for word in range(0 if keep else sets.shape[1]):  # the checkpoint was polished already
            sets[STALE_LINES, word] = sets[STALE_FACTORS, word] = sets[MOVED, word] = 0
        tally["work"] += 300 + 3 * len(s.factor)
        if move < len(spent):
            # The two decoding moves seldom gain, but when they do, they usually can again.
            earned = _REWARD if keep and move >= moves.PROBE else 0
            spent[move] += (tally["work"] - started) * (1 - earned)
