import numpy as np
import pytest
from experiment.harness import plan_of, plugin, rows, run

from xbmad_bench import factorize, load_dataset
from xbmad_bench.cli.run_output import show_harvest
from xbmad_bench.data.planted import Planted, plant
from xbmad_bench.experiment.execution.restarts import best_of_restarts
from xbmad_bench.experiment.execution.runner import Harvest
from xbmad_bench.experiment.facts import Fit
from xbmad_bench.experiment.results import load_results

SPIES = """
def spy(name, **facts):
    def function(T, k, rng):
        seed = rng.bit_generator.seed_seq.entropy
        np.save(HERE / f"{name}-{seed}", np.ma.filled(np.ma.array(T, dtype=float), np.nan))
        return np.ones((len(T), 1), bool), np.ones((1, T.shape[1]), bool)
    return algorithm(name, algebra="or", **facts)(function)

a, b = spy("able", handles_unknown=True), spy("unable")
"""
TIMED = """
from xbmad_bench import Result

@algorithm(algebra="or")
def punctual(T, k, rng, *, time: float = 1.0):
    __import__("time").sleep(time + 0.01)
    return Result(*guess(T, k, rng), effort=np.int32(1000 * time), least_k=1, stopped_by="time")

@algorithm(algebra="or")
def steady(T, k, rng):
    with (HERE / "calls").open("a") as file:
        file.write("x")
    return T[:, :k], np.eye(k, T.shape[1], dtype=bool)

@algorithm(algebra="or")
def lucky(T, k, rng):
    return guess(T, k, rng)
"""


def test_completion_hides_the_same_cells_from_all_and_gives_some_zeros(tmp_path):
    cells = load_dataset("zoo").astype(float)
    cells[0, :5] = np.nan
    np.save(tmp_path / "gaps.npy", cells)
    work = {"datasets": tmp_path / "gaps.npy", "algorithms": "able,unable", "ranks": 1, "jobs": 1}
    result = run(plugin=plugin(tmp_path, SPIES), out=tmp_path, holdout=0.25, seeds=2, **work)
    assert "Given zeros for the unknown cells: unable." in result.output
    for seed in (0, 1):
        masked, zeros = (np.load(tmp_path / f"{name}-{seed}.npy") for name in ("able", "unable"))
        assert np.array_equal(np.nan_to_num(masked), zeros)
        hidden = np.isnan(masked) & ~np.isnan(cells)
        found = rows(tmp_path, dataset="gaps:holdout=0.25", seed=seed)
        assert [row["filled"] for row in found] == ["0", "1"]
        for row in found:
            assert float(row["test_error"]) == pytest.approx((cells[hidden] == 0).mean())
            assert (int(row["extra"]), int(row["missed"])) == ((masked == 0).sum(), 0)


def test_a_sweep_scores_each_seeds_own_matrix_and_its_clean_product(tmp_path):
    (tmp_path / "study.toml").write_text("""
        algorithms = ["xbmad"]
        seeds = 2
        planted.p = {rows = 200, columns = 60, rank = 2, density = 0.3, noise = [0.01, 0.05]}
    """)
    assert run(tmp_path / "study.toml", out=tmp_path, jobs=1).exit_code == 0
    for seed, row in enumerate(rows(tmp_path, dataset="p:noise=0.05")):
        matrix, A, B = plant(Planted(200, 60, 2, 0.3, 0.05, seed=1_000_000 * (seed + 1)))
        fit = factorize(matrix, 2, "xbmad", seed)
        clean = A.astype(int) @ B % 2
        assert int(row["errors"]) == fit.errors
        assert float(row["clean_error"]) == pytest.approx((fit.reconstruct() != clean).mean())
        assert row["recovered"] in ("0", "1", "2")
    assert "0 fits to run" in run(tmp_path / "study.toml", "--dry-run", out=tmp_path).output


def test_budgets_are_given_or_spent_on_restarts_and_a_time_at_the_timeout_is_kept(tmp_path):
    work = {"datasets": "zoo", "ranks": 2, "seeds": 1, "jobs": 1, "out": tmp_path}
    work |= {"plugin": plugin(tmp_path, TIMED), "algorithms": "punctual,steady,lucky"}
    assert run(timeout=0.2, **work).exit_code == 0
    assert run(budgets="20ms,100ms", **work | {"algorithms": "steady,lucky"}).exit_code == 0
    assert "2 fits to run" in run("--dry-run", budgets="0.02,0.1", **work).output
    assert (
        run(budgets="20ms,100ms", option="time=0.2", **work | {"algorithms": "punctual"}).exit_code
        == 0
    )
    fits = load_results(tmp_path).fits.fillna({"budget": 0}).set_index(["algorithm", "budget"])
    assert set(fits["status"]) == {"ok"}
    assert fits.loc["punctual", "effort"].to_dict() == {0.02: 20, 0.1: 100}
    assert set(fits.loc["punctual", "stopped_by"]) == {"time"}
    assert len((tmp_path / "calls").read_text()) <= 4  # once each, and again if it compiled
    assert fits.loc[("lucky", 0.1), "errors"] < fits.loc[("lucky", 0), "errors"]


def test_packing_is_paid_for_out_of_a_packed_algorithms_time(tmp_path):
    body = """
    from xbmad_bench import Result

    @algorithm(algebra="or", packed=True)
    def told(T, k, rng, *, time: float = 10.0):
        return Result(*guess(T, k, rng), effort=int(time * 10**9))
    """
    work = {"datasets": "zoo", "ranks": 2, "seeds": 1, "jobs": 1, "out": tmp_path}
    assert run(plugin=plugin(tmp_path, body), algorithms="told", **work).exit_code == 0
    (fit,) = load_results(tmp_path).fits.itertuples()
    assert 10 - fit.seconds - 1e-6 <= fit.effort / 10**9 < 10


@pytest.mark.parametrize(
    ("durations", "errors", "best", "attempts"),
    [
        ([1, 1, 1, 1, 1], [9, 5, 7, 6, 1], 1, 4),
        ([1, 9], [9, 1], 0, 2),  # the better one came too late
        ([9, 1], [9, 1], 0, 1),
        ([1, 1, 1], [9, 0, 0], 1, 2),
    ],
)
@pytest.mark.parametrize(
    "draw", [lambda rng: rng.random(), lambda rng: rng.spawn(1), lambda rng: np.random.rand()]
)
def test_only_restarts_that_end_in_time_count(durations, errors, best, attempts, draw):
    made = []

    def attempt(rng):
        made.append(draw(rng))
        return len(made) - 1

    found = best_of_restarts(
        attempt, errors.__getitem__, 0, 4, lambda: sum(durations[: len(made)]), True
    )
    assert (found, len(made)) == (best, attempts)


@pytest.mark.parametrize(("k", "shown"), [(46, True), (8, False)])
def test_a_run_for_exact_covers_shows_their_rank(tmp_path, capsys, k, shown):
    plan = plan_of(tmp_path, 'datasets = ["hp-hc"]\nalgorithms = ["grecond"]')
    fit = Fit("hp-hc", "grecond", k, 0, "ok", rank=7)
    show_harvest(plan, Harvest([fit], 1, {}, []), tmp_path, interrupted=False)
    assert ("7.0" in capsys.readouterr().out.split()) == shown
