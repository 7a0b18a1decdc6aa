"""`factorize`: one fit, from Python."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from loky import cpu_count

from xbmad_bench import metrics
from xbmad_bench.algorithms.contract import Algorithm
from xbmad_bench.algorithms.registry import find_algorithm, require_support
from xbmad_bench.algorithms.result import Result
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.products import Algebra, product
from xbmad_bench.bits.words import Bools
from xbmad_bench.data.labelled import as_labelled
from xbmad_bench.errors import InputError

_CORES: int = cpu_count()


@dataclass(eq=False)
class Factorization(Result):
    """An algorithm's result, and how well the product of its factors matches the matrix."""

    algebra: Algebra
    algorithm: str
    k: int
    matrix: BitMatrix = field(repr=False)
    row_names: Sequence[Any] | None = field(default=None, repr=False)
    column_names: Sequence[Any] | None = field(default=None, repr=False)

    @cached_property
    def score(self) -> metrics.Score:
        return metrics.score(self.matrix, self.A, self.B, self.algebra)

    @property
    def errors(self) -> int:
        """The known cells that the product gets wrong."""
        return self.score.errors

    def reconstruct(self) -> Bools:
        """The n x m product of the factors."""
        return product(self.A, self.B, self.algebra).dense()


def factorize(
    T: Any,
    k: int | None,
    algorithm: str | Algorithm = "search-xor",
    seed: int = 0,
    *,
    threads: int | None = None,
    **options: Any,
) -> Factorization:
    """Factorize a 0/1 matrix at rank k or less.

    `T` is a numpy array, a scipy sparse matrix or a DataFrame; a NaN or masked cell is unknown.
    `threads` caps the cores that a large fit uses (all, by default). Further keywords are the
    algorithm's options, such as `restarts=100` or `time=10.0`. With `search-cover`, a k of None
    asks for an exact cover with the fewest factors.

    >>> factorize([[1, 1, 0], [0, 1, 1], [1, 0, 1]], 2).errors
    0
    """
    seed = require_whole("seed", seed, 0)
    cores = _CORES if threads is None else require_whole("threads", threads, 1)
    method = as_algorithm(algorithm)
    settings = method.options(options)
    data = as_labelled(T)
    matrix = data.matrix
    if k is None and method.searches and method.from_below:
        k = min(matrix.shape)
    elif k is None or isinstance(k, str):
        raise InputError(f"k must be a whole number, not {k!r}. To have it chosen, call choose_k.")
    k = require_whole("k", k, 1)
    require_support(method, matrix, k)
    (result,) = method.fit(matrix, (k,), seed, settings, cores)
    return Factorization(
        **vars(result),
        algebra=method.algebra,
        algorithm=method.name,
        k=k,
        matrix=matrix,
        row_names=data.row_names,
        column_names=data.column_names,
    )


def as_algorithm(algorithm: str | Algorithm) -> Algorithm:
    if not isinstance(algorithm, str | Algorithm):
        raise InputError(f"algorithm must be a name, such as 'search-or', not {algorithm!r}.")
    return find_algorithm(algorithm) if isinstance(algorithm, str) else algorithm


def require_whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}.")
    return int(value)
