"""Decides which figures a run gets, and draws them one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil
from pathlib import Path

import pandas as pd

from xbmad_bench.analysis.paper.published import counterparts
from xbmad_bench.analysis.ranking import ALPHA, Blocks, Ranking, Statistic, rank
from xbmad_bench.analysis.records import VERDICTS, beside_records
from xbmad_bench.analysis.summary import METRICS, USUAL_METRICS, Summary, cover_task, measured
from xbmad_bench.output.inert import inert
from xbmad_bench.output.style import save
from xbmad_bench.report.covers import covers
from xbmad_bench.report.curves import curves
from xbmad_bench.report.diagram import diagram
from xbmad_bench.report.latex import figure_environment
from xbmad_bench.report.sheet import Sheet
from xbmad_bench.report.views import View, views

#: By the view's key. A sweep lacks precision and recall.
_NOT_DRAWN = {"k": ("cover",), "time": ("precision", "recall", "seconds")}


@dataclass(frozen=True, eq=False)
class Drawing:
    #: The file's name without its suffix.
    name: str
    #: What it shows or, without a sheet, why there is none.
    description: str
    sheet: Sheet | None


def all_rankings(
    summary: Summary,
    blocks: Iterable[Blocks] = ("cells", "datasets"),
    statistic: Statistic = "mean",
    alpha: float = ALPHA,
) -> list[Ranking]:
    cases = summary.cases
    families = {name: facts.family for name, facts in summary.datasets.items()}
    # Any two exact covers tie in error and F1.
    metrics = ["cover"] if cover_task(cases, summary.datasets).all() else measured(cases)
    rankings = []
    for each, metric in product(dict.fromkeys(blocks), metrics):
        if METRICS[metric].worst is not None:
            rankings.append(rank(_having(cases, metric), metric, each, statistic, alpha, families))
    return rankings


def _having(cases: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The cases of the data sets and ranks at which the metric is measured."""
    if metric in USUAL_METRICS:
        return cases
    return cases[cases.groupby(["dataset", "k"])[metric].transform("count") > 0]


def _pages(view: View, for_print: bool) -> Iterator[View]:
    """As many evenly filled pages as the panels need."""
    across, most = (2, 8) if for_print else (3, 12)
    size = ceil(len(view.panels) / ceil(len(view.panels) / most))
    size += -size % across
    for start in range(0, len(view.panels), size):
        yield replace(view, panels=view.panels[start : start + size])


def all_curves(summary: Summary, overlay: bool, for_print: bool = False) -> Iterator[Drawing]:
    records = beside_records(summary)
    records = records[(records["task"] == "exact-cover") & records["verdict"].isin(VERDICTS)]
    if len(records):
        drawn = covers(summary, records, for_print)
        yield Drawing("cover", drawn.title, drawn)
    for view, metric in product(views(summary), measured(summary.cases)):
        panels = [each for each in view.panels if len(_having(each.cases, metric))]
        if not panels or metric in _NOT_DRAWN.get(view.key, ("precision", "recall")):
            continue
        name = metric if view.key == "k" else f"{metric}-{view.key}"
        for number, page in enumerate(_pages(replace(view, panels=panels), for_print), 1):
            theirs = None
            if overlay and view.key == "k" and metric in USUAL_METRICS:
                theirs = counterparts(pd.concat([each.cases for each in page.panels]), summary)
                theirs = theirs if len(theirs) else None
            drawn = curves(summary, page, metric, theirs, for_print)
            yield Drawing(name if number == 1 else f"{name}-page{number}", drawn.title, drawn)


def all_diagrams(
    summary: Summary, rankings: Iterable[Ranking], for_print: bool = False
) -> Iterator[Drawing]:
    for each in rankings:
        name = f"cd-{each.metric}" + "-datasets" * (each.blocks == "datasets")
        name += "-median" * (each.statistic == "median")
        what = f"diagram of {METRICS[each.metric].noun} by {each.unit}"
        if each.obstacle:
            yield Drawing(name, f"No {what}: {each.obstacle}.", None)
        else:
            yield Drawing(name, f"Critical-difference {what}", diagram(summary, each, for_print))


def write_figures(
    drawings: Iterable[Drawing], folder: Path, formats: Sequence[str], for_print: bool
) -> tuple[int, list[str]]:
    """How many were drawn, and why the others were not. For print, their captions are written."""
    reasons, captions, environments = [], [], []
    for drawing in drawings:
        name, sheet = drawing.name, drawing.sheet
        for kind in formats:
            path = folder / f"{name}.{kind}"
            for stale in [path, *folder.glob(f"{name}-page*[0-9].{kind}")]:
                stale.unlink(missing_ok=True)  # it would show results that are gone
            if sheet:
                save(sheet.figure, path)
        if sheet:
            captions.append(f"{name}: {sheet.words}\n")
            environments.append(figure_environment(name, sheet))
        else:
            reasons.append(drawing.description)
    if for_print:
        (folder / "captions.txt").write_text(inert("\n".join(captions)), "utf-8")
        (folder / "figures.tex").write_text("\n".join(environments), "utf-8")
    return len(captions), reasons
