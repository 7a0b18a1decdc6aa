"""Seeks the shortest description with whole OR patterns, partial ones and XOR patterns.

Each kind is grown from nothing and from another kind's result. Unless two growths end alike and
explain much of the matrix, the kind's search gives further starts.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from math import inf
from typing import Any

import numpy as np

from xbmad_bench.algorithms.contract import Algorithm
from xbmad_bench.algorithms.registry import find_algorithm
from xbmad_bench.api import Factorization
from xbmad_bench.bits.lists import Lists
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.data.labelled import LabelledMatrix
from xbmad_bench.patterns.buildup import WHOLE
from xbmad_bench.patterns.choosing.choice import Refit
from xbmad_bench.patterns.choosing.contender import Contender
from xbmad_bench.patterns.choosing.ladder import low_xor_rank
from xbmad_bench.patterns.choosing.trials import Trials, heed_ctrl_c
from xbmad_bench.patterns.reading import PartialFactorization, least_fill
from xbmad_bench.patterns.shaping.draft import Draft, blocks_of, lists_across
from xbmad_bench.patterns.shaping.growth import Growth

PARTIAL = 0.1
# A loose OR pattern that comes first hides the tight ones under it, so those are grown first.
_TIGHT = 0.85
# In operations of about a nanosecond, and as shares of a time limit.
_FIRST_WORK, _LAST_WORK = 1.2e9, 3.5e9
_WORK_PER_ONE = 100
_FIRST_TIME, _SEARCH_TIME = 0.1, 0.04
_IN_THE_RUNNING = 0.8  # of the bits that the leader saves
_AGREEMENT = 0.005  # of the factors' bits
_EXPLAINED = 0.5  # of the bits: two growths that save less may both have missed the same
_SLOW_GROWTH = 64  # patterns, when its work is spent
_FIRST_RANK, _MOST_SEARCHED = 32, 256
_FEW_ONES, _FURTHER_GROWTHS = 5000, 3
_DESCENTS, _DESCENT_EFFORT = 4, 200
_COIN_FLIPS = 0.85  # bits per cell
_DECODING = ((8, 100), (16, 300), (32, 300), (24, 1200))  # ranks and efforts


def beyond(k: int) -> int:
    """How many ranks above the chosen one its curve shows."""
    return k // 4 + 4


class Shortest:
    def __init__(self, trials: Trials, kinds: Sequence[tuple[Algorithm, float]]) -> None:
        """A kind is a search and a least fill."""
        self.trials, self.rng = trials, np.random.default_rng(trials.seed)
        self.contenders = [Contender(trials, method, fill=fill) for method, fill in kinds]
        #: The bits that each growth of a contender ended with.
        self._outcomes: dict[Contender, list[float]] = {each: [] for each in self.contenders}
        #: Those whose best growth was cut short.
        self._unfinished: set[Contender] = set()
        #: The work for a growth that starts from other factors.
        self._reshaping = max(_FIRST_WORK / 2, _WORK_PER_ONE * trials.data.matrix.ones)
        #: Those whose best came from their search.
        self._searched: set[Contender] = set()
        #: For those whose best grew from another kind's result: its algorithm and least fill.
        self._lenders: dict[Contender, tuple[str, float]] = {}

    @cached_property
    def _across(self) -> Lists:
        return lists_across(self.trials.code.side)

    def run(self) -> None:
        contenders = self.contenders
        for own in contenders:
            self._grow(own, None, _FIRST_WORK)
        for own in contenders:
            if own.fill == WHOLE and own in self._unfinished and own.k < _SLOW_GROWTH:
                self._climb(own)
        # All are chosen first: what comes back through another kind would confirm nothing.
        for own, start in [(own, self._of_others(own)) for own in contenders]:
            if own not in self._unfinished or own is not self._leader():
                self._borrow(own, start)
        for own in contenders:
            if own.fill == WHOLE:
                self._search(own)
        leader = self._leader()
        before = leader.bits
        self._go_on(leader)
        for own in contenders:
            if own is not leader and (leader in self._searched or leader.bits < before):
                self._borrow(own, self._of_others(own))

    def conclude(self, own: Contender) -> None:
        """Note whether the winner was cut short, and look beyond its k for the curve."""
        trials = self.trials
        if own in self._unfinished or (self._unfinished and not own.k):
            trials.stopped_by = "time" if trials.budget else "work"
        draft = self._draft(own, own.result())
        growth = Growth(draft, self.rng, lambda: draft.work > _FIRST_WORK / 4 or trials.left < 0)
        growth.overshoot(beyond(own.k))
        own.offer(self._factorization(own, draft), fitted=False)

    def refit(self, own: Contender) -> Refit:
        """A repeat takes the way that won, as another way ends in other patterns."""
        k = own.k * (own in self._searched)
        lender = None if k else self._lenders.get(own)
        return partial(_grow_again, own.fill, k, lender, self.trials.options)

    def again(self, k: int) -> Factorization:
        """One growth of the first kind: from a fit at rank k, from the second kind, or anew."""
        own, *lenders = self.contenders
        options = self.trials.full(0.7) or self._effort(own, _DESCENT_EFFORT)
        start = self.trials.fit(own.method, k, options) if k else None
        if start is not None:
            heed_ctrl_c(start)
        for lender in lenders:
            start = self._factorization(lender, self._grown(lender, None, _FIRST_WORK, 0.5)[0])
        work = max(_FIRST_WORK + _LAST_WORK, self._reshaping)
        return self._factorization(own, self._grown(own, start, work, inf)[0])

    def _leader(self) -> Contender:
        return min(self.contenders, key=lambda each: each.bits)

    def _saved(self, own: Contender) -> float:
        return float(self.trials.code.bare.sum() - own.bits)

    def _in_the_running(self, own: Contender) -> bool:
        return self._saved(own) >= _IN_THE_RUNNING * max(map(self._saved, self.contenders))

    def _of_others(self, own: Contender) -> Factorization | None:
        others = [each for each in self.contenders if each is not own and each.k]
        return min(others, key=lambda each: each.bits).result() if others else None

    def _borrow(self, own: Contender, start: Factorization | None) -> None:
        """Start from the best of the other kinds, or once more from nothing."""
        if start is None or own.fill < WHOLE or self._in_the_running(own):
            before = own.bits
            self._grow(own, start, self._reshaping)
            if start is not None and own.bits < before - 1:
                self._lenders[own] = start.algorithm, least_fill(start)

    def _agreed(self, own: Contender) -> bool:
        """Whether two growths have ended at the best, and that explains much of the matrix."""
        assert own.best is not None
        near = own.bits + 1 + _AGREEMENT * own.best.factor_bits.sum()
        twice = sum(bits <= near for bits in self._outcomes[own]) > 1
        return bool(twice and self._saved(own) >= _EXPLAINED * self.trials.code.bare.sum())

    def _climb(self, own: Contender) -> None:
        """On a large, dense matrix a pattern is slow to grow, and the search far quicker."""
        k = _FIRST_RANK
        while k <= _MOST_SEARCHED:
            self._polish(own, k, self.trials.cheap(own.method, 3 * _SEARCH_TIME))
            if own.k < k:
                return
            k *= 2

    def _search(self, own: Contender) -> None:
        trials = self.trials
        if trials.data.matrix.ones <= _FEW_ONES and self._in_the_running(own):
            for _ in range(_FURTHER_GROWTHS):  # these take less than loading the search
                if not self._agreed(own):
                    self._grow(own, None, _FIRST_WORK)
        if own.method.algebra == "xor":
            self._decode(own)
        for _ in range(_DESCENTS if self._in_the_running(own) else 0):
            k, options = own.k, trials.cheap(own.method, _SEARCH_TIME)
            if own in self._searched:
                options = self._effort(own, _DESCENT_EFFORT)
            ranks = [rank for rank in (k, k - 1, 2 * k // 3) if 0 < rank <= _MOST_SEARCHED]
            if not any(self._polish(own, r, options) for r in ranks if not self._agreed(own)):
                return

    def _decode(self, own: Contender) -> None:
        """Dense XOR patterns look like coin flips until nearly all are found, so none grows."""
        trials, code = self.trials, self.trials.code
        coin_flips = code.by_counts > _COIN_FLIPS * code.side.known.sum()
        rank = None if self._agreed(own) else low_xor_rank(trials.data.matrix)
        if rank and (coin_flips or rank <= 2 * own.k + _FIRST_RANK):
            self._polish(own, rank, trials.cheap(own.method, _SEARCH_TIME))
        for k, effort in _DECODING if coin_flips else ():
            if 2 * k <= min(trials.data.matrix.shape) and not self._agreed(own):
                self._polish(own, k, self._effort(own, effort))

    def _effort(self, own: Contender, effort: int) -> dict[str, Any]:
        """This effort, unless the user has set the budget or the matrix is tiny."""
        cheap = self.trials.cheap(own.method, _SEARCH_TIME)
        if self.trials.budget or self.trials.options.get("effort"):
            return cheap
        return {"effort": min(effort, cheap["effort"] * effort // 50 + 1)}

    def _polish(self, own: Contender, k: int, options: dict[str, Any]) -> bool:
        """Search at rank k and shape the result. Says whether that is the best so far."""
        if self.trials.left <= 0:
            self._unfinished.add(own)
            return False
        before = own.bits
        fit = own.fit(k, options)
        self._grow(own, fit, self._reshaping, rival=before)
        if better := own.bits < before - 1:
            self._searched.add(own)
        return better

    def _go_on(self, own: Contender) -> None:
        """The leader gets the rest of the work, or of the time."""
        trials = self.trials
        if not trials.budget:
            if own in self._unfinished:
                self._grow(own, own.result(), _LAST_WORK)
            return
        if own in self._unfinished or own.fill != WHOLE:
            self._grow(own, own.result(), inf, 0.8 * trials.left / trials.budget, patience=4)
        if own.fill == WHOLE and own.k and own not in self._unfinished:
            self._polish(own, own.k, trials.full(0.7))

    def _grow(
        self,
        own: Contender,
        start: Factorization | None,
        work: float,
        time_share: float = _FIRST_TIME,
        patience: int = 1,
        rival: float = inf,
    ) -> None:
        if own.best and self.trials.left <= 0:
            return
        before = own.bits
        draft, finished = self._grown(own, start, work, time_share, patience, rival)
        self._outcomes[own].append(draft.bits)
        if draft.bits <= before + 1e-6:
            own.offer(self._factorization(own, draft))
            (self._unfinished.discard if finished else self._unfinished.add)(own)

    def _grown(
        self,
        own: Contender,
        start: Factorization | None,
        work: float,
        time_share: float,
        patience: int = 1,
        rival: float = inf,
    ) -> tuple[Draft, bool]:
        """Also says whether it ran to its end. It gives up if far behind the `rival`'s bits."""
        trials = self.trials
        until = max(trials.left - time_share * trials.budget, 0) if trials.budget else 0
        draft = self._draft(own, start)
        growth = Growth(draft, self.rng, lambda: draft.work > work or trials.left < until)
        trials.on_fit(len(draft.blocks))
        try:
            first = start is None and not self._outcomes[own]
            if first and not draft.xor and WHOLE <= own.fill < _TIGHT:
                draft.fill = _TIGHT
                growth.add_all(lambda: draft.work > work / 3)
                draft.fill = own.fill
            if start is not None:
                growth.settle(anew=least_fill(start) < own.fill)
                if (
                    draft.bits
                    > _IN_THE_RUNNING * rival + (1 - _IN_THE_RUNNING) * trials.code.bare.sum()
                ):
                    return draft, True
            return draft, growth.run(patience)
        except KeyboardInterrupt:
            if start is None:
                own.offer(self._factorization(own, draft))
            raise

    def _draft(self, own: Contender, start: Factorization | None) -> Draft:
        code = self.trials.code
        draft = Draft(code, self._across, own.method.algebra == "xor", own.fill)
        if start is not None:
            draft.replace(blocks_of(*code.side.split(start.A, start.B)))
        return draft

    def _factorization(self, own: Contender, draft: Draft) -> Factorization:
        data, method = self.trials.data, own.method
        facts = method.algebra, method.name, len(draft.blocks), data.matrix
        fields = *draft.factors(), *facts, data.row_names, data.column_names
        if own.fill >= WHOLE:
            return Factorization(*fields)
        return PartialFactorization(*fields, min_fill=own.fill)


def _grow_again(
    fill: float,
    k: int,
    lender: tuple[str, float] | None,
    options: dict[str, Any],
    method: Algorithm,
    matrix: BitMatrix,
    seed: int,
    time: float | None,
) -> Factorization:
    """With its first four arguments, a `Refit`."""
    trials = Trials(LabelledMatrix(matrix), seed, options | {"time": time, "threads": 1})
    others = [(find_algorithm(lender[0]), lender[1])] if lender else []
    return Shortest(trials, [(method, fill), *others]).again(k)
