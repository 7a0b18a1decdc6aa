"""What `run` prints. Imported only once the command runs."""

import re
import shlex
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from time import monotonic
from typing import Any, get_args

import click
from tqdm import tqdm

from xbmad_bench.experiment.durations import format_duration
from xbmad_bench.experiment.execution.runner import Harvest, Standing
from xbmad_bench.experiment.facts import Fit, Status
from xbmad_bench.experiment.plan.fits import Plan
from xbmad_bench.experiment.records import cover_rank
from xbmad_bench.experiment.store import EXPORT
from xbmad_bench.output.inert import inert
from xbmad_bench.wording import counted

_LAYOUT = "{l_bar}{bar}| {n:,}/{total:,} fits [{elapsed}{postfix}]"
_LOG_EVERY = 30.0
_REASONS_SHOWN = 3
_MEANS = {
    "rank": "rank",
    "error": "error",
    "test_error": "hidden error",
    "clean_error": "noise-free error",
    "f1": "F1",
    "seconds": "seconds",
}
# Each fit of a program has a folder of its own, which would make equal failures differ.
_SCRATCH = re.compile(r"/[^\s'\"]*/tmp/xbmad-\w+/")


class FitProgress:
    """A progress bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None
        self._next_line = monotonic() + _LOG_EVERY
        self._waiting = False

    def show(self, standing: Standing) -> None:
        done, total, seconds_left, slots = standing
        if not slots and not self._waiting:
            tqdm.write("Waiting for workers to join the cluster.", sys.stderr)
        self._waiting = not slots
        left = "timing the first fits"
        if seconds_left is not None:
            left = f"about {format_duration(round(seconds_left))} left"
        if self._bar is None:
            self._bar = tqdm(total=total, bar_format=_LAYOUT, leave=False, disable=None)
        self._bar.n = done
        self._bar.set_postfix_str(left)
        if not sys.stderr.isatty() and monotonic() >= self._next_line:
            click.echo(f"{done:,} of {total:,} fits, {left}", err=True)
            self._next_line = monotonic() + _LOG_EVERY

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def show_plan(plan: Plan) -> None:
    described = set()  # a sweep's first member stands for the rest
    for name, dataset in plan.datasets.items():
        if dataset.description and dataset.facts.family not in described:
            described.add(dataset.facts.family or name)
            click.echo(f"{name}: {dataset.description}")
    click.echo(
        f"{plan.name}: {counted(plan.size, 'fit')} of {counted(len(plan.entrants), 'algorithm')} "
        f"on {counted(len(plan.datasets), 'data set')}, with {counted(plan.seeds, 'seed')} and "
        f"a timeout of {format_duration(plan.timeout)}."
    )
    for label, entrant in plan.entrants.items():
        if entrant.options.get("time") == plan.timeout:
            click.echo(f"{label} gets the whole timeout as its time.")


def show_dry_run(plan: Plan, pending: int, folder: Path) -> None:
    rows = [["dataset", "rows", "columns", "k", "fits"]]
    for name, ranks in plan.ranks.items():
        facts = plan.datasets[name].facts
        fits = len(ranks) * plan.fits_per_rank
        shown = ",".join(map(str, ranks))
        rows.append([name, f"{facts.rows:,}", f"{facts.columns:,}", shown, f"{fits:,}"])
    _table(rows)
    click.echo(f"Algorithms: {', '.join(plan.entrants)}")
    click.echo(f"{counted(pending, 'fit')} to run; {plan.size - pending:,} stored in {folder}.")


def show_harvest(plan: Plan, harvest: Harvest, folder: Path, interrupted: bool) -> None:
    by_algorithm: dict[str, list[Fit]] = defaultdict(list)
    for fit in harvest.fits:
        by_algorithm[fit.algorithm].append(fit)
    labels = [label for label in plan.entrants if label in by_algorithm]
    if labels:
        covers = {(name, cover_rank(each.facts)) for name, each in plan.datasets.items()}
        shown = {
            "rank": all((fit.dataset, fit.k) in covers for fit in harvest.fits),
            "test_error": any(fit.test_error is not None for fit in harvest.fits),
            "clean_error": any(fit.clean_error is not None for fit in harvest.fits),
        }
        columns = [name for name in _MEANS if shown.get(name, True)]
        header = ["algorithm", *get_args(Status), *(f"mean {_MEANS[name]}" for name in columns)]
        _table([header, *([label, *_summary(by_algorithm[label], columns)] for label in labels)])
    for label in labels:
        if note := plan.entrants[label].facts.note:
            click.echo(f"{label}: {note}")
    if filled := [label for label in labels if any(fit.filled for fit in by_algorithm[label])]:
        click.echo(f"Given zeros for the unknown cells: {', '.join(filled)}.")
    if harvest.outdated:
        click.echo(
            f"The code of {', '.join(harvest.outdated)} has changed. The old results are kept, "
            "but left out of the tables: name them in --algorithms to run them again."
        )
    for label in labels:
        _show_reasons(label, by_algorithm[label])
    for reason in dict.fromkeys(harvest.missing.values()):
        click.echo(reason, err=True)
    click.echo(
        f"Ran {counted(harvest.added, 'fit')}; {len(harvest.fits):,} of {plan.size:,} are in "
        f"{folder / EXPORT}."
    )
    if interrupted:
        click.echo("Interrupted. The same command goes on from here.", err=True)
    elif any(fit.status == "ok" for fit in harvest.fits):
        click.echo(f"Next: xbmad-bench plot {shlex.quote(str(folder))}")


def _summary(fits: list[Fit], columns: list[str]) -> list[str]:
    """The means are over the `ok` fits."""
    statuses = Counter(fit.status for fit in fits)
    texts = [f"{statuses[status]:,}" for status in get_args(Status)]
    finished = [fit for fit in fits if fit.status == "ok"]
    for name in columns:
        values = [value for fit in finished if (value := getattr(fit, name)) is not None]
        texts.append(f"{fmean(values):.{1 if name == 'rank' else 4}f}" if values else "-")
    return texts


def _show_reasons(label: str, fits: list[Fit]) -> None:
    reasons = Counter(
        (fit.status, _gist(fit.message) if fit.status == "failed" else fit.message)
        for fit in fits
        if fit.status in ("failed", "skipped")
    )
    for (status, reason), count in reasons.most_common(_REASONS_SHOWN):
        click.echo(f"{label}: {counted(count, 'fit')} {status}. {reason}", err=True)
    if len(reasons) > _REASONS_SHOWN or any(status == "failed" for status, _ in reasons):
        click.echo(f"  The message column of {EXPORT} has each reason in full.", err=True)


def _gist(message: str) -> str:
    """The last line, after the first if that is our own account of a program's failure."""
    first, *rest = _SCRATCH.sub("", message).split("\n")
    if rest and first.endswith("Its output ends:"):
        return f"{first} {rest[-1]}"
    return rest[-1] if rest else first


def _table(rows: list[list[str]]) -> None:
    rows = [list(map(inert, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo()
    for name, *numbers in rows:
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]))
    click.echo()
