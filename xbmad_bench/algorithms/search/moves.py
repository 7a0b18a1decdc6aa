"""The moves of a walk. Each disturbs the factors and polishes them again."""

from xbmad_bench.algorithms.search.choices import (
    costly_line,
    expendable_factor,
    in_use,
    neighbour,
    overlapper,
    pliant_line,
    random_factor,
    rank_of,
    relative,
)
from xbmad_bench.algorithms.search.descent import CLEAR, KEEP, NO_LIMIT, SHAKE, decode, polish, vote
from xbmad_bench.algorithms.search.rebase import lighten, mix, pivot, unearth
from xbmad_bench.algorithms.search.recode import recode_cell
from xbmad_bench.algorithms.search.state import (
    BASIS,
    CHANGE,
    STALE_FACTORS,
    TOUCHED,
    Packed,
    State,
    assign,
    below,
    change_basis,
    next_bit,
    random_bit,
    toggle,
)
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.lanes import copy_line, load, store
from xbmad_bench.bits.words import LANE, Words, get_bit

REPLACE = 0  # drop one to three related factors, then add as many
GROW = 1  # add one or two factors, then drop as many
BORROW = 2  # the same, with factors of another solution
NUDGE = 3  # toggle a member or two, and vote again
RECODE = 4  # take a line out of some factors and let it choose again
SWAP = 5  # let cells change two factors at once
REBASE = 6  # change the basis around one factor
UNEARTH = 7  # bring out a light sum of factors, then replace or nudge that
PROBE = 8  # offer the lines, or the cells, sums of many factors
CELL = 9  # search for one cell's best factors
EXTEND = 10  # add a factor
SHRINK = 11  # drop the cheapest factors
RESTATE = 12  # change the whole basis
POLISH = 13
TIDY = 14  # make the factors sparse, and clear what makes no difference

#: Each algebra's shares of the work for the moves up to CELL, by whether it is XOR.
SHARES = {True: [9, 9, 3, 6, 2, 3, 2, 8, 3, 3], False: [6, 6, 3, 3, 1, 1, 0, 0, 0, 0]}
#: The same for the last few errors, which over GF(2) hide in other bases.
REFINING_SHARES = {True: [1, 0, 0, 3, 0, 0, 3, 9, 0, 0], False: SHARES[False]}
#: The factors that a move may hold beyond the rank.
SPARE_SLOTS = 2


@step
def _seed_members(s: State, slot: int, donor: Words, gift: int) -> None:
    """The members `donor[gift]` or, given -1, the lines that could mend one cell."""
    planes, line = s.planes, s.line
    cell = random_bit(s.tally, planes, line[costly_line(s)]["wrong"])
    for j in range(len(line) if gift >= 0 or cell >= 0 else 0):
        if gift >= 0:
            joins = get_bit(donor, gift, j)
        else:
            joins = get_bit(planes, line[j]["wrong"], cell) & get_bit(planes, line[j]["free"], cell)
        if joins:
            toggle(s, slot, j)


@step
def _seed_basis(s: State, slot: int) -> None:
    """A line's errors or ones: all, those within a factor, or those that another line shares."""
    planes, tally, j = s.planes, s.tally, costly_line(s)
    line, kind = s.line[j], below(tally, 5)
    within = BASIS + random_factor(s) if kind == 0 else line["known"]
    cell = random_bit(tally, planes, line["wrong"]) if kind == 1 else -1
    for _ in range(len(s.line) if cell >= 0 else 0):
        other = below(tally, len(s.line))
        if other != j and get_bit(planes, s.line[other]["wrong"], cell):
            within = s.line[other]["wrong"]
            break
    all_ones = not tally[0]["xor"] and below(tally, 2) == 0
    for word in range(0, planes.shape[1], LANE):
        wrong, free = load(planes, line["wrong"], word), load(planes, line["free"], word)
        cells = wrong ^ (load(planes, line["known"], word) & ~free) if all_ones else wrong & free
        store(planes, CHANGE, word, cells & load(planes, within, word))
    change_basis(s, slot)


@step
def _unsettle_line(s: State) -> int:
    """Toggle some factors of a costly line. Returns one that it must not toggle back at once."""
    j, slot = costly_line(s), random_factor(s)
    for _ in range(below(s.tally, 4)):
        used = random_bit(s.tally, s.sets, s.line[j]["uses"])
        if used >= 0:
            toggle(s, used, j)
            slot = used if below(s.tally, 2) else slot
    if not get_bit(s.sets, TOUCHED, slot):
        toggle(s, slot, j)
    return slot


