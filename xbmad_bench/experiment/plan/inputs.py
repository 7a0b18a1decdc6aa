"""Turns data set names into problems: the catalogue's, users' files and planted products."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.data.catalogue.entries import PAPER, catalogue, suites
from xbmad_bench.data.labelled import LabelledMatrix, describe
from xbmad_bench.data.planted import Planted
from xbmad_bench.data.readers import ReadOptions, read_matrix
from xbmad_bench.errors import InputError, unknown_name
from xbmad_bench.experiment.facts import DatasetFacts, swept_name
from xbmad_bench.experiment.plan.config import Config, checked, grid
from xbmad_bench.experiment.plan.problem import Problem
from xbmad_bench.experiment.records import cover_rank, records_on

_PLANTED = "planted:"
_PLANTED_EXAMPLE = "planted:rows=200:columns=50:rank=5:noise=0.05"


class _PlantedTable(Planted, frozen=True):
    #: Each seed gets a matrix of its own. By default that is so in a sweep.
    fresh: bool | None = None


@dataclass(frozen=True)
class Dataset:
    facts: DatasetFacts
    #: A name stands for a matrix of the catalogue, which is fetched only if a fit needs it.
    source: BitMatrix | Planted | str
    #: The values of k that it runs at, unless the user names others.
    ranks: list[int]
    #: What was read or made, to tell the user.
    description: str = ""
    fresh: bool = False
    holdout: float = 0.0

    def problem(self, fetched: Mapping[str, BitMatrix]) -> Problem:
        source = fetched[self.source] if isinstance(self.source, str) else self.source
        return Problem(source, self.fresh, self.holdout)


def gather(config: Config, chosen: Sequence[str], reading: Mapping[str, Any]) -> dict[str, Dataset]:
    """The `chosen` data sets, or the config's. `reading` overrides how files are read."""
    settings = config.settings
    declared = [*settings.files, *settings.planted]
    for name in declared:
        if name in suites()[PAPER] or declared.count(name) > 1:
            raise InputError(f"{config.path}: two data sets are named {name!r}. Rename yours.")
    sweeps = {name: _sweep(config, name) for name in settings.planted}
    planted = {name: each for members in sweeps.values() for name, each in members.items()}
    files = {name: _declared_file(config, name, reading) for name in settings.files}
    groups = suites() | {name: [name] for name in files} | {n: list(m) for n, m in sweeps.items()}
    named = chosen or settings.datasets or declared or [PAPER]
    wanted = list(dict.fromkeys(each for name in named for each in groups.get(name, [name])))
    datasets = {}
    for name in wanted:
        path = Path(name).expanduser() if chosen else config.resolve(name)
        if name in planted:
            datasets[name] = _planted(*planted[name])
        elif name.startswith(_PLANTED):
            datasets[name] = _planted(_inline_planted(name), "", {})
        elif name in files:
            datasets[name] = _read(read_matrix(*files[name]))
        elif name in catalogue():
            entry = catalogue()[name]
            sizes = (entry.rows, entry.columns, entry.ones, entry.unknown)
            facts = DatasetFacts(*sizes, entry.matrix_sha256, paper=entry.suite == PAPER)
            datasets[name] = Dataset(facts, name, _own_ranks(facts))
        elif path.is_file() or path.suffix or "/" in name:
            taken = [*suites()[PAPER], *declared]
            clash = _stem(name) in taken or list(map(_stem, wanted)).count(_stem(name)) > 1
            labelled = read_matrix(path, checked(reading, ReadOptions, name))
            datasets[name if clash else _stem(name)] = _read(labelled)
        else:
            raise InputError(
                f"{unknown_name('data set', name, dict.fromkeys([*groups, *catalogue()]))} "
                "Or name a file."
            )
    return datasets


def held_out(name: str, dataset: Dataset, share: float) -> tuple[str, Dataset]:
    """The data set with a share of its cells hidden, and its name."""
    facts = replace(
        dataset.facts,
        fingerprint=_derived(dataset.facts.fingerprint, share),
        paper=False,
        family=dataset.facts.family or name,
        sweep=dataset.facts.sweep | {"holdout": share},
    )
    return swept_name(name, {"holdout": share}), replace(dataset, facts=facts, holdout=share)


def powers_of_two_below(limit: int) -> list[int]:
    """At least [1]."""
    return [2**power for power in range(max((limit - 1).bit_length(), 1))]


def _own_ranks(facts: DatasetFacts) -> list[int]:
    """Those of its records."""
    ranks = {r.k for r in records_on(facts.fingerprint) if r.task != "exact-cover"}
    ranks.update(filter(None, [cover_rank(facts)]))
    return sorted(ranks) or powers_of_two_below(min(facts.rows, facts.columns))


def _stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def _declared_file(
    config: Config, name: str, reading: Mapping[str, Any]
) -> tuple[Path, ReadOptions]:
    place = f"{config.path}, [files.{name}]"
    table = dict(config.settings.files[name])
    if not isinstance(path := table.pop("path", None), str):
        raise InputError(f'{place}: say where the file is: path = "{name}.csv".')
    return config.resolve(path), checked({**table, **reading}, ReadOptions, place)


def _sweep(config: Config, name: str) -> dict[str, tuple[_PlantedTable, str, dict[str, Any]]]:
    """The arguments of `_planted` for each combination of the table's lists."""
    table, place = config.settings.planted[name], f"{config.path}, [planted.{name}]"
    try:
        points = grid({key: value for key, value in table.items() if isinstance(value, list)})
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return {
        swept_name(name, point): (checked(table | point, _PlantedTable, place), name, point)
        for point in points
    }


def _inline_planted(name: str) -> _PlantedTable:
    pairs = (part.partition("=") for part in name.removeprefix(_PLANTED).split(":"))
    try:
        return checked({key: value for key, _, value in pairs}, _PlantedTable, name, from_text=True)
    except InputError as error:
        raise InputError(f"{error} An example: {_PLANTED_EXAMPLE}") from None


def _planted(table: _PlantedTable, family: str, sweep: dict[str, Any]) -> Dataset:
    fresh = bool(sweep) if table.fresh is None else table.fresh
    spec = Planted(**{key: getattr(table, key) for key in Planted.__struct_fields__})
    ones, zeros = spec.flip_rates
    noise = f"{ones:g}" if ones == zeros else f"{ones:g} on ones and {zeros:g} on zeros"
    form = f"planted {spec.algebra.upper()} product of rank {spec.rank}, noise {noise}"
    read = _read(LabelledMatrix(Problem(spec, fresh).instance(0).matrix, form=form))
    facts = replace(read.facts, family=family if sweep else "", sweep=sweep)
    if fresh:
        facts = replace(facts, fingerprint=_derived(facts.fingerprint, spec))
    ranks = [spec.rank] if sweep or fresh else read.ranks
    return Dataset(facts, spec, ranks, read.description, fresh)


def _derived(fingerprint: str, recipe: Any) -> str:
    return hashlib.sha256(msgspec.json.encode([fingerprint, recipe])).hexdigest()


def _read(labelled: LabelledMatrix) -> Dataset:
    matrix = labelled.matrix
    sizes = (*matrix.shape, matrix.ones, matrix.unknown_cells)
    facts = DatasetFacts(*sizes, matrix.fingerprint(), paper=False)
    return Dataset(facts, matrix, _own_ranks(facts), describe(labelled))
