"""Sets each algorithm's results beside the best that we know of."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from xbmad_bench.analysis.summary import Summary
from xbmad_bench.experiment.records import Record, records_on

TASKS = ("errors", "from-below", "exact-cover")
VERDICTS = ("beaten", "met", "missed")
_COLUMNS = (
    *("dataset", "k", "algorithm", "errors", "record", "task", "best", "gap", "verdict"),
    *("mean", "sd", "seeds", "seconds", "budget", "planted", "least_k", "proven"),
    *("claimed_optimal", "holder", "source"),
)
_OPTIONAL = ("errors", "best", "gap", "mean", "sd", "budget", "planted", "least_k")


def beside_records(summary: Summary) -> pd.DataFrame:
    """A row per record and algorithm. In an exact cover, `best` and `record` count factors."""
    cases = summary.cases
    covering = set(cases["algorithm"][cases["extra"] > 0])
    # Only its results tell whether a user's algorithm keeps off the zeros.
    from_below = {
        name
        for name, facts in summary.algorithms.items()
        if name not in covering and (facts.guest or facts.from_below)
    }
    rows: list[dict[str, Any]] = []
    for name, dataset in summary.datasets.items():
        if records := records_on(dataset.fingerprint):
            groups = cases[cases["dataset"] == name].groupby(["algorithm", "budget"])
            for _, group in groups:
                own = list(group.itertuples())
                algebra = summary.algorithms[str(own[0].algorithm)].algebra
                for record in records:
                    rows += _rows(record, own, algebra, own[0].algorithm in from_below)
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(dict.fromkeys(_OPTIONAL, float))
    return table.sort_values(
        "task", key=lambda t: t.map(TASKS.index), kind="stable", ignore_index=True
    )


def _rows(
    record: Record, cases: list[Any], algebra: str, from_below: bool
) -> Iterator[dict[str, Any]]:
    """The row, if there is one, for one algorithm's cases on the record's matrix."""
    if record.task == "exact-cover":
        tried = [each for each in cases if each.k >= record.k or each.exact_rank >= 0]
    else:
        tried = [each for each in cases if each.k == record.k]
    if not (tried := [each for each in tried if each.ok or each.timeout or each.failed]):
        return
    column = {"errors": "errors_min", "from-below": "from_below", "exact-cover": "exact_rank"}
    case = min(tried, key=lambda each: _last_if_none(getattr(each, column[record.task])))
    best = getattr(case, column[record.task])
    verdict = record.verdict(best)
    if algebra != "or":
        verdict = "other algebra"
    elif case.rank_max > case.k and record.task != "exact-cover":
        verdict = "rank above k"
    if (
        record.task == "from-below"
        and verdict not in VERDICTS[: 2 + (from_below and bool(case.ok))]
    ):
        return
    row = {
        **{name: getattr(case, name) for name in ("dataset", "k", "algorithm", "seconds")},
        **{name: getattr(record, name) for name in ("task", "planted", "holder", "source")},
        "errors": best if record.task == "from-below" else case.errors_min,
        "record": record.value,
        "best": best,
        "gap": best - record.value,
        "verdict": verdict,
        "seeds": case.ok,
        "budget": case.budget or None,
        "claimed_optimal": "yes" if record.claimed_optimal else None,
    }
    if record.task == "exact-cover":
        row["least_k"] = least = pd.Series([each.least_k for each in cases]).max()
        row["proven"] = "yes" if best == least and algebra == "or" else None
        row["mean"] = case.rank if case.errors_max == 0 else None
    elif record.task == "errors" or case.extra == 0:
        row |= {"mean": case.errors, "sd": case.errors_sd}
    yield row


def _last_if_none(value: float) -> float:
    return float("inf") if pd.isna(value) else value


def tally(records: pd.DataFrame) -> pd.DataFrame:
    """A row per task, algorithm and budget: its records by verdict, and its proven covers."""
    judged = records[records["verdict"].isin(VERDICTS)]
    counts = {verdict: judged["verdict"] == verdict for verdict in VERDICTS}
    table = judged[["task", "algorithm", "budget"]].assign(
        **counts, proven=judged["proven"] == "yes"
    )
    groups = table.groupby(["task", "algorithm", "budget"], sort=False, dropna=False)
    totals = groups.sum().reset_index()
    order = {
        "task": totals["task"].map(TASKS.index),
        # A share, so that running on fewer matrices is no advantage.
        "missed": totals["missed"] / totals[list(VERDICTS)].sum(axis=1),
        "beaten": -totals["beaten"],
    }
    return totals.loc[pd.DataFrame(order).sort_values(list(order), kind="stable").index]
