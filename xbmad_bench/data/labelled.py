"""A matrix with its row and column names, from whatever holds it in Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.data.arrays import from_array, from_columns, from_frame, from_sparse
from xbmad_bench.errors import InputError
from xbmad_bench.wording import counted

_BOOL = np.dtype(bool)


@dataclass(frozen=True, slots=True, repr=False)
class LabelledMatrix:
    matrix: BitMatrix
    row_names: Sequence[Any] | None = None
    column_names: Sequence[Any] | None = None
    #: How a file was read, such as "Table (comma-separated, header, row names)".
    form: str = ""

    def __repr__(self) -> str:
        return f"<{describe(self)}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Without this, `array != labelled` is all true."""
        return self.matrix.__array__(dtype, copy)


def as_labelled(data: Any) -> LabelledMatrix:
    """From an array, nested lists, a sparse matrix or a DataFrame. NaN and masks are unknown."""
    if type(data) is np.ndarray and data.dtype is _BOOL and data.ndim == 2 and data.size:
        return LabelledMatrix(BitMatrix.from_dense(data))
    if isinstance(data, LabelledMatrix):
        return data
    if isinstance(data, BitMatrix):
        return LabelledMatrix(data)
    if isinstance(data, str | PathLike):
        raise InputError(
            f"Expected a matrix, not the name {str(data)!r}. "
            "Read a file with read_matrix, or a public data set with load_dataset."
        )
    # By their attributes, so that none of their libraries has to be imported.
    if hasattr(data, "iat") and data.ndim == 2:
        return LabelledMatrix(from_frame(data), data.index.tolist(), data.columns.tolist())
    if hasattr(data, "get_columns"):  # polars
        columns = [column.to_numpy() for column in data.get_columns()]
        return LabelledMatrix(from_columns(columns, data.columns), None, data.columns)
    if hasattr(data, "tocoo"):
        return LabelledMatrix(from_sparse(data))
    return LabelledMatrix(from_array(data))


def describe(labelled: LabelledMatrix) -> str:
    """What was read: format, header, shape, density and unknown cells."""
    matrix = labelled.matrix
    rows, columns = matrix.shape
    ones, unknown = matrix.ones, matrix.unknown_cells
    density = ones / max(rows * columns - unknown, 1)
    return (
        f"{labelled.form or 'Matrix'}: {rows:,} x {columns:,}, {counted(ones, 'one', 'no')} "
        f"(density {density:.3g}), {counted(unknown, 'unknown cell', 'no')}"
    )
