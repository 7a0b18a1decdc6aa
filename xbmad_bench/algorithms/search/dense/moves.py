"""The moves of a walk. To add one, write its function and give it a row in `MOVES`.

A move is given a random factor. It disturbs the factors and polishes them again, and ends at the
tally's `rank` or less. It may give up once the cost is unlikely to reach the tally's `limit`.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.dense.choices import (
    costly_line,
    expendable_factor,
    neighbour,
    overlapper,
    pliant_line,
    random_factor,
    rank_of,
    relative,
)
from xbmad_bench.algorithms.search.dense.descent import (
    ANY_TIES,
    CLEAR,
    KEEP,
    SHAKE,
    decode,
    polish,
    vote,
)
from xbmad_bench.algorithms.search.dense.edits import add_factors, drop_factor, finish, rescue
from xbmad_bench.algorithms.search.dense.melting import melt
from xbmad_bench.algorithms.search.dense.rebase import BOTH_AREAS, light_sum, lighten, mix, pivot
from xbmad_bench.algorithms.search.dense.recode import recode_cell
from xbmad_bench.algorithms.search.dense.state import STALE_FACTORS, TOUCHED, State, halted, toggle
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.sets import next_bit
from xbmad_bench.bits.tally import below, chance, coin, random_bit
from xbmad_bench.bits.words import get_bit

MoveFunction: TypeAlias = Callable[[State, int], None]


@step
def replace(s: State, slot: int) -> None:
    """Drop one to three related factors, then add as many."""
    tally = s.tally
    count = 1 + below(tally, 3) * coin(tally)
    for _ in range(count):
        other = relative(s, slot)
        drop_factor(s, slot, tally[0]["xor"] != 0 and not chance(tally, tuning.PLAIN_DROP))
        slot = other
    if chance(tally, tuning.EARLY_POLISH):
        polish(s, -1, tally[0]["ties"], 0)
    finish(s, add_factors(s, count, False))
    rescue(s)


@step
def grow(s: State, slot: int) -> None:
    """Add one or two factors, then drop as many."""
    finish(s, add_factors(s, 1 + chance(s.tally, tuning.SECOND_FACTOR), False))
    rescue(s)


@step
def borrow(s: State, slot: int) -> None:
    """Add one or two factors of another solution, then drop as many."""
    finish(s, add_factors(s, 1 + chance(s.tally, tuning.SECOND_FACTOR), True))
    rescue(s)


@step
def nudge(s: State, slot: int) -> None:
    """Toggle a member or two. The cells answer first, or the line would only toggle back."""
    tally, ties = s.tally, s.tally[0]["ties"]
    for turn in range(1 + chance(tally, tuning.SECOND_NUDGE)):
        if turn and coin(tally):
            slot = overlapper(s, slot)
        toggle(s, slot, pliant_line(s, slot, 4 if turn else 1 + below(tally, 8)))
        vote(s, slot, slot, ties)
    other = next_bit(s.sets, STALE_FACTORS, 0)
    while other >= 0 and not halted(s):
        if other != slot:
            vote(s, other, other, ties)
            vote(s, other, slot, KEEP)
        other = next_bit(s.sets, STALE_FACTORS, other + 1)
    finish(s, -1)
    rescue(s)


@step
def recode_line(s: State, slot: int) -> None:
    """Toggle some factors of a costly line, and let it choose again, at first without one."""
    tally = s.tally
    j, banned = costly_line(s), random_factor(s)
    for _ in range(below(tally, tuning.UNSETTLED_FACTORS)):
        used = random_bit(tally, s.sets, s.line[j]["uses"])
        if used >= 0:
            toggle(s, used, j)
            banned = used if coin(tally) else banned
    if not get_bit(s.sets, TOUCHED, banned):
        toggle(s, banned, j)
    decode(s, -1, banned, KEEP)
    decode(s, -1, -1, KEEP)
    if tally[0]["cost"] <= tally[0]["limit"]:
        finish(s, -1)


@step
def swap(s: State, slot: int) -> None:
    """Let cells change two factors at once."""
    vote(s, slot, neighbour(s, slot), SHAKE)
    finish(s, -1)


@step
def rebase(s: State, slot: int) -> None:
    """Change the basis around one factor."""
    if chance(s.tally, tuning.LIGHTEN_NOT_PIVOT):
        lighten(s, slot, BOTH_AREAS)
    else:
        pivot(s, slot, not coin(s.tally))
    finish(s, -1)


@step
def unearth(s: State, slot: int) -> None:
    """Bring out a light sum of factors, then replace it, nudge it or just polish."""
    slot = light_sum(s, not chance(s.tally, tuning.UNEARTH_BASES))
    if chance(s.tally, tuning.REPLACE_UNEARTHED):
        replace(s, slot)
    elif coin(s.tally):
        nudge(s, slot)
    else:
        finish(s, -1)


@step
def probe(s: State, slot: int) -> None:
    """Offer the lines, or the cells, sums of many factors."""
    to_cells = coin(s.tally)
    for _ in range(tuning.PROBES):
        other = overlapper(s, slot) if coin(s.tally) else random_factor(s)
        if other != slot and to_cells:
            mix(s, other, slot)
            vote(s, slot, slot, KEEP)
        elif other != slot:
            mix(s, slot, other)
            decode(s, slot, -1, KEEP)
    if s.tally[0]["cost"] <= s.tally[0]["limit"]:
        finish(s, -1)


@step
def mend_cell(s: State, slot: int) -> None:
    """Search for one cell's best factors."""
    recode_cell(s)
    if s.tally[0]["cost"] <= s.tally[0]["limit"]:
        finish(s, -1)


