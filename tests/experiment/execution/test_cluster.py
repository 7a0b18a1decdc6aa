"""Against a real Dask scheduler and two real workers, all on loopback."""

import json
import os
import signal
import socket
import sys
from concurrent.futures import Future
from contextlib import ExitStack
from unittest.mock import Mock

import psutil
import pytest
from experiment.harness import (
    all_end,
    command,
    descendants,
    numbers,
    plugin,
    rows,
    run,
    started,
    wait_until,
)

from xbmad_bench.analysis.folders import compare
from xbmad_bench.analysis.summary import remarks_on

pytest.importorskip("distributed")

BODY = """
SIGNALS = Path({folder!r})
if HERE == SIGNALS and (SIGNALS / "stall").exists():
    Path(__file__).unlink()  # the client has read it; workers get only the text that it sends

@algorithm(algebra="or")
def remote(T, k, rng):
    seed = rng.bit_generator.seed_seq.entropy
    if k == 2 and seed == 5:
        time.sleep(600)
    if k == 2 and seed == 6:
        __import__("ctypes").string_at(0)
    if k == 1 and seed == 9 and (SIGNALS / "stall").exists():
        (SIGNALS / "stall").unlink()
        (SIGNALS / "pid").write_text(str(os.getpid()))
        from numba.core.compiler_lock import global_compiler_lock
        with global_compiler_lock:  # stops the clock, so that no timeout ends the wait
            (SIGNALS / "stalled").touch()
            time.sleep(600)
    (SIGNALS / f"from-{{HERE == SIGNALS}}").touch()
    return guess(T, k, rng)
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    with ExitStack() as stack, (folder / "log").open("w") as log:

        def dask(program, *words):
            words = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *words]
            environment = os.environ | {"TMPDIR": str(folder)}
            return stack.enter_context(started(words, stdout=log, cwd=folder, env=environment))

        dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        # Under a nanny, which is Dask's default, a worker is a daemon process.
        yield (
            address,
            [dask("worker", address, "--nthreads=1", n) for n in ("--nanny", "--no-nanny")],
        )


def settings(folder):
    file = plugin(folder, BODY.format(folder=str(folder)))
    data = "zoo,planted:rows=50:columns=9:rank=2"
    return {"plugin": file, "algorithms": "remote,xbmad", "datasets": data, "seeds": 12}


def stalled_worker(folder):
    wait_until((folder / "stalled").exists)
    return psutil.Process(int((folder / "pid").read_text()))


def test_ctrl_c_ends_the_fit_on_the_cluster(cluster, tmp_path):
    (tmp_path / "stall").touch()
    words = command(scheduler=cluster[0], out=tmp_path / "out", ranks=1, **settings(tmp_path))
    with started(words) as runner:
        worker = stalled_worker(tmp_path)
        family = [worker, worker.parent()]
        runner.send_signal(signal.SIGINT)
        assert "Traceback" not in runner.communicate()[0]
    assert runner.returncode == 130
    assert all_end(family)


def test_a_closed_client_is_not_asked_for_results(cluster):
    from xbmad_bench.experiment.execution.cluster import DaskEngine

    engine, cancelled = DaskEngine(cluster[0]), Mock()
    engine.close()
    engine._collect(Mock(), cancelled, Future())
    cancelled.result.assert_not_called()


@pytest.mark.long
def test_a_study_on_a_cluster_gives_the_local_numbers(cluster, tmp_path):
    (study := tmp_path / "study.toml").write_text(
        'algorithms = ["asso"]\nseeds = 2\nholdout = 0.3\nbudgets = ["1s"]\n'
        "planted.blocks = { rows = 40, columns = 20, rank = 2, density = 0.4, noise = [0, 0.1] }"
    )
    assert run(study, out=tmp_path / "far", scheduler=cluster[0]).exit_code == 0
    assert run(study, out=tmp_path / "near", jobs=1).exit_code == 0
    assert numbers(tmp_path / "far") == numbers(tmp_path / "near")
    assert all(row["test_error"] and row["clean_error"] for row in rows(tmp_path / "far"))
    assert not remarks_on(compare([tmp_path / "far", tmp_path / "near"]), "seconds")


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(cluster, tmp_path):
    address, workers = cluster
    work = settings(tmp_path) | {"ranks": "1,2", "timeout": 1}
    assert run(out=tmp_path / "local", jobs=2, **work).exit_code == 3
    (tmp_path / "stall").touch()
    with started(command(scheduler=address, out=tmp_path / "out", **work)) as runner:
        worker = stalled_worker(tmp_path)
        family = [worker, worker.parent()]
        family[1].parent().kill()
        output = runner.communicate()[0]
    assert runner.returncode == 3, output
    assert all_end(family)
    remote, local = (
        [{**r, "message": ""} for r in numbers(tmp_path / n)] for n in ("out", "local")
    )
    assert remote == local
    assert len(rows(tmp_path / "out", status="ok")) == 92
    assert len(rows(tmp_path / "out", status="timeout")) == 2
    assert (tmp_path / "from-False").exists()
    alive = [worker.pid for worker in workers if worker.poll() is None]
    ours = [p for pid in alive for p in descendants(pid) if "keeper" in " ".join(p.cmdline())]
    assert all_end(ours)


def test_a_scheduler_that_does_not_answer_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("xbmad_bench.experiment.execution.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run(scheduler=address, out=tmp_path, datasets="zoo", algorithms="xbmad")
    assert result.exit_code == 1
    assert f"No Dask scheduler answers at {address}" in result.output


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1", "tcp://127.0.0.1:x"])
def test_a_malformed_address_gets_a_message(tmp_path, address):
    result = run(scheduler=address, out=tmp_path, datasets="zoo", algorithms="xbmad")
    assert result.exit_code == 2
    assert "tcp://host:8786" in result.output
