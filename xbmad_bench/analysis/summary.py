"""Condenses a run's fits into cases, and says what a reader must know about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from xbmad_bench.experiment.facts import COLUMNS, AlgorithmFacts, DatasetFacts
from xbmad_bench.experiment.records import cover_rank
from xbmad_bench.experiment.results import Results
from xbmad_bench.wording import counted

#: In a table of cases, the budget 0 means none.
BLOCK = ["dataset", "k", "budget"]
CASE = [*BLOCK, "algorithm"]
#: The statuses of fits without a result, as a summary words them.
UNFINISHED = {"timeout": "timed out", "failed": "failed", "skipped": "skipped"}
#: A case is over its budget if it takes more than this multiple of it, plus these seconds.
LATENESS = 1.25, 0.005


@dataclass(frozen=True)
class Metric:
    noun: str
    lower_is_better: bool
    #: What a fit without a result counts as when algorithms are ranked. None: never ranked.
    worst: float | None = None
    unit: str = ""
    #: A sentence to go with its numbers.
    meaning: str = ""

    @property
    def label(self) -> str:
        return self.noun[0].upper() + self.noun[1:]


USUAL_METRICS = ("error", "f1", "precision", "recall", "seconds")
#: The studies' own come first, as they matter most where there are any.
METRICS = {
    "test_error": Metric("error on hidden cells", True, worst=1.0),
    "clean_error": Metric("noise-free error", True, worst=1.0),
    "recovered": Metric("factors recovered", False),
    "cover": Metric(
        "size of an exact cover",
        True,
        worst=1.0,
        meaning="A cover's size is its rank over the matrix's shorter side. A fit with errors "
        "counts as 1, like the cover that copies each line.",
    ),
    "error": Metric("error", True, worst=1.0),
    "f1": Metric("F1", False, worst=0.0),
    "precision": Metric("precision", False),
    "recall": Metric("recall", False),
    "seconds": Metric("runtime", True, unit="seconds"),
}


@dataclass(frozen=True, eq=False)
class Summary:
    """All that figures, tables and verdicts are made from: one run, or several joined."""

    name: str
    #: From `summarize`.
    cases: pd.DataFrame
    datasets: dict[str, DatasetFacts]
    algorithms: dict[str, AlgorithmFacts]
    #: Sentences on what it should hold and does not.
    remarks: list[str]
    provenance: list[dict[str, str]]
    #: The data sets that could not be had, with the reason.
    missing: dict[str, str] = field(default_factory=dict)
    #: The fits without a result, where they are at hand.
    failures: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(COLUMNS)))


def summary_of(results: Results) -> Summary:
    fits, remarks = results.fits, []
    if len(fits) < results.planned:
        remarks.append(f"The run is incomplete: {len(fits):,} of {results.planned:,} fits.")
    if results.missing:
        remarks.append(f"Data sets that could not be had: {', '.join(results.missing)}.")
    if results.outdated:
        remarks.append(f"Left out until run with their new code: {', '.join(results.outdated)}.")
    return Summary(
        results.name,
        summarize(fits, results.datasets),
        results.datasets,
        results.algorithms,
        remarks,
        results.provenance,
        results.missing,
        fits[fits["status"] != "ok"],
    )


def cover_task(table: pd.DataFrame, datasets: Mapping[str, DatasetFacts]) -> pd.Series:
    """For each fit or case, whether it is after an exact cover, so that its rank is the result."""
    sides = {name: cover_rank(facts) for name, facts in datasets.items()}
    return table["k"] == table["dataset"].map(sides).astype(float)


def summarize(fits: pd.DataFrame, datasets: Mapping[str, DatasetFacts] = {}) -> pd.DataFrame:
    """A row per case: its fits by status, and each metric's mean and spread over the `ok` ones."""
    size = (fits["rank"] / fits["k"]).where(fits["errors"] == 0, 1.0)
    fits = fits.assign(cover=size.clip(upper=1).where(cover_task(fits, datasets)))
    statuses = {status: fits["status"] == status for status in ("ok", *UNFINISHED)}
    counts = ["rank", "errors", "missed", "extra", "filled", "least_k", "majority_error"]
    measures = fits[[*METRICS, *counts]].where(statuses["ok"], axis=0)
    lost = statuses["timeout"] | statuses["failed"]
    ranked = {name: each.worst for name, each in METRICS.items() if each.worst is not None}
    table = fits[CASE].fillna({"budget": 0.0}).join(measures)
    groups = table.assign(
        **statuses,
        **{f"{name}_all": measures[name].mask(lost, worst) for name, worst in ranked.items()},
        from_below=measures["errors"].where(measures["extra"] == 0),
        exact_rank=measures["rank"].where(measures["errors"] == 0),
    ).groupby(CASE)
    columns = {status: groups[status].sum() for status in statuses}
    columns["rank"] = groups["rank"].mean()
    for metric in sorted([*METRICS, "errors"], key=lambda name: name not in USUAL_METRICS):
        columns[metric] = groups[metric].mean()
        columns[f"{metric}_sd"] = groups[metric].std()
        for statistic in ("median", "min", "max"):
            columns[f"{metric}_{statistic}"] = groups[metric].agg(statistic)
    columns |= {name: groups[name].mean() for name in ("majority_error", "missed", "extra")}
    columns |= {name: groups[name].max() for name in ("filled", "least_k")}
    columns |= {name: groups[name].min() for name in ("from_below", "exact_rank")}
    columns["rank_max"] = groups["rank"].max()
    any_lost = columns["timeout"] + columns["failed"] > 0
    for name in ranked:  # unlike a mean, this cannot be worked out from the other columns
        columns[f"{name}_median_all"] = groups[f"{name}_all"].median().where(any_lost)
    return pd.DataFrame(columns).reset_index()


