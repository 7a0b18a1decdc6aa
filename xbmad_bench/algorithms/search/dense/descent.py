"""The steps of a descent: the best basis for given members, and the other way round."""

import numpy as np

from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.costs import counted_cells, toggled_cost
from xbmad_bench.algorithms.search.dense.state import (
    BASIS,
    CHANGE,
    FREE_VOTES,
    MEMBERS,
    MOVED,
    REAL,
    STALE_FACTORS,
    STALE_LINES,
    State,
    change_basis,
    halted,
    toggle,
)
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.lanes import any_bit, broadcast, clear_line, load, store
from xbmad_bench.bits.sets import next_bit
from xbmad_bench.bits.tally import coin, random_word
from xbmad_bench.bits.vote import full_add
from xbmad_bench.bits.words import LANE, ONE, ZERO, flip_bit, get_bit, lowest_bit

# What a tie does to a cell of a basis, or to a member. DARE is FLIP, with votes from nobody.
KEEP, SHAKE, FILL, CLEAR, FLIP, DARE, ANY_TIES = range(7)
#: ANY_TIES stands for a random one of so many of the first.
RANDOM_TIES = 4
_ODDS_DIGITS = 5


@step
def _add_free_votes(s: State) -> int:
    """Put votes in `carries`, so that a cell has d of them with the chance `daring` ** d."""
    odds, lucky = int(s.tally[0]["daring"] * 2**_ODDS_DIGITS), ~ZERO
    for count in range(FREE_VOTES):
        cells = ZERO
        for digit in range(_ODDS_DIGITS):
            word = random_word(s.tally)
            cells = cells | word if (odds >> digit) & 1 else cells & word
        lucky &= cells
        if not lucky:
            return count
        store(s.carries, count, 0, broadcast(lucky))
    return FREE_VOTES


@step
def poll(s: State, slot: int, partner: int, ties: int) -> bool:
    """Set the row CHANGE where flipping the basis lowers the members' cost. Says if it ever does.

    With a partner other than `slot`, the cell flips in both bases or in neither. Each member
    casts two votes on a cell: both for if it gains, both against if it loses, else one each way.
    The votes are summed one binary digit at a time, for all cells at once.
    """
    planes, sets, line, carries, tally = s.planes, s.sets, s.line, s.carries, s.tally[0]
    voters = half = digits = 0
    for word in range((len(line) + 63) >> 6):
        own = sets[MEMBERS + slot, word]
        lines = own if partner == slot else own ^ sets[MEMBERS + partner, word]
        while lines:
            place = lowest_bit(lines)
            j = 64 * word + place
            line[voters]["voter"] = j
            line[voters]["side"] = BASIS + (slot if (own >> np.uint64(place)) & ONE else partner)
            half += line[j]["votes"]
            digits |= line[j]["votes"]
            voters += 1
            lines &= lines - ONE
    if not voters:
        ties = CLEAR if partner == slot else KEEP
    plain, uneven, swap = tally["plain"], tally["uneven"], partner != slot and not tally["xor"]
    noise = broadcast(random_word(s.tally) if ties == SHAKE else ~ZERO if ties >= FLIP else ZERO)
    changed = broadcast(ZERO)
    for word in range(0, planes.shape[1], LANE):
        cells = load(planes, BASIS + slot, word)
        wins = cells if ties == CLEAR else ~cells if ties == FILL else noise
        count, digit = _add_free_votes(s) if ties == DARE else 0, 0
        while half >> digit or count:
            ones, carried = broadcast(ZERO), 0
            if count & 1:
                count -= 1
                ones = load(carries, count, 0)
            for each in range(0, count, 2):
                ones, carry = full_add(ones, load(carries, each, 0), load(carries, each + 1, 0))
                store(carries, carried, 0, carry)
                carried += 1
            for each in range(voters if (digits >> digit) & 1 else 0):
                voter = line[line[each]["voter"]]
                if (voter["votes"] >> digit) & 1:
                    carry = load(planes, voter["wrong"], word)
                    if not plain:
                        side = load(planes, line[each]["side"], word)
                        flips = side & load(planes, voter["sole"], word)
                        flips |= ~side & load(planes, voter["free"], word)
                        if uneven:
                            flips &= counted_cells(planes, tally, voter, digit, word)
                        ones, carry = full_add(ones, carry & flips, carry | ~flips)
                    store(carries, carried, 0, carry)
                    carried += 1
            wins = wins & ones if (half >> digit) & 1 else wins | ones
            count = carried
            digit += 1
        wins &= load(planes, REAL, word)
        if swap:  # under OR the masks hold only where one factor takes over from the other
            wins &= cells ^ load(planes, BASIS + partner, word)
        store(planes, CHANGE, word, wins)
        changed |= wins
    tally["work"] += 40 + 4 * voters + (12 + (2 if plain else 4) * voters) * tally["lanes"]
    return any_bit(changed)


