"""Asks the user, in one message, and offers only flags that were seen to give a matrix."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import msgspec

from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.data.cells import quoted
from xbmad_bench.data.readers.options import ReadOptions
from xbmad_bench.data.readers.rows import SEPARATORS, Row
from xbmad_bench.errors import InputError
from xbmad_bench.wording import counted

#: Options to add to the user's.
Reading: TypeAlias = dict[str, Any]
_MOST_OFFERED, _MOST_TRIED = 6, 30
_LONGEST_FLAGS = 300  # characters that anyone would type
_WORDS = {
    ("format", "table"): "as a table",
    ("format", "transactions"): "as a list of items on each line",
    ("format", "pairs"): "as row-column pairs",
    ("header", True): "with a header",
    ("header", False): "with no header",
    ("row_names", True): "with row names",
    ("row_names", False): "without row names",
    ("unknown", "zero"): "with empty and unknown cells as 0",
    ("unknown", "keep"): "with such cells unknown",
    ("empty_rows", "keep"): "with every empty line as a row",
    ("empty_rows", "inner"): "with empty lines as rows only between other rows",
    ("empty_rows", "skip"): "without such lines",
    ("ids", "positions"): "with a row or column for every number",
    ("ids", "names"): "with only the ids that occur",
    "one_hot": "with a column for each category",
    "drop": "leaving columns out",
    "threshold": "with 1 above any threshold",
    "filled": "with 1 for every filled cell",
    "missing": "with further spellings of unknown",
    "split": "with several items in a cell",
    "separator": "with that separator",
    "skip": "without the first lines",
    "sheet": "from that one",
}


class Question(InputError):
    """A file cannot be read until the user chooses one of `readings`, the likeliest first."""

    def __init__(self, cause: str, *readings: Reading) -> None:
        super().__init__(cause)
        self.readings = readings


class Misfit(Question):
    """Lines do not fit the format that the file was taken for. `rows` show each kind of fault."""

    def __init__(self, cause: str, *readings: Reading, rows: Sequence[Row] = ()) -> None:
        super().__init__(cause, *readings)
        self.rows = rows


def either(option: str, cause: str) -> Question:
    return Question(cause, {option: True}, {option: False})


def header_or_data(top: Row, *likelier: Reading) -> Question:
    line = quoted(", ".join(top.filled[:50]))
    cause = f"Line {top.line}, {line}, may be a title, a header or data."
    return Question(cause, *likelier, {"header": True}, {"header": False})


def worded(
    question: Question,
    options: ReadOptions,
    attempt: Callable[[ReadOptions], BitMatrix],
    whole: bool,
) -> str:
    """The message. `attempt` reads the file or, if it is not `whole`, its beginning."""
    tries = iter(range(_MOST_TRIED))
    faults: set[str] = set()

    def outcomes(reading: Reading) -> Iterator[tuple[Reading, BitMatrix]]:
        """The reading, with each answer to any further question that it would meet."""
        try:
            if next(tries, None) is not None:
                yield reading, attempt(_extended(options, reading))
        except Question as further:
            for more in further.readings:
                if joined := _joined(reading, more):
                    yield from outcomes(joined)
        except InputError as fault:
            if str(fault).startswith("Line "):  # the file's fault, and no clash of options
                faults.add(str(fault))

    offers: dict[str, str] = {}
    readings = [each for each in question.readings if len(_as_flags(each)) < _LONGEST_FLAGS]
    found = (outcome for reading in readings for outcome in islice(outcomes(reading), 4))
    for reading, matrix in found:
        if len(offers) == _MOST_OFFERED:
            break
        if whole and offers and not matrix.ones:
            continue
        flags = reading
        if reading.get("format") == "table" and len(reading) > 1:  # it may go without saying
            shorter = {name: value for name, value in reading.items() if name != "format"}
            flags = shorter if _gives(attempt, _extended(options, shorter), matrix) else reading
        height, width = matrix.shape
        shape = f": {height:,} x {width:,}, {counted(matrix.ones, 'one')}" if whole else ""
        key = f"{matrix.fingerprint()} {'threshold' in reading}"
        offers.setdefault(
            key if whole else str(flags), f"{_in_words(reading)}{shape} (pass {_as_flags(flags)})"
        )
    lines = list(offers.values())
    if not lines and not whole:
        lines = [f"{_in_words(each)} (pass {_as_flags(each)})" for each in readings]
    if not lines and len(faults) == 1 < len(readings):  # no answer helps until that is mended
        return f"{question}\n  Besides: {faults.pop()}"
    return "\n  ".join([f"{question}{' It can be read:' * bool(lines)}", *lines])


def _gives(
    attempt: Callable[[ReadOptions], BitMatrix], options: ReadOptions, matrix: BitMatrix
) -> bool:
    try:
        return attempt(options).fingerprint() == matrix.fingerprint()
    except InputError:
        return False


def _joined(reading: Reading, more: Reading) -> Reading | None:
    """Both sets of options, unless the second takes back the first or adds nothing."""
    joined = dict(reading)
    for name, value in more.items():
        if isinstance(value, tuple):
            joined[name] = tuple(dict.fromkeys((*reading.get(name, ()), *value)))
        elif joined.setdefault(name, value) != value:
            return None
    other_kind = "format" in reading and {"one_hot", "filled", "threshold"} & more.keys()
    return None if joined == reading or (other_kind and "format" in more) else joined


def _extended(options: ReadOptions, reading: Reading) -> ReadOptions:
    longer = {
        name: (*getattr(options, name), *value)
        for name, value in reading.items()
        if isinstance(value, tuple)
    }
    return msgspec.structs.replace(options, **reading | longer)


def _in_words(reading: Reading) -> str:
    words = {item[0]: _WORDS.get(item) or _WORDS[item[0]] for item in reading.items()}
    if words.keys() >= {"filled", "missing"}:
        words["missing"] = f"but 0 for {', '.join(map(quoted, reading['missing']))}"
    return ", ".join(words.values())


def _as_flags(reading: Reading) -> str:
    return " ".join(flag for name, value in reading.items() for flag in _flags(name, value))


def _flags(name: str, value: Any) -> Iterable[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if name == "separator" and value in ("\t", " ", ""):
        value = SEPARATORS[value]
    values = value if isinstance(value, tuple) else [value]
    return (f"--{flag} {shlex.quote(str(each))}" for each in values)
