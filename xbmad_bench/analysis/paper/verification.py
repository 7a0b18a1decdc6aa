"""Everything that `verify` finds, computed once for the terminal, the JSON file and the page."""

import msgspec
import pandas as pd

from xbmad_bench.analysis.paper.agreement import Agreement, compare_cases, judge_algorithms
from xbmad_bench.analysis.paper.claims import Claim, judge_claims
from xbmad_bench.analysis.paper.published import AS_RUN, RANKED_METRICS, published, under_protocol
from xbmad_bench.analysis.ranking import rank
from xbmad_bench.analysis.summary import BLOCK, CASE, Summary, caveats, losses
from xbmad_bench.wording import counted


class Verification(msgspec.Struct, frozen=True, eq=False):
    passed: bool
    conclusion: str
    #: What the run lacks, and what was not compared.
    remarks: list[str]
    algorithms: list[Agreement]
    #: Our mean ranks and the published ones, over the same algorithms and blocks.
    mean_ranks: pd.DataFrame
    ranked_blocks: int
    claims: list[Claim]
    caveats: dict[str, str]
    cases: pd.DataFrame = msgspec.field(name="cells")

    @property
    def concerns_the_paper(self) -> bool:
        return bool(self.algorithms) or any(c.verdict != "not judged" for c in self.claims)

    def json(self) -> bytes:
        encoded = msgspec.json.encode(self, enc_hook=lambda table: table.to_dict("records"))
        return msgspec.json.format(encoded, indent=1) + b"\n"


def _beside_published(cases: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    cases = cases.merge(published()[CASE])
    columns, blocks = {}, 0
    for metric in RANKED_METRICS:
        ours = rank(cases, metric)
        if ours.ranks.empty or len(ours.mean_ranks) < 2:
            break
        same = published().merge(ours.ranks.index.to_frame(index=False), on=BLOCK)
        same = same[same["algorithm"].isin(ours.ranks.columns)]
        columns[metric] = ours.mean_ranks
        columns[f"{metric}_published"] = rank(
            same.assign(ok=1, timeout=0, failed=0), metric
        ).mean_ranks
        blocks = len(ours.ranks)
    table = pd.DataFrame(columns).rename_axis("algorithm").reset_index()
    return (table.sort_values("error") if columns else table), blocks


def _conclusion(algorithms: list[Agreement]) -> tuple[bool, str]:
    compared = sum(each.compared for each in algorithms)
    if missing := [each.algorithm for each in algorithms if each.verdict == "misses"]:
        return False, f"Our results miss the published ones for {', '.join(missing)}."
    if not compared:
        return False, (
            "There is nothing to compare. That takes finished fits of one of the paper's "
            "algorithms, at its default options, on one of the paper's matrices and ranks."
        )
    agreeing = sum(each.verdict == "agrees" for each in algorithms)
    return True, (
        f"Our results agree with the published ones: {counted(agreeing, 'algorithm')}, "
        f"{compared} of the {published()['finished'].sum()} published cases compared."
    )


def _not_compared(summary: Summary, cases: pd.DataFrame) -> list[str]:
    datasets = set(published()["dataset"])
    reasons = {
        "their options are changed": [
            name
            for name, each in summary.algorithms.items()
            if name in AS_RUN and not each.default_options
        ],
        "they are not the paper's matrices": [
            name for name, each in summary.datasets.items() if name in datasets and not each.paper
        ],
    }
    if number := int(cases["verdict"].isin(["timeout", "skipped"]).sum()):
        reasons["fits timed out or were skipped"] = [counted(number, "case")]
    return [f"Not compared, as {why}: {', '.join(what)}." for why, what in reasons.items() if what]


def verify(summary: Summary) -> Verification:
    eligible = under_protocol(summary.cases, summary)
    cases = compare_cases(eligible)
    algorithms = judge_algorithms(cases)
    remarks = [*summary.remarks, losses(summary.cases), *_not_compared(summary, cases)]
    return Verification(
        *_conclusion(algorithms),
        [each for each in remarks if each],
        algorithms,
        *_beside_published(eligible),
        judge_claims(eligible),
        caveats(summary),
        cases,
    )
