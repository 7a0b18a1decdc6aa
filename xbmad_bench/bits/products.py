"""The product of two factors, in each algebra."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.bits.jit import kernel
from xbmad_bench.bits.lanes import or_line, xor_line
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.packing import pack
from xbmad_bench.bits.words import Bools, Words, empty_lines

# "threshold" is for real factors: a cell is 1 where their ordinary product reaches 1.
Algebra: TypeAlias = Literal["or", "xor", "threshold"]
Factor: TypeAlias = NDArray[Any]
Factors: TypeAlias = tuple[Factor, Factor]

_REAL_CELLS_AT_ONCE = 2**22
_LINES_AT_ONCE = 64  # their usage is one cache line


def product(A: Factor, B: Factor, algebra: Algebra) -> BitMatrix:
    """The n x m product of A (n x r) and B (r x m)."""
    shape = (A.shape[0], B.shape[1])
    basis, usage = (A.T, B) if shape[0] >= shape[1] else (B, A.T)
    lines = empty_lines(min(shape), max(shape))
    if algebra == "threshold":
        stride = max(1, _REAL_CELLS_AT_ONCE // max(shape))
        for first in range(0, len(lines), stride):
            lines[first : first + stride] = pack(usage.T[first : first + stride] @ basis >= 1)
    else:
        combine(pack(basis), np.array(usage, order="C"), algebra == "xor", lines)
    return BitMatrix(shape, lines)


@kernel
def combine(basis: Words, usage: Bools, xor: bool, lines: Words) -> None:
    """Add `basis[l]` into `lines[j]` wherever `usage[l, j]` is set."""
    for first in range(0, len(lines), _LINES_AT_ONCE):
        for factor in range(len(basis)):
            for line in range(first, min(first + _LINES_AT_ONCE, len(lines))):
                if not usage[factor, line]:
                    continue
                if xor:
                    xor_line(lines, line, basis, factor)
                else:
                    or_line(lines, line, basis, factor)
