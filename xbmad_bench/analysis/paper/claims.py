"""Judges the paper's claims by our own results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from xbmad_bench.analysis.paper.agreement import RELATIVE_SLACK, STANDARD_ERRORS
from xbmad_bench.analysis.paper.published import (
    AS_DESCRIBED,
    AS_RUN,
    BLOCKS,
    HILLCLIMBERS,
    RANKED_METRICS,
    published,
)
from xbmad_bench.analysis.ranking import ALPHA, Ranking, rank
from xbmad_bench.analysis.summary import BLOCK, METRICS, unfinished
from xbmad_bench.wording import counted

Verdict: TypeAlias = Literal["holds", "does not hold", "not judged"]
#: The largest k that passes for "near 32". Chess has GF(2) rank 39.
NEAR_32 = 40
#: The steepest growth of runtime, as a power of k, that passes for "about linear".
ABOUT_LINEAR = 1.25
LOW_SECONDS = 60


class Finding(NamedTuple):
    holds: bool | None
    measured: str
    partial: bool = False


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    verdict: Verdict
    #: The verdict rests on fewer data sets or ranks than the claim is about.
    partial: bool
    #: Our figures, or what the run lacks.
    measured: str


def _claim(name: str, statement: str, finding: Finding) -> Claim:
    holds, measured, partial = finding
    if holds is None:
        return Claim(name, statement, "not judged", False, measured)
    return Claim(name, statement, "holds" if holds else "does not hold", bool(partial), measured)


def _best_rank(rankings: Sequence[Ranking]) -> Finding:
    parts, best = [], True
    for each in rankings:
        own, others = each.mean_ranks["xbmad"], each.mean_ranks.drop("xbmad")
        best &= bool(own < others.iloc[0])
        parts.append(
            f"{METRICS[each.metric].label}: xbmad {own:.2f}, best other {others.index[0]} "
            f"{others.iloc[0]:.2f}."
        )
    blocks = len(rankings[0].ranks)
    return Finding(best, f"Mean ranks over {blocks} blocks. {' '.join(parts)}", blocks < BLOCKS)


def _significant_lead(ranking: Ranking) -> Finding:
    ranks, blocks = ranking.mean_ranks, len(ranking.ranks)
    leads = ranks.drop(["xbmad", *HILLCLIMBERS], errors="ignore") - ranks["xbmad"]
    measured = (
        f"Its smallest lead in mean rank is {leads.iloc[0]:.2f}, over {leads.index[0]}; "
        f"the critical difference for {blocks} blocks is {ranking.critical_difference:.2f}."
    )
    holds = bool(leads.iloc[0] > ranking.critical_difference and ranking.significant)
    if not holds and blocks < BLOCKS:
        return Finding(None, f"{measured} It takes all {BLOCKS} blocks to refute the claim.")
    return Finding(holds, measured, blocks < BLOCKS)


def _ranking_claims(
    cases: pd.DataFrame, field: Sequence[str], prefix: str, lead: str
) -> list[Claim]:
    entered = cases[cases["algorithm"].isin(field)]
    rankings = [rank(entered, metric) for metric in RANKED_METRICS]
    lacking = [name for name in field if name not in rankings[0].ranks]
    obstacle = rankings[0].obstacle or rankings[1].obstacle
    if lacking:
        reason = f"The run lacks {', '.join(lacking)}."
        if not obstacle and "xbmad" not in lacking:
            reason += f" {_best_rank(rankings).measured}"
        findings = [Finding(None, reason)] + 2 * [Finding(None, "It needs all nine algorithms.")]
    elif obstacle:
        findings = 3 * [Finding(None, f"There is no ranking: {obstacle}.")]
    else:
        findings = [_best_rank(rankings), *map(_significant_lead, rankings)]
    better = f"{lead}XBMAD is significantly better than all but hillclimbing"
    statements = {
        "best-rank": f"{lead}XBMAD has the best mean rank in error and in F1.",
        "significant-error": f"{better} in error.",
        "significant-f1": f"{better} in F1.",
    }
    return [
        _claim(prefix + name, statement, finding)
        for (name, statement), finding in zip(statements.items(), findings, strict=True)
    ]


def _pairs(cases: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """The blocks that both algorithms have, with the second's columns ending in `_other`."""
    ours, theirs = (cases[cases["algorithm"] == name] for name in (first, second))
    return ours.merge(theirs, on=BLOCK, suffixes=("", "_other"))


