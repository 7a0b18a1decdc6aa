"""`xbmad-bench download`, and the progress bar that every download shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from xbmad_bench.cli.values import listed

mirror_option = click.option(
    "--mirror",
    metavar="FOLDER|URL",
    help="Take the data sets' files from here, and contact no other host.  [env: XBMAD_MIRROR]",
)


@contextmanager
def download_progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """A `progress` for `load_datasets` that draws a bar, if there is a terminal to draw on."""
    from tqdm import tqdm

    bars: dict[str, tqdm[NoReturn]] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(name: str, received: int, total: int | None) -> None:
        if name not in bars:
            close()
            bars[name] = tqdm(desc=name, unit="B", unit_scale=True, leave=False, disable=None)
        bars[name].total = total
        bars[name].update(received - bars[name].n)

    try:
        yield show
    finally:
        close()


@click.command("download")
@click.argument("names", nargs=-1, callback=listed())
@mirror_option
def command(names: list[str], mirror: str | None) -> None:
    """Fetch data sets into the cache, for use without a network.

    NAMES are data sets or suites, as `datasets` lists them; by default the paper's twelve.
    """
    from xbmad_bench.data.catalogue.cache import cache_folder
    from xbmad_bench.data.catalogue.entries import PAPER, select
    from xbmad_bench.data.catalogue.matrices import obtain
    from xbmad_bench.errors import DatasetUnavailable, XbmadError

    wanted = select(names or [PAPER])
    with download_progress() as progress:
        obtained = dict(obtain(wanted, mirror, progress))
    width = max(10, *map(len, wanted))
    missing, lost = [], []
    for name, held in obtained.items():
        if isinstance(held, DatasetUnavailable):
            missing.append(str(held))
        elif held.where == "not cached":
            lost.append(name)
        else:
            click.echo(f"{name:<{width}} {held.where}, hash matches")
    click.echo(f"Cache: {cache_folder()}")
    if lost:
        raise XbmadError(
            f"Fetched {', '.join(lost)}, but cannot write to {cache_folder()}. "
            "Free some space there, or set XBMAD_CACHE to another folder."
        )
    if missing:
        raise DatasetUnavailable("\n".join(missing))
