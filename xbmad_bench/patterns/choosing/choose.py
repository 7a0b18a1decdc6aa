"""`choose_k`: decides what to try for a goal, and which result to keep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xbmad_bench.algorithms.contract import Algorithm
from xbmad_bench.algorithms.search.solvers import search_or, search_xor
from xbmad_bench.api import as_algorithm, require_whole
from xbmad_bench.data.labelled import LabelledMatrix, as_labelled
from xbmad_bench.errors import InputError
from xbmad_bench.patterns.buildup import WHOLE
from xbmad_bench.patterns.choosing import verdict
from xbmad_bench.patterns.choosing.choice import Choice, Refit
from xbmad_bench.patterns.choosing.contender import Contender
from xbmad_bench.patterns.choosing.given_rank import at_rank, fit_again
from xbmad_bench.patterns.choosing.goal import Goal
from xbmad_bench.patterns.choosing.ladder import Ladder, exact_xor_rank
from xbmad_bench.patterns.choosing.reasons import why
from xbmad_bench.patterns.choosing.shortest import PARTIAL, Shortest, beyond
from xbmad_bench.patterns.choosing.trials import Trials

_OR_TIME = 0.75  # of a time limit, where XOR is tried after it


def choose_k(
    T: Any,
    algorithm: str | Algorithm | None = None,
    seed: int = 0,
    *,
    max_error: float | None = None,
    coverage: float | None = None,
    min_fill: float | None = None,
    on_fit: Callable[[int], object] = lambda k: None,
    **options: Any,
) -> Choice:
    """Factorize at the k with the shortest description, or the least k that meets a target.

    With no algorithm, the algebra is chosen too. `max_error` is a share of the known cells, and
    `coverage` one of the ones. `min_fill` is the least share of ones in a pattern. `on_fit` is told
    each k that a fit starts at. Other arguments are those of `factorize`; `time` is the budget of
    all fits together. Ctrl-C returns the best so far, if there is any.
    """
    method = None if algorithm is None else as_algorithm(algorithm)
    goal = Goal(None, max_error, coverage, min_fill)
    return choose(as_labelled(T), method, seed, goal, options, on_fit)


def choose(
    data: LabelledMatrix,
    method: Algorithm | None,
    seed: int,
    goal: Goal,
    options: dict[str, Any],
    on_fit: Callable[[int], object],
) -> Choice:
    methods = [search_or, search_xor] if method is None else [method]
    first = methods[0]
    settings = first.options({key: options[key] for key in options.keys() - {"threads"}})
    seed = require_whole("seed", seed, 0)
    allowed = goal.allowed_errors(data.matrix)
    if first.searches and first.from_below and allowed is None:
        allowed = 0
    shaped = is_shaped(first, options) and allowed is None and goal.k is None
    if goal.min_fill is not None and not (shaped and _kinds(methods, goal.min_fill)):
        raise InputError("A least fill needs search-or without weights, or no algorithm.")
    if time := settings.get("time"):
        options = options | {"time": time}
        if first.searches:
            _compile(methods, shaped)
    trials = Trials(data, seed, options, on_fit)
    if goal.k is not None:
        return at_rank(trials, methods, goal.k)
    if shaped:
        return _shortest(trials, _kinds(methods, goal.min_fill), goal)
    return _by_ladder(trials, methods, goal, allowed)


def is_shaped(method: Algorithm, options: dict[str, Any]) -> bool:
    """Whether its patterns are shaped for bits. Not so where the user has said what errors cost."""
    even = options.get("ones_weight", 1) == options.get("zeros_weight", 1)
    return method.searches and not method.from_below and bool(even)


def _kinds(methods: list[Algorithm], fill: float | None) -> list[tuple[Algorithm, float]]:
    fills = {"or": [PARTIAL, WHOLE] if fill is None else [fill], "xor": [WHOLE]}
    kinds = [(method, each) for method in methods for each in fills[method.algebra]]
    return [kind for kind in kinds if fill in (None, kind[1])]


def _compile(methods: list[Algorithm], shaped: bool) -> None:
    """Compiling must not use up the time."""
    data = as_labelled(np.tri(12, dtype=bool))
    trials = Trials(data, 0, {})
    for method in methods:
        Contender(trials, method).fit(3, {"effort": 1, "time": 1.0})
    if shaped:
        Shortest(trials, _kinds(methods, None)).run()


@contextmanager
def _until_ctrl_c(trials: Trials, contenders: list[Contender]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if not any(each.best for each in contenders):
            raise
        trials.stopped_by = "interrupt"


def _shortest(trials: Trials, kinds: list[tuple[Algorithm, float]], goal: Goal) -> Choice:
    shortest = Shortest(trials, kinds)
    with _until_ctrl_c(trials, shortest.contenders):
        shortest.run()
    own, reason = verdict.by_bits(shortest.contenders)
    if not trials.stopped_by:
        shortest.conclude(own)
    choice = _choice(own, goal, reason, shortest.refit(own))
    return replace(choice, curve=choice.curve[: own.k + beyond(own.k) + 1])


def _by_ladder(trials: Trials, methods: list[Algorithm], goal: Goal, allowed: int | None) -> Choice:
    contenders = [Contender(trials, method, allowed) for method in methods]
    ladders, own, reason = list(map(Ladder, contenders)), contenders[0], ""
    share = _OR_TIME if len(methods) > 1 else 1
    with _until_ctrl_c(trials, [own]):
        if allowed == 0 and own.method.searches:
            _exactly(ladders[0], share)
        else:
            ladders[0].climb(share)
        if len(methods) > 1 and allowed is None:
            ladders[1].climb()
        elif len(methods) > 1:
            _with_fewer(ladders[1], int(verdict.CLEARLY_FEWER * own.k))
    if len(methods) > 1:
        own, reason = (verdict.by_bits if allowed is None else verdict.by_rank)(contenders)
    ladder = ladders[contenders.index(own)]
    k = max(own.k, 1) if own.result().least_k is None else ladder.ceiling
    choice = _choice(own, goal, reason, partial(fit_again, k, trials.options))
    return replace(choice, k_reason=f"{choice.k_reason} {ladder.refusal}".strip())


def _choice(own: Contender, goal: Goal, algebra_reason: str, again: Refit) -> Choice:
    fit, trials = own.result(), own.trials
    if trials.stopped_by != "work":
        fit.stopped_by = trials.stopped_by
    making = trials.making(own.method, again)
    targets = goal.max_error, goal.coverage
    return Choice(fit, making, algebra_reason, why(own, goal), own.curve(), *targets, own.reached)


def _exactly(ladder: Ladder, share: float) -> None:
    """At the shorter side, a search finds as few exact factors as it can in one fit."""
    own, trials = ladder.contender, ladder.trials
    fit = own.fit(ladder.ceiling, trials.full(share))
    own.tried.add(own.k)
    if fit.least_k is None and own.method.algebra == "xor":  # elimination took unknown cells as 0
        ladder.climb()


def _with_fewer(ladder: Ladder, most: int) -> None:
    """XOR matters only if it gets there with at most this many factors."""
    own, trials = ladder.contender, ladder.trials
    if own.allowed == 0 and trials.data.matrix.unknown is None:
        if rank := exact_xor_rank(trials.data.matrix, most):
            own.fit(rank, {})
    elif most and trials.left > 0:
        own.fit(most, trials.full(0.5))
        if own.reached:
            ladder.climb()