def _digits(cases: pd.DataFrame) -> Finding:
    pairs = _pairs(cases[cases["dataset"] == "digits"], "hillclimb-or", "xbmad")
    if pairs.empty:
        return Finding(None, "It needs xbmad and hillclimb-or on digits.")
    variance = (
        pairs["error_sd"] ** 2 / pairs["ok"] + pairs["error_sd_other"] ** 2 / pairs["ok_other"]
    )
    margin = STANDARD_ERRORS * variance.fillna(0) ** 0.5 + RELATIVE_SLACK * pairs["error_other"]
    as_good = pairs["error"] <= pairs["error_other"] + margin
    last = pairs.iloc[-1]
    return Finding(
        bool(as_good.all()),
        f"Its error is equal or lower at {as_good.sum()} of {len(pairs)} ranks. At k = {last['k']} "
        f"it is {last['error']:.4f}, against {last['error_other']:.4f}.",
        len(pairs) < published().query("dataset == 'digits'")["k"].nunique(),
    )


def _chess(xbmad: pd.DataFrame) -> Finding:
    chess = xbmad[xbmad["dataset"] == "chess"].set_index("k")["error"]
    near = chess.loc[32:NEAR_32]
    if near.empty:
        return Finding(None, "It needs xbmad on chess at k = 32.")
    errors = " and ".join(f"{error:.2g} at k = {k}" for k, error in chess.loc[32:].items())
    return Finding(
        bool(near.eq(0).any()),
        f"Its error is {errors}. The matrix has GF(2) rank 39, so no smaller k can be lossless.",
    )


def _lossless(xbmad: pd.DataFrame) -> Finding:
    first = xbmad[xbmad["error"] == 0].groupby("dataset")["k"].min()
    if first.empty:
        return Finding(None, "The run has no k large enough to show it.")
    cases = ", ".join(f"{name} at k = {k}" for name, k in first.items())
    measured = f"Every seed is lossless on {cases}."
    if others := xbmad["dataset"].nunique() - len(first):
        measured += f" On {counted(others, 'other data set')} the run stops before that."
    return Finding(True, measured, len(first) < published()["dataset"].nunique())


def _runtime(xbmad: pd.DataFrame) -> Finding:
    # At small k the cost of packing the matrix hides the growth.
    largest = xbmad[xbmad["seconds"] > 0].groupby("dataset").tail(3)
    powers = [
        np.polyfit(np.log(each["k"]), np.log(each["seconds"]), 1)[0]
        for _, each in largest.groupby("dataset")
        if len(each) == 3
    ]
    if not powers:
        return Finding(None, "It needs xbmad at three ranks of one data set.")
    power, slowest = float(np.median(powers)), float(xbmad["seconds"].max())
    return Finding(
        power <= ABOUT_LINEAR and slowest <= LOW_SECONDS,
        f"Its slowest case takes {slowest:.2g} s a fit. Over each data set's three largest k, "
        f"time grows as k^{power:.2f} (median of {len(powers)}); "
        f"up to k^{ABOUT_LINEAR} passes.",
        len(xbmad) < BLOCKS,
    )


def _xor_against_or(cases: pd.DataFrame) -> Finding:
    pairs = _pairs(cases, "search-xor", "search-or")
    if pairs.empty:
        return Finding(None, "It needs search-xor and search-or.")
    lead = (pairs["error_other"] - pairs["error"]).round(10)
    wins, losses = int(lead.gt(0).sum()), int(lead.lt(0).sum())
    p = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
    partial = len(pairs) < BLOCKS
    return Finding(
        None if partial and p >= ALPHA else bool(p < ALPHA and wins > losses),
        f"search-xor has the lower error in {wins} of {len(pairs)} cases and search-or in "
        f"{losses}; sign test p = {p:.2g}.",
        partial,
    )


def judge_claims(every_case: pd.DataFrame) -> list[Claim]:
    """Verdicts from the cases on the paper's matrices at default options.

    A run with the repaired baselines also gets verdicts on whether the conclusion survives them.
    """
    cases = every_case[unfinished(every_case) == 0]
    xbmad = cases[cases["algorithm"] == "xbmad"]
    blocks = published()[BLOCK].drop_duplicates()
    in_paper = every_case.merge(blocks)
    claims = [
        *_ranking_claims(in_paper, AS_RUN, "", ""),
        _claim("digits", "On Digits, OR hillclimbing is as good or better.", _digits(cases)),
        _claim("chess", "XBMAD becomes lossless on Chess near k = 32.", _chess(xbmad)),
        _claim("lossless", "XBMAD is lossless for large enough k.", _lossless(xbmad)),
        _claim("runtime", "XBMAD's runtime is low and about linear in k.", _runtime(xbmad)),
    ]
    present = set(every_case["algorithm"])
    if present & (set(AS_DESCRIBED) - {*AS_RUN, *HILLCLIMBERS}):
        claims += _ranking_claims(in_paper, AS_DESCRIBED, "fair-", "Against fair baselines, ")
    if present & {"search-xor", "search-or"}:
        statement = "XOR beats OR when the same search runs in both algebras."
        claims.append(_claim("fair-xor-or", statement, _xor_against_or(cases.merge(blocks))))
    return claims
