"""What a command does when it finds that its kernels are not compiled yet."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import click

_IMPORT = "from xbmad_bench.algorithms.search.solvers import compile_kernels"


@contextmanager
def first_use(may_search: bool, at_once: bool = False) -> Iterator[None]:
    """When numba first compiles, say so. A spare core then fills the cache for the searches.

    A command that searches `at_once` compiles the dense walk itself, so the rest goes first there.
    """
    from loky import cpu_count
    from numba.core import event

    @cache
    def begin() -> None:
        click.echo("Compiling for this machine, which takes some seconds the first time.", err=True)
        if may_search and cpu_count() > 1:
            quiet = subprocess.DEVNULL
            words = [sys.executable, "-P", "-c", f"{_IMPORT}; compile_kernels({not at_once})"]
            helper = ending.enter_context(subprocess.Popen(words, stdout=quiet, stderr=quiet))
            ending.callback(helper.kill)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            begin()

        def on_end(self, _: object) -> None:
            pass

    with ExitStack() as ending, event.install_listener("numba:compile", Listener()):
        yield