@step
def _nudge(s: State, slot: int, ties: int) -> None:
    """The cells answer a toggle before the lines do, or its line would only toggle back."""
    for turn in range(1 + (below(s.tally, 8) < 3)):
        if turn and below(s.tally, 2):
            slot = overlapper(s, slot)
        toggle(s, slot, pliant_line(s, slot, 4 if turn else 1 + below(s.tally, 8)))
        vote(s, slot, slot, ties)
    other = next_bit(s.sets, STALE_FACTORS, 0)
    while other >= 0 and not s.stop[0]:
        if other != slot:
            vote(s, other, other, ties)
            vote(s, other, slot, KEEP)
        other = next_bit(s.sets, STALE_FACTORS, other + 1)


@step
def _probe(s: State, slot: int) -> None:
    to_cells = below(s.tally, 2)
    for _ in range(16):
        other = overlapper(s, slot) if below(s.tally, 2) else random_factor(s)
        if other != slot and to_cells:
            mix(s, other, slot)
            vote(s, slot, slot, KEEP)
        elif other != slot:
            mix(s, slot, other)
            decode(s, slot, -1, KEEP)


@step
def make_move(s: State, move: int, rank: int, donor: Packed, limit: int) -> None:
    """Ends at `rank` or less. It gives up early once the cost is unlikely to reach `limit`."""
    tally, xor = s.tally, s.tally[0]["xor"] != 0
    slot, newest, adds = random_factor(s), -1, 0
    ties = below(tally, 4) if move < POLISH else CLEAR if move == TIDY else KEEP
    if move == UNEARTH:
        slot = unearth(s, below(tally, 4) > 0)
        move = REPLACE if below(tally, 8) < 5 else NUDGE if below(tally, 2) else POLISH
    if move == REPLACE:
        for _ in range(1 + below(tally, 3) * below(tally, 2)):
            other = relative(s, slot)
            if xor and below(tally, 3) > 0:
                lighten(s, slot, True)
            assign(s, slot, -1, -1)
            slot = other
            adds += 1
        if below(tally, 4) == 0:
            polish(s, -1, ties, 0)
    elif move <= BORROW:
        adds = 1 + (below(tally, 4) == 0)
    elif move == EXTEND:
        adds = 1
    elif move == NUDGE:
        _nudge(s, slot, ties)
    elif move == RECODE:
        decode(s, -1, _unsettle_line(s), KEEP)
        decode(s, -1, -1, KEEP)
    elif move == SWAP:
        vote(s, slot, neighbour(s, slot), SHAKE)
    elif move == REBASE:
        if below(tally, 3):
            pivot(s, slot, below(tally, 2) == 0)
        else:
            lighten(s, slot, False)
    elif move == RESTATE:
        on_lines = below(tally, 2) == 0
        for slot in range(len(s.factor)):
            pivot(s, slot, on_lines)
    elif move == PROBE:
        _probe(s, slot)
    elif move == TIDY and xor:
        for turn in range(3 * len(s.factor)):
            lighten(s, turn % len(s.factor), False)
    elif move == CELL:
        recode_cell(s)
    if (move == RECODE or PROBE <= move <= CELL) and tally[0]["cost"] > limit:
        return

    for _ in range(adds):
        newest = 0
        while in_use(s.factor[newest]):
            newest += 1
        gift = below(tally, len(donor.basis)) if move == BORROW else -1
        if gift >= 0 and below(tally, 2):
            copy_line(s.planes, CHANGE, donor.basis, gift)
            change_basis(s, newest)
        elif gift >= 0 or below(tally, 6) == 0:
            _seed_members(s, newest, donor.members, gift)
            vote(s, newest, newest, SHAKE)
        else:
            _seed_basis(s, newest)
        polish(s, newest, KEEP, NO_LIMIT)
    excess = rank_of(s) - rank
    if excess > 0 and move != SHRINK and below(tally, 4) == 0:
        polish(s, -1, ties, 0)
    for _ in range(excess):
        rebase = xor and (move == SHRINK or below(tally, 3) > 0)
        if newest >= 0 and below(tally, 2):
            slot = relative(s, newest)
        else:
            rivals = len(s.factor) if move == SHRINK else below(tally, 4 + len(s.factor) // 4)
            slot = expendable_factor(s, rivals, newest, rebase)
        if rebase:
            lighten(s, slot, True)
        assign(s, slot, -1, -1)
    polish(s, -1, ties, limit)

    # The factors before the move had many swaps to settle in, so a near miss gets some too.
    before = tally[0]["cost"]
    if move <= NUDGE and 0 < 8 * rank * (before - limit) < limit:
        slot = next_bit(s.sets, TOUCHED, 0)
        while slot >= 0 and not s.stop[0]:
            for _ in range(2):
                vote(s, slot, neighbour(s, slot), KEEP)
            slot = next_bit(s.sets, TOUCHED, slot + 1)
        if tally[0]["cost"] < before:
            polish(s, -1, KEEP, limit)
