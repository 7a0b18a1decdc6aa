"""FastStep's loss and gradient, kept up to date as one component changes at a time."""

import math
from typing import Literal, TypeAlias

import numpy as np

from xbmad_bench.algorithms.faststep import passes
from xbmad_bench.bits.floats import WIDTH, Reals, aligned_zeros
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.memory import require_memory
from xbmad_bench.bits.words import Ints

Gradient: TypeAlias = Literal["auto", "exact", "approximate"]

SAMPLED_BLOCKS = 2**17
_BYTES_PER_BLOCK = 120
_THRESHOLDS_EACH_WAY = 512


class Objective:
    """Holds the accepted and the trial components (k x size), which start out equal.

    Only some blocks of eight cells are stored: those with a one, a sample of the others, and those
    that hold a candidate. Where the sample would take all the others, all are stored.
    """

    def __init__(
        self,
        matrix: BitMatrix,
        start: Reals,
        rng: np.random.Generator,
        threshold: float,
        gradient: Gradient,
    ) -> None:
        self.threshold = threshold
        self.empty_loss = math.log1p(math.exp(-threshold))  # of a zero whose sum is 0
        self.length, self.room = matrix.length, 2 * matrix.ones
        self.cells = matrix.shape[0] * matrix.shape[1]
        self.padded = start.shape[1] - len(matrix.lines)
        self.accepted = self.trial = start
        self.slope = aligned_zeros(start.shape[1])
        self.bounds = np.empty((3, len(matrix.lines)), np.int64)
        self.scratch = aligned_zeros(passes.BATCH, WIDTH).reshape(-1)
        self.bytes = matrix.lines.view(np.uint8)[:, : self.padded // WIDTH]
        self._store_first_blocks(rng, everything=gradient == "exact")
        #: Every stored cell counts, and candidates serve only to choose the blocks to store.
        self.exact = gradient != "approximate"
        #: What storing blocks has added to the loss. Left out, so that losses stay comparable.
        self.uncovered = 0.0
        self.cuts = np.full(len(start), np.inf, np.float32)
        for s, component in enumerate(start):
            self.cuts[s] = self.admit(component)
        passes.fill(self.blocks, self.blocks.trial_sums, self.trial, self.cuts)

    def _store_first_blocks(self, rng: np.random.Generator, everything: bool) -> None:
        occupied = int(np.count_nonzero(self.bytes))
        sampled = max(occupied, SAMPLED_BLOCKS)
        empty = self.bytes.size - occupied
        self.complete = everything or empty <= sampled
        self._require(self.bytes.size if self.complete else occupied + sampled)
        if self.complete:
            numbers = np.arange(self.bytes.size)
            self.certain, self.sample_weight = len(numbers), 0.0
        else:
            lines, places = np.nonzero(self.bytes)
            numbers = lines * self.bytes.shape[1] + places
            # The i-th empty block comes after those occupied ones with at most i empty before them.
            chosen = np.sort(rng.choice(empty, sampled, replace=False))
            chosen += np.searchsorted(numbers - np.arange(occupied), chosen, side="right")
            numbers = np.concatenate([numbers, chosen])
            self.certain, self.sample_weight = occupied, empty / sampled
            self.stored = np.zeros(self.bytes.size, bool)
            self.stored[numbers] = True
        self.fixed = self.after_dropping = len(numbers)
        self.blocks = self._blocks(numbers)

    def _require(self, blocks: int) -> None:
        require_memory(blocks * _BYTES_PER_BLOCK, f"FastStep on {blocks * WIDTH:,} stored cells")

    def _blocks(self, numbers: Ints) -> passes.Blocks:
        """New blocks, by their numbers in the order of the lines, with sums and votes of zero."""
        lines, places = np.divmod(numbers, self.bytes.shape[1])
        sums = aligned_zeros(len(numbers), WIDTH)
        return passes.Blocks(
            cells=(places * WIDTH).astype(np.uint32),
            lines=(lines + self.padded).astype(np.uint32),
            ones=self.bytes[lines, places],
            votes=np.zeros(sums.shape, np.uint16),
            trial_sums=sums,
            accepted_sums=sums if self.trial is self.accepted else aligned_zeros(*sums.shape),
        )

    def separate_trial(self) -> None:
        """Give the trial its own components, all zero."""
        self.trial = aligned_zeros(*self.accepted.shape)
        self.cuts[:] = self.admit(self.trial[0])
        self.blocks = self.blocks._replace(trial_sums=aligned_zeros(*self.blocks.votes.shape))
        self.blocks.votes[:] = len(self.trial) if self.exact else 0

    def admit(self, component: Reals) -> float:
        """The component's cut. Stores the blocks of its candidates, if they are not yet stored."""
        if self.exact and self.complete:
            return 0.0
        cut = float(np.float32(self.threshold / len(self.trial)))
        along, across = component[: self.length], component[self.padded :]
        if self.room < self.cells:
            cut = passes.least_cut(np.sort(along), across, cut, self.room, self.bounds)
        if not self.complete:
            self._store(self._blocks_reaching(component, cut))
        return 0.0 if self.exact else cut

    def _blocks_reaching(self, component: Reals, cut: float) -> Ints:
        """The numbers of the blocks in which a product reaches the cut."""
        peaks = component[: self.padded].reshape(-1, WIDTH).T.copy().max(axis=0)
        across = component[self.padded :]
        places = np.flatnonzero(peaks * across.max() >= cut)
        places = places[np.argsort(-peaks[places])]
        # The margin covers the rounding of float32 products.
        counts = np.searchsorted(
            -peaks[places] * 1.000001, -cut / np.maximum(across, 1e-20), "right"
        )
        lines = np.repeat(np.arange(len(across)), counts)
        within = np.arange(len(lines)) - np.repeat(counts.cumsum() - counts, counts)
        numbers: Ints = lines * len(peaks) + places[within]
        return numbers

    def _store(self, numbers: Ints) -> None:
        numbers = np.sort(numbers[~self.stored[numbers]])
        if not len(numbers):
            return
        self._require(len(self.blocks.ones) + 2 * len(numbers))  # growing copies them all
        self.stored[numbers] = True
        added = self._blocks(numbers)
        if self.trial is not self.accepted:
            passes.fill(added, added.accepted_sums, self.accepted, self.cuts)
        passes.fill(added, added.trial_sums, self.trial, self.cuts)
        first = len(self.blocks.ones)
        self.blocks = self.blocks.followed_by(added)
        if self.exact:
            loss = self._loss((first, first + len(numbers)), 0, self.trial[0], 0.0, math.inf)
            self.uncovered += loss - added.votes.size * self.empty_loss

    def drop_idle_blocks(self) -> None:
        """Forget the blocks, stored for some rejected step, that are far from any candidate."""
        blocks = self.blocks
        if len(blocks.ones) < 1.5 * self.after_dropping:
            return
        busy = blocks.trial_sums >= self.threshold / len(self.trial) / 2
        kept = busy.view(np.uint64)[:, 0] != 0
        kept[: self.fixed] = True
        lines = blocks.lines[~kept].astype(np.int64) - self.padded
        self.stored[lines * self.bytes.shape[1] + blocks.cells[~kept] // WIDTH] = False
        self.blocks = blocks.only(np.flatnonzero(kept))
        self.after_dropping = len(self.blocks.ones)

    def gradient(self, s: int) -> Reals:
        """The gradient of accepted component s. The next call overwrites it."""
        passes.gradient(
            self.blocks, self.accepted[s], self.padded, self.threshold, self.slope, self.scratch
        )
        return self.slope

    def surrogate(self, s: int, component: Reals, cut: float, limit: float = math.inf) -> float:
        """The trial's loss with `component` in place s, or any value above `limit` if it is so."""
        stored = len(self.blocks.ones)
        rest = (self.cells - stored * WIDTH) * self.empty_loss - self.uncovered
        return rest + self._loss((0, stored), s, component, cut, limit - rest)

    def true_loss(self) -> float:
        """The trial's loss with every cell a candidate; the blocks not stored go by the sample."""
        certain, sample = (
            self._loss(span, 0, self.trial[0], 0.0, math.inf)
            for span in ((0, self.certain), (self.certain, self.fixed))
        )
        padding = self.bytes.size * WIDTH - self.cells
        return certain + self.sample_weight * sample - padding * self.empty_loss

    def lossless(self) -> bool:
        """Whether the trial is known to get every cell right."""
        return self.complete and np.array_equal(
            np.packbits(self.blocks.trial_sums >= self.threshold, bitorder="little"),
            self.blocks.ones,
        )

    def best_threshold(self) -> float:
        """The threshold, within half of the loss's own, at which the trial has fewest errors."""
        sums = self.blocks.trial_sums.reshape(-1)
        ones = np.unpackbits(self.blocks.ones, bitorder="little").view(bool)
        bins, span = 2 * _THRESHOLDS_EACH_WAY, (self.threshold / 2, self.threshold * 3 / 2)
        cells, edges = np.histogram(sums, bins, span)
        # Raising the threshold past a cell makes a one wrong and a zero right.
        rises = np.append(0, np.cumsum(2 * np.histogram(sums[ones], bins, span)[0] - cells))
        offsets = np.arange(bins + 1) - _THRESHOLDS_EACH_WAY
        # A lower threshold could be reached by cells that are not stored.
        allowed = slice(0 if self.complete else _THRESHOLDS_EACH_WAY, None)
        return float(edges[allowed][np.lexsort((abs(offsets[allowed]), rises[allowed]))[0]])

    def _loss(self, span: tuple[int, int], s: int, new: Reals, cut: float, limit: float) -> float:
        old, old_cut = self.trial[s], float(self.cuts[s])
        return passes.loss(
            self.blocks, span, old, old_cut, new, cut, self.threshold, limit, self.scratch
        )

    def replace(self, s: int, component: Reals, cut: float, accepted: bool) -> None:
        """Put `component` in place s of the trial, and of the accepted components if `accepted`."""
        blocks, old_cut = self.blocks, float(self.cuts[s])
        passes.exchange(
            blocks, blocks.trial_sums, self.trial[s], old_cut, component, cut, not self.exact
        )
        self.trial[s], self.cuts[s] = component, cut
        if accepted and self.trial is not self.accepted:
            passes.exchange(
                blocks, blocks.accepted_sums, self.accepted[s], 0.0, component, 0.0, False
            )
            self.accepted[s] = component