def measured(cases: pd.DataFrame) -> list[str]:
    """The usual metrics, and those of the studies among the cases."""
    return [name for name in METRICS if name in USUAL_METRICS or cases[name].notna().any()]


def comparable(values: pd.Series) -> pd.Series:
    """To six digits, as summary.csv has them, so that equal results from two folders tie."""
    return values.round(12).map("{:.6g}".format).astype(float)


def unfinished(cases: pd.DataFrame) -> pd.Series:
    """For each row, how many of its fits have no result."""
    return cases[list(UNFINISHED)].sum(axis=1)


def late(cases: pd.DataFrame) -> pd.Series:
    """For each row, whether its fits took longer than their budget."""
    return (cases["budget"] > 0) & (cases["seconds"] > LATENESS[0] * cases["budget"] + LATENESS[1])


def losses(cases: pd.DataFrame) -> str:
    """A sentence that counts each algorithm's fits without a result. Empty if there is none."""
    totals = cases.groupby("algorithm")[list(UNFINISHED)].sum()
    parts = [
        f"{name}: " + ", ".join(f"{row[s]:,} {word}" for s, word in UNFINISHED.items() if row[s])
        for name, row in totals[unfinished(totals) > 0].iterrows()
    ]
    return f"Fits without a result: {'; '.join(parts)}." if parts else ""


def seeds_in_words(cases: pd.DataFrame) -> str:
    fits = cases["ok"] + unfinished(cases)
    fewest, most = int(fits.min()), int(fits.max())
    return ("" if fewest == most else f"{fewest} to ") + counted(most, "seed")


def settings_in_words(options: Iterable[tuple[str, object]]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in options)


def remarks_on(summary: Summary, metric: str) -> list[str]:
    """The summary's remarks, and what else makes its results in the metric hard to compare."""
    cases, remarks = summary.cases, list(summary.remarks)
    processors = {
        machine.partition(",")[0]
        for each in summary.provenance
        for machine in (each.get("workers") or each.get("processor", "")).split("; ")
    }
    timed = metric == "seconds" or bool(cases["budget"].any())
    timed |= any(each.options.get("time") for each in summary.algorithms.values())
    if timed and len(processors) > 1:
        remarks.append("The fits ran on different machines, so their times do not compare.")
    studied = cases[cases["dataset"].isin([n for n, d in summary.datasets.items() if d.sweep])]
    seeds = (studied["ok"] + unfinished(studied)).groupby([studied[key] for key in BLOCK])
    if (seeds.nunique() > 1).any():
        remarks.append(
            "The algorithms ran different numbers of seeds. Where each seed has its own matrix or "
            "hidden cells, their means are of different data: run the same --seeds."
        )
    return remarks


def own_note(facts: AlgorithmFacts) -> str:
    real = "Real factors, thresholded: not a Boolean factorization."
    return facts.note or (real if facts.algebra == "threshold" else "")


def caveats(summary: Summary) -> dict[str, str]:
    """What to know when reading an algorithm's results, for those that need it."""
    filled = set(summary.cases["algorithm"][summary.cases["filled"] > 0])
    found = {}
    for name, facts in summary.algorithms.items():
        # A grid's labels show their own values.
        changed = [(key, value) for key, value in facts.changed.items() if f":{key}=" not in name]
        sentences = [
            own_note(facts),
            f"Run with {settings_in_words(changed)}." if changed else "",
            "It was given zeros for the unknown cells." if name in filled else "",
        ]
        if any(sentences):
            found[name] = " ".join(filter(None, sentences))
    return found
