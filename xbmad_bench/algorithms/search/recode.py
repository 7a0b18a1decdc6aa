"""Over GF(2), choosing a cell's factors is decoding in a linear code, where descent gets stuck."""

from xbmad_bench.algorithms.search.choices import costly_line
from xbmad_bench.algorithms.search.descent import KEEP, vote
from xbmad_bench.algorithms.search.rebase import fuse
from xbmad_bench.algorithms.search.state import (
    CELL_ERRORS,
    CELL_KNOWN,
    FLIPPED,
    FLIPPED_AT_BEST,
    MEMBERS,
    State,
    below,
    mark,
    random_bit,
)
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.lanes import broadcast, clear_line, copy_line, counts, load, total, xor_line
from xbmad_bench.bits.words import LANE, ZERO, flip_bit, get_bit


@step
def _costly_cell(s: State) -> int:
    """The cell that is wrong in most lines, of a few wrong ones. -1 if none was found."""
    costliest, most = -1, 0
    for _ in range(1 << below(s.tally, 5)):
        cell, errors = random_bit(s.tally, s.planes, s.line[costly_line(s)]["wrong"]), 0
        for j in range(len(s.line) if cell >= 0 else 0):
            errors += get_bit(s.planes, s.line[j]["wrong"], cell)
        if errors > most:
            costliest, most = cell, errors
        s.tally[0]["work"] += 2 * len(s.line)
    return costliest


@step
def recode_cell(s: State) -> None:
    """Find better factors for a costly cell by tabu search, and offer that change to all cells.

    The search takes every line to weigh 1.
    """
    sets, factor, cell = s.sets, s.factor, _costly_cell(s)
    if cell < 0:
        return
    for row in range(CELL_ERRORS, MEMBERS):
        clear_line(sets, row)
    least = 0
    for j in range(len(s.line)):
        if get_bit(s.planes, s.line[j]["known"], cell):
            mark(sets, CELL_KNOWN, j)
        if get_bit(s.planes, s.line[j]["wrong"], cell):
            mark(sets, CELL_ERRORS, j)
            least += 1
    for slot in range(len(factor)):
        factor[slot]["tabu"] = 0
    turns = min(4 * len(factor), 200)
    for turn in range(turns):
        chosen, fewest = -1, len(s.line) + 1
        for slot in range(len(factor)):
            if factor[slot]["span"] and factor[slot]["tabu"] <= turn:
                errors = broadcast(ZERO)
                for word in range(0, sets.shape[1], LANE):
                    wrong = load(sets, CELL_ERRORS, word) ^ load(sets, MEMBERS + slot, word)
                    errors += counts(wrong & load(sets, CELL_KNOWN, word))
                if total(errors) < fewest:
                    chosen, fewest = slot, total(errors)
        if chosen >= 0:
            xor_line(sets, CELL_ERRORS, sets, MEMBERS + chosen)
            flip_bit(sets, FLIPPED, chosen)
            factor[chosen]["tabu"] = turn + 2 + below(s.tally, 2 + len(factor) // 4)
        if fewest < least:
            least = fewest
            copy_line(sets, FLIPPED_AT_BEST, sets, FLIPPED)
    s.tally[0]["work"] += turns * (10 + len(factor) * (2 + sets.shape[1] // LANE))
    carrier = fuse(s, FLIPPED_AT_BEST, True)
    if carrier >= 0:
        vote(s, carrier, carrier, KEEP)
