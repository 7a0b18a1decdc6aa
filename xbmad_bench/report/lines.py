"""Gives each algorithm its colour, marker and dash, and the figures their footnotes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias
from zlib import crc32

from xbmad_bench.experiment.facts import stem
from xbmad_bench.output import style

#: Keywords of `Axes.plot`.
Look: TypeAlias = Mapping[str, Any]

# A method's two forms share colour and marker. The colours beyond `style`'s are Paul Tol's.
_METHODS = {
    "xbmad": (style.BLACK, "o"),
    "search-xor": ("#332288", "*"),
    "search-or": ("#44aa99", "h"),
    "search-cover": ("#225555", "1"),
    "hillclimb-or": (style.ORANGE, "s"),
    "hillclimb-xor": (style.VERMILION, "D"),
    "asso": (style.SKY, "^"),
    "loc-iter": (style.GREEN, "v"),
    "dbp": (style.BLUE, "P"),
    "faststep": (style.PURPLE, "X"),
    "primp": ("#882255", "<"),
    "panpal": ("#999933", ">"),
    "grecond": ("#664400", "2"),
    "mebf": ("#ddcc77", "p"),
    "message-passing": ("#cc6677", "d"),
    "densest-columns": ("#999999", "."),
    "densest-rows": ("#bbbbbb", "|"),
}
_OURS = [name + suffix for name in _METHODS for suffix in ("", "-2019")]
# The counts have no common factor, so the first 56 pairs all differ.
_GUEST_COLOURS = ("#ee3377", "#117733", "#aa4499", "#997700", "#2244ff", "#cc0000", "#ee7733")
_GUEST_MARKERS = ("p", "d", (4, 1, 0), "H", (6, 1, 0), (4, 1, 45), "8", (5, 1, 180))


def in_order(algorithms: Iterable[str]) -> list[str]:
    """The user's by name, then ours by family. The first is drawn on top."""
    places = {name: place for place, name in enumerate(_OURS)}
    return sorted(set(algorithms), key=lambda name: (places.get(stem(name), -1), _naturally(name)))


def _naturally(name: str) -> str:
    """So that a grid's 2 comes before its 10."""
    return re.sub(r"(?<![.\d])\d+", lambda number: number[0].zfill(20), name)


def line_styles(algorithms: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Keywords of `Axes.plot` for each algorithm.

    A `-2019` form is dashed and hollow. A user's algorithm is dash-dotted, in a colour that
    follows from its name unless another of theirs has taken it.
    """
    styles: dict[str, dict[str, Any]] = {}
    taken: set[int] = set()
    for name in in_order(algorithms):
        if name in _OURS:
            colour, marker = _METHODS[name.removesuffix("-2019")]
            styles[name] = {"color": colour, "marker": marker, "linestyle": "-"}
            if name.endswith("-2019"):
                styles[name] |= {"linestyle": (0, (3.5, 1.5)), "markerfacecolor": "white"}
        else:
            colours = len(_GUEST_COLOURS)
            first, base = crc32(name.encode()), len(taken) // colours * colours
            slots = (base + (first + step) % colours for step in range(colours))
            slot = next(each for each in slots if each not in taken)
            taken.add(slot)
            styles[name] = {
                "color": _GUEST_COLOURS[slot % colours],
                "marker": _GUEST_MARKERS[slot % len(_GUEST_MARKERS)],
                "linestyle": (0, (5, 1.2, 1, 1.2)),
                "linewidth": 1.5,
            }
        thin = styles[name]["marker"] in ("*", "1", "2", "|") or name not in _OURS
        styles[name] |= {"markeredgewidth": 0.7, "markersize": 5 if thin else 3.5}
    return styles


def footnotes(
    algorithms: Iterable[str], caveats: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each algorithm's footnote number ("" for none), and each number's text."""
    numbers: dict[str, str] = {}
    marks = {}
    for name in in_order(algorithms):
        note = caveats.get(name)
        marks[name] = numbers.setdefault(note, str(len(numbers) + 1)) if note else ""
    return marks, {number: note for note, number in numbers.items()}


def as_run_remark(algorithms: Iterable[str]) -> list[str]:
    """The sentence that goes with any `-2019` name."""
    needed = any(name in _OURS and name.endswith("-2019") for name in algorithms)
    return needed * ["Names ending in -2019 do what was run for the XBMAD paper, faults included."]


def raised(number: str) -> str:
    return number.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
