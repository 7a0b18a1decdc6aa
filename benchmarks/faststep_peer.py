"""Our `faststep` beside PyBMF's FastStep: CPU seconds and wrong cells. Needs the `pybmf` extra.

PyBMF runs with its defaults. Ours gets the same threshold, start range, exact gradient, tolerance
and most steps per component; its result at its own defaults is shown too. Ours ends by moving the
threshold and PyBMF does not, so each is also shown the other way.
"""

import argparse
import io
import time
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
from PyBMF.models import FastStep
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from xbmad_bench import factorize, load_dataset

TARGET = 50
# PyBMF makes 31 rounds of up to 51 steps, and leaves a round once a step gains less than 0.01.
EQUAL = {"max_sweeps": 31 * 51, "absolute_gain": 0.01, "relative_gain": 0.0}
SETTINGS = {"equal settings": EQUAL, "uncalibrated": EQUAL | {"calibrate": False}, "defaults": {}}


def peer(T, k, seed):
    matrix = csr_matrix(T, dtype=float)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        model = FastStep(k=k, seed=seed)
        start = time.process_time()
        model.fit(
            matrix, task="reconstruction", show_logs=False, show_result=False, save_model=False
        )
        seconds = time.process_time() - start
    sums = model.U @ model.V.T / model.tau
    errors = [int(np.sum((cut <= sums) != T)) for cut in (1, *np.linspace(0.5, 1.5, 1025))]
    return seconds, errors[0], min(errors)


def ours(T, k, seed, **options):
    start = time.process_time()
    result = factorize(T, k, "faststep", seed, threads=1, **options)
    return time.process_time() - start, result.errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", default=["zoo:1", "zoo:2", "zoo:4", "zoo:8"], metavar="DATASET:K"
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    ours(np.eye(9, dtype=bool), 2, 0)  # compiles
    print("| Data set | k | Program | CPU seconds | Wrong cells | Times faster | Target met |")
    print("|---|--:|---|--:|--:|--:|---|")
    for case in arguments.cases:
        name, k = case.split(":")
        problem = load_dataset(name), int(k), arguments.seed
        peer_time, peer_errors, calibrated = peer(*problem)
        print(f"| {name} | {k} | PyBMF | {peer_time:.3g} | {peer_errors:,} | | |")
        print(f"| | | PyBMF, at its best threshold | | {calibrated:,} | | |")
        for label, options in SETTINGS.items():
            seconds, errors = ours(*problem, **options)
            ratio = peer_time / seconds
            met = "yes" if ratio >= TARGET and errors <= peer_errors else "no"
            print(f"| | | ours, {label} | {seconds:.3g} | {errors:,} | {ratio:,.0f} | {met} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
