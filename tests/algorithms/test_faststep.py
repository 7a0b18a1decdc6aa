import numpy as np
import pytest
from naive import faststep as twin
from naive import product, random_matrix

from xbmad_bench import factorize, load_dataset
from xbmad_bench.algorithms.faststep import objective, passes
from xbmad_bench.bits import memory
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.errors import InputError, Unsupported

NAMES = ("faststep", "faststep-2019")


def components(rng, k, rows, columns):
    """Skewed, so that some products pass the threshold and most do not."""
    made = (6 * rng.random((k, -(-rows // 8) * 8 + columns)) ** 3).astype(np.float32)
    made[:, rows:-columns] = 0
    return made


def split(made, T):
    return made[:, : len(T)].T.astype(float), made[:, -T.shape[1] :].T.astype(float)


@pytest.mark.parametrize("rows", [9, 63, 64, 65, 601])
@pytest.mark.parametrize("threshold", [2.0, 20.0])
@pytest.mark.parametrize("restore", [True, False])
@pytest.mark.parametrize("kind", ["exact", "approximate", "sampled"])
def test_loss_and_gradient_follow_the_components(monkeypatch, rows, threshold, restore, kind):
    if kind == "sampled":
        monkeypatch.setattr(objective, "SAMPLED_BLOCKS", 1)
    rng = np.random.default_rng(rows)
    T = random_matrix(rows, 9, 0.03 if kind == "sampled" else 0.2)
    exact = kind == "exact"
    state = objective.Objective(
        BitMatrix.from_dense(T),
        components(rng, 3, *T.shape),
        rng,
        threshold,
        "exact" if exact else "approximate",
    )
    assert state.complete == (kind != "sampled")
    if not restore:
        state.separate_trial()
    for turn, new in enumerate(components(rng, 7, *T.shape)):
        s, cut = turn % 3, state.admit(new)
        predicted = state.surrogate(s, new, cut)
        state.replace(s, new, cut, accepted=restore or turn % 2 == 0)
        state.drop_idle_blocks()
        trial = split(state.trial, T)
        counted = twin.candidates(T, *trial, threshold, exact)
        assert predicted == pytest.approx(twin.loss(T, *trial, threshold, counted), rel=1e-4)
        if state.complete:
            expected = twin.loss(T, *trial, threshold, True)
            assert state.true_loss() == pytest.approx(expected, rel=1e-4)
        slopes = twin.gradient(T, *split(state.accepted, T), threshold, counted, s)
        for ours, theirs in zip(split(state.gradient(s)[None], T), slopes, strict=True):
            np.testing.assert_allclose(ours[:, 0], theirs, rtol=1e-3, atol=1e-3)


def test_the_sample_estimates_the_loss_of_the_blocks_not_stored(monkeypatch):
    monkeypatch.setattr(objective, "SAMPLED_BLOCKS", 3000)
    rng, T = np.random.default_rng(0), random_matrix(800, 200, 0.001)
    start = components(rng, 4, *T.shape)
    state = objective.Objective(BitMatrix.from_dense(T), start, rng, 20.0, "auto")
    assert len(state.blocks.ones) < T.size / 8 / 4
    assert state.true_loss() == pytest.approx(twin.loss(T, *split(start, T), 20, True), rel=0.15)


def test_blocks_stored_for_a_rejected_step_are_dropped_and_never_change_the_loss(monkeypatch):
    monkeypatch.setattr(objective, "SAMPLED_BLOCKS", 1)
    rng, T = np.random.default_rng(0), random_matrix(800, 200, 0.002)
    start = components(rng, 2, *T.shape) / 3
    state = objective.Objective(BitMatrix.from_dense(T), start, rng, 20.0, "auto")
    stored, loss = len(state.blocks.ones), state.surrogate(0, start[0], 0.0)
    for tried in components(rng, 5, *T.shape):
        state.admit(tried)
    assert len(state.blocks.ones) > 2 * stored
    assert state.surrogate(0, start[0], 0.0) == pytest.approx(loss)
    state.drop_idle_blocks()
    assert len(state.blocks.ones) == state.stored.sum() < 1.2 * stored


@pytest.mark.parametrize("room", [1, 5, 11, 12, 13, 23, 24, 100])
def test_the_cut_keeps_no_tied_products_that_do_not_all_fit(room):
    along, across = np.float32([1, 1, 1, 2, 2, 4]), np.float32([2, 0.5, 2, 1])
    products = np.outer(along, across)
    cut = passes.least_cut(along, across, 0.25, room, np.empty((3, 4), np.int64))
    fitting = [count for p in products.flat if (count := np.sum(products >= p)) <= room]
    assert np.sum(products >= cut) == max(fitting, default=0)


@pytest.mark.parametrize("shape", [(150, 21), (21, 150)])
@pytest.mark.parametrize(
    ("restore", "gradient"), [(True, "exact"), (True, "approximate"), (False, "approximate")]
)
def test_a_run_matches_its_twin(shape, restore, gradient):
    T = random_matrix(*shape, 0.3)
    options = {"restore": restore, "attempts": 2}
    ours = factorize(
        T, 3, "faststep", 1, gradient=gradient, max_sweeps=6, calibrate=False, **options
    )
    rng = np.random.default_rng(1)
    expected = twin.faststep(T, 3, rng, sweeps=6, exact=gradient == "exact", **options)
    assert expected.max() > 0.5
    np.testing.assert_allclose(ours.A @ ours.B, expected, rtol=0.02, atol=0.005)


@pytest.mark.parametrize("k", [1, 2])
def test_calibrating_finds_the_threshold_with_the_fewest_errors(k):
    T = load_dataset("zoo")
    plain, calibrated = (factorize(T, k, "faststep", calibrate=on) for on in (False, True))
    sums = plain.A @ plain.B
    fewest = min(np.sum((sums >= cut) != T) for cut in np.linspace(0.5, 1.5, 1025))
    assert calibrated.errors == fewest < plain.errors


def test_the_threshold_is_not_lowered_towards_cells_that_are_not_stored(monkeypatch):
    monkeypatch.setattr(objective, "SAMPLED_BLOCKS", 1)
    T = np.zeros((400, 40), bool)
    T[:8, 0] = True
    start = np.full((1, 440), 4, np.float32)  # every product is 16, just short of the threshold
    state = objective.Objective(
        BitMatrix.from_dense(T), start, np.random.default_rng(0), 20, "auto"
    )
    state.blocks.trial_sums[1:] = 0  # leaves only ones at 16 among the stored cells
    assert not state.complete
    assert state.best_threshold() == 20


@pytest.mark.parametrize("transposed", [False, True])
def test_a_planted_product_is_recovered(transposed):
    T = product(random_matrix(120, 3, 0.3), random_matrix(3, 40, 0.3, seed=1), "or")
    assert factorize(T.T if transposed else T, 4, "faststep").errors == 0


def test_blocks_are_found_in_a_large_sparse_matrix():
    T = random_matrix(2500, 2000, 0.0001)
    T[100:160, 50:110] = T[1000:1040, 900:980] = True
    assert factorize(T, 2, "faststep", max_sweeps=30).errors < T.sum() / 5


def test_the_2019_form_keeps_its_published_fault():
    T = load_dataset("zoo")
    assert factorize(T, 8, "faststep-2019").score.error == pytest.approx(0.313, abs=0.05)
    assert factorize(T, 8, "faststep").errors == 0


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (5, 4)])
@pytest.mark.parametrize("value", [False, True])
def test_constant_matrices_are_exact_with_k_above_the_width(name, shape, value):
    assert factorize(np.full(shape, value), 1000, name).errors == 0


def test_endless_doubling_of_a_step_stays_finite():
    result = factorize(np.eye(6), 1, "faststep", min_sweeps=1500, max_sweeps=1500)
    assert np.isfinite(result.A @ result.B).all()


def test_a_wrong_option_is_refused():
    with pytest.raises(InputError, match="gradient"):
        factorize(np.eye(3), 1, "faststep", gradient="fast")


def test_cells_that_do_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 70e6)
    with pytest.raises(Unsupported, match="stored cells"):
        factorize(np.ones((3000, 3000), bool), 1, "faststep")
