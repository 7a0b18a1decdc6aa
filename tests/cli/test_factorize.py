import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from xbmad_bench.cli import ticker
from xbmad_bench.cli.compiling import first_use
from xbmad_bench.cli.main import main
from xbmad_bench.data.planted import Planted, plant
from xbmad_bench.patterns.choosing import trials
from xbmad_bench.patterns.writing import files as factor_files

ROOT = Path(__file__).parents[2]
BASKETS = ROOT / "datasets/examples/baskets.csv"
QUICK = ("-k", 2, "--algorithm", "xbmad")
PLUGIN = """
import numpy as np
from pathlib import Path
from xbmad_bench import Result, algorithm

@algorithm(algebra="threshold")
def weights(T, k, rng):
    return rng.random((len(T), k)), rng.random((k, T.shape[1]))

@algorithm(algebra="or", extra_rank=1)
def one_more(T, k, rng):
    return Result(T[:, : k + 1], np.eye(k + 1, T.shape[1], dtype=bool), lower_bound=7)

@algorithm(algebra="or")
def idle(T, k, rng, *, touch=""):
    if touch:
        Path(touch).write_text("mine")
    return T[:, :0], T[:0]
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plugin.py").write_text(PLUGIN)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of a small run's time."""
    for figure in ("picture", "item_map", "rank_curve"):
        monkeypatch.setattr(factor_files, figure, lambda *arguments: None)
    monkeypatch.setattr(factor_files, "save", lambda figure, path: path.touch())


