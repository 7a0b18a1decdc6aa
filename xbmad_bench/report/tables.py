"""The tables that `plot` writes, in CSV and LaTeX."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from pathlib import Path

import pandas as pd

from xbmad_bench.analysis.folders import write_summary, write_table
from xbmad_bench.analysis.ranking import Ranking
from xbmad_bench.analysis.records import VERDICTS, tally
from xbmad_bench.analysis.summary import (
    BLOCK,
    METRICS,
    UNFINISHED,
    Summary,
    caveats,
    comparable,
    late,
    losses,
    measured,
    remarks_on,
    seeds_in_words,
    unfinished,
)
from xbmad_bench.experiment.durations import format_duration
from xbmad_bench.report.comparisons import TASK_NAMES, leading_pairs
from xbmad_bench.report.latex import latex_text, numbered, raised, tabulate
from xbmad_bench.report.lines import as_run_remark, footnotes

_ALGORITHMS_ACROSS = 9
_RANKS = (
    *("metric", "statistic", "block", "algorithm", "mean_rank", "blocks", "alpha"),
    *("friedman_p", "critical_difference", "missing_fits", "note"),
)


def write_tables(
    summary: Summary,
    rankings: Sequence[Ranking],
    records: pd.DataFrame,
    folder: Path,
    for_print: bool = False,
) -> None:
    write_summary(summary, folder)
    tested, notes = [each for each in rankings if not each.obstacle], caveats(summary)
    rows = []
    for each in tested:
        test = [len(each.ranks), each.alpha, each.friedman_p, each.critical_difference]
        for name, value in each.mean_ranks.items():
            remarks = [" ".join(each.treatment), notes.get(str(name))]
            rows.append([each.metric, each.statistic, each.blocks, name, value, *test, *remarks])
    write_table(folder / "ranks.csv", pd.DataFrame(rows, columns=list(_RANKS)))
    pairs = pd.concat({(r.metric, r.statistic, r.blocks): r.pairs for r in rankings})
    write_table(folder / "pairs.csv", pairs.droplevel(3).rename_axis(_RANKS[:3]).reset_index())
    write_table(folder / "records.csv", records)

    latex = _Latex(summary, for_print)
    documents = {metric: latex.metric(metric) for metric in measured(summary.cases)}
    documents["ranks"] = "\n".join(map(latex.ranking, tested))
    documents["pairs"] = "\n".join(latex.pairs(each) for each in rankings if len(each.pairs))
    documents["records"] = "\n".join(
        latex.records(rows) for _, rows in records.groupby("task", sort=False)
    )
    for name, text in documents.items():
        (folder / f"{name}.tex").write_text(text, encoding="utf-8")


def _two_digits(seconds: float) -> str:
    decimals = 1 - floor(log10(seconds)) if 0 < seconds < 10 else 0
    return f"{seconds:.{decimals}f}"


def _counts(values: pd.Series) -> pd.Series:
    return values.map("{:,.0f}".format).mask(values.isna(), "--")


def _bold(text: pd.Series, where: pd.Series) -> pd.Series:
    return text.mask(where, r"\textbf{" + text + "}")


@dataclass(frozen=True)
class _Latex:
    summary: Summary
    for_print: bool

    def _labels(self, names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """The algorithms' names with their footnote marks, and the footnotes."""
        marks, notes = footnotes(names, caveats(self.summary))
        labels = {name: latex_text(name) + raised(mark) for name, mark in marks.items()}
        return labels, as_run_remark(marks) + numbered(notes)

    def _by_algorithm(
        self,
        caption: str,
        entries: pd.DataFrame,
        keys: dict[str, str],
        remarks: Iterable[str] = (),
        totals: Sequence[tuple[str, dict[str, str]]] = (),
    ) -> str:
        """A row for each value of the `keys` and a column per algorithm, which holds `text`."""
        if entries["budget"].gt(0).any():
            keys = keys | {"budget": "Budget"}
            budgets = entries["budget"].map(lambda each: format_duration(each) if each > 0 else "")
            entries = entries.assign(budget=budgets)
        order = pd.MultiIndex.from_frame(entries[list(keys)].drop_duplicates())
        table = entries.pivot(index=list(keys), columns="algorithm", values="text").reindex(order)
        labels, notes = self._labels(table.columns)
        names, parts = list(labels), []
        across = ceil(len(names) / ceil(len(names) / (_ALGORITHMS_ACROSS + 2 - len(keys))))
        for start in range(0, len(names), across):
            shown = names[start : start + across]
            # Breaking the names at their hyphens keeps the columns narrow.
            stacked = [labels[name].replace("-", r"-\\{}").replace(":", r":\\{}") for name in shown]
            rows = [[*keys.values(), *(rf"\shortstack[r]{{{name}}}" for name in stacked)]]
            for key, values in zip(order, table[shown].fillna("").to_numpy(), strict=True):
                rows.append([*(latex_text(str(each)) for each in key), *values])
            for place, (label, by_name) in enumerate(totals):
                heading = r"\midrule " * (place == 0) + label
                rows.append(
                    [heading, *[""] * (len(keys) - 1), *(by_name.get(n, "") for n in shown)]
                )
            ending = [*map(latex_text, remarks), *notes]
            wide = len(keys) + len(shown) > 5
            parts.append(tabulate(caption, rows, ending, self.for_print, wide=wide))
        return "\n".join(parts)

    def metric(self, metric: str) -> str:
        facts, cases = METRICS[metric], self.summary.cases
        means = comparable(cases[metric])
        real = cases["algorithm"].map(lambda n: self.summary.algorithms[n].algebra == "threshold")
        blocks = means.mask(real | late(cases)).groupby([cases[key] for key in BLOCK])
        best = (
            ~real
            & ~late(cases)
            & (means == blocks.transform("min" if facts.lower_is_better else "max"))
        )
        small = means[means > 0].median()  # a sparse matrix's errors need more digits
        digits = 1 if metric == "recovered" else max(4, 2 - floor(log10(small)) if small > 0 else 0)
        text = means.map(_two_digits if metric == "seconds" else f"{{:.{digits}f}}".format)
        text = _bold(text, best).mask(means.isna(), "--")
        marks = {status[0].upper(): cases[status] > 0 for status in UNFINISHED}
        for mark, where in (marks | {"L": late(cases)}).items():
            text = text.mask(where, text + raised(mark))

        label = facts.label + (facts.unit and f" in {facts.unit}")
        among = "Boolean method" if real.any() else "of all"
        caption = f"{label}: mean of {seeds_in_words(cases)}. The best {among} is bold."
        if unfinished(cases).any():
            caption += " T, F, S: fits timed out, failed or were skipped, and are left out."
        if late(cases).any():
            caption += " L: it took longer than its budget."
        remarks = [facts.meaning, *remarks_on(self.summary, metric), losses(cases)]
        keys = {"dataset": "Data set", "k": "$k$"}
        return self._by_algorithm(caption, cases.assign(text=text), keys, remarks)

    def records(self, records: pd.DataFrame) -> str:
        """Of one task."""
        task, verdict = records["task"].iloc[0], records["verdict"]
        text = _bold(_counts(records["best"]), verdict == "beaten")
        text = text.mask(verdict == "met", r"\underline{" + text + "}")
        text = text.mask(~verdict.isin(VERDICTS), "(" + text + ")")
        text = text.mask(records["proven"] == "yes", text + raised("P"))
        caption = (
            f"{TASK_NAMES[task]}: the best of each method's seeds, beside the best result that we "
            "know of. Bold beats that record, and underlined meets it."
        )
        if not verdict.isin(VERDICTS).all():
            caption += " In brackets: not in OR algebra, or above rank $k$."
        keys = {"dataset": "Data set", "k": "$k$", "record": "Record"}
        if task == "exact-cover":
            keys = {"dataset": "Data set", "planted": "Planted", "record": "Record"}
            caption += " P: proven to be the fewest. A dash: no exact cover was found."
        entries = records.assign(
            text=text,
            record=_counts(records["record"]),
            planted=_counts(records["planted"]).replace("--", ""),
        )
        counts = tally(records).groupby("algorithm")[list(VERDICTS)].sum().astype(str)
        totals = [
            (each.capitalize(), {str(n): v for n, v in counts[each].items()}) for each in VERDICTS
        ]
        holders = f"Records: {'; '.join(dict.fromkeys(records['source']))}."
        return self._by_algorithm(caption, entries, keys, [holders, *self.summary.remarks], totals)

    def ranking(self, ranking: Ranking) -> str:
        labels, notes = self._labels(ranking.mean_ranks.index)
        rows = [[labels[str(name)], f"{value:.2f}"] for name, value in ranking.mean_ranks.items()]
        caption = f"{METRICS[ranking.metric].label}: mean ranks. {' '.join(ranking.describe())}"
        header = ["Algorithm", "Mean rank"]
        return tabulate(latex_text(caption), [header, *rows], notes, self.for_print, wide=False)

    def pairs(self, ranking: Ranking) -> str:
        pairs = leading_pairs(self.summary, ranking)
        labels, notes = self._labels([*pairs["algorithm"], *pairs["other"]])
        p = _bold(pairs["p_holm"].map("{:.2g}".format), pairs["p_holm"] < ranking.alpha)
        names = [pairs[column].map(labels) for column in ("algorithm", "other")]
        columns = [*names, *(_counts(pairs[each]) for each in ("wins", "ties", "losses")), p]
        rows = [
            ["Algorithm", "Against", "Wins", "Ties", "Losses", "$p$"],
            *zip(*columns, strict=True),
        ]
        caption = " ".join(
            [
                f"{METRICS[ranking.metric].label}: pairs. {ranking.basis}",
                f"Bold is below {ranking.alpha:g}.",
                *ranking.pairs_remarks,
            ]
        )
        return tabulate(latex_text(caption), rows, notes, self.for_print, names=2, wide=False)
