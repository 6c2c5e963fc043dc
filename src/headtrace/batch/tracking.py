"""Carrying out one task: from a video or a photo to its rows, and its overlay."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from headtrace.batch.task import Outcome, Task
from headtrace.errors import InputError, UsageError
from headtrace.faces import Faces
from headtrace.files import OutputError
from headtrace.pipeline.options import TrackOptions
from headtrace.pipeline.pipeline import Pipeline
from headtrace.pipeline.processor import FrameProcessor
from headtrace.results.inputs import fingerprint
from headtrace.tables.openface import openface_columns, openface_rows
from headtrace.tables.pose_table import Batch, face_columns, pose_rows
from headtrace.tables.writer import Columns

TrackPipeline = Pipeline[TrackOptions]
Write = Callable[[Columns], None]
Report = Callable[[int, float], None]
"""Takes the frames tracked so far, and the share of the task that is done."""


class Stopped(BaseException):
    """Ends a worker's task as Ctrl-C would."""


class TaskRun:
    def __init__(self, pipeline: TrackPipeline, task: Task, report: Report) -> None:
        self._pipeline, self._task, self._report = pipeline, task, report
        self._is_openface = pipeline.options.format == "openface"
        self.outcome = Outcome(task.source, fingerprint=fingerprint(Path(task.path)))

    def track(self, write: Write) -> Outcome:
        task, outcome = self._task, self.outcome
        with self.noting_failure():
            for batch in self.batches():
                if self._is_openface:
                    rows = openface_rows(batch, not task.among_videos, task.among_others)
                else:
                    rows = pose_rows(batch)
                outcome.rows += len(next(iter(rows.values())))
                outcome.frames += len(batch.frame)
                outcome.frames_with_face += int(np.count_nonzero(batch.face_counts))
                write(rows)
        return outcome

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """An input's own fault goes into the outcome. One that would spoil them all is raised."""
        task, outcome = self._task, self.outcome
        try:
            yield
        except (OutputError, UsageError, BrokenPipeError):
            raise
        except InputError as error:
            is_named = str(error.path) == task.path
            outcome.error = InputError(task.source, error.cause if is_named else str(error))
        except Exception as error:
            outcome.error = InputError(task.source, f"tracking failed unexpectedly: {error!r}")
            outcome.error.__cause__ = error

    def batches(self) -> Iterator[Batch]:
        raise NotImplementedError

    def _columns(self, faces: Faces) -> Columns:
        if not self._is_openface:
            return face_columns(faces, self._pipeline.options.landmarks)
        if not (asked := self._pipeline.asked_columns):
            return openface_columns(faces)
        ours = face_columns(faces)  # under our names: blendshapes are not OpenFace's action units
        return openface_columns(faces) | {name: ours[name] for name in asked}

    def _note_size(self, width_px: int, height_px: int, exif_focal_px: float | None = None) -> None:
        self.outcome.size_px = width_px, height_px
        self.outcome.camera = self._pipeline.cameras.camera_for(width_px, height_px, exif_focal_px)

    def _note_tiles(self, processor: FrameProcessor) -> None:
        if set(processor.cameras.values()) - {self.outcome.camera}:
            self.outcome.tiles = processor.cameras
