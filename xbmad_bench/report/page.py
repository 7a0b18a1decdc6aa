"""One self-contained HTML page for a run."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import asdict
from io import BytesIO

import jinja2
import pandas as pd

from xbmad_bench.analysis.paper.verification import verify
from xbmad_bench.analysis.records import beside_records
from xbmad_bench.analysis.summary import (
    UNFINISHED,
    Summary,
    caveats,
    seeds_in_words,
    settings_in_words,
    unfinished,
)
from xbmad_bench.output.inert import inert
from xbmad_bench.output.style import save
from xbmad_bench.report.comparisons import pairs_table, records_table, tally_table
from xbmad_bench.report.figures import (
    Drawing,
    all_curves,
    all_diagrams,
    all_rankings,
)
from xbmad_bench.report.grids import Table, table
from xbmad_bench.report.verdicts import comparison, verdict_in_words
from xbmad_bench.wording import counted

#: How many different failures are shown with their message.
_MESSAGES = 100


def _images(drawings: Iterable[Drawing]) -> list[tuple[str, str | None]]:
    """Each drawing's description and, if it has a figure, its SVG in base 64."""
    images = []
    for drawing in drawings:
        file = BytesIO()
        if drawing.sheet is not None:
            save(drawing.sheet.figure, file, "svg")
        images.append((drawing.description, b64encode(file.getvalue()).decode() or None))
    return images


def _case_table(cases: pd.DataFrame) -> Table:
    columns = {
        "dataset": "Data set",
        "k": "k:d",
        "budget": "Budget?:g",
        "algorithm": "Algorithm",
        "ok": "Finished:d",
        **{s: f"{word.capitalize()}:d" for s, word in UNFINISHED.items() if cases[s].any()},
        "rank": "Rank used:.1f",
        "error": "Error:.5f",
        "error_sd": "Error SD:.5f",
        "errors": "Wrong cells?:,.1f",
        "test_error": "On hidden cells?:.5f",
        "clean_error": "Noise-free?:.5f",
        "recovered": "Recovered?:.1f",
        "f1": "F1:.4f",
        "precision": "Precision:.4f",
        "recall": "Recall:.4f",
        "seconds": "Seconds:.3g",
    }
    return table(
        "Means over the finished seeds",
        cases.assign(budget=cases["budget"].where(cases["budget"] > 0)),
        columns,
    )


def _failures(lost: pd.DataFrame) -> pd.DataFrame:
    """A row for each different message, with its count and its first fit."""
    groups = lost.groupby(["status", "algorithm", "dataset", "message"], as_index=False)
    return groups.agg(fits=("k", "size"), k=("k", "first"), seed=("seed", "first"))


def _provenance(summary: Summary) -> list[Table]:
    notes = caveats(summary)
    algorithms = [
        asdict(each)
        | {"name": name, "note": notes.get(name)}
        | {"options": settings_in_words(each.options.items())}
        for name, each in summary.algorithms.items()
    ]
    datasets = [
        asdict(each) | {"name": name, "paper": "yes" if each.paper else "no"}
        for name, each in summary.datasets.items()
    ]
    words = {key: key.capitalize() for key in ("name", "algebra", "options", "source", "note")}
    counts = {key: f"{key.capitalize()}:,d" for key in ("rows", "columns", "ones", "unknown")}
    origin = {"paper": "The paper's", "fingerprint": "SHA-256"}
    return [
        table("Algorithms", pd.DataFrame(algorithms), words),
        table("Data sets", pd.DataFrame(datasets), {"name": "Name", **counts, **origin}),
    ]


def _visible(value: object) -> object:
    """A macro's output is a subclass of `str`, and has been through here already."""
    return inert(value) if type(value) is str else value


def render(summary: Summary) -> str:
    cases, rankings, records = summary.cases, all_rankings(summary), beside_records(summary)
    found = verify(summary)
    tables, notes = comparison(found, all_cases=True)
    sizes = [
        counted(cases["dataset"].nunique(), "data set"),
        counted(cases["algorithm"].nunique(), "algorithm"),
        seeds_in_words(cases),
        counted(int((cases["ok"] + unfinished(cases)).sum()), "fit"),
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("xbmad_bench.report", "."),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        summary=summary,
        sizes=sizes,
        found=found,
        claims=[(claim, verdict_in_words(claim)) for claim in found.claims],
        comparison=tables,
        notes=notes,
        diagrams=_images(all_diagrams(summary, rankings)),
        records=[tally_table(records), records_table(records)] if len(records) else [],
        pairs=[(each, pairs_table(each, each.pairs)) for each in rankings if len(each.pairs)],
        curves=_images(all_curves(summary, overlay=False)),
        cases=_case_table(cases),
        lost=int(unfinished(cases).sum()),
        failures=list(_failures(summary.failures).itertuples()),
        most_failures=_MESSAGES,
        provenance=_provenance(summary),
    )
