"""Between a byte per cell and a bit per cell, and between packed rows and packed columns."""

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.bits.jit import kernel
from xbmad_bench.bits.lanes import (
    WIDE,
    broadcast_wide,
    load_like,
    read_wide,
    shifted,
    shifted_down,
    store,
)
from xbmad_bench.bits.words import ONE, ZERO, Bools, Ints, Words, empty_lines


def pack(cells: Bools) -> Words:
    """The rows of a Boolean array as lines. For its columns pass `cells.T`, which is as fast."""
    count, length = cells.shape
    lines = empty_lines(count, length)
    if count >= 8 and cells.flags.f_contiguous:
        flat = cells.T.reshape(-1).view(np.uint8)
        flat.flags.writeable = False  # one compiled version serves read-only input too
        _pack_columns(flat, length, lines, np.zeros((9, WIDE), np.uint64))
    else:
        lines.view(np.uint8)[:, : -(-length // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return lines


def unpack(lines: Words, length: int) -> Bools:
    """Lines of `length` cells as the rows of a Boolean array."""
    return np.unpackbits(lines.view(np.uint8), axis=1, count=length, bitorder="little").view(bool)


def transpose(lines: Words, length: int, zeros: Words | None = None) -> Words:
    """`length` lines of `len(lines)` cells, written into `zeros` if that is given."""
    crossed = empty_lines(length, len(lines)) if zeros is None else zeros
    _transpose(lines, crossed, np.empty(64, np.uint64))
    return crossed


def distinct_lines(lines: Words) -> tuple[Ints, Ints]:
    """The first of each kind of line, in the order of their words, and each line's kind."""
    keys = lines.astype(">u8").view(f"V{lines.strides[0]}")[:, 0]  # four times as fast as `axis=0`
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, kinds


@kernel
def _pack_columns(cells: NDArray[np.uint8], rows: int, lines: Words, block: Words) -> None:
    """64 x 64 cells at a time. Shifting row r of eight by r bits fills a byte for each column."""
    columns, last_bytes = len(lines), block[8].view(np.uint8)
    for top in range(0, rows, 64):
        for left in range(0, columns, 64):
            for band in range(8):
                merged = broadcast_wide(ZERO)
                first = (top + 8 * band) * columns + left
                if top + 8 * band + 8 <= rows and first + 7 * columns + 64 <= len(cells):
                    for row in range(8):
                        merged |= shifted(read_wide(cells, first + row * columns), row)
                else:
                    for row in range(min(8, rows - top - 8 * band)):
                        start = first + row * columns
                        for at in range(min(64, columns - left)):
                            last_bytes[at] = cells[np.uint64(start + at)]
                        merged |= shifted(read_wide(last_bytes, 0), row)
                store(block, band, 0, merged)
            # Transposing each word's 8 x 8 bytes brings a column's eight bands together.
            for side in (4, 2, 1):
                low_half = broadcast_wide(~ZERO // ((ONE << np.uint64(8 * side)) + ONE))
                for pair in range(4):
                    i = pair + (pair & -side)
                    a, b = load_like(low_half, block, i, 0), load_like(low_half, block, i + side, 0)
                    swapped = (shifted_down(a, 8 * side) ^ b) & low_half
                    store(block, i, 0, a ^ shifted(swapped, 8 * side))
                    store(block, i + side, 0, b ^ swapped)
            for column in range(min(64, columns - left)):
                packed = block[np.uint64(column & 7), np.uint64(column >> 3)]
                lines[np.uint64(left + column), np.uint64(top >> 6)] = packed


@kernel
def _transpose(lines: Words, crossed: Words, block: Words) -> None:
    """64 x 64 cells at a time, by swapping ever smaller off-diagonal squares."""
    for top in range(0, len(lines), 64):
        for left in range(0, len(crossed), 64):
            occupied = ZERO
            for i in range(64):
                block[i] = lines[top + i, left >> 6] if top + i < len(lines) else ZERO
                occupied |= block[i]
            if occupied == ZERO:
                continue
            for level in range(6):
                side = 32 >> level
                shift = np.uint64(side)
                low_half = ~ZERO // ((ONE << shift) + ONE)
                for pair in range(32):
                    i = pair + (pair & -side)
                    swapped = ((block[i] >> shift) ^ block[i + side]) & low_half
                    block[i] ^= swapped << shift
                    block[i + side] ^= swapped
            for i in range(min(64, len(crossed) - left)):
                crossed[left + i, top >> 6] = block[i]
