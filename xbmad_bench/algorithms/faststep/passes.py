"""FastStep's passes over the cells.

A *component* is one float32 vector: its values along the lines, padded with zeros to a multiple of
eight, then one value for each line. A cell's product is its two values multiplied. The component
makes a *candidate* of each cell whose product reaches its *cut*.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.bits.floats import (
    WIDTH,
    Reals,
    any_of,
    bits_of,
    exp,
    larger,
    load,
    load_one,
    magnitude,
    smaller,
    spread,
    store,
    total,
    where,
)
from xbmad_bench.bits.jit import inline, kernel
from xbmad_bench.bits.words import Ints

_SATURATED = 40.0  # exp(-40) adds nothing to a loss, and its products are not yet denormal
_NEGLIGIBLE = 16.0  # this far from the threshold, log(1 + exp(-|z|)) is about 1e-7
BATCH = 64  # blocks summed in float32; their product of 1 + exp(...) stays below 2**64


class Blocks(NamedTuple):
    """Runs of eight cells in a line, and what is kept up to date for each cell."""

    #: Where a component holds the block's eight values, and its line's value.
    cells: NDArray[np.uint32]
    lines: NDArray[np.uint32]
    #: The matrix's eight bits.
    ones: NDArray[np.uint8]
    #: How many components make the cell a candidate.
    votes: NDArray[np.uint16]
    #: The cell's products, summed over the trial components and over the accepted ones.
    #: They are one array where rejected steps are restored.
    trial_sums: Reals
    accepted_sums: Reals

    def followed_by(self, more: "Blocks") -> "Blocks":
        return self._rebuilt(lambda field: np.concatenate([self[field], more[field]]))

    def only(self, kept: Ints) -> "Blocks":
        return self._rebuilt(lambda field: np.take(self[field], kept, axis=0))

    def _rebuilt(self, build: Callable[[int], Any]) -> "Blocks":
        sums = build(4)
        accepted_sums = sums if self.accepted_sums is self.trial_sums else build(5)
        return Blocks(build(0), build(1), build(2), build(3), sums, accepted_sums)


@inline
def _products(blocks: Blocks, block: int, components: Reals, start: int) -> Reals:
    at = np.uint64(block)
    along = load(components, start + blocks.cells[at])
    return along * load_one(components, start + blocks.lines[at])


@inline
def _vote(products: Reals, cut: float) -> Reals:
    return where(products >= spread(cut), spread(1), spread(0))


@kernel
def fill(blocks: Blocks, sums: Reals, components: Reals, cuts: Reals) -> None:
    """Compute `sums` and the votes afresh."""
    for block in range(len(blocks.ones)):
        summed = votes = spread(0)
        for s in range(len(components)):
            products = _products(blocks, block, components, s * components.shape[1])
            summed = summed + products
            votes = votes + _vote(products, cuts[s])
        store(sums, block * WIDTH, summed)
        store(blocks.votes, block * WIDTH, votes)


@kernel
def exchange(
    blocks: Blocks, sums: Reals, old: Reals, old_cut: float, new: Reals, new_cut: float, vote: bool
) -> None:
    """Replace one component by another in `sums`, and in the votes if `vote` is set."""
    for block in range(len(blocks.ones)):
        at = block * WIDTH
        before, after = _products(blocks, block, old, 0), _products(blocks, block, new, 0)
        store(sums, at, load(sums, at) - before + after)
        if vote:
            votes = load(blocks.votes, at) - _vote(before, old_cut) + _vote(after, new_cut)
            store(blocks.votes, at, votes)


@kernel
def loss(
    blocks: Blocks,
    span: tuple[int, int],
    old: Reals,
    old_cut: float,
    new: Reals,
    new_cut: float,
    threshold: float,
    limit: float,
    scratch: Reals,
) -> float:
    """The trial's loss in a span of blocks if `new` replaced `old`. Gives up once above `limit`.

    A zero that is no candidate counts as if its sum were 0. With z the distance to the wrong side
    of the threshold, a cell costs max(z, 0) + log(1 + exp(-|z|)); one log serves a whole batch,
    and only blocks with a cell near the threshold are queued in `scratch` for the exponential.
    """
    zero, one, tau = spread(0), spread(1), spread(threshold)
    result = 0.0
    for first in range(span[0], span[1], BATCH):
        hinge, queued = zero, 0
        for block in range(first, min(first + BATCH, span[1])):
            at = block * WIDTH
            before, after = _products(blocks, block, old, 0), _products(blocks, block, new, 0)
            ones = bits_of(blocks.ones[np.uint64(block)])
            sums = load(blocks.trial_sums, at) - before + after
            if new_cut > 0:  # a cut of 0 makes every cell a candidate
                held = load(blocks.votes, at) + ones > _vote(before, old_cut)
                sums = where(held | (after >= spread(new_cut)), sums, zero)
            z = sums - tau
            hinge = hinge + (larger(z, zero) - ones * z)
            store(scratch, queued, magnitude(z))
            queued += WIDTH * any_of(spread(_NEGLIGIBLE) > magnitude(z))
        excess = zero  # the product of the 1 + exp(-|z|), less 1
        for at in range(0, queued, WIDTH):
            tail = exp(zero - smaller(load(scratch, at), spread(_SATURATED)))
            excess = excess * (one + tail) + tail
        store(scratch, 0, excess)
        product = 1.0
        for place in range(WIDTH):
            product *= 1.0 + scratch[place]
        result += total(hinge) + math.log(product)
        if result > limit:
            break
    return result


@kernel
def gradient(
    blocks: Blocks, component: Reals, padded: int, threshold: float, slope: Reals, scratch: Reals
) -> None:
    """Write a component's gradient to `slope`. A cell that is no candidate counts as sum 0."""
    zero, one, tau = spread(0), spread(1), spread(threshold)
    # Every cell adds this much, stored or not; the pass adds what the stored ones differ by.
    background = math.exp(-threshold) / (1 + math.exp(-threshold))
    along = across = 0.0
    for place in range(padded):
        along += component[place]
    for place in range(padded, len(component)):
        across += component[place]
    for place in range(len(slope)):
        slope[place] = background * (across if place < padded else along)
    line, line_slope = blocks.lines[0], zero
    for first in range(0, len(blocks.ones), BATCH):
        count = min(BATCH, len(blocks.ones) - first)
        # Short loops overlap from one block to the next, where one long chain would stall.
        for at in range(first * WIDTH, (first + count) * WIDTH, WIDTH):
            z = tau - where(load(blocks.votes, at) > zero, load(blocks.accepted_sums, at), zero)
            z = smaller(larger(z, spread(-_SATURATED)), spread(_SATURATED))
            store(scratch, at - first * WIDTH, z)
        for at in range(0, count * WIDTH, WIDTH):
            store(scratch, at, exp(load(scratch, at)))
        for place in range(count):
            block = np.uint64(first + place)
            if blocks.lines[block] != line:
                slope[line] += total(line_slope)
                line, line_slope = blocks.lines[block], zero
            predicted = one / (one + load(scratch, place * WIDTH))
            weight = predicted - (bits_of(blocks.ones[block]) + spread(background))
            cell = blocks.cells[block]
            store(slope, cell, load(slope, cell) + weight * load_one(component, line))
            line_slope = line_slope + weight * load(component, cell)
    slope[line] += total(line_slope)


@kernel
def least_cut(ascending: Reals, across: Reals, lowest: float, room: int, bounds: Ints) -> float:
    """A cut, `lowest` or more, that keeps as many of the largest products as fit in `room`.

    Bisects the cut. `bounds` (3 x lines) brackets where each line's products cross it.
    """
    low, high = np.float32(lowest), np.float32(0)
    for line in range(len(across)):
        bounds[0, line], bounds[1, line] = 0, len(ascending)
        high = max(high, np.float32(2) * across[line] * ascending[-1])
    cut = low
    while True:
        kept = 0
        for line in range(len(across)):
            left, right = bounds[0, line], bounds[1, line]
            while left < right:
                middle = (left + right) >> 1
                reached = ascending[np.uint64(middle)] * across[line] >= cut
                left, right = (left, middle) if reached else (middle + 1, right)
            bounds[2, line] = left
            kept += len(ascending) - left
        if kept == room or (kept < room and cut == low):
            return float(cut)
        low, high = (cut, high) if kept > room else (low, cut)
        for line in range(len(across)):
            bounds[int(kept < room), line] = bounds[2, line]
        cut = np.float32(math.sqrt(np.float64(low) * np.float64(high)))
        if not low < cut < high:
            return float(high)
