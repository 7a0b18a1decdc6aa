"""The sizes of exact covers beside their records, with a row per data set."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from xbmad_bench.analysis.summary import Summary, caveats, losses, remarks_on
from xbmad_bench.output.style import GREY, plain, styled
from xbmad_bench.report.lines import Look, footnotes, line_styles, raised
from xbmad_bench.report.sheet import CHARACTER, COLUMN, MARGIN, NAME_LENGTH, Sheet, sheet

#: In inches: under the axis, and to its right for the algorithms that found no cover.
_FOOT, _NONE = 0.42, 0.45


@styled()
def covers(summary: Summary, records: pd.DataFrame, for_print: bool = False) -> Sheet:
    """Draw the rows of `beside_records` that have a verdict on an exact cover."""
    marks, notes = footnotes(records["algorithm"], caveats(summary))
    styles = line_styles(summary.algorithms)
    best = records.groupby(["dataset", "record", "algorithm"])["best"].min().reset_index()
    sizes = dict(zip(records["dataset"], records["record"], strict=True))
    names = [f"{plain(name, NAME_LENGTH)} ({size:,})" for name, size in sizes.items()]
    rows = {name: row for row, name in enumerate(sizes)}

    width, font, across = (COLUMN, 6.0, 2) if for_print else (7.5, 8.0, 4)
    left = MARGIN + CHARACTER * font / 8 * max(map(len, names))
    legend, height = 0.022 * font * ceil(len(marks) / across) + 0.04, 0.021 * font * len(rows)
    caption = [
        "The fewest factors of any seed, over the record, which is in brackets.",
        *remarks_on(summary, "cover"),
        losses(summary.cases[summary.cases["dataset"].isin(rows)]),
    ]
    size = width, legend + _FOOT + height + 0.04
    page = sheet("Size of an exact cover, by data set", size, caption, notes, for_print)
    inches = width - left - _NONE - 2 * MARGIN
    ax = page.figure.add_axes(page.box(left, legend + _FOOT, inches, height))
    none = page.figure.add_axes(page.box(left + inches + MARGIN, legend + _FOOT, _NONE, height))
    for place, (name, mark) in enumerate(marks.items()):
        own = best[best["algorithm"] == name]
        # Equal results would hide each other.
        y = own["dataset"].map(rows) + 0.5 * ((place + 0.5) / len(marks) - 0.5)
        look: Look = styles[name] | {"linestyle": "none", "zorder": 3 - place / 2000}
        label = plain(name, NAME_LENGTH) + raised(mark)
        ax.plot(own["best"] / own["record"], y, label=label, **look)
        lacking = own["dataset"][own["best"].isna()].map(rows)
        none.plot(np.full(len(lacking), place), lacking, **look)
    ax.axvline(1, color=GREY, linewidth=0.8)
    ax.set_xscale("log")
    ratios = [1, *(best["best"] / best["record"]).dropna()]
    low, high = min(ratios) / 1.05, max(ratios) * 1.05
    ax.set_xlim(low, high)
    ax.xaxis.set_major_locator(LogLocator(2) if high > 8 * low else MaxNLocator(6, steps=[1, 2, 5]))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xlabel("Factors / record", fontsize=font)
    none.set_xlim(-0.8, len(marks) - 0.2)
    none.set_xticks([(len(marks) - 1) / 2], ["No exact\ncover"])
    for each, labels in ((ax, names), (none, [])):
        each.set_yticks(range(len(rows)), labels)
        each.set_ylim(len(rows) - 0.5, -0.5)
        each.tick_params(length=0, pad=3, labelsize=font - 0.5)
        each.grid(axis="y")
    page.figure.legend(
        ax.lines[: len(marks)],
        [str(line.get_label()) for line in ax.lines[: len(marks)]],
        loc="lower center",
        bbox_to_anchor=page.box(0, 0, width, legend),
        ncols=across,
        fontsize=font,
        borderaxespad=0,
        borderpad=0,
    )
    return page
