"""Carrying out the tasks of a few photos.

Each step is taken for all of them before the next, while its code and weights are in the
processor's cache. On small photos that saves a quarter of the time.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from headtrace.batch.task import Outcome, Task
from headtrace.batch.tracking import TaskRun, TrackPipeline
from headtrace.media.photo import read_photo, read_rgb, write_photo
from headtrace.pipeline.processor import FrameProcessor
from headtrace.tables.pose_table import Batch
from headtrace.tables.writer import Columns
from headtrace.tracking.stills import find_in_steps

_MAX_PIXELS = 4_000_000
"""No further photo is read while so many are in memory."""


def track_photos(pipeline: TrackPipeline, tasks: Sequence[Task]) -> list[Outcome]:
    """Each outcome holds its rows. A photo's own fault is in its outcome."""
    runs = [_PhotoRun(pipeline, task, lambda *_: None) for task in tasks]
    begun, pixels = [], 0
    for run in runs:
        begun.append(run.steps())
        if (pixels := pixels + next(begun[-1], 0)) > _MAX_PIXELS or run is runs[-1]:
            while begun := [steps for steps in begun if next(steps, 0)]:
                pass
            pixels = 0
    try:
        _PhotoRun.finish(runs)
    except Exception:
        for run in runs:  # one by one, to find whose fault it is
            with run.noting_failure():
                _PhotoRun.finish([run])
    return [run.outcome for run in runs]


class _PhotoRun(TaskRun):
    _values: Columns

    def steps(self) -> Iterator[int]:
        """All that needs the photo's pixels. Between steps it gives their number."""
        with self.noting_failure():
            pipeline, task, photo = self._pipeline, self._task, read_photo(self._task.path)
            picture = photo.picture
            self._note_size(picture.width_px, picture.height_px, photo.focal_px)
            yield (pixels := picture.width_px * picture.height_px)
            methods = pipeline.detector, pipeline.landmarker, pipeline.options.max_faces
            for found in find_in_steps(picture, *methods):  # noqa: B007 (the last one counts)
                yield pixels
            assert found is not None
            self._processor = processor = FrameProcessor(pipeline, photo.focal_px)
            cameras = processor.cameras_of(picture, found, None)
            self._note_tiles(processor)
            yield pixels
            self._ids = np.arange(len(cameras))
            self._seen = processor.measure(picture, found, cameras)
            if task.overlay:
                from headtrace.reports.overlay import draw_faces  # seldom needed

                faces = processor.faces(self._ids, [self._seen], "sight-line")
                write_photo(task.overlay, draw_faces(read_rgb(task.path), faces))

    @staticmethod
    def finish(runs: Sequence["_PhotoRun"]) -> None:
        """One call gives the poses and the columns of all that have come through their steps."""
        if not (runs := [run for run in runs if run.outcome.error is None]):
            return
        ids, first = np.concatenate([run._ids for run in runs]), runs[0]
        values = first._columns(first._processor.faces(ids, [run._seen for run in runs]))
        start = 0
        for run in runs:
            rows = slice(start, start := start + len(run._ids))
            run._values = {name: column[rows] for name, column in values.items()}
            run.track(run._keep)

    def batches(self) -> Iterator[Batch]:
        frame, time_s, counts = np.array([0]), np.array([np.nan]), np.array([len(self._ids)])
        yield Batch(self._task.source, frame, time_s, counts, self._ids, self._values)

    def _keep(self, rows: Columns) -> None:
        self.outcome.columns = rows
