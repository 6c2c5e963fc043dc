"""Carrying out the task of one video: its tracklets first, then its rows and its overlay."""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any

import numpy as np

from headtrace.batch.overlay import Overlay, make_room_for
from headtrace.batch.tracking import Stopped, TaskRun
from headtrace.errors import InputError
from headtrace.faces import Faces
from headtrace.files import OutputError, writing
from headtrace.media.video.reader import Frame, PartialVideoError, Video
from headtrace.pipeline.recording import Recording
from headtrace.tables.pose_table import Batch

_SPOOL_BYTES = 4 << 20
_OVERLAY_SHARE = 0.7
"""Of the time that a video takes."""


class VideoRun(TaskRun):
    def batches(self) -> Iterator[Batch]:
        """Who is who is known only at the end, so the faces wait in a file with no name."""
        recording, part = Recording(self._pipeline), self._task.part
        folder = str(part.path.parent) if part else gettempdir()
        with SpooledTemporaryFile(_SPOOL_BYTES, dir=folder) as spool:
            try:
                for waiting in self._follow(recording):
                    with writing(folder):
                        spool.write(pickle.dumps(waiting))
            except (KeyboardInterrupt, Stopped, InputError) as error:
                if not isinstance(error, OutputError):
                    yield from self._identify(recording, spool, with_overlay=False)
                raise
            yield from self._identify(recording, spool, self._task.overlay is not None)

    def _open(self, share: float = 1) -> Video:
        fps, task = self._pipeline.options.fps, self._task
        return Video(task.path, fps=fps, exact=False, core_share=share * task.core_share)

    def _follow(self, recording: Recording) -> Iterator[tuple[Batch, Faces | None]]:
        """Batches whose ids are tracklets' numbers, and their faces as an overlay needs them."""
        task, outcome, processor = self._task, self.outcome, recording.processor
        self._tracked = 0
        with self._open() as video:
            outcome.start_s = video.start_s
            outcome.fps = None if video.has_own_clock else self._pipeline.options.fps
            self._note_size(video.width_px, video.height_px)
            for frame, time_s, counts, seen, numbers in recording.follow(self._up_to_fault(video)):
                values = self._columns(processor.faces(numbers, seen))
                drawn = processor.faces(numbers, seen, "sight-line") if task.overlay else None
                yield Batch(task.source, frame, time_s, counts, numbers, values), drawn
                self._tracked += len(frame)
                share = min(self._tracked / (video.expected_frames or np.inf), 1)
                self._report(self._tracked, share * (1 - _OVERLAY_SHARE * bool(task.overlay)))

    def _identify(
        self, recording: Recording, spool: IO[bytes], with_overlay: bool
    ) -> Iterator[Batch]:
        recording.identify()
        self._note_tiles(recording.processor)
        with ExitStack() as stack:
            overlay = None
            if with_overlay and self._task.overlay and self.outcome.size_px:
                make_room_for(*self.outcome.size_px)
                video = stack.enter_context(self._open(0.5))  # the encoder has the other half
                overlay = stack.enter_context(Overlay.open(self._task.overlay, video))
            for batch, drawn in _unpickled(spool):
                rows, ids, counts = recording.select(batch.face_id, batch.face_counts)
                values = {name: column[rows] for name, column in batch.values.items()}
                self.outcome.pictures = recording.pictures
                yield replace(batch, face_counts=counts, face_id=ids, values=values)
                if overlay:
                    overlay.add(replace(drawn[rows], face_id=ids), counts)
                    left = 1 - self.outcome.frames / self._tracked
                    self._report(self._tracked, 1 - _OVERLAY_SHARE * left)

    def _up_to_fault(self, video: Video) -> Iterator[Frame]:
        """A cut-off video just ends, so that its last rows and its overlay are still written."""
        try:
            yield from video
        except PartialVideoError as error:
            self.outcome.error = InputError(self._task.source, error.cause)


def _unpickled(spool: IO[bytes]) -> Iterator[Any]:
    spool.seek(0)
    with suppress(EOFError):
        while True:
            yield pickle.load(spool)
