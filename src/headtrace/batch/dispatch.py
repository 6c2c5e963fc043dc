"""Getting tasks tracked: in this process at first, and in workers where that is quicker."""

import math
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from headtrace.batch.meter import Meter
from headtrace.batch.photos import track_photos
from headtrace.batch.task import Outcome, Task
from headtrace.batch.tracking import TrackPipeline, Write
from headtrace.batch.worker import Worker, track_video
from headtrace.errors import InputError, UsageError
from headtrace.files import partial_path
from headtrace.media.discovery import is_photo
from headtrace.media.photo import PHOTOS_AHEAD
from headtrace.progress import OnProgress
from headtrace.results.parts import Part
from headtrace.threads import ThreadPool, thread_pool
from headtrace.workers.pool import Workers, scratch_folder

_WORKERS_BYTES = 20_000_000
"""Less video than this may well be done before workers have started."""
_TRIAL_S, _WORKERS_S = 1.0, 8.0
"""So it is begun in this process. Workers take over if, after 1 s, over 8 s of work are left."""
_GROUP_PHOTOS, _GROUP_BYTES = 16, 2_000_000
"""Photos are tracked in groups of at most so many, and of at most this weight on the meter."""

Outcomes = Generator[Outcome, None, None]


class Dispatch:
    """One run of tasks. Each leaves `_todo` when it is done."""

    def __init__(
        self,
        pipeline: TrackPipeline,
        tasks: list[Task],
        workers: Workers,
        on_progress: OnProgress,
    ) -> None:
        self._pipeline, self._workers, self._todo = pipeline, workers, dict(enumerate(tasks))
        self._meter = Meter([task.source for task in tasks], on_progress)
        self._photos = {number for number, task in self._todo.items() if is_photo(task.source)}
        self._video_bytes = sum(self._meter.weights[n] for n in self._todo.keys() - self._photos)
        if workers != Workers() and not pipeline.is_named and workers.are_needed(len(tasks)):
            raise UsageError("workers need the methods as names or files, not objects")

    def to_parts(self, scratch_parent: Path) -> Outcomes:
        """Each outcome, in any order, once its part is committed, unless it holds its rows."""
        yield from self._in_process(None)
        if self._todo:
            with scratch_folder(scratch_parent) as scratch:
                yield from self._in_workers(scratch)

    def to_stream(self, write: Write) -> Outcomes:
        """Each outcome, in order, once `write` has had its rows."""
        yield from self._in_process(write)
        if not self._todo:
            return
        # A cluster's machines each have a temporary folder of their own.
        parent = Path() if self._workers.scheduler else Path(tempfile.gettempdir())
        with scratch_folder(parent) as scratch:
            parts = {task.source: Part(scratch / str(n), {}, {}) for n, task in self._todo.items()}
            self._todo = {n: replace(t, part=parts[t.source]) for n, t in self._todo.items()}
            ready: dict[str, Outcome] = {}
            with closing(self._in_workers(scratch)) as outcomes:
                for source, part in parts.items():
                    while source not in ready:
                        outcome = next(outcomes)
                        ready[outcome.source] = outcome
                    outcome = ready.pop(source)
                    stored = replace(part, entry=outcome.entry()).chunks()
                    for columns in [outcome.columns] if outcome.columns else stored:
                        write(columns)
                    part.path.unlink(missing_ok=True)
                    yield outcome

    def _are_workers_due(self) -> bool:
        is_slow = self._meter.elapsed_s > _TRIAL_S and self._meter.left_s > _WORKERS_S
        is_worth_it = self._workers != Workers() or self._video_bytes > _WORKERS_BYTES or is_slow
        return self._pipeline.is_named and is_worth_it and self._workers.are_needed(len(self._todo))

    def _in_process(self, write: Write | None) -> Outcomes:
        """Until workers are due. Other threads begin on the next photos."""
        pipeline, tasks, groups = self._pipeline, dict(self._todo), list(self._groups())
        of_photos = ([tasks[n] for n in group] for group in groups if group[0] in self._photos)
        pool = thread_pool() if pipeline.is_thread_safe else ThreadPool(0)
        with closing(pool.map(partial(track_photos, pipeline), of_photos, PHOTOS_AHEAD)) as photos:
            for group in groups:
                if self._are_workers_due():
                    return
                if (first := group[0]) in self._photos:
                    outcomes = next(photos)
                else:
                    report = partial(self._meter.update, first)
                    outcomes = [track_video(pipeline, tasks[first], write, report)]
                for number, outcome in zip(group, outcomes, strict=True):
                    if write and outcome.columns:
                        write(outcome.columns)
                    yield self._done(number, outcome)

    def _done(self, number: int, outcome: Outcome) -> Outcome:
        del self._todo[number]
        self._meter.finish(number, outcome.frames)
        return outcome

    def _in_workers(self, scratch: Path) -> Outcomes:
        worker, groups = Worker(self._pipeline, scratch), list(self._groups())

        def read_progress() -> None:
            for counts in worker.progress():
                self._meter.update(*counts)

        try:
            while groups:
                calls = [({n: self._with_share(n) for n in group},) for group in groups]
                alone: list[list[int]] = []
                results = self._workers.run(
                    worker.track, calls, scratch, read_progress, worker.stop
                )
                with closing(results):
                    for index, outcomes in results:
                        if outcomes is None and len(groups[index]) > 1:
                            alone += [[number] for number in groups[index]]  # to find the culprit
                            continue
                        for number, outcome in (
                            outcomes or self._worker_crashed(*groups[index])
                        ).items():
                            if number not in self._photos:
                                worker.end_progress(number)
                            yield self._done(number, outcome)
                groups = alone
        finally:
            for task in self._todo.values():
                _remove_half_overlay(task)

    def _with_share(self, number: int) -> Task:
        """A file that is a small part of the whole leaves the other cores to the other files."""
        weight = self._meter.weights[number] / self._meter.total
        share = max(weight, 1 / (self._workers.jobs or math.inf))
        return replace(self._todo[number], core_share=share)

    def _groups(self) -> Iterator[list[int]]:
        """A video alone, or a few photos. There are enough to keep every core busy to the end."""
        most = min(len(self._meter.weights) // 64 + 1, _GROUP_PHOTOS)
        for are_photos, run in groupby(self._todo, self._photos.__contains__):
            group, weight = list[int](), 0
            for number in run:
                weight += self._meter.weights[number]
                if group and (not are_photos or len(group) == most or weight > _GROUP_BYTES):
                    yield group
                    group, weight = [], self._meter.weights[number]
                group.append(number)
            yield group

    def _worker_crashed(self, number: int) -> dict[int, Outcome]:
        task = self._todo[number]
        _remove_half_overlay(task)
        error = InputError(task.source, "the worker that was tracking it died")
        return {number: Outcome(task.source, error=error)}


def _remove_half_overlay(task: Task) -> None:
    """A worker that was killed leaves its unfinished overlay behind."""
    if task.overlay:
        with suppress(OSError):
            partial_path(task.overlay).unlink()
