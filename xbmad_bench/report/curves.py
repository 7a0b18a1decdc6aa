"""One metric along a view's axis: its panels side by side, with a line per algorithm."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from xbmad_bench.analysis.summary import (
    METRICS,
    Summary,
    caveats,
    late,
    losses,
    remarks_on,
    seeds_in_words,
    unfinished,
)
from xbmad_bench.output.style import GREY, plain, styled
from xbmad_bench.report.lines import Look, as_run_remark, footnotes, line_styles, raised
from xbmad_bench.report.sheet import CHARACTER, COLUMN, MARGIN, NAME_LENGTH, Sheet, sheet
from xbmad_bench.report.views import Panel, View

_PUBLISHED: Look = {
    "marker": "o",
    "markersize": 7.5,
    "markerfacecolor": "none",
    "markeredgewidth": 0.6,
    "linestyle": "none",
}
_UNFINISHED: Look = {"marker": "x", "markersize": 4, "markeredgewidth": 1, "linestyle": "none"}
_MAJORITY: Look = {"color": GREY, "linestyle": (0, (1, 1.2)), "linewidth": 1.6}


class _Layout(NamedTuple):
    """In inches, but for the font's size."""

    columns: int
    width: float
    #: A panel's height, with its title and numbers.
    rise: float
    #: The room for the y axis's label and numbers, and between panels.
    left: float
    gap: float
    font: float

    @property
    def panel(self) -> float:
        return (self.width - self.left - 0.14 + self.gap) / self.columns - self.gap


def _layout(panels: int, for_print: bool) -> _Layout:
    if for_print:
        return _Layout(min(panels, 2), COLUMN, 2.2 if panels == 1 else 1.5, 0.54, 0.38, 7)
    columns = {1: 1, 2: 2, 4: 2}.get(panels, 3)
    rise = {1: 3.4, 2: 2.6, 3: 1.95}[columns]
    return _Layout(columns, 5.4 if columns == 1 else 7.5, rise, 0.66, 0.5, 8)


def _duration(seconds: float, _place: int = 0) -> str:
    return f"{seconds:,g} s" if seconds >= 1 else EngFormatter(unit="s").format_data(seconds)


def _legend_columns(labels: Sequence[str], layout: _Layout) -> int:
    """The most columns, up to five, in which the labels fit."""
    lengths = [len(label) for label in labels]
    for columns in range(min(5, len(labels)), 1, -1):
        needed = sum(0.6 + CHARACTER * each.max() for each in np.array_split(lengths, columns))
        if needed * layout.font / 8 <= layout.width - MARGIN:
            return columns
    return 1


def _places(view: View, values: Any, among: Sequence[Any]) -> Any:
    """A logarithm on a linear axis spares it a logarithmic scale's many ticks."""
    if view.scale == "names":
        return np.array([among.index(each) for each in values], float)
    return np.log2(np.array(values, float)) if view.scale == "log" else np.array(values, float)


def _x_axis(ax: Axes, view: View, values: Sequence[Any], furthest: float, inches: float) -> None:
    if view.key == "time" and 2**furthest > 1.01 * values[-1]:  # a result past the last budget
        values = [*values, float(f"{2**furthest:.2g}")]
    places = _places(view, values, values)
    low, high = places[0], max(places[-1], furthest)
    labels = [_duration(x) if view.key == "time" else plain(x).removesuffix(".0") for x in values]
    ticks = [0]
    for place in range(1, len(values)):
        needed = 0.031 * (len(labels[place]) + len(labels[ticks[-1]])) + 0.06
        if (places[place] - places[ticks[-1]]) / (1.12 * (high - low)) * inches >= needed:
            ticks.append(place)
    ax.set_xticks(places[ticks], [labels[each] for each in ticks])
    margin = 0.06 * (high - low) or 0.5
    ax.set_xlim(low - margin, high + margin)


def _y_axis(ax: Axes, metric: str) -> None:
    bottom, top = ax.get_ylim()
    if metric == "seconds":
        steps = (1,) if top > 30 * bottom else (1, 2, 5)
        ax.yaxis.set_major_locator(LogLocator(subs=steps, numticks=7))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_formatter(FuncFormatter(_duration))
    elif metric == "recovered":
        ax.set_ylim(-0.04 * max(top, 1), max(top, 1))
        ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        if ax.dataLim.ymin == ax.dataLim.ymax == 0:
            ax.set_ylim(-0.0004, 0.01)
        elif top - bottom < 1e-7 or bottom < -0.05 or top > 1.05:
            ax.set_ylim(max(bottom - 0.01, -0.03), min(top + 0.01, 1.03))
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
        if (
            0 < top < 0.002
        ):  # a sparse matrix's errors would take more digits than there is room for
            ax.yaxis.set_major_formatter(FuncFormatter(_exponential))
    ax.grid(axis="y")


