"""`factorize`: from a file to factors, patterns and a picture."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xbmad_bench.cli.algorithms import plugin_option
from xbmad_bench.cli.compiling import first_use
from xbmad_bench.cli.durations import DURATION
from xbmad_bench.cli.read_options import read_options
from xbmad_bench.cli.ticker import ticker
from xbmad_bench.cli.values import settings
from xbmad_bench.errors import InputError

if TYPE_CHECKING:
    from xbmad_bench.algorithms.contract import Algorithm
    from xbmad_bench.data.labelled import LabelledMatrix
    from xbmad_bench.patterns.choosing.choice import Choice
    from xbmad_bench.patterns.reading import Reading

_PATTERNS_SHOWN = 10
_ITEMS_SHOWN = 15
_REPEATS_TIME = 0.2  # of --time


def _share(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    error = param.name == "max_error"
    with suppress(ValueError):
        share = float(f"{text[:-1]}e-2" if text.endswith("%") else text)
        if 0 <= share <= 1 and share != error:
            return share
    example = "below 1, such as 0.05 or 5%" if error else "above 0 and up to 1, such as 0.8 or 80%"
    raise click.BadParameter(f"{text!r} is not a share {example}.")


def _share_option(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="SHARE", callback=_share, help=help)


@click.command("factorize", short_help="Find the patterns in a 0/1 file of your own.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("-k", type=click.IntRange(min=1), help="The most patterns. [default: chosen for you]")
@_share_option("--coverage", "Find the smallest k that covers this share of the ones: 0.8 or 80%.")
@_share_option("--max-error", "Find the smallest k with at most this share of wrong cells, or 0.")
@_share_option("--min-fill", "The least share of ones in a pattern. [default: tries 50% and 10%]")
@click.option(
    "--algorithm",
    metavar="NAME",
    help="search-or gives plain patterns, and search-cover never covers a zero; "
    "`xbmad-bench algorithms` lists all. [default: search-or or search-xor, chosen for you]",
)
@click.option(
    "--repeats",
    type=click.IntRange(min=0),
    metavar="N",
    help="Further fits that show how often each pattern recurs. [default: up to 6]",
)
@click.option("--time", "budget", type=DURATION, help="Search for this long in all: 10s, 5m.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--option",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=settings,
    help="An option of the algorithm. May be repeated.",
)
@plugin_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the results go. [default: a new folder, NAME-factors]",
)
@click.option("--force", is_flag=True, help="Replace earlier results in that folder.")
@read_options
def command(
    file: Path,
    k: int | None,
    coverage: float | None,
    max_error: float | None,
    min_fill: float | None,
    algorithm: str | None,
    repeats: int | None,
    budget: float | None,
    seed: int,
    options: dict[str, Any],
    plugins: tuple[Path, ...],
    out: Path | None,
    force: bool,
    reading: dict[str, Any],
) -> None:
    """Factorize the 0/1 matrix in FILE, list its patterns and draw them.

    It chooses the algebra and the k that describe the matrix in the fewest bits, and writes the
    factors, the patterns and pictures to a folder. FILE may also name a data set of the catalogue.
    """
    goals = {"-k": k, "--coverage": coverage, "--max-error": max_error, "--min-fill": min_fill}
    if len(given := [flag for flag, value in goals.items() if value is not None]) > 1:
        raise click.UsageError(f"Give {given[0]} or {given[1]}, not both: each decides k.")
    from xbmad_bench.algorithms.registry import all_algorithms, find_algorithm
    from xbmad_bench.algorithms.search.solvers import search_or
    from xbmad_bench.data.labelled import describe
    from xbmad_bench.output.folders import staged, unused_folder
    from xbmad_bench.patterns.assessment import assess
    from xbmad_bench.patterns.choosing.choose import choose
    from xbmad_bench.patterns.choosing.goal import Goal
    from xbmad_bench.patterns.writing.files import FILES, write_files

    method = None if algorithm is None else find_algorithm(algorithm, plugins)
    if plugins and method is None:
        all_algorithms(plugins)  # a broken one is reported even if it is not used
    options = _with_budget(method or search_or, options, budget)
    run: dict[str, Any] = {"file": str(file), "seed": seed}
    run["options"] = (method or search_or).options(options)
    budget = run["options"].get("time")
    for_repeats = budget and budget * _REPEATS_TIME * (repeats != 0)
    if for_repeats:
        options = options | {"time": budget - for_repeats}
    if out is None:
        name = f"{Path(file.name.removesuffix('.gz')).stem}-factors"
        out = Path(name) if force else unused_folder(name)
    compiling = first_use((method or search_or).searches, at_once=bool(k or budget))
    with staged(out, FILES, file, force) as scratch, compiling:
        with ticker(f"Reading {file}"):
            data = _read(file, reading)
        run["read_as"] = describe(data)
        click.echo(f"Read {file} as {run['read_as']}.")
        step, goal = "Fitting" if k else "Choosing k", Goal(k, max_error, coverage, min_fill)
        with ticker(step, budget) as say:
            choice = choose(data, method, seed, goal, options, lambda k: say(f"{step}: k = {k}"))
            say("Repeating the fit, to see which patterns recur")
            result = assess(choice, repeats, time=for_repeats or None)
        run["seconds"] = round(choice.making.seconds, 3)
        with ticker("Writing the results"):
            write_files(scratch(), result, choice, file.name, run)
    _show(result, choice, by_bits=given in ([], ["--min-fill"]))
    click.echo(f"Wrote {', '.join(name for name in FILES if (out / name).exists())} to {out}")
    if not choice.reached:
        raise click.exceptions.Exit(3)


def _read(file: Path, reading: dict[str, Any]) -> "LabelledMatrix":
    from xbmad_bench.data.labelled import LabelledMatrix
    from xbmad_bench.data.readers import ReadOptions, read_matrix

    if file.exists():
        return read_matrix(file, ReadOptions(**reading))
    from xbmad_bench.data.catalogue.entries import catalogue
    from xbmad_bench.data.catalogue.matrices import load_dataset

    if str(file) not in catalogue():
        raise InputError(f"{file} does not exist, nor does `xbmad-bench datasets` list that name.")
    if reading:
        raise InputError(f"{file} is a data set of the catalogue, which takes no reading options.")
    return LabelledMatrix(load_dataset(str(file), packed=True), form="Data set")


def _with_budget(
    method: "Algorithm", options: dict[str, Any], budget: float | None
) -> dict[str, Any]:
    if budget is None:
        return options
    if "time" not in method.options({}):
        raise InputError(f"{method.name} runs to its end and takes no --time. The searches do.")
    return options | {"time": budget}


def _show(reading: "Reading", choice: "Choice", by_bits: bool) -> None:
    from itertools import islice

    from xbmad_bench.patterns.writing import text

    rank = reading.factorization.rank
    blocks = list(islice(text.paragraphs(reading, _ITEMS_SHOWN), _PATTERNS_SHOWN))
    if rank > _PATTERNS_SHOWN:
        blocks.append(f"patterns.txt has {rank - _PATTERNS_SHOWN:,} more.")
    remarks = [
        text.outcome(reading),
        text.copies(reading, by_bits) or text.only_usual(reading) * by_bits,
        choice.k_reason,
        choice.algebra_reason,
        text.certainty(reading),
        choice.making.method.note,
        text.how_to_read(reading) if rank else "",
    ]
    blocks += [click.wrap_text(remark, 100) for remark in remarks if remark]
    click.echo("\n" + "\n\n".join(blocks) + "\n")
