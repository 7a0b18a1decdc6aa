"""Shows that a long step is still at work, when the step itself cannot say how far it is."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

QUIET_SECONDS = 2.0
_LOG_SECONDS = 10.0  # a log gets a line now and then; a terminal gets one line, kept current


@contextmanager
def ticker(step: str, budget: float | None = None) -> Iterator[Callable[[str], None]]:
    """After a quiet start, show the step and its seconds. Call what this yields to rename it."""
    steps, done, started = [step], threading.Event(), time.monotonic()
    live = sys.stderr.isatty()

    def tick() -> None:
        pause, width = QUIET_SECONDS, 0
        while not done.wait(pause):
            line = f"{steps[-1]} ... {time.monotonic() - started:.0f} s"
            line += f" of {budget:g}" if budget else ""
            width = max(width, len(line))
            click.echo(f"\r{line:{width}}" if live else line, nl=not live, err=True)
            pause = 0.5 if live else _LOG_SECONDS
        if live and width:
            click.echo(f"\r{'':{width}}\r", nl=False, err=True)

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield steps.append
    finally:
        done.set()
        thread.join()
