"""A verification as tables of text, for the terminal and the page."""

from textwrap import fill

import pandas as pd

from xbmad_bench.analysis.paper.agreement import MEDIAN_TOLERANCE
from xbmad_bench.analysis.paper.claims import Claim
from xbmad_bench.analysis.paper.verification import Verification
from xbmad_bench.report.grids import Table, table
from xbmad_bench.report.lines import as_run_remark, footnotes
from xbmad_bench.wording import counted

_WIDTH = 100


def verdict_in_words(claim: Claim) -> str:
    return claim.verdict + (" on this part of the experiment" if claim.partial else "")


def comparison(found: Verification, all_cases: bool) -> tuple[list[Table], list[str]]:
    """The tables that compare our results with the published ones, and their footnotes."""
    if not found.algorithms:
        return [], []
    marks, notes = footnotes((each.algorithm for each in found.algorithms), found.caveats)
    labels = {name: name + (mark and f" [{mark}]") for name, mark in marks.items()}
    algorithms = pd.DataFrame(found.algorithms)
    tables = [
        table(
            "Mean error against the published results",
            algorithms.assign(algorithm=algorithms["algorithm"].map(labels)),
            {
                "algorithm": "Algorithm",
                "compared": "Cases:d",
                "agreeing": "Agree:d",
                "median_distance": "Median distance:.5f",
                "verdict": "Verdict",
                "reason": "Why",
            },
        )
    ]
    if found.ranked_blocks:
        ranks = found.mean_ranks
        gap = (ranks["error"] - ranks["error_published"]).abs().max()
        tables.append(
            table(
                f"Mean ranks over {counted(found.ranked_blocks, 'block')}: "
                f"in error, ours are within {gap:.2f} of the published",
                ranks.assign(algorithm=ranks["algorithm"].map(labels)),
                {
                    "algorithm": "Algorithm",
                    "error": "Error:.2f",
                    "error_published": "Published error:.2f",
                    "f1": "F1:.2f",
                    "f1_published": "Published F1:.2f",
                },
            )
        )
    cases = found.cases.sort_values(["algorithm", "dataset", "k"])
    tolerated = cases["algorithm"].isin(list(MEDIAN_TOLERANCE)) & (cases["verdict"] == "misses")
    groups = {
        "Cases that miss": cases["verdict"].isin(["misses", "failed"]) & ~tolerated,
        "Cases that miss, where only the median distance is judged": tolerated,
        "Cases that were not compared": cases["verdict"].isin(["timeout", "skipped"]),
        "Cases that agree": (cases["verdict"] == "agrees") & all_cases,
    }
    columns = {
        "algorithm": "Algorithm",
        "dataset": "Data set",
        "k": "k:d",
        "ok": "Seeds:d",
        "error": "Ours:.5f",
        "published": "Published:.5f",
        "difference": "Difference:+.5f",
        "tolerance": "Tolerance:.5f",
        "verdict": "Verdict",
    }
    tables += [table(title, cases[rows], columns) for title, rows in groups.items() if rows.any()]
    return tables, as_run_remark(marks) + [f"[{mark}] {note}" for mark, note in notes.items()]


def as_text(found: Verification, all_cases: bool) -> str:
    """All but the conclusion."""
    tables, notes = comparison(found, all_cases)
    sections = [[each.title, *each.aligned()] for each in tables]
    sections.append([fill(note, _WIDTH, subsequent_indent="    ") for note in notes])
    claims = ["The paper's claims, judged by our results (a false claim is not a miss)"]
    for claim in found.claims:
        claims.append(f"- {claim.statement} {verdict_in_words(claim).capitalize()}.")
        claims.append(fill(claim.measured, _WIDTH, initial_indent="    ", subsequent_indent="    "))
    sections += [claims * found.concerns_the_paper, found.remarks]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
