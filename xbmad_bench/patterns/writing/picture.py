"""Data, reconstruction and errors side by side, reordered to show the blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from xbmad_bench.bits.jit import kernel
from xbmad_bench.bits.products import product
from xbmad_bench.bits.words import ONE, ZERO, Bools, Ints, Words, lowest_bit
from xbmad_bench.output.style import BLUE, VERMILION, plain, styled
from xbmad_bench.patterns.reading import Reading
from xbmad_bench.patterns.side import Side
from xbmad_bench.patterns.writing.text import brief, percent
from xbmad_bench.wording import counted

_ONES, _UNKNOWN = "#222222", "#f0e442"
_PIXELS = 500  # at most this many bands a side, so that each gets a pixel of its own
_NAMED_UP_TO = 60
_SOLID = 0.75  # the share of ones from which the zeros are drawn
_NAME_WIDTH = 28
_SORT_KEYS = 64  # beyond these, lines are sorted by their first pattern alone
_INCHES_PER_NAME = 0.125
NAME_POINTS = 7
_LEAST_ROOM = 0.03  # of a constant line, against the mean one


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The order of the rows, or of the columns, and the bands into which they are averaged."""

    order: Ints
    #: For each place in that order, the index of its first pattern; the rank if it has none.
    first_pattern: Ints
    #: Where each place starts, and where the last ends, from 0 to 1.
    edges: NDArray[np.float64]
    #: For each row or column of the matrix, its band; and for each dot, the band that it shows.
    band: Ints
    dots: Ints

    @classmethod
    def of(cls, members: Sequence[Bools], share: NDArray[np.float64]) -> "Arrangement":
        """`share` is that of the ones in each line.

        Of many lines, those get little room that are nearly constant, or like many others.
        """
        length = len(share)
        first = np.full(length, len(members))
        for index in reversed(range(len(members))):
            if not members[index].all():  # that would tell none apart
                first[members[index]] = index
        # In Gray code order, neighbouring groups differ in few patterns, so blocks stay whole.
        key, parity = np.zeros(length, np.uint64), np.zeros(length, bool)
        for member in members[:_SORT_KEYS]:
            parity ^= member
            key = key << ONE | ~parity
        order = np.lexsort((-share, key, first))
        room = np.ones(length)
        if length > _NAMED_UP_TO and (variety := share * (1 - share)).any():
            _, kinds, alike = np.unique(key, return_inverse=True, return_counts=True)
            room = (variety / variety.mean() + _LEAST_ROOM)[order] / np.cbrt(alike[kinds[order]])
        edges = np.append(0, np.cumsum(room)) / room.sum()
        band = np.empty(length, np.int64)
        if length <= _NAMED_UP_TO:
            band[order] = dots = np.arange(length)
        else:
            starts, band[order] = np.unique((edges[:-1] * _PIXELS).astype(int), return_inverse=True)
            dots = np.searchsorted(starts, np.arange(_PIXELS), "right") - 1
        return cls(order, first[order], edges, band, dots)


def shares(reading: Reading) -> tuple[Arrangement, Arrangement, dict[str, NDArray[np.float64]]]:
    """The share of each band's cells that are of each kind, counted from packed bits."""
    fit, by_columns = reading.factorization, reading.side
    matrix, by_rows = fit.matrix, Side(fit.matrix, False)
    rows = Arrangement.of([p.rows for p in reading.patterns], by_rows.ones / by_rows.known.clip(1))
    columns = Arrangement.of(
        [p.columns for p in reading.patterns], by_columns.ones / by_columns.known.clip(1)
    )
    lines, cells = (columns, rows) if matrix.tall else (rows, columns)
    area = np.outer(np.bincount(lines.band), np.bincount(cells.band))

    def share(words: Words | None) -> NDArray[np.float64]:
        ones = np.zeros(area.shape, np.int64)
        if words is not None:
            _count_by_band(words, lines.band, cells.band, ones)
        return (ones / area).T if matrix.tall else ones / area

    built = product(fit.A, fit.B, fit.algebra).lines
    found = {"data": share(matrix.lines), "unknown": share(matrix.unknown), "built": share(built)}
    if matrix.unknown is not None:
        built &= ~matrix.unknown
    built ^= matrix.lines
    found["missed"] = share(built & matrix.lines)
    found["added"] = share(built) - found["missed"]
    return rows, columns, found


@kernel
def _count_by_band(lines: Words, line_band: Ints, cell_band: Ints, ones: Ints) -> None:
    for line in range(len(lines)):
        band = line_band[line]
        for word in range(lines.shape[1]):
            bits = lines[line, word]
            while bits != ZERO:
                ones[band, cell_band[64 * word + lowest_bit(bits)]] += 1
                bits &= bits - ONE


