"""Walks at other ranks, which end in basins that annealing alone does not reach."""

from collections.abc import Iterable

from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.dense import moves
from xbmad_bench.algorithms.search.dense.walk import Walker
from xbmad_bench.algorithms.search.problem import Solution
from xbmad_bench.algorithms.search.starts import exact_factors


def backward(walker: Walker, k: int) -> Solution | None:
    """From an exact factorization, drop the cheapest factor again and again."""
    exact = exact_factors(walker.problem, walker.xor, tuning.BACKWARD_REACH * k)
    if exact is None or len(exact.basis) <= k:
        return exact
    ranks = range(len(exact.basis) - 1, k - 1, -1)
    # Some matrices need a search at every rank on the way down, and others many hasty descents.
    patient = walker.budget.work > tuning.HASTY_WORK and walker.rng.random() < 0.5
    steps = (
        1 + tuning.PATIENT_STEPS // len(ranks)
        if patient
        else int(walker.rng.integers(1, tuning.HASTY_STEPS + 1))
    )
    legs = [(rank, steps) for rank in ranks]
    return _through_ranks(walker, exact, len(exact.basis), legs)


def by_higher_rank(
    walker: Walker, start: Solution, k: int, steps: int, heat: float
) -> Solution | None:
    """Walk with a few spare factors, then give them up one by one.

    A new factor has time to reshape the others before it must displace one. No move gives it that.
    """
    spare = 1 + int(walker.rng.integers(max(2, k // tuning.FACTORS_PER_SPARE)))
    legs = [(rank, 2 * steps // max(spare, 2)) for rank in range(k + spare, k, -1)]
    return _through_ranks(walker, start, k + spare, [*legs, (k, 2 * steps)], heat)


def by_melting(
    walker: Walker, start: Solution, donor: Solution, k: int, work: int, strength: float
) -> Solution | None:
    """As `by_higher_rank`, but single bits are annealed at each rank on the way down."""
    spare = int(walker.rng.integers(1, tuning.MOST_MELTED_SPARES + 1))
    wide = Walker(walker.problem, walker.xor, k + spare, walker.rng, walker.budget)
    wide.load(start)
    wide.walk(k + spare, tuning.MELT_STEPS * spare + 2, donor=donor)
    for rank in range(k + spare, k, -1):
        grown = wide.best()
        if not (melted := grown and wide.melted(grown, rank, work // (2 * spare), strength)):
            return None
        wide.load(melted)
        wide.walk(rank - 1, tuning.MELT_STEPS, opening=moves.shrink)
    shrunk = wide.best()
    return shrunk and wide.melted(shrunk, k, work // 2, tuning.LAST_MELT * strength)


def _through_ranks(
    walker: Walker, start: Solution, room: int, legs: Iterable[tuple[int, int]], heat: float = 0
) -> Solution | None:
    """Each leg is a rank and the steps to take there."""
    wide = Walker(walker.problem, walker.xor, room, walker.rng, walker.budget)
    wide.load(start)
    for rank, steps in legs:
        wide.walk(rank, steps, opening=moves.shrink, heat=heat, cooling=0)
        if walker.budget.spent:
            return None
    return wide.best()