def _exponential(value: float, _place: int) -> str:
    digits, power = f"{value:.3e}".split("e")
    return f"{float(digits):g}e{int(power)}" if abs(value) > 1e-12 else "0"


def _title(ax: Axes, panel: Panel, inches: float, font: float) -> None:
    """With its detail, room permitting. A long one takes two small lines."""
    name, room = panel.title, int(inches / 0.07 * 8 / font)
    if len(name) <= room:
        title = name + (panel.detail if len(name + panel.detail) <= room else "")
        ax.set_title(plain(title), y=1, pad=5, fontsize=font + 0.5)
    else:
        half, room = len(name) // 2, int(room * font / 6.4)
        # The first line ends at a space, a hyphen or, as in the name of planted data, a colon.
        start = fill(name.replace(":", " ").replace(" = ", "_=_"), half + 8).partition("\n")[0]
        first = name if len(name) <= room else name[: len(start)]
        title = f"{plain(first, room)}\n{plain(name.removeprefix(first).strip(), room)}"
        ax.set_title(title.strip(), y=1, pad=4, fontsize=6.5, linespacing=1)


def _panel(
    ax: Axes,
    view: View,
    cases: pd.DataFrame,
    metric: str,
    styles: Mapping[str, Look],
    published: pd.DataFrame | None,
    inches: float,
) -> None:
    values = list(dict.fromkeys(cases["x"]))
    names = [name for name in styles if name in set(cases["algorithm"])]
    mean, spread = cases[metric], cases[f"{metric}_sd"].fillna(0)
    along = cases["x"]
    if view.key == "time":
        along = along.mask(late(cases), cases["seconds"])
    columns = np.array(
        [
            _places(view, along, values),
            mean,
            np.maximum(mean - spread, cases[f"{metric}_min"]),
            np.minimum(mean + spread, cases[f"{metric}_max"]),
            unfinished(cases),
        ]
    )
    if metric == "seconds":
        ax.set_yscale("log")
        ax.update_datalim([(0, mean.max() if mean.max() > 0 else 1)])
    owners = cases["algorithm"].to_numpy()
    crosses = np.zeros(len(cases))
    bands, bars, band_colours, bar_colours = [], [], [], []
    for place, name in enumerate(names):
        colour = styles[name]["color"]
        x, y, low, high, lost = columns[:, owners == name]
        # With one value there is no line, so the algorithms stand side by side.
        shift = 0.8 * ((place + 0.5) / len(names) - 0.5) if len(values) == 1 else 0
        ax.add_line(
            Line2D(x + shift, y, **styles[name], zorder=3 - place / 2000, label=plain(name))
        )
        outline = np.column_stack([np.r_[x, x[::-1]] + shift, np.r_[low, high[::-1]]])
        outline = outline[np.isfinite(outline[:, 1])]
        if len(outline) > 2:
            bands.append(outline)
            band_colours.append(colour)
        elif len(outline):
            bars.append(outline)
            bar_colours.append(colour)
        if lost.any():
            at = x[lost > 0]
            # Crosses at one place stack downwards from the top edge.
            heights = [1 - 0.045 * crosses[columns[0] == each].sum() * (not shift) for each in at]
            crosses[(owners == name) & (columns[4] > 0)] = 1
            edge: Look = {"transform": ax.get_xaxis_transform(), "clip_on": False, "zorder": 4}
            ax.add_artist(Line2D(at + shift, heights, color=colour, **_UNFINISHED, **edge))
        if published is not None:
            theirs = published[(published["algorithm"] == name) & published["finished"]]
            theirs = theirs[theirs[metric] > 0] if metric == "seconds" else theirs
            where = np.log2(theirs["k"].to_numpy()) + shift
            ax.add_line(Line2D(where, theirs[metric], color=colour, zorder=2, **_PUBLISHED))
    if metric == "test_error":
        majority = cases.groupby("x", sort=False)["majority_error"].mean()
        ends = _places(view, values, values) + (np.array([-0.5, 0.5]) if len(values) == 1 else 0)
        ax.add_line(Line2D(ends, np.resize(majority, len(ends)), **_MAJORITY, label="majority"))
    ax.add_collection(PolyCollection(bands, facecolors=band_colours, linewidths=0, alpha=0.13))
    ax.add_collection(LineCollection(bars, colors=bar_colours, linewidths=0.8))
    ax.set_ymargin(0.05 + 0.05 * pd.Series(crosses).groupby(columns[0]).sum().clip(upper=4).max())
    ax.autoscale_view()
    _x_axis(ax, view, values, columns[0].max(), inches)
    _y_axis(ax, metric)
    if mean.isna().all() and (published is None or published.empty):
        ax.set_yticks([])  # or the crosses would seem to stand at some value