@step
def vote(s: State, slot: int, partner: int, ties: int) -> None:
    """Flip the cells that win the `poll`."""
    if poll(s, slot, partner, ties):
        change_basis(s, slot)
        if partner != slot:
            change_basis(s, partner)


@step
def decode(s: State, only: int, banned: int, ties: int) -> None:
    """Let each line toggle its most gainful factor until none gains.

    A line that has not changed tries only the factors that have. `only` confines all lines to
    one factor and `banned` keeps them off one; either may be -1.
    """
    planes, sets, safe, factor, tally = s.planes, s.sets, s.safe, s.factor, s.tally[0]
    moved = listed = 0
    for slot in range(len(factor)):
        if factor[slot]["size"] and slot != banned and (only < 0 or slot == only):
            factor[listed]["listed"] = slot
            if get_bit(sets, MOVED, slot):
                factor[listed]["listed"] = factor[moved]["listed"]
                factor[moved]["listed"] = slot
                moved += 1
            listed += 1
    plain, looked, weighed = tally["plain"], 0, 0
    for j in range(len(s.line)):
        line = s.line[j]
        count = listed if get_bit(sets, STALE_LINES, j) else moved
        while count and not halted(s):
            best, least, cost, drift = -1, 0, line["cost"], line["drift"]
            for each in range(count):
                slot = factor[each]["listed"]
                drifts = drift + factor[slot]["drift"]
                if drifts < safe[j, slot] or (plain and factor[slot]["size"] > 2 * cost):
                    continue
                member = get_bit(sets, MEMBERS + slot, j)
                mask = line["sole"] if member else line["free"]
                rise = toggled_cost(planes, tally, line, BASIS + slot, mask) - cost
                safe[j, slot] = drifts + rise
                weighed += 1
                if rise < least:
                    best, least = slot, rise
                elif rise == 0 and least == 0 and ties != KEEP:
                    lucky = not coin(s.tally) if ties == SHAKE else member == (ties == CLEAR)
                    best = slot if lucky else best
            looked += count
            if best >= 0:
                toggle(s, best, j)
            count = listed if least < 0 and only < 0 else 0
    if only < 0:
        clear_line(sets, STALE_LINES)
        clear_line(sets, MOVED)
    tally["work"] += 30 + 2 * (len(factor) + len(s.line) + looked) + weighed * (6 + tally["lanes"])


@step
def polish(s: State, only: int, ties: int, limit: int) -> None:
    """Alternate until nothing gains, or the gains are too small to get down to `limit`.

    `only` is as in `decode`. `ties` holds for the first round.
    """
    sets, tally = s.sets, s.tally[0]
    rounds = 0
    while True:
        before = tally["cost"]
        decode(s, only, -1, ties)
        slot = next_bit(sets, STALE_FACTORS, 0)
        while slot >= 0 and not halted(s):
            if only < 0 or slot == only:
                vote(s, slot, slot, ties)
                if get_bit(sets, STALE_FACTORS, slot):
                    flip_bit(sets, STALE_FACTORS, slot)
            slot = next_bit(sets, STALE_FACTORS, slot + 1)
        gain = before - tally["cost"]
        rounds += 1
        if (gain == 0 and ties == KEEP) or (
            rounds > 1 and tally["cost"] - tuning.HOPE * gain > limit
        ):
            return
        ties = KEEP
