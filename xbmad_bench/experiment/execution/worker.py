"""Inside a worker process: runs, times and scores the fits of a chunk."""

import os
import random
import resource
import traceback
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from math import inf
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from xbmad_bench.algorithms.contract import Algorithm, Options
from xbmad_bench.algorithms.registry import require_support
from xbmad_bench.algorithms.result import Result
from xbmad_bench.bits.matrix import BitMatrix
from xbmad_bench.bits.words import Bools
from xbmad_bench.errors import Unsupported, XbmadError
from xbmad_bench.experiment.execution.chunk import Chunk, Task
from xbmad_bench.experiment.execution.clock import LOADING_LIMIT, Clock, Deadline
from xbmad_bench.experiment.execution.processes import kill_trees
from xbmad_bench.experiment.execution.restarts import best_of_restarts
from xbmad_bench.experiment.factors import to_bytes
from xbmad_bench.experiment.facts import Fit, Status
from xbmad_bench.experiment.plan.problem import Problem
from xbmad_bench.metrics import score

_MOST_CELLS_UNPACKED = 2**26
_MESSAGE_LENGTH = 8000
#: A fit that spent more than this share of its time in numba's compiler or cache is timed again.
_DISTURBING = 0.05
_CLAIMS = ("effort", "lower_bound", "least_k")


def serve(connection: Connection, scratch: Path, keeper: int) -> None:
    """Answer each chunk with its results, one by one. The problem is sent when it changes."""
    worker = Worker(scratch, keeper)
    while True:
        chunk, problem = connection.recv()
        if problem is not None:
            worker.use(problem)
        for fit in worker.run(chunk):
            connection.send(tuple(fit))