def _caption(view: View, cases: pd.DataFrame, metric: str, overlay: bool) -> str:
    text = f"Mean of {seeds_in_words(cases)}."
    if cases["ok"].max() > 1:
        text += " The spread is one standard deviation, cut to the range of the seeds."
    if overlay and metric == "seconds":
        text += " Published times are those of the authors' programs and machines."
    if view.key == "time" and late(cases).any():
        text += " A result that took longer than its budget stands at the time that it took."
    return text


@styled()
def curves(
    summary: Summary,
    view: View,
    metric: str,
    published: pd.DataFrame | None = None,
    for_print: bool = False,
) -> Sheet:
    """Draw the view's panels, which have to fit one page, and the `published` means."""
    cases = pd.concat([each.cases for each in view.panels])
    cases = cases[cases[metric].notna() | (unfinished(cases) > 0)]  # real factors recover none
    styles = line_styles(summary.algorithms)
    marks, notes = footnotes(cases["algorithm"], caveats(summary))
    entries: list[tuple[str, Look]] = [
        (plain(n, NAME_LENGTH) + raised(mark), styles[n]) for n, mark in marks.items()
    ]
    if metric == "test_error":
        entries.append(("column's majority", _MAJORITY))
    if published is not None:
        entries.append(("published mean", {"color": GREY, **_PUBLISHED}))
    if unfinished(cases).any():
        entries.append(("no result (at top)", {"color": GREY, **_UNFINISHED}))

    layout = _layout(len(view.panels), for_print)
    rows, rise = ceil(len(view.panels) / layout.columns), layout.rise
    legend_columns = _legend_columns([label for label, _ in entries], layout)
    legend = (
        0.022 * layout.font * ceil(len(entries) / legend_columns) + 0.16 + 0.06 * (not for_print)
    )

    label, lost = METRICS[metric].label, losses(cases)
    caption = [
        _caption(view, cases, metric, published is not None),
        *remarks_on(summary, metric),
        lost and f"{lost} Means leave them out.",
        *as_run_remark(marks),
    ]
    size = layout.width, rows * rise + legend
    page = sheet(f"{label} against {view.noun}", size, caption, notes, for_print)
    page.figure.legend(
        [Line2D([], [], **look) for _, look in entries],
        [name for name, _ in entries],
        loc="lower center",
        bbox_to_anchor=page.box(0, 0, layout.width, legend),
        ncols=legend_columns,
        fontsize=layout.font,
        handlelength=3.2,
        columnspacing=1.2,
        labelspacing=0.4,
        borderaxespad=0,
        borderpad=0,
    )
    for place, panel in enumerate(view.panels):
        row, column = divmod(place, layout.columns)
        left = layout.left + column * (layout.panel + layout.gap)
        bottom = legend + (rows - 1 - row) * rise + 0.24
        ax = page.figure.add_axes(page.box(left, bottom, layout.panel, rise - 0.5))
        _title(ax, panel, layout.panel + 0.28, layout.font)
        names = set(panel.cases["dataset"])
        theirs = None if published is None else published[published["dataset"].isin(names)]
        _panel(ax, view, panel.cases, metric, styles, theirs, layout.panel * 8 / layout.font)
        ax.tick_params(length=2.5, pad=2, labelsize=layout.font - 1)
        if column == 0:
            ax.set_ylabel(label, fontsize=layout.font)
            ax.yaxis.set_label_coords((0.16 - layout.left) / layout.panel, 0.5)
        if place + layout.columns >= len(view.panels):
            ax.set_xlabel(view.label, fontsize=layout.font)
            ax.xaxis.set_label_coords(0.5, -0.19 / (rise - 0.5))
    return page
