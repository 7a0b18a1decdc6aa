"""`xbmad-bench datasets`."""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from xbmad_bench.cli.download import download_progress, mirror_option
from xbmad_bench.cli.values import listed

if TYPE_CHECKING:
    from xbmad_bench.data.catalogue.entries import PaperEntry, SuiteEntry
    from xbmad_bench.data.catalogue.matrices import Held

_ABSENT = "not downloaded"


@click.command("datasets")
@click.argument("names", nargs=-1, callback=listed())
@mirror_option
def command(names: list[str], mirror: str | None) -> None:
    """List the public data sets (all, or these data sets and suites) with credit and terms.

    The paper's Table I stands beside ours, counted from the matrices. It contacts neither UCI nor
    GitHub; a mirror is asked for NAMES, or for the paper's twelve.
    """
    from xbmad_bench.data.catalogue.entries import PAPER, PaperEntry, SuiteEntry, select, suites
    from xbmad_bench.data.catalogue.matrices import Held, chosen_mirror, obtain, on_hand

    entries = select(names or suites())
    found = {name: held for name in entries if (held := on_hand(name))}
    if chosen_mirror(mirror):
        wanted = [name for name in select(names or [PAPER]) if name not in found]
        with download_progress() as progress:
            for name, fetched in obtain(wanted, mirror, progress):
                if isinstance(fetched, Held):
                    found[name] = fetched
                else:
                    click.echo(str(fetched), err=True)
    if papers := {name: each for name, each in entries.items() if isinstance(each, PaperEntry)}:
        _show_paper(papers, found)
    _show_suites({n: each for n, each in entries.items() if isinstance(each, SuiteEntry)}, found)
    if len(found) < len(entries):
        click.echo("`xbmad-bench download` fetches the paper's, or the suites and names given.")


def _show_paper(entries: "dict[str, PaperEntry]", found: "dict[str, Held]") -> None:
    import numpy as np

    line = "{:<10} {:>6} {:>7} {:>7}   {:>6} {:>7} {:>7} {:>7}  {}".format
    click.echo(f"{'':<10} {' paper ':-^22}   {' ours ':-^30}")
    click.echo(line("dataset", *("rows", "columns", "density") * 2, "ones", "from"))
    misprinted = []
    for name, entry in entries.items():
        printed = f"{entry.printed_density:.3f}"
        ours: tuple[object, ...] = ("-", "-", "-", "-", _ABSENT)
        if name in found:
            cells = np.asarray(found[name].load())
            ours = (*cells.shape, f"{cells.mean():.3f}", cells.sum(), found[name].where)
            if ours[2] != printed:
                misprinted.append(name)
        click.echo(line(name, entry.rows, entry.columns, printed, *ours))
    if misprinted:
        click.echo(
            f"\nThe paper misprints the density of {' and '.join(misprinted)}: "
            "its results imply our counts of ones."
        )
    click.echo(f"\nSuite paper: the UCI Machine Learning Repository. Terms: {entry.terms}.")
    for name, entry in entries.items():
        click.echo(f"  {entry.credit} ({name}), doi:{entry.doi}")
    click.echo()


def _show_suites(entries: "dict[str, SuiteEntry]", found: "dict[str, Held]") -> None:
    line = "{:<24} {:>6} {:>7} {:>7} {:>7}  {}".format
    for _, group in groupby(entries, lambda name: entries[name].credit):
        names = list(group)
        source = entries[names[0]]
        click.secho(f"Suite {source.suite}: {source.credit}.", bold=True)
        click.echo(f"From github.com/{source.repository}. Terms there: {source.terms}.")
        click.echo(line("dataset", "rows", "columns", "ones", "unknown", "from"))
        for name in names:
            entry, where = entries[name], found[name].where if name in found else _ABSENT
            click.echo(line(name, entry.rows, entry.columns, entry.ones, entry.unknown, where))
        click.echo()
