"""Annealing of single bits, where the other moves anneal polished factors.

With thousands of errors in each factor, polishing stops at one of countless shallow optima.
Noise in every bit smooths them away, so that the factors can drift together.
"""

from xbmad_bench.algorithms.search import tuning
from xbmad_bench.algorithms.search.costs import toggled_cost
from xbmad_bench.algorithms.search.dense.descent import DARE, vote
from xbmad_bench.algorithms.search.dense.edits import finish
from xbmad_bench.algorithms.search.dense.state import BASIS, MEMBERS, State, halted, toggle
from xbmad_bench.bits.jit import step
from xbmad_bench.bits.tally import luck
from xbmad_bench.bits.words import get_bit

_NO_CHANCE = 10  # times the heat


@step
def _stir_members(s: State, slot: int) -> None:
    """Each line joins or leaves by Metropolis's rule."""
    tally = s.tally[0]
    heat = tally["line_heat"]
    for j in range(len(s.line)):
        line = s.line[j]
        mask = line["sole"] if get_bit(s.sets, MEMBERS + slot, j) else line["free"]
        rise = toggled_cost(s.planes, tally, line, BASIS + slot, mask) - line["cost"]
        if rise < _NO_CHANCE * heat and rise < heat * luck(s.tally):
            toggle(s, slot, j)
    tally["work"] += len(s.line) * (12 + tally["lanes"])


@step
def melt(s: State, slot: int) -> None:
    """Make the tally's `sweeps` over all bits, from its heats down, and then polish."""
    tally = s.tally[0]
    line_cooling = tuning.MELT_LINE_COOLING ** (1 / tally["sweeps"])
    cell_cooling = tuning.MELT_CELL_COOLING ** (-1 / tally["sweeps"])
    for _ in range(tally["sweeps"]):
        for each in range(len(s.factor)):
            if halted(s):
                return
            if s.factor[each]["size"]:
                _stir_members(s, each)
                vote(s, each, each, DARE)
        tally["line_heat"] *= line_cooling
        tally["daring"] **= cell_cooling
    finish(s, -1)
