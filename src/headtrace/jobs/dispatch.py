"""Getting tasks tracked, here or in workers, and their rows to their tables in order."""

import math
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Protocol

from headtrace.assets.registry import is_named
from headtrace.errors import ClusterError, InputError, UsageError
from headtrace.faces import are_thread_safe
from headtrace.files import partial_path
from headtrace.jobs.handover import Handover
from headtrace.jobs.progress import Meter, Progress
from headtrace.jobs.tracking_task import FileTracker, Outcome, Task
from headtrace.media.discovery import is_photo
from headtrace.media.photo import PHOTOS_AHEAD
from headtrace.tables.writer import Columns
from headtrace.threads import crew
from headtrace.workers.pool import Workers, scratch_folder

_WORKERS_BYTES = 20_000_000
"""Less video than this may well be done before workers have started."""
_TRIAL_S, _WORKERS_S = 1.0, 8.0
"""So it is begun here. If after the first time the second is still left, workers take over."""
_PHOTOS_A_CALL = 16  # one photo takes less time than a call to a cluster does


class Sink(Protocol):
    def write(self, columns: Columns, outcome: Outcome) -> None: ...
    def add(self, outcome: Outcome) -> None: ...


Work = dict[int, tuple[Task, Sink]]
Outcomes = Generator[tuple[Outcome, Sink], None, None]


def track_tasks(
    tracker: FileTracker,
    tasks: list[tuple[Task, Sink]],
    workers: Workers,
    on_progress: Callable[[Progress], None] | None,
    scratch_parent: Path | None = None,
) -> Outcomes:
    """Each outcome, once its sink has it. A sink gets its rows in the order of `tasks`."""
    work, meter = dict(enumerate(tasks)), Meter([task.source for task, _ in tasks], on_progress)
    can_travel = is_named(tracker.options.landmarker) and is_named(tracker.options.estimator)
    is_asked = workers != Workers()
    if is_asked and not can_travel and workers.are_needed(len(work)):
        raise UsageError("workers need the landmarker and estimator as names or files, not objects")
    video_bytes = sum(w for n, w in enumerate(meter.weights) if not is_photo(tasks[n][0].source))

    def are_workers_due() -> bool:
        is_slow = meter.elapsed_s > _TRIAL_S and meter.left_s > _WORKERS_S
        is_worth_it = is_asked or video_bytes > _WORKERS_BYTES or is_slow
        return can_travel and is_worth_it and workers.are_needed(len(work))

    with closing(_track_here(tracker, work, meter)) as here:
        while work and not are_workers_due():
            yield next(here)
    if work:
        # A cluster's machines each have a temporary folder of their own.
        usual = Path() if workers.scheduler else Path(tempfile.gettempdir())
        with scratch_folder(scratch_parent or usual) as scratch:
            yield from _Delegation(work, Handover(tracker, scratch), meter).run(workers, scratch)


def _track_here(tracker: FileTracker, work: Work, meter: Meter) -> Outcomes:
    """Each task leaves `work` when it is done. Other threads begin on the next photos."""
    may_share = are_thread_safe(tracker.landmarker, tracker.estimator)

    def is_early(task: Task) -> bool:
        return may_share and is_photo(task.source)

    def track_photo(task: Task) -> tuple[list[Columns], Outcome]:
        chunks: list[Columns] = []
        return chunks, tracker.run(task, lambda columns, _: chunks.append(columns))

    early = [task for task, _ in work.values() if is_early(task)]
    with closing(crew().map(track_photo, early, PHOTOS_AHEAD)) as photos:
        for number, (task, sink) in list(work.items()):
            if is_early(task):
                chunks, outcome = next(photos)
                for columns in chunks:
                    sink.write(columns, outcome)
            else:
                outcome = tracker.run(task, partial(_write, meter, number, sink))
            sink.add(outcome)
            del work[number]
            meter.finish(number, outcome.frames)
            yield outcome, sink


def _write(meter: Meter, number: int, sink: Sink, columns: Columns, outcome: Outcome) -> None:
    sink.write(columns, outcome)
    meter.update(number, outcome.frames, outcome.expected_frames)


class _Delegation:
    """Tasks finish in any order, and each waits for its turn at its sink."""

    def __init__(self, work: Work, handover: Handover, meter: Meter) -> None:
        self._work, self._handover, self._meter = work, handover, meter
        self._ready: dict[int, Outcome] = {}
        self._turns: dict[int, deque[int]] = {}
        for number, (_, sink) in work.items():
            self._turns.setdefault(id(sink), deque()).append(number)

    def run(self, workers: Workers, scratch: Path) -> Outcomes:
        groups = list(self._groups())
        try:
            while groups:
                calls = [({n: self._task(n, workers) for n in group},) for group in groups]
                results = workers.run(self._handover.track, calls, scratch, self._read_progress)
                alone: list[list[int]] = []
                with closing(results):
                    for index, outcomes in results:
                        if outcomes is None and len(groups[index]) > 1:
                            alone += [[number] for number in groups[index]]  # to find the culprit
                        else:
                            yield from self._take(outcomes or self._death(*groups[index]))
                groups = alone
        except (KeyboardInterrupt, ClusterError):
            for number in sorted(n for turn in self._turns.values() for n in turn):
                self._deliver(number, self._ready.get(number))
            raise

    def _task(self, number: int, workers: Workers) -> Task:
        """A file that is a small part of the whole leaves the other cores to the other files."""
        share = max(self._meter.weights[number] / self._meter.total, 1 / (workers.jobs or math.inf))
        return replace(self._work[number][0], core_share=share)

    def _groups(self) -> Iterator[list[int]]:
        size = min(len(self._work) // 64 + 1, _PHOTOS_A_CALL)
        for are_photos, run in groupby(self._work, lambda n: is_photo(self._work[n][0].source)):
            numbers, step = list(run), size if are_photos else 1
            yield from (numbers[start : start + step] for start in range(0, len(numbers), step))

    def _read_progress(self) -> None:
        for counts in self._handover.progress():
            self._meter.update(*counts)

    def _death(self, number: int) -> dict[int, Outcome]:
        source = self._work[number][0].source
        error = InputError(source, "the worker that was tracking it died")
        return {number: Outcome(source, error=error)}

    def _take(self, outcomes: dict[int, Outcome]) -> Outcomes:
        self._ready |= outcomes
        for number, outcome in outcomes.items():
            self._handover.end_progress(number)
            self._meter.finish(number, outcome.frames)
            sink = self._work[number][1]
            turn = self._turns[id(sink)]
            while turn and turn[0] in self._ready:
                due = self._ready.pop(turn[0])
                self._deliver(turn.popleft(), due)
                yield due, sink

    def _deliver(self, number: int, outcome: Outcome | None) -> None:
        """With no outcome the task was stopped, and its sink gets the rows that there are."""
        task, sink = self._work[number]
        frames = 0
        if outcome is None or outcome.frames:
            for columns, so_far in self._handover.take_rows(number):
                sink.write(columns, so_far)
                frames = so_far.frames
        if outcome is not None:
            if frames < outcome.frames:
                outcome.error = InputError(
                    task.source, "some rows were lost on the way from a worker"
                )
                outcome.frames = frames
            sink.add(outcome)
        if task.overlay and (outcome is None or outcome.error):
            with suppress(OSError):
                partial_path(task.overlay).unlink()  # a worker that was killed could not
