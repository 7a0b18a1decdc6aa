"""The results that the paper's authors published.

Source: Wicker, Hua, Rebello, Pfahringer, "XOR-based Boolean Matrix Decomposition", ICDM 2019,
supplement at github.com/joergwicker/bmad. In `published.csv` the means come from its vector plots
and the standard deviations from its tables. Seconds were measured on the authors' machines.
"""

from functools import cache
from pathlib import Path

import pandas as pd

from xbmad_bench.analysis.summary import CASE, Summary

SEEDS = 100
#: The (data set, k) pairs of the experiment.
BLOCKS = 77
HILLCLIMBERS = ("hillclimb-or", "hillclimb-xor-2019", "hillclimb-xor")
_RIVALS = ("hillclimb-xor", "asso", "loc-iter", "dbp", "faststep", "primp", "panpal")
#: Those of the paper's critical-difference diagrams.
RANKED_METRICS = ("error", "f1")
#: The nine algorithms as they were run for the paper, and as their own authors describe them.
AS_RUN = ("xbmad", "hillclimb-or", *(f"{name}-2019" for name in _RIVALS))
AS_DESCRIBED = ("xbmad", "hillclimb-or", *_RIVALS)


@cache
def published() -> pd.DataFrame:
    """A row per case. One case did not finish: it has error 1, F1 0 and `finished` false."""
    table = pd.read_csv(Path(__file__).with_name("published.csv"))
    return table.assign(finished=table["seconds"].notna(), budget=0.0)


def under_protocol(cases: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    """The rows from the paper's own matrices, with unchanged options and no budget."""
    datasets = [name for name, each in summary.datasets.items() if each.paper]
    algorithms = [name for name, each in summary.algorithms.items() if each.default_options]
    kept = cases["dataset"].isin(datasets) & cases["algorithm"].isin(algorithms)
    return cases[kept & (cases["budget"] == 0)]


def counterparts(cases: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    """The published rows that some row of `cases` may be compared with."""
    return published().merge(under_protocol(cases, summary)[CASE].drop_duplicates())
