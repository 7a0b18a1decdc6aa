"""Records and pairwise tests as tables of text."""

from collections.abc import Iterable, Iterator

import pandas as pd

from xbmad_bench.analysis.ranking import Ranking
from xbmad_bench.analysis.records import tally
from xbmad_bench.analysis.summary import METRICS, Summary
from xbmad_bench.report.grids import Table, table

TASK_NAMES = {
    "errors": "Wrong cells",
    "from-below": "Wrong cells with no zero covered",
    "exact-cover": "Factors in an exact cover",
}


def leading_pairs(summary: Summary, ranking: Ranking) -> pd.DataFrame:
    """The pairs of the user's own algorithms or, without any, of the best one."""
    names = list(ranking.mean_ranks.index)
    leading = [name for name in names if summary.algorithms[name].guest] or names[:1]
    pairs = ranking.pairs[ranking.pairs["algorithm"].isin(leading)]
    both = pairs[["algorithm", "other"]].to_numpy()
    return pairs[~pd.Series(list(map(frozenset, both)), dtype=object).duplicated().to_numpy()]


def pairs_table(ranking: Ranking, pairs: pd.DataFrame) -> Table:
    columns = {
        "algorithm": "Algorithm",
        "other": "Against",
        **{name: f"{name.capitalize()}:d" for name in ("wins", "ties", "losses")},
        "p_holm": "p:.2g",
    }
    title = f"{METRICS[ranking.metric].label}, pair by pair. {ranking.basis}"
    return table(title, pairs, columns)


def tally_table(records: pd.DataFrame) -> Table:
    totals = tally(records)
    columns = {
        "task": "Task",
        "algorithm": "Algorithm",
        "budget": "Budget?:g",
        **{name: f"{name.capitalize()}:d" for name in ("beaten", "met", "missed")},
        "proven": "Proven?:.0f",
    }
    totals["proven"] = totals["proven"].where(totals["task"] == "exact-cover")
    return table("Records, which are in OR algebra, against the best of the seeds", totals, columns)


def records_table(records: pd.DataFrame) -> Table:
    columns = {
        "dataset": "Data set",
        "task": "Task",
        "k": "k:d",
        "budget": "Budget?:g",
        "algorithm": "Algorithm",
        "mean": "Mean:,.1f",
        "sd": "SD?:,.1f",
        "best": "Best:,.0f",
        "record": "Record:,d",
        "gap": "Gap:+,.0f",
        "verdict": "Verdict",
        "planted": "Planted?:,.0f",
        "least_k": "Lower bound?:,.0f",
        "proven": "Proven?",
        "holder": "Holder",
    }
    return table("Wrong cells or, in an exact cover, factors", records, columns)


def findings(summary: Summary, rankings: Iterable[Ranking], records: pd.DataFrame) -> Iterator[str]:
    """For the terminal: the leading pairs and the records' tally."""
    # A study's own metric comes first, unless it is measured on only a part of the run.
    ranking = max(rankings, key=lambda each: len(each.costs))
    if len(ranking.pairs):
        pairs = pairs_table(ranking, leading_pairs(summary, ranking))
        yield from ("", pairs.title, *pairs.aligned(), *ranking.pairs_remarks, "")
    if len((totals := tally_table(records)).rows):
        yield from (f"{totals.title}:", *totals.aligned(), "")
