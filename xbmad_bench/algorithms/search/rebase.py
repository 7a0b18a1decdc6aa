"""Changes of basis over GF(2). They keep the product, and give the descent new directions."""

from xbmad_bench.algorithms.search.state import (
    BASIS,
    MEMBERS,
    REAL,
    State,
    below,
    flip_basis,
    flip_member,
    mark,
    next_bit,
    random_bit,
    toggled_cost,
)
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.lanes import clear_line, copy_line, count_ones, xor_line
from xbmad_bench.bits.words import LANE, get_bit, popcount


@step
def mix(s: State, taker: int, giver: int) -> None:
    """Add the giver's basis to the taker's, and the taker's members to the giver's."""
    flip_basis(s, taker, BASIS + giver)
    j = next_bit(s.sets, MEMBERS + taker, 0)
    while j >= 0:
        flip_member(s.sets, s.line[j], s.factor[giver], giver, j)
        s.tally[0]["work"] += 6
        j = next_bit(s.sets, MEMBERS + taker, j + 1)


@step
def pivot(s: State, slot: int, on_line: bool) -> None:
    """Make the factor the only one on one of its lines, or on one of its cells."""
    rows, first = (s.sets, MEMBERS) if on_line else (s.planes, BASIS)
    place = random_bit(s.tally, rows, first + slot)
    for other in range(len(s.factor) if place >= 0 else 0):
        if other != slot and get_bit(rows, first + other, place):
            mix(s, slot if on_line else other, other if on_line else slot)


@step
def fuse(s: State, terms: int, on_lines: bool) -> int:
    """Give one factor of the set `terms` the sum of all their members, or bases. Returns it."""
    slot = random_bit(s.tally, s.sets, terms)
    other = next_bit(s.sets, terms, 0)
    while other >= 0:
        if other != slot:
            mix(s, other if on_lines else slot, slot if on_lines else other)
        other = next_bit(s.sets, terms, other + 1)
    return slot


@step
def unearth(s: State, on_lines: bool) -> int:
    """Find a light sum of several factors' members, or bases, and `fuse` them.

    This is information-set decoding: after elimination on random pivots, a light sum is likely
    to be one of the rows, even if every sum of fewer of its terms is heavy and hides it.
    """
    sets, tally, slots = s.sets, s.tally, len(s.factor)
    rows, first = (sets, MEMBERS) if on_lines else (s.planes, BASIS)
    sums, terms, lanes = first + 2 * slots, MEMBERS + 3 * slots, rows.shape[1] // LANE
    for slot in range(slots):
        copy_line(rows, sums + slot, rows, first + slot)
        clear_line(sets, terms + slot)
        mark(sets, terms + slot, slot)
    for slot in range(slots):
        place = -1 if s.stop[0] else random_bit(tally, rows, sums + slot)
        for other in range(slots if place >= 0 else 0):
            if other != slot and get_bit(rows, sums + other, place):
                xor_line(rows, sums + other, rows, sums + slot)
                xor_line(sets, terms + other, sets, terms + slot)
                tally[0]["work"] += 4 + lanes
    tally[0]["work"] += slots * (20 + slots + 2 * lanes)
    chosen, least, eighths = below(tally, slots), 64 * rows.shape[1], 1 + below(tally, 8)
    for slot in range(slots):
        if count_ones(sets, terms + slot) > 1 and below(tally, 8) < eighths:
            size = count_ones(rows, sums + slot)
            if size < least:
                chosen, least = slot, size
    return fuse(s, terms + chosen, on_lines)


@step
def best_mix(s: State, slot: int, selfish: bool) -> tuple[int, int, float]:
    """The taker and giver that most shrink the factor's area, or if not `selfish`, their two areas.

    The third value is the saving as a share of the factor's area, and 0 if no mix saves anything.
    """
    sets, factor, tally = s.sets, s.factor, s.tally[0]
    words = (len(s.line) + 63) >> 6
    size, span = factor[slot]["size"], 0
    for word in range(words):
        span += popcount(sets[MEMBERS + slot, word])
    taker = giver = least = 0
    for other in range(len(factor)):
        other_size, other_span, mixed_span = factor[other]["size"], 0, 0
        if other == slot or not other_size:
            continue
        for word in range(words):
            other_span += popcount(sets[MEMBERS + other, word])
            mixed_span += popcount(sets[MEMBERS + other, word] ^ sets[MEMBERS + slot, word])
        mixed_size = size + other_size
        if other_size < 2 * size if selfish else mixed_span < span + other_span:
            mixed_size = toggled_cost(s.planes, BASIS + slot, BASIS + other, REAL)
            tally["work"] += 4 + tally["lanes"]
        taking, giving = (mixed_size - size) * span, (mixed_span - span) * size
        if not selfish:
            taking += (mixed_span - other_span) * other_size
            giving += (mixed_size - other_size) * other_span
        if taking < least:
            taker, giver, least = slot, other, taking
        if giving < least:
            taker, giver, least = other, slot, giving
    tally["work"] += 20 + len(factor) * (4 + words)
    return taker, giver, -least / (size * span) if size * span else 0.0


@step
def lighten(s: State, slot: int, selfish: bool) -> None:
    """Make the `best_mix` for as long as it saves anything."""
    while not s.stop[0]:
        taker, giver, saving = best_mix(s, slot, selfish)
        if saving == 0:
            return
        mix(s, taker, giver)
