"""Slow, obvious twins of the search's kernels, on a byte per cell."""

from itertools import product

import numpy as np

from xbmad_bench.bits.packing import unpack


def combine(basis, usage, xor):
    counts = usage.T.astype(int) @ basis.astype(int)
    return counts % 2 == 1 if xor else counts > 0


class Dense:
    """A `Problem` as ones and the weight of every cell: 0 where it is unknown or padding."""

    def __init__(self, problem, xor):
        self.xor, self.length = xor, 64 * problem.lines.shape[1]
        self.ones = unpack(problem.lines, self.length)
        cell_weights = 2 ** np.repeat(problem.exponents.astype(int), 64)
        self.weights = problem.weights[:, None] * cell_weights * unpack(problem.real, self.length)
        if problem.unknown is not None:
            self.weights *= ~unpack(problem.unknown, self.length)

    def costs(self, basis, usage):
        return self.weights * (combine(basis, usage, self.xor) != self.ones)

    def vote(self, basis, usage, slots):
        """The basis after each cell flips in all these factors, where that strictly gains."""
        flipped = basis.copy()
        flipped[slots] ^= True
        gains = (self.costs(basis, usage) - self.costs(flipped, usage)).sum(axis=0) > 0
        if len(slots) == 2 and not self.xor:
            gains &= basis[slots[0]] != basis[slots[1]]
        return np.where(gains, flipped, basis)

    def cost_after_toggle(self, basis, usage, slot, line):
        """The cost once the line has joined or left the factor, and its cells have voted again."""
        toggled = usage.copy()
        toggled[slot, line] ^= True
        return self.costs(self.vote(basis, toggled, [slot]), toggled).sum()

    def is_polished(self, basis, usage):
        """Whether no single bit of either factor can gain."""
        line_costs = self.costs(basis, usage).sum(axis=1)
        for slot in range(len(basis)):
            toggled = usage.copy()
            toggled[slot] ^= True
            if (self.costs(basis, toggled).sum(axis=1) < line_costs).any():
                return False
            if (self.vote(basis, usage, [slot]) != basis).any():
                return False
        return True


def lightest_sum(rows):
    """The fewest ones in a GF(2) sum of two or more of the rows."""
    choices = [terms for terms in product([False, True], repeat=len(rows)) if sum(terms) > 1]
    return combine(rows, np.transpose(choices), True).sum(axis=1).min()


def optimum(T, k, xor):
    """The least errors at rank k: every B, and for each row of T every usage. NaN is unknown."""
    T = T if T.shape[0] >= T.shape[1] else T.T
    usages = np.array(list(product([False, True], repeat=k))).T
    least = T.size
    for bits in product([False, True], repeat=k * T.shape[1]):
        rows = combine(np.reshape(bits, (k, -1)), usages, xor)
        wrong = (T[:, None] != rows) & ~np.isnan(T[:, None])
        least = min(least, wrong.sum(axis=2).min(axis=1).sum())
    return least