@styled()
def picture(reading: Reading, title: str) -> Figure:
    fit = reading.factorization
    rows, columns, found = shares(reading)
    found = {kind: share[np.ix_(rows.dots, columns.dots)] for kind, share in found.items()}
    value = int(fit.matrix.ones <= _SOLID * reading.side.known.sum() or len(rows.dots) < _PIXELS)
    data = found["data"] if value else 1 - found["data"] - found["unknown"]
    built = found["built"] if value else 1 - found["built"]
    full, full_error = _full_colour(data), _full_colour(found["missed"] + found["added"])
    score = fit.score
    panels = {
        "Data": [(data / full, _ONES), (found["unknown"], _UNKNOWN)],
        "Reconstruction": [(built / full, _ONES)],
        f"{counted(score.missed, 'missed one')}, {counted(score.extra, 'covered zero')}": [
            (found["missed"] / full_error, VERMILION),
            (found["added"] / full_error, BLUE),
        ],
    }
    many_rows, many_columns = (size > _NAMED_UP_TO for size in fit.matrix.shape)
    width = 3.6 if many_columns else max(3.6, _INCHES_PER_NAME * len(columns.order))
    height = 4.8 if many_rows else max(2.4, _INCHES_PER_NAME * len(rows.order))
    row_names = _names(fit.row_names, rows, height)
    column_names = _names(
        None if fit.column_names is None else brief(fit.column_names), columns, width
    )
    # Laid out by hand: matplotlib's own layout draws every label twice.
    left = room_for(row_names.values()) + 0.2 * many_rows
    bottom, gap = room_for(column_names.values()) + 0.45 + 0.1 * many_columns, 0.3
    size = left + 3 * (width + gap) + 0.25, bottom + height + 0.7
    figure = Figure(figsize=size)
    for place, (heading, inks) in enumerate(panels.items()):
        box = left + place * (width + gap), bottom, width, height
        axes = figure.add_axes(tuple(np.divide(box, size * 2)))
        axes.imshow(_paint(inks), aspect="auto", interpolation="nearest", extent=(0, 1, 1, 0))
        axes.set_title(heading, y=1)
        axes.spines[:].set_visible(True)
        _label(axes.xaxis, column_names, len(columns.order), "columns")
        _label(axes.yaxis, row_names if place == 0 else {}, len(rows.order) * (place == 0), "rows")
        if place > 0:
            _number_blocks(axes, rows, fit.rank, height, last=place == 2)
    legend = {str(value): _ONES, "a 1 that is missed": VERMILION, "a 0 that is covered": BLUE}
    legend |= {"unknown": _UNKNOWN} if fit.matrix.unknown is not None else {}
    handles = [Patch(color=colour, label=label) for label, colour in legend.items()]
    figure.legend(handles=handles, loc="lower left", ncols=4)
    if many_rows or many_columns:
        note = (
            "Nearly constant lines, and many alike, are drawn thin. Full colour is "
            f"{percent(full)} {'ones' if value else 'zeros'}, or {percent(full_error)} errors."
        )
        figure.text(0.99, 0.13 / size[1], note, ha="right")
    figure.suptitle(plain(title), y=1 - 0.12 / size[1])
    return figure


def _full_colour(share: NDArray[np.float64]) -> float:
    """Sparse cells would average to white, so the scale follows the dot of the median one."""
    if not share.any():
        return 1.0
    shares = share[share > 0]
    typical = np.quantile(shares, 0.5, weights=shares, method="inverted_cdf")
    return min(1.0, 2 * float(typical))


def _paint(inks: list[tuple[NDArray[np.float64], str]]) -> NDArray[np.uint8]:
    """White paper with each colour on its share."""
    amounts = np.stack([share for share, _ in inks], axis=-1)
    amounts /= np.maximum(amounts.sum(axis=-1, keepdims=True), 1)
    absorbed = amounts @ (1 - np.array([to_rgb(colour) for _, colour in inks]))
    return np.asarray(np.round(255 * (1 - absorbed)), np.uint8)


def _names(names: Sequence[Any] | None, side: Arrangement, inches: float) -> dict[float, str]:
    """Labels by their places. Of many lines, the widest are named, as far as there is room."""
    length, middles = len(side.order), (side.edges[:-1] + side.edges[1:]) / 2
    places = list(range(length))
    if length > _NAMED_UP_TO:
        widths, places = np.diff(side.edges) * inches, []
        for place in np.argsort(-widths, kind="stable")[: 2 * _NAMED_UP_TO].tolist():
            free = (abs(middles[places] - middles[place]) * inches > _INCHES_PER_NAME).all()
            if free and names is not None and widths[place] > _INCHES_PER_NAME / 20:
                places.append(place)
    labels = range(1, length + 1) if names is None else list(names)
    return {middles[place]: short_name(labels[side.order[place]]) for place in places}


def short_name(name: Any) -> str:
    return plain(" ".join(str(name).split()), _NAME_WIDTH)


def room_for(names: Iterable[str]) -> float:
    """The inches that these labels take."""
    font, longest = FontProperties(size=NAME_POINTS), sorted(names, key=len)[-8:]
    widths = (text_to_path.get_text_width_height_descent(name, font, False)[0] for name in longest)
    return 0.25 + 1.05 * max(widths, default=0) / 72


def _label(axis: Any, names: dict[float, str], length: int, unit: str) -> None:
    many, upright = length > _NAMED_UP_TO, 90 * (axis.axis_name == "x")
    axis.set_tick_params(length=2 * many, labelsize=NAME_POINTS, labelrotation=upright)
    axis.set_ticks(list(names), list(names.values()))
    if many:
        axis.set_label_text(f"{length:,} {unit}, ordered by pattern")


def _number_blocks(axes: Axes, rows: Arrangement, rank: int, inches: float, last: bool) -> None:
    """Write each pattern's number beside the rows that have it first, where there is room."""
    patterns, starts, sizes = np.unique(rows.first_pattern, return_index=True, return_counts=True)
    middles, free_from = (rows.edges[starts] + rows.edges[starts + sizes]) / 2, 0.0
    for pattern, middle in zip(patterns, middles, strict=True):
        if pattern < rank and middle >= free_from:
            axes.text(1.012, middle, pattern + 1, va="center", size=7)
            free_from = middle + 0.1 / inches
    if last and rank:
        axes.yaxis.set_label_position("right")
        axes.set_ylabel("first pattern of these rows", labelpad=20)
