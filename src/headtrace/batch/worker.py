"""Running a task, here or in a worker. A worker tells its progress in small files.

When the run's scratch folder goes, the worker stops.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from headtrace.batch.photos import track_photos
from headtrace.batch.task import Outcome, Task
from headtrace.batch.tracking import Report, Stopped, TrackPipeline, Write
from headtrace.files import writing
from headtrace.media.discovery import is_photo


def track_video(
    pipeline: TrackPipeline, task: Task, write: Write | None, report: Report
) -> Outcome:
    """Rows go to the task's part, or else to `write`. An input's own fault is in the outcome."""
    from headtrace.batch.video import VideoRun  # FFmpeg is slow to load

    run = VideoRun(pipeline, task, report)
    if task.part is None:
        assert write is not None
        return run.track(write)
    with task.part.writer() as part:
        outcome = run.track(lambda rows: part.write(rows, run.outcome.entry(is_stopped=True)))
        if outcome.rows:
            part.commit(outcome.entry())
    return outcome


class Worker:
    """Made in the parent and sent with each call. Tasks are known by their numbers."""

    def __init__(self, pipeline: TrackPipeline, scratch: Path) -> None:
        self._pipeline, self._folder, self._progress = pipeline, Path.cwd(), scratch / "progress"
        self._stop = scratch / "stop"
        with writing(scratch):
            self._progress.mkdir()

    def track(self, tasks: dict[int, Task]) -> dict[int, Outcome]:
        """One video, or some photos."""
        here = [
            replace(t, working_folder=self._folder, overlay=t.overlay and self._folder / t.overlay)
            for t in tasks.values()
        ]
        if is_photo(here[0].path):
            return dict(zip(tasks, track_photos(self._pipeline, here), strict=True))
        (number,) = tasks
        try:
            report = partial(self._report, number)
            return {number: track_video(self._pipeline, here[0], None, report)}
        except Stopped:
            return {}

    def stop(self) -> None:
        """Ask the workers to store what they have of their videos, and to end their calls."""
        with suppress(OSError):
            self._stop.touch()

    def _report(self, number: int, frames: int, share: float) -> None:
        if self._stop.exists():
            raise Stopped
        with writing(self._progress):
            (self._progress / str(number)).write_text(json.dumps([frames, share]), "ascii")

    def progress(self) -> Iterator[tuple[int, int, float]]:
        """For each video under way: its number, its frames so far, and the share that is done."""
        for path in self._progress.iterdir():
            with suppress(OSError, ValueError):  # being written just now
                frames, share = json.loads(path.read_bytes())
                yield int(path.name), frames, share

    def end_progress(self, number: int) -> None:
        (self._progress / str(number)).unlink(missing_ok=True)
