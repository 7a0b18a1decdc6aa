"""Checks that a file is a catalogue entry's, and makes its matrix."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.words import Bools
from xbmad_bench.data.catalogue.entries import Entry, PaperEntry, SuiteEntry
from xbmad_bench.data.catalogue.recipes import WrongContent, apply_recipe
from xbmad_bench.errors import XbmadError

#: Gives a checked file's matrix, in the form in which it comes. Only a call parses a large file.
Loader: TypeAlias = Callable[[], Bools | BitMatrix]


def loader_for(content: bytes, entry: Entry) -> Loader:
    """Raises `WrongContent` unless the hash is right: of the paper's matrix, or a suite's file."""
    if content.lstrip().startswith(b"<"):
        raise WrongContent("a web page in place of the data")
    if isinstance(entry, PaperEntry):
        cells = apply_recipe(content, entry)
        return lambda: cells
    if hashlib.sha256(content).hexdigest() != entry.file_sha256:
        raise WrongContent("its SHA-256 differs from the pinned file's")
    return lambda: _read(content, entry)


def _read(content: bytes, entry: SuiteEntry) -> BitMatrix:
    # Imported here, as the paper's matrices need none of it.
    from xbmad_bench.data.readers import ReadOptions, read_matrix

    with TemporaryDirectory() as scratch:
        path = Path(scratch, entry.file)
        path.write_bytes(content)
        matrix = read_matrix(
            path, ReadOptions(header=False, row_names=False), **entry.reading
        ).matrix
    if entry.only_used:
        cells = matrix.dense()
        matrix = BitMatrix.from_dense(cells[np.ix_(cells.any(axis=1), cells.any(axis=0))])
    if (matrix.shape, matrix.unknown_cells) != ((entry.rows, entry.columns), entry.unknown):
        raise XbmadError(f"{entry.file} is the pinned file, but does not give the listed matrix.")
    return matrix