def run(*arguments, status=0):
    result = CliRunner().invoke(main, ["factorize", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def checked_summary(folder, T):
    """The summary, once the factors have multiplied back into its errors."""
    summary = json.loads(Path(folder, "summary.json").read_text())
    A, B = (pd.read_csv(f"{folder}/{name}.csv", index_col=0) for name in "AB")
    counts = A.to_numpy(float) @ B.to_numpy(float)
    built = counts % 2 == 1 if summary["algebra"] == "xor" else counts >= 1
    assert summary["errors"] == ((built != T) & ~np.isnan(T)).sum()
    assert (summary["rows"], summary["columns"], summary["ones"]) == (*T.shape, np.nansum(T))
    assert summary["rank"] == len(B) == len(patterns := pd.read_csv(f"{folder}/patterns.csv"))
    assert patterns.errors_removed.sum() == summary["ones"] - summary["errors"]
    return summary


def baskets():
    return pd.read_csv(BASKETS, index_col=0)


def test_the_manual_s_example():
    output, page = run(BASKETS), (ROOT / "docs/factorize.md").read_text("utf-8")
    shown = re.findall(r"^    Pattern.*?\n\n", page, re.DOTALL | re.MULTILINE)
    assert shown and all(" ".join(block.split()) in output for block in shown)
    assert "48 x 30" in output and "shortest description" in output and "search-or" in output
    written = {path.name for path in Path("baskets-factors").iterdir()}
    assert written == set(factor_files.FILES) - {"isolated.csv"}
    summary, loaded = checked_summary("baskets-factors", baskets().values), {}
    exec(re.search("```python(.*?)```", page, re.DOTALL)[1], loaded)
    assert (loaded["reconstruction"] != baskets().values).sum() == summary["errors"]
    assert list(loaded["A"].index) == list(baskets().index)
    assert list(loaded["B"].columns) == list(baskets().columns)


@pytest.mark.parametrize(
    ("arguments", "facts"),
    [
        ("-k 1000", {"k": 1000, "errors": 0}),
        ("-k 4 --time 0.2s", {"algebra": "or", "k": 4}),
        ("--time 0.3s", {"algebra": "xor", "k": 5}),
        ("--coverage 80% --repeats 0", {"coverage": 0.8, "k": 4, "repeats": 0}),
        ("--min-fill 20% --repeats 1", {"algebra": "or", "min_fill": 0.2, "repeats": 1}),
        ("-k 4 --algorithm search-or --time 0.1s", {"algebra": "or", "rank": 4}),
        ("--max-error 5% --algorithm xbmad --option restarts=20", {"k": 4, "max_error": 0.05}),
        ("-k 3 --algorithm weights", {"algebra": "threshold", "rank": 3}),
        ("--algorithm weights", {"algebra": "threshold"}),
        ("-k 3 --algorithm one-more", {"k": 3, "rank": 4}),
    ],
)
def test_the_factors_multiply_back(arguments, facts, no_figures):
    run(BASKETS, *arguments.split(), "--plugin", "plugin.py", "--out", "a/b")
    assert facts.items() <= checked_summary("a/b", baskets().values).items()


@pytest.mark.parametrize(("value", "k"), [(0, ()), (1, ("-k", 3))])
def test_a_constant_matrix(value, k):
    np.save("flat.npy", T := np.full((10, 4), value))
    run("flat.npy", *k)
    summary = checked_summary("flat-factors", T)
    assert (summary["rank"], summary["errors"]) == (value, 0)


def test_unknown_cells_are_left_out(no_figures):
    T = baskets().mask(np.random.default_rng(0).random((48, 30)) < 0.1)
    T.to_csv("gaps.csv")
    output = run("gaps.csv", "-k", 4, "--option", "effort=5")
    summary = checked_summary("gaps-factors", T.values)
    assert summary["unknown"] == T.isna().sum(axis=None) and "column's majority" in output
    assert summary["held_out"]["accuracy"] > 0.9 > summary["held_out"]["majority_accuracy"]


def test_the_isolated_cells_can_be_checked_against_the_file(no_figures):
    T = plant(Planted(60, 40, 7, 0.2, 0, "or"))[0].dense()
    np.save("roles.npy", T)
    assert "7 patterns, and no fewer are possible" in run("roles.npy", "--max-error", 0)
    assert checked_summary("roles-factors", T)["least_k"] == 7
    cells = pd.read_csv("roles-factors/isolated.csv")
    spans = T[np.ix_(cells.row - 1, cells.column - 1)]
    assert ((spans & spans.T) == np.eye(7)).all()


@pytest.mark.parametrize("algorithm", [(), ("--algorithm", "search-xor")])
def test_copied_columns_are_called_so(algorithm, no_figures):
    np.save("noise.npy", np.random.default_rng(0).random((2000, 20)) < 0.05)
    output = run("noise.npy", "-k", 4, "--option", "effort=5", "--repeats", 0, *algorithm)
    assert "4 of the 4 patterns only copy columns" in output and "with no -k" in output


def test_so_is_a_full_row_that_pays_as_a_pattern(no_figures):
    T = np.random.default_rng(0).random((100, 400)) < 0.01
    T[0, :60] = True
    np.save("row.npy", T)
    output = run("row.npy", "--option", "effort=2", "--repeats", 0)
    assert "One pattern is a single row. That marks" in output and "with no -k" not in output


def test_partial_patterns_show_their_shares(no_figures):
    random = np.random.default_rng(0)
    T = random.random((2000, 30)) < 0.02
    T[:400, :8] |= random.random((400, 8)) < 0.3
    np.save("partial.npy", T)
    output = run("partial.npy", "--repeats", 2)
    assert "The patterns are partial" in output and re.search(r"items: column \d \d\d%", output)
    assert checked_summary("partial-factors", T)["min_fill"] == 0.1
    (pattern,) = pd.read_csv("partial-factors/patterns.csv").itertuples()
    assert pattern.fill < 0.5 and pattern.lift > 3 and pattern.recurs == 1
    curve = pd.read_csv("partial-factors/error_against_k.csv")
    assert curve.errors.is_monotonic_decreasing and curve.missed[1] < curve.missed[0]


def test_a_data_set_is_found_by_its_name(no_figures):
    assert "101 x 28" in run("zoo", *QUICK)
    assert "does not exist" in run("zoo.csv", status=2)
    assert "no reading options" in run("zoo", "--skip", 1, status=2)


def test_names_stay_text(no_figures):
    Path("odd.csv").write_text("name,=1+1,\x1b[2Jb,c\n@x,1,1,0\ny,1,1,1\n")
    assert r"=1+1, \x1b[2Jb" in run("odd.csv", "-k", 1, "--algorithm", "xbmad")
    for name in ("A", "B", "patterns"):
        text = Path(f"odd-factors/{name}.csv").read_text()
        assert re.search("'[=@]", text) and not re.search('(^|[,"])[=@]', text, re.MULTILINE)


def test_long_factors_keep_awkward_names(no_figures):
    names = [f'"{n}",\nü' for n in range(5000)]
    T = pd.DataFrame(np.arange(5000)[:, None] % [2, 3, 5] == 0, names, list("abc"))
    T.to_csv("long.csv", index_label="name")
    run("long.csv", *QUICK)
    checked_summary("long-factors", T.values)
    assert list(pd.read_csv("long-factors/A.csv")["row"]) == names


def test_a_lower_bound_reaches_the_summary(no_figures):
    arguments = "-k", 1, "--algorithm", "one-more", "--plugin", "plugin.py"
    assert "fewer than 7" in run(BASKETS, *arguments)
    assert checked_summary("baskets-factors", baskets().values)["lower_bound"] == 7


def test_an_error_out_of_reach_exits_3(no_figures):
    arguments = "--max-error", 0, "--algorithm", "idle", "--plugin", "plugin.py"
    assert "did not reach" in run(BASKETS, *arguments, status=3)
    assert checked_summary("baskets-factors", baskets().values)["rank"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-k 2 --max-error 0.1", "not both"),
        ("--coverage 0", "0.8 or 80%"),
        ("--min-fill 0.2 --algorithm xbmad", "needs search-or"),
        ("--max-error 5", "0.05 or 5%"),
        ("--max-error nan", "0.05 or 5%"),
        ("--algorithm xbmad --time 1s", "takes no --time"),
        ("--algorithm xbmat", "Did you mean 'xbmad'"),
        ("--option effort", "NAME=VALUE"),
        ("--option k=3", "Unknown option"),
        ("--out plugin.py/results", "Cannot write"),
    ],
)
def test_wrong_usage_is_explained_and_leaves_nothing(arguments, message):
    assert message in run(BASKETS, *arguments.split(), status=2)
    assert [path.name for path in Path().iterdir()] == ["plugin.py"]


def test_bad_input_leaves_no_folder():
    Path("bad.csv").write_text("a,b\n0,1\n1,2\n")
    assert "bad.csv" in run("bad.csv", "--out", "a/b", status=2)
    assert not Path("a").exists()


def test_earlier_results_are_replaced_only_on_request_and_then_wholly(no_figures):
    run(BASKETS, "--algorithm", "xbmad")
    Path("baskets-factors/notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path("baskets-factors").iterdir()}
    assert "to baskets-factors-2" in run(BASKETS, *QUICK)
    refusal = run(BASKETS, *QUICK, "--out", "baskets-factors", status=2)
    assert "--force" in refusal and "Read" not in refusal
    assert before == {path: path.read_bytes() for path in Path("baskets-factors").iterdir()}
    run(BASKETS, *QUICK, "--force")
    gone = before.keys() - set(Path("baskets-factors").iterdir())
    assert {path.name for path in gone} == {"error_against_k.csv", "error_against_k.png"}
    assert checked_summary("baskets-factors", baskets().values)["k"] == 2


@pytest.mark.parametrize("name", ["A.csv", "link.csv"])
def test_the_input_is_never_replaced(name):
    Path("A.csv").write_bytes(BASKETS.read_bytes())
    Path("link.csv").symlink_to("A.csv")
    assert "replace the input" in run(name, *QUICK, "--out", ".", "--force", status=2)
    assert Path("A.csv").read_bytes() == BASKETS.read_bytes()


def test_a_file_that_appears_during_the_work_is_kept_and_so_is_the_work(no_figures):
    arguments = "--algorithm", "idle", "--plugin", "plugin.py", "--option", "touch=out/B.csv"
    assert "This run's files are in" in run(BASKETS, "-k", 1, *arguments, "--out", "out", status=2)
    assert Path("out/B.csv").read_text() == "mine"
    checked_summary(next(Path("out").glob("unfinished-*")), baskets().values)


def test_ctrl_c_in_a_timed_search_writes_the_best_so_far(no_figures):
    arguments = BASKETS, "-k", 4, "--force"
    run(*arguments, "--time", "0.05s")  # compile first
    ctrl_c = threading.Timer(1.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    ctrl_c.start()
    try:
        run(*arguments, "--time", "1m", status=130)
    finally:
        ctrl_c.cancel()
    summary = checked_summary("baskets-factors", baskets().values)
    assert summary["rank"] == 4 and summary["seconds"] < summary["options"]["time"] == 60


def test_long_work_shows_its_step(monkeypatch):
    lines, shown = [], threading.Event()
    monkeypatch.setattr(ticker, "QUIET_SECONDS", 0)
    monkeypatch.setattr(ticker.click, "echo", lambda line, **_: (lines.append(line), shown.set()))
    with ticker.ticker("Fitting", 30):
        shown.wait(30)
    assert re.search(r"Fitting \.\.\. \d+ s of 30", lines[0])


def test_compiling_is_announced_once(capsys):
    with first_use(may_search=False):
        assert not capsys.readouterr().err
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1


def test_the_example_compiles_no_search(no_figures, monkeypatch):
    monkeypatch.delattr(trials, "factorize")
    assert "5 patterns" in run(BASKETS)


def test_the_command_imports_none_of_the_slow_libraries():
    arguments = ["factorize", str(BASKETS)]
    script = (
        f"import sys; from xbmad_bench.cli.main import main; main({arguments}, standalone_mode=0);"
        "print(sorted({'pandas', 'scipy.sparse', 'scipy.stats', 'sklearn'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.endswith("[]\n")
