"""A chosen factorization, with its evidence and its reasons in words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from xbmad_bench.algorithms.contract import Algorithm
from xbmad_bench.api import Factorization, as_algorithm
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.words import Ints

#: Fits another matrix in the way that won, given the algorithm, a seed and any time limit.
Refit: TypeAlias = Callable[[Algorithm, BitMatrix, int, float | None], Factorization]


@dataclass(frozen=True, slots=True)
class Point:
    """The fewest errors seen with at most k factors, and the shortest description with k."""

    k: int
    errors: int
    error: float
    bits: float
    #: Factors were fitted at this k. Otherwise they are the first k of a larger fit.
    fitted: bool
    #: For partial patterns, which do not seek to remove errors: the fewest ones left uncovered.
    missed: int | None = None


@dataclass(frozen=True, slots=True)
class Making:
    """How a choice was made, so that it can be made again."""

    algorithm: Algorithm | str
    again: Refit
    seed: int
    threads: int | None
    seconds: float

    @property
    def method(self) -> Algorithm:
        return as_algorithm(self.algorithm)

    def __reduce__(self) -> tuple[Any, ...]:
        """An algorithm cannot be pickled, but its name can."""
        name = getattr(self.algorithm, "name", self.algorithm)
        return Making, (name, self.again, self.seed, self.threads, self.seconds)


@dataclass(frozen=True, eq=False)
class Choice:
    factorization: Factorization
    making: Making = field(repr=False)
    #: Why this algebra, unless an algorithm was given; and why this k, unless that was.
    algebra_reason: str
    k_reason: str = ""
    curve: list[Point] = field(default_factory=list, repr=False)
    max_error: float | None = None
    coverage: float | None = None
    #: False if either of those was not reached. The factors are then the nearest to it.
    reached: bool = True

    @property
    def k(self) -> int:
        return self.factorization.k

    @property
    def reason(self) -> str:
        return f"{self.k_reason} {self.algebra_reason}".strip()

    @property
    def least_k(self) -> int | None:
        """If an exact product was sought: none in this algebra has fewer factors."""
        return self.factorization.least_k

    @property
    def isolated(self) -> Ints | None:
        """Rows and columns (s x 2) of ones of which no two fit in one OR factor."""
        return self.factorization.isolated