class Worker:
    def __init__(self, scratch: Path, keeper: int) -> None:
        self._scratch = scratch
        self._clock = Clock(Deadline(scratch))
        self._methods: dict[str, tuple[Algorithm, Options]] = {}
        self._children_seen = 0
        self._keeper = psutil.Process(keeper)

    def use(self, problem: Problem) -> None:
        self._problem = problem
        self._seed: int | None = None

    def _load(self, seed: int) -> None:
        """Make the seed's matrix, unless the one at hand will do."""
        if self._seed is None or (self._problem.varies and seed != self._seed):
            self._instance = self._problem.instance(seed)
            matrix = self._instance.matrix
            self._unpacked: tuple[Bools, Bools | None] | None = None
            if matrix.shape[0] * matrix.shape[1] <= _MOST_CELLS_UNPACKED:
                mask = matrix.unknown_mask()
                self._unpacked = matrix.dense(), mask.dense() if mask else None
            self._seed = seed

    def run(self, chunk: Chunk) -> Iterator[Fit]:
        self._to_beat = dict(chunk.to_beat)
        refusals: dict[int, Unsupported | None] = {}
        for seed, group in groupby(chunk.tasks, lambda task: task.seed):
            tasks = list(group)
            try:
                method, options = self._build(chunk)
                self._load(seed)
                matrix = self._instance.matrix
                fills = chunk.fill_unknown and not method.handles_unknown
                self._filled = fills and matrix.unknown is not None
                self._shown = BitMatrix(matrix.shape, matrix.lines) if self._filled else matrix
                for _, k in tasks:
                    if k not in refusals or self._problem.varies:
                        refusals[k] = self._refusal(method, k)
            except Exception as error:
                yield from (_unsuccessful(chunk, task, error) for task in tasks)
                continue
            for refusal, alike in groupby(tasks, lambda task: refusals[task.k]):
                if refusal:
                    yield from (_unsuccessful(chunk, task, refusal) for task in alike)
                else:
                    yield from self._run_seed(chunk, method, options, deque(alike))

    def _build(self, chunk: Chunk) -> tuple[Algorithm, Options]:
        entrant = chunk.entrant
        if entrant.facts.fingerprint not in self._methods:
            self._clock.deadline.set(LOADING_LIMIT)
            try:
                method = entrant.build(self._scratch)
            finally:
                self._clock.deadline.clear()
            self._methods[entrant.facts.fingerprint] = method, method.options(entrant.options)
        return self._methods[entrant.facts.fingerprint]

    def _refusal(self, method: Algorithm, k: int) -> Unsupported | None:
        try:
            require_support(method, self._shown, k)
        except Unsupported as refusal:
            if self._shown.unknown is not None and not (method.handles_unknown or method.missing()):
                return Unsupported(
                    f"{method.name} cannot leave out unknown cells. With --fill-unknown it gets "
                    "zeros there, and is scored on the known cells."
                )
            return refusal
        return None

    def _run_seed(
        self, chunk: Chunk, method: Algorithm, options: Options, left: deque[Task]
    ) -> Iterator[Fit]:
        """After a failure, a nested algorithm starts again with the ranks that are left."""
        repeated: set[Task] = set()
        while left:
            try:
                for fit in self._attempt(chunk, method, options, list(left)):
                    # Compiling also eats a time budget and leaves the caches cold.
                    disturbed = self._clock.compiling > _DISTURBING * self._clock.seconds
                    if disturbed and left[0] not in repeated:
                        repeated.add(left[0])
                        break
                    if self._clock.seconds > chunk.timeout:
                        yield from map(chunk.timed_out, left)
                        return
                    self._clock.compiling = 0.0
                    left.popleft()
                    if fit.factors is not None:
                        self._to_beat[fit.k] = fit.merit
                    yield fit
            except (Exception, SystemExit, KeyboardInterrupt) as error:
                yield _unsuccessful(chunk, left.popleft(), error)
            finally:
                self._end_strays()

    def _attempt(
        self, chunk: Chunk, method: Algorithm, options: Options, tasks: list[Task]
    ) -> Iterator[Fit]:
        seed = tasks[0].seed
        random.seed(seed)  # for plug-ins that ignore the generator they are given
        np.random.seed(seed)
        self._clock.reset(chunk.timeout)
        with self._clock:
            matrix = self._own_copy() if method.packed else self._shown
        ranks = [task.k for task in tasks]
        if chunk.budget and "time" not in options:
            results = self._restarted(method, options, matrix, tasks[0], chunk.budget)
        else:
            timed = {**options, "time": chunk.budget} if chunk.budget else options
            if method.packed and isinstance(time := timed.get("time"), float):  # less the copying
                timed = {**timed, "time": max(time - self._clock.seconds, time / 2)}
            results = method.fit(matrix, ranks, seed, timed, threads=1)
        for task in tasks:
            with self._clock:
                result = next(results)
            yield self._scored(chunk, task, method, result)

    def _restarted(
        self, method: Algorithm, options: Options, matrix: BitMatrix, task: Task, budget: float
    ) -> Iterator[Result]:
        """Choosing among the restarts is part of the method, and on the clock."""
        yield best_of_restarts(
            lambda rng: next(method.fit(matrix, [task.k], rng, options, threads=1)),
            lambda result: score(self._instance.matrix, result.A, result.B, method.algebra).errors,
            task.seed,
            budget,
            self._clock.elapsed,
            method.repeatable,
        )

    def _scored(self, chunk: Chunk, task: Task, method: Algorithm, result: Result) -> Fit:
        A, B = result.A, result.B
        scores = score(self._instance.matrix, A, B, method.algebra)
        fields: dict[str, Any] = {name: getattr(scores, name) for name in scores.__slots__}
        fields |= self._instance.further_scores(A, B, method.algebra)
        for name in _CLAIMS:
            if (claim := getattr(result, name)) is not None:
                fields[name] = int(np.int64(claim))  # SQLite stores numpy's integers as bytes
        if self._filled:  # these were proven of another matrix
            fields |= {"lower_bound": None, "least_k": None}
        merit = scores.errors, result.rank, task.seed
        if not self._problem.varies and merit < self._to_beat.get(task.k, (inf,)):
            fields["factors"] = to_bytes(A, B)
        return chunk.result(
            task,
            "ok",
            rank=result.rank,
            seconds=self._clock.seconds,
            filled=int(self._filled),
            stopped_by=result.stopped_by and str(result.stopped_by),
            **fields,
        )

    def _own_copy(self) -> BitMatrix:
        """Packed anew, as the contest's rules ask. A huge matrix is never unpacked for that."""
        if self._unpacked:
            cells, mask = self._unpacked
            return BitMatrix.from_dense(cells, None if self._filled else mask)
        unknown = None if self._shown.unknown is None else self._shown.unknown.copy()
        return BitMatrix(self._shown.shape, self._shown.lines.copy(), unknown)

    def _end_strays(self) -> None:
        """What a finished subprocess left running would slow later fits. The keeper adopted it."""
        page_faults = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        if page_faults != self._children_seen:
            self._children_seen = page_faults
            kill_trees(child for child in self._keeper.children() if child.pid != os.getpid())


def _unsuccessful(chunk: Chunk, task: Task, error: BaseException) -> Fit:
    if isinstance(error, XbmadError):
        message = str(error)
    else:
        message = "".join(traceback.format_exception(error)).rstrip()
    # SQLite takes only valid Unicode, and a file name in a message need not be.
    message = message[-_MESSAGE_LENGTH:].encode(errors="backslashreplace").decode()
    status: Status = "skipped" if isinstance(error, Unsupported) else "failed"
    return chunk.result(task, status, message=message)
