import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from experiment.harness import cli
from simulated import draw_fits, lose, renamed, results_of, store, summarized

from xbmad_bench.analysis.folders import write_summary

ZOO = "dataset == 'zoo' and algorithm in ['xbmad', 'dbp-2019', 'primp-2019']"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(fits):
    return store(results_of(fits), Path("results/small"))


def test_plot_draws_the_latest_run_in_each_format():
    figures = stored(lose(draw_fits(2, ZOO), "k == 16 and seed == 1", "timeout")) / "figures"
    figures.mkdir()
    (figures / "cd-f1-datasets-median.png").write_text("from an earlier run")
    formats = ["--format", "png", "--format", "PDF", "--format", "svg"]
    result = cli("plot", *formats, "--published", "--statistic", "median", "--alpha", "0.1")
    assert result.exit_code == 0
    assert "No diagram of error by data set: it needs at least 2 data sets" in result.output
    assert "xbmad: 1 timed out" in result.output
    drawn = {"error", "f1", "precision", "recall", "seconds", "cd-error-median", "cd-f1-median"}
    for suffix, magic in [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]:
        paths = list(figures.glob(f"*.{suffix}"))
        assert {path.stem for path in paths} == drawn
        assert all(path.read_bytes().startswith(magic) for path in paths)
    assert "alpha = 0.1" in (figures / "cd-f1-median.svg").read_text()
    assert "published mean" in (figures / "error.svg").read_text()


@pytest.mark.parametrize(
    ("command", "name"), [("plot", "figures"), ("verify", "verify.json"), ("report", "report.html")]
)
def test_a_read_only_folder_is_left_alone(command, name, monkeypatch):
    folder = stored(draw_fits(1, f"{ZOO} and k == 1"))
    before = sorted(folder.iterdir())
    # Permission bits do not bind root, which containers run as.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or Path(path) != folder)
    result = cli(command, folder)
    assert result.exit_code == 0
    assert f"small-{name}" in result.output
    assert Path(f"small-{name}").exists()
    assert sorted(folder.iterdir()) == before


def test_control_characters_in_names_reach_no_file_or_terminal():
    names = {"algorithm": {"xbmad": "a\x1b[2J\x00b"}, "dataset": {"zoo": "c\x07\rd"}}
    folder = stored(renamed(draw_fits(1, f"{ZOO} and k < 4"), **names))
    output = cli("plot", "--format", "svg", "--style", "print").output + cli("report").output
    assert r"a\x1b[2J\x00b" in output
    for path in folder.glob("figures/*.svg"):
        ElementTree.parse(path)
    files = [*folder.glob("figures/*.t[ex][xt]"), folder / "report.html"]
    assert len(files) == 11
    for text in [output, *(path.read_bytes().decode() for path in files)]:
        assert not set(text) & set("\x1b\x00\x07\r")


def test_plotting_never_replaces_the_tables_that_it_reads():
    summary = summarized(draw_fits(1, ZOO))
    write_summary(summary, Path())
    result = cli("plot", ".", "--algorithms", "xbmad", "--out", Path.cwd())
    assert (result.exit_code, "would replace" in result.output) == (2, True)
    assert "PASS" in cli("verify", ".").output


def test_nowhere_to_write_points_to_out(monkeypatch):
    folder = stored(draw_fits(1, ZOO))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    result = cli("plot", folder)
    assert result.exit_code == 2
    assert "--out" in result.output


def test_verify_passes_and_lists_the_far_cases_of_a_tolerated_algorithm():
    fits = draw_fits(30, ZOO)
    fits.loc[fits.eval("algorithm == 'primp-2019' and k == 8"), "error"] = 0.34567
    result = cli("verify", stored(fits), "--out", "new/verdicts.json")
    assert result.exit_code == 0
    for words in ("PASS", "0.34567", "Published error", "rank k + 1", "Not judged"):
        assert words in result.output
    assert json.loads(Path("new/verdicts.json").read_text())["passed"] is True


def test_verify_exits_1_on_a_miss_and_names_the_case():
    fits = draw_fits(2, ZOO)
    fits.loc[fits.eval("algorithm == 'xbmad' and k == 8"), "error"] = 0.34567
    result = cli("verify", stored(fits))
    assert result.exit_code == 1
    assert "xbmad zoo 8 2 0.34567 0.05218" in " ".join(result.output.split())
    assert json.loads(Path("results/small/verify.json").read_text())["passed"] is False


def test_verify_lists_no_claims_for_a_run_outside_the_paper():
    result = cli("verify", stored(renamed(draw_fits(1, ZOO), dataset={"zoo": "mine"})))
    assert result.exit_code == 1
    assert result.output.startswith("FAIL: There is nothing to compare.")


def test_verify_lists_every_case_on_request():
    folder = stored(draw_fits(1, ZOO))
    assert "0.05218" not in cli("verify", folder).output
    assert "0.05218" in cli("verify", folder, "--all").output


@pytest.mark.parametrize(("command", "status"), [("plot", 2), ("report", 2), ("verify", 1)])
def test_no_run_or_no_fits_gets_a_message(command, status):
    for arguments in ([], ["."]):
        result = cli(command, *arguments)
        assert result.exit_code == 2
        assert "xbmad-bench run" in result.output
    assert cli(command, stored(draw_fits(1, "k == 0"))).exit_code == status


def test_a_real_run_agrees_with_the_paper():
    algorithms = "xbmad,dbp-2019,loc-iter-2019"
    arguments = ["--datasets", "zoo,soybean", "--algorithms", algorithms, "--seeds", 3, "--jobs", 1]
    assert cli("run", "quick", *arguments).exit_code == 0
    result = cli("verify")
    assert result.exit_code == 0
    assert "3 algorithms, 30 of the" in result.output
