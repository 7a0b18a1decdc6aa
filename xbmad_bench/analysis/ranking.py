"""Mean ranks with the Friedman and Nemenyi tests, and pairs with Wilcoxon's and Holm's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import inf, sqrt
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from xbmad_bench.analysis.summary import BLOCK, CASE, METRICS, comparable, late
from xbmad_bench.wording import counted

#: "cells", as the paper has it, makes a block of each (data set, k) pair.
Blocks: TypeAlias = Literal["cells", "datasets"]
Statistic: TypeAlias = Literal["mean", "median"]
ALPHA = 0.05
_FEW_BLOCKS = 13


@dataclass(frozen=True, eq=False)
class Ranking:
    """Algorithms ranked within blocks, with rank 1 the best."""

    metric: str
    blocks: Blocks
    statistic: Statistic
    alpha: float
    #: Blocks by algorithms, with no gaps, and signed so that lower is better.
    costs: pd.DataFrame
    #: Sentences on how fits were counted, the missing ones above all.
    treatment: tuple[str, ...]
    #: A data set gives more than one of the blocks.
    dependent: bool

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self.costs.rank(axis=1)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        return self.ranks.mean().sort_values(kind="stable")

    @property
    def unit(self) -> str:
        """What a block is."""
        if self.blocks == "datasets":
            return "data set"
        budgeted = self.costs.index.get_level_values("budget").to_numpy().any()
        return "(data set, k, budget) triple" if budgeted else "(data set, k) pair"

    @property
    def obstacle(self) -> str | None:
        """Why the Friedman test cannot be made, if it cannot."""
        blocks, algorithms = self.ranks.shape
        if algorithms < 3:
            return f"it needs at least 3 algorithms with results, and there are {algorithms}"
        if blocks < 2:
            return (
                f"it needs at least 2 {self.unit}s that every algorithm has run, and has {blocks}"
            )
        if self.ranks.nunique(axis=1).max() == 1:
            return "all algorithms tie in every block"
        return None

    @cached_property
    def friedman_p(self) -> float:
        return float(stats.friedmanchisquare(*self.ranks.to_numpy().T).pvalue)

    @property
    def significant(self) -> bool:
        return self.friedman_p < self.alpha

    @cached_property
    def critical_difference(self) -> float:
        blocks, algorithms = self.ranks.shape
        quantile = float(stats.studentized_range.isf(self.alpha, algorithms, inf))
        return quantile * sqrt(algorithms * (algorithms + 1) / (12 * blocks))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each algorithm against each other. Holm's correction covers all pairs."""
        costs = {name: self.costs[name].to_numpy() for name in self.mean_ranks.index}
        rows = []
        for first, second in combinations(costs, 2):
            lead = (costs[second] - costs[first]).round(12)
            counts = [int(each.sum()) for each in (lead > 0, lead == 0, lead < 0)]
            rows.append((first, second, *counts, _wilcoxon(lead[lead != 0])))
        table = pd.DataFrame(rows, columns=["algorithm", "other", "wins", "ties", "losses", "p"])
        rising = table["p"].sort_values()
        table["p_holm"] = (rising * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
        mirror = {"algorithm": "other", "other": "algorithm", "wins": "losses", "losses": "wins"}
        both = pd.concat([table, table.rename(columns=mirror)])
        return both.sort_values(["algorithm", "other"], key=lambda n: n.map(self.mean_ranks))

    @property
    def pairs_remarks(self) -> list[str]:
        """The sentences that go with `pairs`."""
        test = "p is from Wilcoxon's signed-rank test, with Holm's correction over all pairs."
        blocks, pairs = len(self.costs), len(self.pairs) // 2
        if pairs * 2.0 ** (1 - blocks) >= self.alpha:  # the p of winning every block
            test += (
                f" With {counted(blocks, 'block')} and {counted(pairs, 'pair')}, "
                f"none can be below {self.alpha:g}."
            )
        return [test, *self.treatment]

    @property
    def basis(self) -> str:
        """Two sentences on the blocks and the seeds."""
        how = "; the results on each are averaged" * (self.blocks == "datasets")
        how += "; those of one data set are dependent" * self.dependent
        blocks = counted(len(self.ranks), self.unit)
        return f"Blocks: {blocks}{how}. Ranked by the {self.statistic} over seeds."

    def describe(self) -> list[str]:
        """Sentences that state the blocks, the level, the test's outcome and the missing fits."""
        p = "< 1e-300" if self.friedman_p < 1e-300 else f"= {self.friedman_p:.3g}"
        doubt = "" if self.significant else ": not significant, so the order may be chance"
        return [
            self.basis,
            f"Friedman p {p}{doubt}. Nemenyi critical difference (CD) "
            f"{self.critical_difference:.2f} at alpha = {self.alpha:g}.",
            " ".join(self.treatment),
        ]


def _wilcoxon(differences: np.ndarray) -> float:
    """Two-sided, of differences that are not zero."""
    if (count := len(differences)) > _FEW_BLOCKS:
        return float(stats.wilcoxon(differences).pvalue)
    # With ties scipy also tries every choice of signs, but takes half a second for each pair.
    ranks = stats.rankdata(abs(differences))
    signs = np.arange(2**count)[:, None] >> np.arange(count) & 1
    return float((abs((2 * signs - 1) @ ranks) >= abs(np.sign(differences) @ ranks)).mean())


def rank(
    cases: pd.DataFrame,
    metric: str,
    blocks: Blocks = "cells",
    statistic: Statistic = "mean",
    alpha: float = ALPHA,
    families: Mapping[str, str] = {},
) -> Ranking:
    """Rank the cases by `metric`. Data sets with one name in `families` count as one."""
    facts = METRICS[metric]
    assert facts.worst is not None
    lost, overdue = cases["timeout"] + cases["failed"], late(cases)
    if statistic == "mean":
        values = (cases[metric].fillna(0) * cases["ok"] + facts.worst * lost) / (cases["ok"] + lost)
    else:
        values = cases[f"{metric}_median_all"].fillna(cases[f"{metric}_median"])
    scored = cases[CASE].assign(
        value=comparable(values.mask(overdue, facts.worst)), lost=lost, overdue=overdue
    )
    every_block = scored.set_index(CASE)["value"].unstack("algorithm").dropna(how="all")
    # Declining is not losing, so only blocks that all have run count. But an algorithm that is
    # not installed, or has barely started, must not cost all the blocks.
    table, left_out = every_block, []
    while len(table.columns) and len(table.dropna()) < min(2, len(every_block)):
        if len(table.columns) == 2 and len(table.dropna()):
            break
        left_out.append(str(table.count().idxmin()))
        table = table.drop(columns=left_out[-1])
    table = table.dropna()
    used = scored[scored["algorithm"].isin(table.columns)].merge(
        table.index.to_frame(index=False), on=BLOCK
    )

    treatment, worst = (
        [facts.meaning] * bool(facts.meaning),
        f"counts as {facts.worst:g}, the worst value.",
    )
    if count := int(used["lost"].sum()):
        treatment.append(f"Each fit that timed out or failed ({count:,} in all) {worst}")
    if count := int(used["overdue"].sum()):
        treatment.append(f"Each result that took longer than its budget ({count:,} in all) {worst}")
    if dropped := len(every_block) - len(table):
        absent = ", ".join(table.columns[every_block[table.columns].isna().any()])
        treatment.append(
            f"Left out, as skipped or not run by {absent}: {counted(dropped, 'block')}."
        )
    if left_out:
        treatment.append(f"Left out, as mostly skipped or not run: {', '.join(left_out)}.")
    names = table.index.get_level_values("dataset").map(lambda name: families.get(name) or name)
    if blocks == "datasets":
        table = table.groupby(names).mean().round(12)
    costs = table if facts.lower_is_better else -table
    sentences = tuple(treatment or ["No fit is missing."])
    dependent = blocks == "cells" and names.has_duplicates
    return Ranking(metric, blocks, statistic, alpha, costs, sentences, dependent)
