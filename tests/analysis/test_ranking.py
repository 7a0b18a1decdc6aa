import numpy as np
import pytest
import scikit_posthocs
from scipy import stats
from simulated import draw_fits, lose

from xbmad_bench.analysis.paper.published import AS_RUN, BLOCKS, published
from xbmad_bench.analysis.ranking import rank as rank_cases
from xbmad_bench.analysis.summary import losses, summarize
from xbmad_bench.experiment.facts import Fit
from xbmad_bench.experiment.results import fits_table


def rank(fits, *arguments, **keywords):
    return rank_cases(summarize(fits), *arguments, **keywords)


def fits_of(errors):
    """`errors[algorithm][k - 1]` lists the seeds' errors on one data set."""
    rows = [
        Fit("d", name, k, 0, "ok", error=error)
        for name, by_rank in errors.items()
        for k, seeds in enumerate(by_rank, 1)
        for error in seeds
    ]
    return fits_table(rows)


def test_published_table_is_complete():
    assert published()["algorithm"].value_counts().to_dict() == dict.fromkeys(AS_RUN, BLOCKS)
    unfinished = published().query("not finished")[["dataset", "k", "algorithm"]]
    assert unfinished.to_numpy().tolist() == [["digits", 128, "faststep-2019"]]


def test_published_means_give_the_published_mean_ranks():
    ranking = rank(draw_fits(), "error")
    assert ranking.mean_ranks.round(2).to_dict() == {
        "xbmad": 2.09,
        "hillclimb-or": 2.69,
        "dbp-2019": 3.92,
        "hillclimb-xor-2019": 3.94,
        "primp-2019": 4.66,
        "asso-2019": 5.92,
        "loc-iter-2019": 6.83,
        "panpal-2019": 7.00,
        "faststep-2019": 7.94,
    }
    assert round(ranking.critical_difference, 2) == 1.37
    assert ranking.significant


def test_higher_f1_ranks_better():
    ranks = rank(draw_fits(), "f1").mean_ranks
    assert ranks.index[0] == "xbmad"
    assert ranks[["xbmad", "dbp-2019"]].round(2).tolist() == [2.45, 3.81]


def test_one_block_per_data_set_is_stricter():
    ranking = rank(draw_fits(), "error", "datasets")
    assert len(ranking.ranks) == 12
    assert round(ranking.critical_difference, 2) == 3.47


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1])
def test_critical_difference_separates_the_same_pairs_as_nemenyi(alpha):
    ranking = rank(draw_fits(), "error", alpha=alpha)
    p = scikit_posthocs.posthoc_nemenyi_friedman(ranking.ranks)
    means = ranking.mean_ranks[p.index].to_numpy()
    assert np.array_equal(p < alpha, abs(means[:, None] - means) > ranking.critical_difference)


def test_median_ignores_a_bad_seed():
    fits = fits_of({"a": [[0.1, 0.1, 0.9]], "b": [[0.2, 0.2, 0.2]]})
    assert rank(fits, "error").mean_ranks.index[0] == "b"
    assert rank(fits, "error", statistic="median").mean_ranks.index[0] == "a"


def test_last_bits_do_not_break_a_tie():
    fits = fits_of({"a": [[0.1 + 0.2]], "b": [[0.3]]})
    assert rank(fits, "error").mean_ranks.tolist() == [1.5, 1.5]


@pytest.mark.parametrize("status", ["timeout", "failed"])
@pytest.mark.parametrize("metric", ["error", "f1"])
def test_a_missing_fit_ranks_last_and_keeps_its_block(status, metric):
    fits = lose(draw_fits(where="dataset == 'zoo'"), "algorithm == 'xbmad' and k == 16", status)
    ranking = rank(fits, metric)
    assert ranking.ranks.shape == (5, 9)
    assert ranking.ranks.loc[("zoo", 16, 0), "xbmad"] == 9
    assert "(1 in all)" in ranking.treatment[0]


def test_a_partial_run_ranks_what_all_have_and_says_so():
    fits = lose(draw_fits(where="finished"), "algorithm == 'panpal-2019'", "skipped")
    ranking = rank(fits.query("algorithm != 'primp-2019' or dataset == 'zoo'"), "error")
    assert ranking.ranks.shape == (5, 8)
    assert "by faststep-2019, primp-2019: 72 blocks." in ranking.describe()[-1]
    assert "mostly skipped or not run: panpal-2019." in ranking.describe()[-1]