@step
def extend(s: State, slot: int) -> None:
    """Add a factor."""
    finish(s, add_factors(s, 1, False))


@step
def shrink(s: State, slot: int) -> None:
    """Drop the very cheapest factors."""
    xor = s.tally[0]["xor"] != 0
    for _ in range(rank_of(s) - s.tally[0]["rank"]):
        drop_factor(s, expendable_factor(s, len(s.factor), -1, xor), xor)
    finish(s, -1)


@step
def restate(s: State, slot: int) -> None:
    """Change the whole basis."""
    on_lines = not coin(s.tally)
    for each in range(len(s.factor)):
        pivot(s, each, on_lines)
    finish(s, -1)


@step
def stay(s: State, slot: int) -> None:
    """Only polish."""
    finish(s, -1)


@step
def tidy(s: State, slot: int) -> None:
    """Make the factors sparse, and clear what makes no difference."""
    for turn in range(tuning.TIDY_ROUNDS * len(s.factor) if s.tally[0]["xor"] else 0):
        lighten(s, turn % len(s.factor), BOTH_AREAS)
    finish(s, -1)


class Move(NamedTuple):
    #: Its share of the work under OR, under XOR, and for the last few errors under XOR, which
    #: hide in other bases. A move without any is only made when a walk asks for it.
    shares: tuple[int, int, int] = (0, 0, 0)
    #: What ties do in its first round of polishing.
    ties: int = ANY_TIES
    #: It seldom gains, and is kept only if it does. Then it is tried again soon.
    decodes: bool = False
    #: Over GF(2), moves find more in a light basis, so one is restored after this move.
    lightens: bool = True


MOVES: dict[MoveFunction, Move] = {
    replace: Move((6, 9, 1)),
    grow: Move((6, 9, 0)),
    borrow: Move((3, 3, 0)),
    nudge: Move((3, 6, 3)),
    recode_line: Move((1, 2, 0)),
    swap: Move((1, 3, 0)),
    rebase: Move((0, 2, 3), lightens=False),
    unearth: Move((0, 8, 9)),
    probe: Move((0, 3, 0), decodes=True),
    mend_cell: Move((0, 3, 0), decodes=True),
    extend: Move(),
    shrink: Move(),
    restate: Move(),
    melt: Move(),
    stay: Move(ties=KEEP),
    tidy: Move(ties=CLEAR),
}
