"""The readings to offer for rows that are no plain table or list. None is taken unasked."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, groupby

from xbmad_bench.data.cells import FALSE, INVALID, UNKNOWN, Coding, is_number, quoted
from xbmad_bench.data.readers.guess.transactions import leading_fields
from xbmad_bench.data.readers.questions import Misfit, Question, Reading
from xbmad_bench.data.readers.rows import Row
from xbmad_bench.data.readers.sample import Sample
from xbmad_bench.data.readers.traits import below_titles, count_up, distinct, is_no_id, numbers

Columns = Mapping[int, Sequence[str]]

_PLACEHOLDER = re.compile(
    r"(?i)[^\w+✓✔]+|(-?9+|-1)(\.0+)?|none|nil|unk(nown)?|missing|n[./]?[adr]\.?|#\S+[!?]"
)
_KEY = re.compile(r"(?i)(^|id|index|name)$")
_DENIAL = re.compile(r"(?i)[-✗✘]$|no|nay|neg|un|abs")
_MOST_CELLS = 10**6
_WIDEST_LOG = 12  # columns of an export that lists pairs in its second or last
_MANY_KEYS = 20  # more than a category has values


def explained(misfit: Misfit, sample: Sample) -> Question:
    """The misfit, with what the sample and its own faulty rows may be instead."""
    rows, options, coding = sample.plain, sample.options, sample.coding
    full = [row for row in rows if len(row.cells) == sample.width]
    full = [row for row in full if any(row.cells[1:])] or full or rows
    top, body = full[0].cells, (full[1:] or full)[: max(_MOST_CELLS // sample.width, 3)]
    body += [row for row in misfit.rows if row.line > body[-1].line]
    cells = enumerate(zip(*(row.cells for row in body), strict=False))
    columns: Columns = {field: column for field, column in cells if field not in sample.dropped}
    first = next(iter(columns.values()), ())
    unique = options.row_names is not False and len(columns) > 1 and distinct(first)
    named = unique and bool(_KEY.search(top[min(columns)]) or not any(map(is_number, first)))
    data = dict(list(columns.items())[named:])
    lists = [row.filled for row in rows[1:] if row.filled] or [sample.rows[0].filled]

    lower = below_titles(rows)
    even = 5 * sum(len(row.cells) != sample.width for row in lower) <= len(lower) + 4
    marks = list(_other_marks(lists, unique, sample.text.separator))
    specific = [*misfit.readings, *marks]
    if unique and len(columns) == 2 and sample.value_share(columns[max(columns)]) == 1:
        specific.append({"format": "table"})
    pairs = list(_pairs(columns, top, coding)) if even and lists[-1][-1][-1] not in "]}" else []
    tables = list(table_readings(data, top, coding)) if even else []
    if sum(sample.value_share(cells) == 1 for cells in columns.values()) > max(2, len(columns) / 2):
        pairs = []
    if specific or pairs:  # then only a table that needs no column left out is a rival
        tables = [each for each in tables if "drop" not in each or len(columns) > 4]
    readings = specific + pairs + [{"format": "table"} | each for each in tables]
    tabular = any(not {"one_hot", "threshold"} & each.keys() for each in tables)
    log = len(columns) > 2 and pairs and len(body) >= 10
    if not (specific or tabular or log):
        readings += _transactions(lists, sample, last_resort=not readings)
    if options.format:  # the user's word stands, unless nothing else is left
        own = [each for each in readings if each.get("format", options.format) == options.format]
        readings = [{k: v for k, v in each.items() if k != "format"} for each in own] or readings
    cause = str(misfit) or _odd_cell(body, data, coding)
    for mark in (each["split"] for each in marks if "split" in each):
        for row in [row for row in rows[1:] if mark in "".join(row.filled[-1:])][:1]:
            cause = (
                f"Line {row.line}: {quoted(row.filled[-1])} may be a list of items, or one name."
            )
    return Question(cause, *filter(None, readings))


def _odd_cell(rows: list[Row], columns: Columns, coding: Coding) -> str:
    """Points at a cell that is unlikely to be a name."""
    odd = (
        f"Line {row.line}, column {field + 1}: {quoted(cell)} is not 0, 1 or unknown,"
        for first in (1, 0)
        for row in rows
        for field, cell in enumerate(row.cells[first:], first)
        if field in columns and coding[cell] == INVALID
    )
    return f"{next(odd, 'It is no 0/1 table,')} and the lines are not clearly items or pairs."


def table_readings(columns: Columns, titles: Sequence[str], coding: Coding) -> Iterator[Reading]:
    """Each with all the columns that it must leave out."""
    odd = {
        field: spellings
        for field, cells in columns.items()
        if (spellings := {cell for cell in set(cells) if coding[cell] == INVALID})
    }
    gaps = {f for f in odd if len(odd[f]) <= 4 and all(map(_PLACEHOLDER.fullmatch, odd[f]))}
    gaps = {f for f in gaps if any(coding[cell] < UNKNOWN for cell in columns[f]) or _signs(odd[f])}
    counts = {field for field in odd.keys() - gaps if all(map(_is_count, odd[field]))}
    words, clean = odd.keys() - gaps - counts, len(columns) - len(odd) + len(gaps)
    signs = sorted({cell for field in gaps | counts for cell in odd[field] if not is_number(cell)})
    unknown = sorted({cell for field in gaps for cell in odd[field]})
    zeros = {f for f, cells in columns.items() if any(coding[c] == FALSE for c in set(cells))}
    ticks = sum(len(set(cells)) == 2 and "" in cells for cells in columns.values())
    ticked = not coding.converts and 10 * len(zeros) <= max(len(columns) + 9, 5 * ticks)
    filled = list(_filled(columns, titles, coding)) if ticked else []
    enough = 2 * clean >= len(columns) or clean >= max(3, len(columns) / 4)
    notes = counts | words
    if 2 * max(notes, default=0) < len(columns):  # among leading notes, some are empty or all 1
        notes |= {field for field in columns.keys() - zeros if field < max(notes, default=0)}
    yield from _two_words(columns, titles, coding)
    plain = [_drop(notes, titles) | _missing(unknown)] * enough
    above = []
    if (counts or any(map(is_number, unknown))) and 2 * len(words) <= len(columns):
        above = [{"threshold": 0} | _drop(words, titles) | _missing(signs)] * (not coding.converts)
    many = 2 * len(counts) > len(columns) or ("-1" in unknown and not zeros)
    yield from above + filled + plain if many else filled + plain + above
    if len(odd) > len(gaps) + 1 and len(only := set().union(*odd.values())) == 1:
        yield _missing(list(only))
    # A column of ids, measurements or free text would give a column for nearly every row.
    own = {f for f in odd if 2 * len(set(columns[f])) > max(len(columns[f]), 20)}
    own |= {f for f in odd if distinct([*filter(None, columns[f])]) and len(columns[f]) > 2}
    all_ticks = filled and ("drop" not in filled[0] or 2 * len(own) >= len(columns))
    if (odd.keys() - own - gaps or not odd) and not all_ticks:
        yield {"one_hot": True} | _drop(own - gaps, titles) | _missing(_signs(unknown))


def _two_words(columns: Columns, titles: Sequence[str], coding: Coding) -> Iterator[Reading]:
    """Where most columns say Yea or Nay, + or -, or the like. Either may be the 0."""
    words = {f: {c for c in set(cells) if not coding.is_unknown(c)} for f, cells in columns.items()}
    pairs = Counter(tuple(sorted(each)) for each in words.values() if len(each) == 2)
    for pair, count in pairs.most_common(1):
        kept = {field for field, each in words.items() if each <= set(pair) or each > set(pair)}
        rare = sorted({word for field in kept for word in words[field]} - set(pair))
        spelt = all(coding[word] == INVALID and not is_number(word) for word in pair)
        if spelt and count > 1 and len(rare) <= 2 and 2 * len(kept) > len(columns):
            for zero in sorted(pair, key=lambda word: not _DENIAL.match(word)):
                others = _drop(columns.keys() - kept, titles)
                yield {"filled": True} | _missing([zero, *rare]) | others


def _signs(cells: Collection[str]) -> list[str]:
    return [cell for cell in cells if not re.search(r"\w", cell)]


def _is_count(cell: str) -> bool:
    return is_number(cell) or bool(_PLACEHOLDER.fullmatch(cell))


def _missing(spellings: Sequence[str]) -> Reading:
    return {"missing": tuple(spellings)} if spellings else {}


def _filled(columns: Columns, titles: Sequence[str], coding: Coding) -> Iterator[Reading]:
    """Where a one is an id of its own, a mark or a rating, and a zero is left empty."""
    empty = set(filter(coding.is_unknown, set(chain.from_iterable(columns.values()))))
    if not empty:
        return
    known = {f: [cell for cell in cells if cell not in empty] for f, cells in columns.items()}
    notes = [
        field
        for field, cells in known.items()
        if not distinct(cells) or any(is_number(c) or not re.search(r"\d", c) for c in cells)
    ]
    ids = known.keys() - range(max(notes, default=-1) + 1)
    marks = {f for f, cells in known.items() if len({cell.lower() for cell in cells}) <= 1}
    ratings = {field for field, cells in known.items() if all(map(is_number, cells))}
    for kept in (ids, marks, ratings):
        cells = [cell.lower() for field in kept for cell in known[field]]
        sparse = 0 < len(cells) < sum(len(columns[field]) for field in kept)
        # A survey's export ticks each column with that answer's own words.
        alike = kept is not marks or len(set(cells)) <= max(2, len(cells) / 4)
        zeros = any(coding[cell] == FALSE for cell in set(cells))
        if sparse and alike and not zeros and 2 * len(kept) >= min(len(columns), 4):
            yield {"filled": True} | _drop(columns.keys() - kept, titles)
            return


def _pairs(columns: Columns, titles: Sequence[str], coding: Coding) -> Iterator[Reading]:
    """The first column with another, alone or with a value beside them."""
    fields = [field for field, cells in columns.items() if any(cells)]
    if len(fields) < 2:
        return
    left, pairs = columns[fields[0]], {"format": "pairs"}
    usual = [fields[1], fields[-1]] * (len(fields) <= _WIDEST_LOG)
    for right in dict.fromkeys(usual + _likeliest_key(left, {f: columns[f] for f in fields[1:]})):
        cells = list(zip(left, columns[right], strict=True))
        keys = not distinct(left) and 2 * len(set(cells)) > len(cells)
        keys &= any(coding[cell] == INVALID for cell in columns[right])
        keys &= not any(is_number(cell) and is_no_id(cell) for pair in cells[:9] for cell in pair)
        if len(fields) == 2 or (keys and (right == fields[1] or not is_number(cells[-1][1]))):
            others = set(fields[1:]) - {right}
            value = next((f for f in fields if f > right and is_number(columns[f][-1])), None)
            if gaps := [cell for cell in ("NA", "NULL") if cell in (*left, *columns[right])]:
                yield pairs | _drop(others, titles) | _missing(gaps)
            if value is not None and all(coding[cell] != INVALID for cell in columns[value]):
                yield pairs | _drop(others - {value}, titles)
            yield pairs | _drop(others, titles)
            if value is not None and not coding.converts and not distinct(columns[value][:50]):
                yield pairs | {"threshold": 0} | _drop(others - {value}, titles)


def _likeliest_key(left: Sequence[str], others: Columns) -> list[int]:
    """The column in which the most names come again beside another of the many on the left."""
    if not _MANY_KEYS < len(set(left)) < len(left):
        return []
    recurring = {}
    for field, cells in others.items():
        if not is_number(cells[-1]):
            beside = Counter(cell for _, cell in set(zip(left, cells, strict=True)))
            recurring[field] = sum(count > 1 for count in beside.values())
    best = sorted(recurring, key=lambda field: -recurring[field])[:1]
    return [field for field in best if recurring[field] > _MANY_KEYS]


def _other_marks(lists: list[list[str]], named: bool, separator: str) -> Iterator[Reading]:
    """`17,"milk,bread"` is hardly a pair if parts of the cells come again."""
    cells, width = {row[-1] for row in lists}, max(map(len, lists))
    if all(re.fullmatch("[01?]{2,}", cell) for cell in cells):
        yield {"separator": ""}
    for mark in ",;| ":
        parts = [part.strip(" '\"[]{}()") for cell in cells for part in cell.split(mark)]
        listing = 3 * sum(mark in row[-1] for row in lists) >= len(lists)
        alone = width <= 6 and sum(len(row) == width for row in lists) > len(lists) / 2
        if listing and alone and len(set(parts)) < 0.9 * len(parts) and (named or width == 1):
            names: Reading = {"row_names": True} if width > 1 else {}
            yield {"split": mark} | names | _drop(range(1, width - 1), ())
            return
    for mark in "\t;|,: ":
        if mark != separator and width == 1 and all(mark in row[0] for row in lists[-2:]):
            yield {"separator": mark}


def _transactions(lists: list[list[str]], sample: Sample, last_resort: bool) -> Iterator[Reading]:
    reading: Reading = {"format": "transactions"}
    ends = {row[-1] for row in lists if len(row) > 2 and row[-1] == row[-2]}
    if len(ends) == 1 == len(set(map(len, lists))):  # padding, such as 0 or None
        shorter = [[cell for cell in row if cell not in ends] for row in lists]
        if all(map(distinct, shorter)):
            yield reading | _missing(list(ends))
    measured = any(
        is_number(cell) and not numbers([cell]) for row in lists[:9] for cell in row[:99]
    )
    repeating = 2 * sum(not distinct(row) for row in lists) > len(lists)
    if last_resort or not (measured or repeating):
        if not sample.options.drop and sample.options.row_names is None and not measured:
            leading = leading_fields(lists, sample.text.separator, True)
            yield from (reading | more for more in leading)
        yield reading


def _drop(fields: Collection[int], titles: Sequence[str]) -> Reading:
    """As ranges. A single number would mean the column of that name, if there is one."""
    runs = groupby(enumerate(sorted(fields)), lambda each: each[1] - each[0])
    spans = [[field + 1 for _, field in run] for _, run in runs]
    joined = ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
    if joined.isdecimal() and joined in titles and (count_up(titles) or not numbers(titles)):
        joined = f"{joined}-{joined}"
    return {"drop": (joined,)} if joined else {}