@pytest.mark.parametrize("declined", [4, 7])
def test_declining_is_not_losing(declined):
    fits = fits_of({"good": 10 * [[0.1]], "fair": 10 * [[0.2]], "poor": 10 * [[0.4]]})
    ranking = rank(lose(fits, f"algorithm != 'poor' and k <= {declined}", "skipped"), "error")
    assert ranking.mean_ranks.to_dict() == {"good": 1, "fair": 2, "poor": 3}
    assert f"skipped or not run by fair, good: {declined} blocks" in ranking.describe()[-1]


def test_lost_seeds_count_in_the_mean_and_the_median():
    fits = fits_of({"a": [[0.1, 0.1, 0.3, 0.0]], "b": [[0.15]], "c": [[0.25]], "d": [[0.4]]})
    fits = lose(fits, "error == 0", "timeout")
    assert rank(fits, "error").ranks["a"].item() == 3  # 0.375
    assert rank(fits, "error", statistic="median").ranks["a"].item() == 2  # 0.2


def test_a_result_past_its_budget_ranks_last():
    fits = fits_of({"slow": [[0.1]], "quick": [[0.2]]}).assign(budget=1.0, seconds=[3.0, 1.01])
    ranking = rank(fits, "error")
    assert list(ranking.mean_ranks.index) == ["quick", "slow"]
    assert "longer than its budget (1 in all)" in ranking.treatment[0]


def test_the_members_of_a_sweep_are_one_data_set():
    fits = draw_fits(1, "dataset in ['zoo', 'car', 'chess']")
    assert len(rank(fits, "error", "datasets", families={"zoo": "a", "car": "a"}).ranks) == 2


def test_pairs_agree_with_scikit_posthocs():
    ranking = rank(draw_fits(), "f1")
    theirs = scikit_posthocs.posthoc_wilcoxon(
        ranking.costs.melt(), val_col="value", group_col="algorithm", p_adjust="holm"
    )
    assert len(ranking.pairs) == 72
    for pair in ranking.pairs.itertuples():
        assert pair.p_holm == pytest.approx(theirs.loc[pair.algorithm, pair.other], rel=0.02)
    f1 = published().pivot(index=["dataset", "k"], columns="algorithm", values="f1")
    first = ranking.pairs.set_index(["algorithm", "other"]).loc["dbp-2019", "xbmad"]
    assert first["wins"] == (f1["dbp-2019"] > f1["xbmad"]).sum()
    assert first[["wins", "ties", "losses"]].sum() == 77


@pytest.mark.parametrize(
    "leads", [[1, 2, 3, 4, 5, 6, 0], [1, 1, -1, 2, 2, 3, -3, 4], [0, 0], [1], [*range(-4, 17)]]
)
def test_two_algorithms_get_a_test(leads):
    fits = fits_of({"a": [[0.5] for _ in leads], "b": [[0.5 + each / 64] for each in leads]})
    (pair,) = rank(fits, "error").pairs.query("algorithm == 'a'").itertuples()
    assert (pair.wins, pair.ties) == (sum(each > 0 for each in leads), leads.count(0))
    decisive = [each for each in leads if each]
    assert pair.p_holm == pytest.approx(stats.wilcoxon(decisive).pvalue if len(decisive) > 1 else 1)


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ({}, "3 algorithms"),
        ({"a": [[1], [1]], "b": [[0], [0]]}, "3 algorithms"),
        ({"a": [[1]], "b": [[0]], "c": [[0]]}, "at least 2"),
        ({"a": [[0], [0]], "b": [[0], [0]], "c": [[0], [0]]}, "tie"),
    ],
)
def test_too_little_to_test_is_explained(errors, words):
    assert words in rank(fits_of(errors), "error").obstacle


def test_summary_averages_finished_fits_and_counts_the_others():
    fits = draw_fits(4, "dataset == 'zoo' and k == 1 and algorithm == 'xbmad'")
    fits["error"] = [0.1, 0.3, 0.0, 0.0]
    cases = summarize(lose(lose(fits, "seed == 2", "timeout"), "seed == 3", "failed"))
    row = cases.iloc[0]
    assert row[["ok", "timeout", "failed", "skipped"]].tolist() == [2, 1, 1, 0]
    assert row[["error", "error_sd", "error_max"]].tolist() == pytest.approx([0.2, 0.02**0.5, 0.3])
    assert losses(cases) == "Fits without a result: xbmad: 1 timed out, 1 failed."


@pytest.mark.parametrize(("least_k", "hopeless"), [(1, False), (2, True)])
def test_pairs_say_when_no_p_can_be_significant(least_k, hopeless):
    where = f"dataset == 'chess' and {least_k} <= k <= 32 and algorithm in ['xbmad', 'asso-2019']"
    ranking = rank(draw_fits(1, where), "error")
    assert (ranking.pairs["p_holm"].min() > 0.05) == hopeless
    assert ("none can be below 0.05" in ranking.pairs_remarks[0]) == hopeless
