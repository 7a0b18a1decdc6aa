import csv
from collections import Counter

import pytest
from simulated import results_of

from xbmad_bench.analysis.folders import read_summary, write_summary
from xbmad_bench.analysis.records import beside_records, tally
from xbmad_bench.analysis.summary import summary_of
from xbmad_bench.data.catalogue.entries import catalogue
from xbmad_bench.experiment.facts import AlgorithmFacts, DatasetFacts, Fit
from xbmad_bench.experiment.records import records_on
from xbmad_bench.experiment.results import fits_table
from xbmad_bench.report.comparisons import findings
from xbmad_bench.report.figures import all_curves, all_rankings
from xbmad_bench.report.page import render
from xbmad_bench.report.tables import write_tables


def fit(dataset, algorithm, k, errors, extra=0, rank=None, seed=0, **more):
    scores = {"errors": errors, "extra": extra, "error": errors / 1e4, "seconds": 1.0}
    scores |= dict.fromkeys(["f1", "precision", "recall"], 0.5)
    return Fit(dataset, algorithm, k, seed, "ok", rank or k, **scores, **more)


def summary(*fits, namesake=""):
    datasets = {
        name: DatasetFacts(of.rows, of.columns, 9, 0, of.matrix_sha256 * (name != namesake), False)
        for name, of in ((each.dataset, catalogue()[each.dataset]) for each in fits)
    }
    algorithms = {
        name: AlgorithmFacts("xor" if name == "xor" else "or", algorithm=name, guest=name != "asso")
        for name in (each.algorithm for each in fits)
    }
    return summary_of(results_of(fits_table(fits), datasets=datasets, algorithms=algorithms))


def verdicts(records, task):
    return records[records["task"] == task].set_index("algorithm")["verdict"].to_dict()


def test_the_shipped_records_are_the_published_ones(reference_data):
    ours = [each for entry in catalogue().values() for each in records_on(entry.matrix_sha256)]
    with (reference_data / "suites" / "records.csv").open() as file:
        theirs = [
            (r["dataset"], r["task"], int(r["k"]), int(r["errors"])) for r in csv.DictReader(file)
        ]
    assert Counter((r.dataset, r.task, r.k, r.errors) for r in ours) == Counter(theirs)


def test_the_best_seed_counts_and_only_under_the_records_rules():
    records = beside_records(
        summary(  # the record is 271
            fit("kovacs-zoo", "better", 2, 270),
            fit("kovacs-zoo", "better", 2, 280, seed=1),
            fit("kovacs-zoo", "equal", 2, 271),
            fit("kovacs-zoo", "worse", 2, 272),
            fit("kovacs-zoo", "xor", 2, 1),
            fit("kovacs-zoo", "wider", 2, 1, rank=3),
            fit("kovacs-zoo", "elsewhere", 16, 0),
            Fit("kovacs-zoo", "stuck", 2, 0, "timeout"),
            Fit("kovacs-zoo", "absent", 2, 0, "skipped"),
        )
    )
    assert verdicts(records, "errors") == {
        **{"better": "beaten", "equal": "met", "worse": "missed", "stuck": "missed"},
        **{"xor": "other algebra", "wider": "rank above k"},
    }
    first = records.iloc[0][["errors", "record", "gap", "mean", "sd", "seeds"]]
    assert first.tolist() == pytest.approx([270, 271, -1, 275, 50**0.5, 2])
    assert tally(records)[["beaten", "met", "missed"]].sum().tolist() == [1, 1, 2]


def test_trying_fewer_records_does_not_lead_the_tally():
    fits = [fit("kovacs-zoo", "all", k, errors) for k, errors in [(2, 271), (3, 999), (4, 999)]]
    records = beside_records(summary(fit("kovacs-zoo", "a-few", 2, 999), *fits))
    assert tally(records)["algorithm"].tolist() == ["all", "a-few"]


def test_the_terminal_tests_the_metric_that_most_of_the_run_has():
    cases = [("hp-hc", 46), ("kovacs-zoo", 2)]
    found = summary(*(fit(name, each, k, 0) for name, k in cases for each in "ab"))
    text = "".join(findings(found, all_rankings(found), beside_records(found)))
    assert text.startswith("Error, pair by pair. Blocks: 2")


def test_a_namesake_has_no_records():
    assert beside_records(summary(fit("kovacs-zoo", "a", 2, 0), namesake="kovacs-zoo")).empty


def test_from_below_is_missed_only_by_methods_that_keep_to_it():
    records = beside_records(
        summary(  # 138 in any way, 170 from below
            fit("undercover-zoo", "below", 7, 171),
            fit("undercover-zoo", "free", 7, 138, extra=9),
            fit("undercover-zoo", "free", 7, 180, seed=1),
            fit("undercover-zoo", "by-chance", 7, 138, extra=9),
            fit("undercover-zoo", "by-chance", 7, 169, seed=1),
            fit("undercover-zoo", "xor", 7, 100),
            fit("undercover-zoo", "asso", 7, 200),
        )
    )
    assert verdicts(records, "from-below") == {"below": "missed", "by-chance": "beaten"}
    assert records["errors"].tolist()[-2:] == [171, 169]


def test_an_exact_cover_counts_the_rank_and_is_proven_at_its_bound(tmp_path):
    name = "rmplib-plain-small-07"  # planted with 30, published with 34
    found = summary(
        fit(name, "proves", 100, 0, rank=30, least_k=30),
        fit(name, "open", 100, 0, rank=34, least_k=29),
        fit(name, "inexact", 100, 1, rank=20),
        fit(name, "too-few", 8, 500),
        fit("undercover-zoo", "open", 7, 170),
    )
    records = beside_records(found)
    assert verdicts(records, "exact-cover") == {
        "proves": "beaten",
        "open": "met",
        "inexact": "missed",
    }
    proven = records[records["proven"] == "yes"]
    assert proven[["best", "record", "planted", "least_k"]].to_numpy().tolist() == [
        [30, 34, 30, 30]
    ]
    write_tables(found, all_rankings(found), records, tmp_path)
    row = r"& 30 & 34 & -- & \underline{34} & \textbf{30}\textsuperscript{P} \\"
    assert row in (tmp_path / "records.tex").read_text()
    assert "Lower bound" in render(found)


def test_exact_covers_get_one_figure_and_are_tested_by_their_size(tmp_path):
    covers = summary(  # the records are 14 and 20
        fit("hp-hc", "small", 46, 0, rank=14),
        fit("hp-hc", "large", 46, 0, rank=21),
        fit("hp-hc", "inexact", 46, 1, rank=2),
        fit("hp-domino", "small", 79, 0, rank=20),
        fit("hp-domino", "large", 79, 0, rank=40),
        Fit("hp-domino", "inexact", 79, 0, "timeout"),
    )
    write_summary(covers, tmp_path)
    found = read_summary(tmp_path)
    for ranking in all_rankings(found):
        assert ranking.mean_ranks.to_dict() == {"small": 1, "large": 2, "inexact": 3}
        assert "dependent" not in ranking.basis
    (drawing,) = all_curves(found, overlay=False)
    sizes, none = drawing.sheet.figure.axes
    ratios = {line.get_label(): list(line.get_xdata()) for line in sizes.lines}
    assert (ratios["small"], sorted(ratios["large"])) == ([1, 1], [1.5, 2])
    assert [len(line.get_xdata()) for line in none.lines] == [2, 0, 0]
