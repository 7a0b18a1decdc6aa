"""The best results that we know of on the field's matrices, from `datasets/records.csv`."""

import csv
from functools import cache
from typing import Literal

import msgspec

from xbmad_bench.data.catalogue.entries import catalogue
from xbmad_bench.experiment.facts import DatasetFacts
from xbmad_bench.resources import shipped


class Record(msgspec.Struct, frozen=True):
    """All records are in OR algebra."""

    dataset: str
    #: The fewest wrong cells at k; the same with no zero covered; the least k with no error.
    task: Literal["errors", "from-below", "exact-cover"]
    k: int
    errors: int
    holder: str
    source: str
    #: Its holders say that it cannot be beaten.
    claimed_optimal: bool = False
    #: The factors that the matrix was made from, as its makers give them.
    planted: int | None = None

    @property
    def value(self) -> int:
        return self.k if self.task == "exact-cover" else self.errors

    def reached(self, errors: int, extra: int, rank: int) -> int | None:
        """What these OR factors have to set beside `value`, if they keep to the task's rules."""
        if self.task == "exact-cover":
            return None if errors else rank
        return None if rank > self.k or (extra and self.task == "from-below") else errors

    def verdict(self, best: float) -> str:
        return "beaten" if best < self.value else "met" if best == self.value else "missed"


@cache
def _by_matrix() -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = {}
    for row in csv.DictReader((shipped("datasets") / "records.csv").read_text().splitlines()):
        record = msgspec.convert({k: v for k, v in row.items() if v}, Record, strict=False)
        found.setdefault(catalogue()[record.dataset].matrix_sha256, []).append(record)
    return found


def records_on(fingerprint: str) -> list[Record]:
    """By the matrix's content, so that no namesake is taken for it."""
    return _by_matrix().get(fingerprint, [])


def cover_rank(facts: DatasetFacts) -> int | None:
    """The k at which a matrix with a record for exact covers runs: none needs more factors."""
    tasks = {record.task for record in records_on(facts.fingerprint)}
    return min(facts.rows, facts.columns) if "exact-cover" in tasks else None
