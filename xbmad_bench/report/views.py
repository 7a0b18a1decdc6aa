"""Decides what a run's curves are drawn against: k, time, or a swept key of the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from xbmad_bench.analysis.summary import BLOCK, Summary, cover_task, settings_in_words
from xbmad_bench.experiment.durations import format_duration
from xbmad_bench.experiment.facts import DatasetFacts

_LABELS = {
    "k": "k",
    "time": "Time",
    "holdout": "Share of cells hidden",
    "rank": "Planted rank",
    "ones_noise": "Noise on ones",
    "zeros_noise": "Noise on zeros",
}
_SIZES = ("rows", "columns", "rank")


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    #: Added to the title, if there is room.
    detail: str
    #: With the column `x`, which rises.
    cases: pd.DataFrame


@dataclass(frozen=True, eq=False)
class View:
    key: str
    scale: Literal["log", "linear", "names"]
    panels: list[Panel]

    @property
    def label(self) -> str:
        return _LABELS.get(self.key, self.key.capitalize())

    @property
    def noun(self) -> str:
        return "rank" if self.key == "k" else self.label.lower()


def views(summary: Summary) -> list[View]:
    """One for each thing that varies while all else stays. The rest is drawn against k."""
    cases, datasets = summary.cases, summary.datasets
    swept = {key: value for each in datasets.values() for key, value in each.sweep.items()}
    keys = ["time", *(key for key, value in swept.items() if not isinstance(value, str))]
    found, shown = [], cover_task(cases, datasets)  # those have a figure of their own
    for key in [*keys, *(key for key in swept if key not in keys)]:
        panels = [each for each in _panels(summary, key) if each.cases["x"].nunique() > 1]
        if key not in keys:  # names make a poor axis, and are one only where nothing else is
            panels = [each for each in panels if not shown[each.cases.index].all()]
        if panels:
            scale = "log" if key in ("time", *_SIZES) else "linear" if key in keys else "names"
            found.append(View(key, scale, panels))  # type: ignore[arg-type]
            for each in panels:
                shown[each.cases.index] = True
    rest = [
        each
        for each in _panels(summary, "k")
        if each.cases["x"].nunique() > 1 or not shown[each.cases.index].all()
    ]
    return ([View("k", "log", rest)] if rest else []) + found


def _panels(summary: Summary, key: str) -> Iterator[Panel]:
    """The cases, grouped by all but `key`, in the order of the run's data sets."""
    groups: dict[tuple[str, str], list[tuple[Any, Any]]] = {}
    blocks: dict[Any, Any] = dict(summary.cases.groupby(BLOCK).groups)
    order = {name: place for place, name in enumerate(summary.datasets)}
    for (name, k, budget), index in sorted(blocks.items(), key=lambda each: order[each[0][0]]):
        facts = summary.datasets[name]
        others = {"k": k, "time": budget, **facts.sweep}
        if (x := others.pop(key, None)) is not None and (key != "time" or x):
            groups.setdefault(_heading(name, facts, key, others), []).extend((i, x) for i in index)
    for (title, detail), members in groups.items():
        rows, places = zip(*sorted(members, key=lambda each: each[1]), strict=True)
        yield Panel(title, detail, summary.cases.loc[list(rows)].assign(x=places))


def _heading(name: str, facts: DatasetFacts, key: str, others: dict[str, Any]) -> tuple[str, str]:
    k, budget = others.pop("k", None), others.pop("time", None)
    if key == "rank" and k == facts.sweep["rank"]:
        k = "the planted rank"
    parts = [
        facts.family or name,
        settings_in_words(others.items()),
        k and f"k = {k}",
        budget and format_duration(budget),
    ]
    shape = f" ({facts.rows:,} \N{MULTIPLICATION SIGN} {facts.columns:,})"
    return ", ".join(filter(None, parts)), "" if key in ("rows", "columns") else shape
