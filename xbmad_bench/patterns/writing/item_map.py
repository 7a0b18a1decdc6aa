"""The leading patterns against their items, by name."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from xbmad_bench.bits.packing import pack
from xbmad_bench.bits.words import Ints, line_counts
from xbmad_bench.output.style import BLACK, SKY, VERMILION, plain, styled
from xbmad_bench.patterns.reading import Pattern, Reading
from xbmad_bench.patterns.writing.picture import NAME_POINTS, room_for, short_name
from xbmad_bench.patterns.writing.text import brief, labels, percent, telling_first
from xbmad_bench.wording import counted

_PATTERNS, _ITEMS = 12, 48
_ITEM_INCHES, _PATTERN_INCHES = 0.17, 0.26


def leading_items(reading: Reading) -> Ints:
    """The patterns take turns to name their most telling item. Each keeps its own together."""
    queues = [
        iter(np.flatnonzero(pattern.columns)[telling_first(pattern, reading)].tolist())
        for pattern in reading.patterns[:_PATTERNS]
    ]
    owners: dict[int, int] = {}
    for _ in range(_ITEMS):
        for owner, queue in enumerate(queues):
            item = next((item for item in queue if item not in owners), None)
            if item is not None and len(owners) < _ITEMS:
                owners[item] = owner
    return np.array(sorted(owners, key=owners.__getitem__), np.int64)


@styled()
def item_map(reading: Reading, title: str) -> Figure:
    fit, side = reading.factorization, reading.side
    patterns, items = reading.patterns[:_PATTERNS], leading_items(reading)
    unknown = side.unknown[items.clip(max=len(side.unknown) - 1)]
    groups = pack(np.array([*(pattern.rows for pattern in patterns), np.ones(side.length, bool)]))
    shares = [
        line_counts(side.lines[items] & rows) / line_counts(rows & ~unknown).clip(1)
        for rows in groups
    ]
    columns = brief(labels(fit.column_names, len(side.lines), "column"))
    names = [short_name(columns[item]) for item in items]
    captions = [*(_caption(each, items) for each in patterns), f"all {counted(side.length, 'row')}"]
    left, bottom = room_for(captions), room_for(names) + 0.6
    width, height = _ITEM_INCHES * len(items), _PATTERN_INCHES * len(captions)
    size = max(left + width + 0.3, 7), bottom + height + 0.5
    figure = Figure(figsize=size)
    axes = figure.add_axes(tuple(np.divide((left, bottom, width, height), size * 2)))
    colours = LinearSegmentedColormap.from_list("share", ["white", SKY])
    image = axes.imshow(shares, colours, aspect="auto", interpolation="nearest", vmin=0, vmax=1)
    states = np.zeros((len(patterns), len(columns)), int)
    for state, pattern in zip(states, patterns, strict=True):
        state[pattern.columns] = 1 + pattern.cleared
    marks = {1: ("o", BLACK, "in the pattern"), 2: ("x", VERMILION, "cleared by it")}
    for number, (marker, colour, label) in marks.items():
        down, across = np.nonzero(states[:, items] == number)
        if len(down):
            axes.plot(across, down, marker, color=colour, label=label)
    axes.axhline(len(patterns) - 0.5, color=BLACK, linewidth=0.6)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(captions)), captions)
    axes.tick_params(length=0, labelsize=NAME_POINTS)
    axes.spines[:].set_visible(True)
    bar = figure.add_axes(tuple(np.divide((size[0] - 2, 0.25, 1.6, 0.1), size * 2)))
    figure.colorbar(image, bar, orientation="horizontal", format=PercentFormatter(1), ticks=[0, 1])
    bar.text(
        -0.04, 0.5, "rows that have the item", ha="right", va="center", transform=bar.transAxes
    )
    figure.legend(loc="lower left", ncols=2)
    first = f", the first {len(patterns)} patterns" * (len(patterns) < fit.rank)
    figure.suptitle(plain(title + first), y=1 - 0.12 / size[1])
    return figure


def _caption(pattern: Pattern, shown: Ints) -> str:
    drawn = np.count_nonzero(pattern.columns[shown])
    items = f"{drawn} of " * bool(drawn < len(pattern.items)) + counted(len(pattern.items), "item")
    rows = counted(pattern.support, "row")
    return f"{pattern.number}: {rows}, {items}, fill {percent(pattern.fill)}"
