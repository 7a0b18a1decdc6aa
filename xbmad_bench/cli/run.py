"""`xbmad-bench run`"""

import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xbmad_bench.cli.algorithms import plugin_option
from xbmad_bench.cli.download import download_progress, mirror_option
from xbmad_bench.cli.durations import DURATION
from xbmad_bench.cli.read_options import read_options
from xbmad_bench.cli.values import list_option, settings
from xbmad_bench.errors import XbmadError

if TYPE_CHECKING:
    from xbmad_bench.experiment.execution.engines import Engine

_COUNT = click.IntRange(1, 2**31 - 1)
_INCOMPLETE, _INTERRUPTED = 3, 130


@click.command()
@click.argument("config", default="paper")
@list_option(
    "--datasets", "A,B", "Names, suites, files, or planted:rows=200:columns=50:rank=5:noise=0.05."
)
@list_option("--algorithms", "A,B", "Names or config labels.")
@click.option(
    "--option",
    "options",
    metavar="NAME=VALUE",
    multiple=True,
    callback=settings,
    help="For each algorithm that has it, or for one: search-or.time=2. A list, as in "
    "'restarts=[1,10]', makes a variant for each value. May be repeated.",
)
@list_option("--ranks", "1,2", "Values of k.  [default: each data set's own]", _COUNT)
@list_option("--budgets", "0.1s,1s", "Give each algorithm each of these times.", DURATION)
@list_option(
    "--holdout",
    "0.1,0.5",
    "Hide each of these shares of the cells, and score those apart.",
    click.FloatRange(0, 1, min_open=True, max_open=True),
)
@click.option(
    "--fill-unknown/--no-fill-unknown",
    default=None,
    help="Give zeros to an algorithm that cannot leave out unknown cells.  "
    "[default: only with a holdout]",
)
@click.option("--seeds", metavar="N", type=_COUNT, help="Run the seeds 0 to N - 1.")
@click.option("--timeout", type=DURATION, help="The limit for one fit, such as 10s or 30m.")
@click.option(
    "--memory",
    metavar="GB",
    type=click.FloatRange(0, min_open=True),
    help="The limit for one worker.  [default: until the machine runs short]",
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, 4096), help="Workers.  [default: all cores]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder.  [default: results/CONFIG]",
)
@mirror_option
@plugin_option
@click.option("--dry-run", is_flag=True, help="Count the fits and stop.")
@read_options
def command(
    config: str,
    memory: float | None,
    jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    mirror: str | None,
    dry_run: bool,
    **overrides: Any,
) -> None:
    """Run a benchmark, or the part of it that is still missing.

    CONFIG is a TOML file or one of ours: paper (the default), quick, fair; the suites standard,
    undercover, roles, sparse; scale; the studies noise, completion, anytime. Flags override it.
    """
    if sys.platform == "win32":
        raise XbmadError(
            "`run` needs POSIX processes, which Windows lacks. Run it under WSL: "
            "https://learn.microsoft.com/windows/wsl/install"
        )
    from xbmad_bench.cli import run_output as output
    from xbmad_bench.experiment.execution.runner import Surroundings, carry_out, count_pending
    from xbmad_bench.experiment.plan.config import load_config
    from xbmad_bench.experiment.plan.fits import Overrides, make_plan

    if jobs and scheduler:
        raise click.UsageError("With --scheduler the cluster sets the workers: leave out --jobs.")
    plan = make_plan(load_config(config), Overrides(**overrides))
    folder = out or Path("results", plan.name)
    output.show_plan(plan)
    if dry_run:
        output.show_dry_run(plan, count_pending(plan, folder), folder)
        return
    with (
        closing(_Interruption()) as interruption,
        closing(output.FitProgress()) as bar,
        ExitStack() as downloads,
    ):

        def start_engine() -> "Engine":
            downloads.close()
            engine = _engine(jobs, scheduler)
            interruption.arm()
            return engine

        around = Surroundings(
            folder,
            start_engine,
            mirror=mirror,
            memory=memory and memory * 1e9,
            downloading=downloads.enter_context(download_progress()),
            report=bar.show,
            interrupted=lambda: interruption.caught,
        )
        harvest = carry_out(plan, around)
    output.show_harvest(plan, harvest, folder, interruption.caught)
    statuses = {fit.status for fit in harvest.fits}
    if interruption.caught:
        raise SystemExit(_INTERRUPTED)
    if harvest.missing or "failed" in statuses or statuses == {"skipped"}:
        raise SystemExit(_INCOMPLETE)


def _engine(jobs: int | None, scheduler: str | None) -> "Engine":
    if scheduler is None:
        from loky import cpu_count

        from xbmad_bench.experiment.execution.engines import LocalEngine

        return LocalEngine(jobs or cpu_count())
    try:
        from xbmad_bench.experiment.execution.cluster import DaskEngine
    except ImportError:
        raise click.UsageError("--scheduler needs Dask: pip install distributed") from None
    return DaskEngine(scheduler)


class _Interruption:
    """Once armed, Ctrl-C and SIGTERM only set a flag, so that the run can store and tidy up."""

    def __init__(self) -> None:
        self.caught = False
        self._handlers: dict[int, Any] = {}

    def arm(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            self._handlers[number] = signal.signal(number, self._catch)

    def _catch(self, *arguments: object) -> None:
        self.caught = True

    def close(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
