from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from simulated import ODD_NAMES, draw_fits, lose, normal, renamed, results_of, store

from xbmad_bench.analysis.folders import compare, read_summary, write_summary
from xbmad_bench.analysis.ranking import rank
from xbmad_bench.analysis.summary import caveats, remarks_on
from xbmad_bench.data.catalogue.entries import catalogue
from xbmad_bench.errors import InputError

TWO = "dataset in ['zoo', 'car']"
REFERENCES = sorted(Path(__file__).parents[2].glob("results/reference/*/summary.csv"))


def as_tables(results, folder):
    folder.mkdir()
    write_summary(read_summary(store(results, folder.with_suffix(".run"))), folder)
    return folder


def changed(results, kind, name, **facts):
    entries = getattr(results, kind)
    return replace(results, **{kind: entries | {name: replace(entries[name], **facts)}})


def test_tables_read_back_as_the_store_does(tmp_path):
    fits = lose(draw_fits(3, TWO, normal), "k == 2 and seed == 1", "timeout")
    fits = renamed(fits, algorithm=ODD_NAMES | {"primp-2019": "NA"}, dataset={"zoo": "007"})
    tables = read_summary(as_tables(results_of(fits.assign(errors=12_345_678)), tmp_path / "a"))
    stored = read_summary(tmp_path / "a.run")
    pd.testing.assert_frame_equal(tables.cases, stored.cases, rtol=1e-5, check_dtype=False)
    assert set(tables.cases["errors_min"]) == {12_345_678}
    assert (tables.datasets, tables.algorithms) == (stored.datasets, stored.algorithms)


def test_a_run_joins_tables_and_equal_results_tie(tmp_path):
    theirs = draw_fits(3, TWO, normal)
    mine = theirs.query("algorithm == 'xbmad' and dataset == 'zoo'")
    mine = pd.concat([mine.assign(algorithm="mine"), mine.query("seed == 0")], ignore_index=True)
    folders = (
        store(results_of(mine), tmp_path / "mine"),
        as_tables(results_of(theirs), tmp_path / "a"),
    )
    joined = compare(folders)
    assert set(joined.cases["ok"]) == {3}
    assert joined.remarks == ["mine: The run is incomplete: 20 of 30 fits."]
    ranks = rank(joined.cases, "error").ranks
    assert ranks.shape == (5, 10)
    assert ranks["mine"].equals(ranks["xbmad"].rename("mine"))
    chosen = compare(folders, ["mine", "dbp-2019"], ["zoo"])
    assert (len(chosen.cases), list(chosen.datasets)) == (10, ["zoo"])
    assert len(compare(folders, datasets=["paper"]).datasets) == 2
    for names, words in [((["xbmd"], []), "Did you mean"), ((["mine"], ["car"]), "No chosen")]:
        with pytest.raises(InputError, match=words):
            compare(folders, *names)


def test_a_study_joined_with_fewer_seeds_gets_a_warning(tmp_path):
    def study(name, seeds):
        fits = draw_fits(seeds, "dataset == 'zoo' and algorithm == 'xbmad'").assign(algorithm=name)
        return store(
            changed(results_of(fits), "datasets", "zoo", sweep={"holdout": 0.5}), tmp_path / name
        )

    theirs = study("theirs", 2)
    assert not remarks_on(compare([study("same", 2), theirs]), "error")
    assert "different data" in remarks_on(compare([study("fewer", 1), theirs]), "error")[0]


def test_another_matrix_is_refused_and_other_options_are_kept_apart(tmp_path):
    first = results_of(draw_fits(1, f"{TWO} and algorithm == 'xbmad'"))
    options = {"restarts": 1}
    second = changed(
        first, "algorithms", "xbmad", fingerprint="b", options=options, changed=options
    )
    second = changed(second, "datasets", "zoo", fingerprint="other")
    second = replace(second, provenance=[{"processor": "another"}])
    folders = store(first, tmp_path / "a"), as_tables(second, tmp_path / "b")
    with pytest.raises(InputError, match="zoo is a different matrix"):
        compare(folders)
    joined = compare(folders, ["xbmad"], ["car"])
    assert set(joined.cases["algorithm"]) == {"xbmad", "xbmad (b)"}
    assert caveats(joined) == {
        "xbmad (b)": "It has other options than xbmad. Run with restarts = 1."
    }
    assert "different machines" in remarks_on(joined, "seconds")[0]
    assert not remarks_on(joined, "error")
    same = [{"processor": "a"}, {"processor": "client", "workers": "a, 2 logical"}]
    assert not remarks_on(replace(joined, provenance=same), "seconds")


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("run.json", None),
        ("run.json", lambda text: text[:50]),
        ("run.json", lambda text: text.replace('"format": 1', '"format": 2')),
        ("summary.csv", lambda text: ""),
        ("summary.csv", lambda text: text.replace(",", ";")),
        ("summary.csv", lambda text: text.replace("zoo,", "car,")),
        ("summary.csv", lambda text: text.replace("zoo,4", "zoo,2")),
        ("summary.csv", lambda text: text.replace("zoo,4", "zoo,x")),
    ],
)
def test_damaged_tables_get_a_message(tmp_path, name, edit):
    fits = draw_fits(1, "dataset == 'zoo' and algorithm == 'xbmad'")
    path = as_tables(results_of(fits), tmp_path / "a") / name
    path.write_text(edit(path.read_text())) if edit else path.unlink()
    with pytest.raises(InputError, match="again"):
        read_summary(path.parent)


@pytest.mark.parametrize("path", REFERENCES, ids=lambda path: path.parent.name)
def test_each_reference_can_be_joined_with_todays_matrices(path):
    summary = read_summary(path.parent)
    assert len(summary.cases)
    for name in summary.datasets.keys() & catalogue().keys():
        assert summary.datasets[name].fingerprint == catalogue()[name].matrix_sha256
