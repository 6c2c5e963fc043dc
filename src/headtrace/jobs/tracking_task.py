"""Tracking one video or photo: the unit of work, in this process or in a worker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headtrace.arrays import Ints
from headtrace.errors import InputError, UsageError
from headtrace.estimators import load_estimator
from headtrace.faces import Faces, Landmarks
from headtrace.files import OutputError
from headtrace.geometry.camera import Camera
from headtrace.jobs.options import TrackOptions
from headtrace.jobs.overlay import Overlay
from headtrace.landmarkers import load_landmarker
from headtrace.media.ahead import with_next
from headtrace.media.cameras import CameraChoice
from headtrace.media.discovery import is_photo
from headtrace.media.photo import read_photo, read_rgb, write_photo
from headtrace.media.video import Frame, PartialVideoError, Video
from headtrace.reports.overlay import draw_faces
from headtrace.tables.openface import openface_rows
from headtrace.tables.pose_table import Batch, pose_rows
from headtrace.tables.writer import Columns
from headtrace.tracking.follower import Follower
from headtrace.tracking.poses import estimate_poses
from headtrace.tracking.stills import find_faces

_BATCH_FRAMES = 64


@dataclass(frozen=True)
class Task:
    source: str
    overlay: Path | None = None
    among_videos: bool = False
    among_others: bool = False
    """Whether its table also holds videos, and any other input; OpenFace's layout follows these."""
    core_share: float = 1.0


@dataclass
class Outcome:
    """How it went with one input. With an error, the frames that it counts are a partial result."""

    source: str
    frames: int = 0
    frames_with_face: int = 0
    expected_frames: int | None = None
    size_px: tuple[int, int] | None = None
    camera: Camera | None = None
    error: InputError | None = None


Write = Callable[[Columns, Outcome], None]
"""Takes the next rows, and the outcome so far."""

_Seen = tuple[int, float, Ints, Landmarks]
"""A frame's index and time, and its faces' ids and landmarks."""


class FileTracker:
    """The loaded models and the camera, for any number of files."""

    def __init__(self, options: TrackOptions) -> None:
        self.options = options
        self._cameras = CameraChoice(options.fov_deg, options.focal_px, options.calibration)
        self.landmarker = load_landmarker(options.landmarker)
        self.estimator = load_estimator(options.estimator, self.landmarker)

    def run(self, task: Task, write: Write) -> Outcome:
        """Whatever is wrong with this one input ends up in the outcome, and is not raised."""
        outcome = Outcome(task.source)
        track = self._track_photo if is_photo(task.source) else self._track_video
        try:
            for batch in track(task, outcome):
                outcome.frames += len(batch.frame)
                outcome.frames_with_face += int(np.count_nonzero(batch.face_counts))
                write(self._rows(task, batch), outcome)
        except (OutputError, UsageError, BrokenPipeError):
            raise
        except InputError as error:
            is_named = str(error.path) == task.source
            outcome.error = error if is_named else InputError(task.source, str(error))
        except Exception as error:
            outcome.error = InputError(task.source, f"tracking failed unexpectedly: {error!r}")
            outcome.error.__cause__ = error
        return outcome

    def _rows(self, task: Task, batch: Batch) -> Columns:
        if self.options.format == "openface":
            return openface_rows(batch, not task.among_videos, task.among_others)
        return pose_rows(batch, self.options.landmarks)

    def _track_photo(self, task: Task, outcome: Outcome) -> Iterator[Batch]:
        photo = read_photo(task.source)
        outcome.size_px = photo.picture.width_px, photo.picture.height_px
        camera = outcome.camera = self._cameras.camera_for(*outcome.size_px, photo.focal_px)
        landmarks = find_faces(photo.picture, self.landmarker, self.options.max_faces)
        batch = self._batch(task, [(0, np.nan, np.arange(len(landmarks)), landmarks)], camera)
        if task.overlay:
            drawn = draw_faces(read_rgb(task.source), batch.faces, self._drawn_in(camera))
            write_photo(task.overlay, drawn)
        yield batch

    def _track_video(self, task: Task, outcome: Outcome) -> Iterator[Batch]:
        with ExitStack() as stack:
            video = stack.enter_context(Video(task.source, exact=False, core_share=task.core_share))
            outcome.expected_frames = video.expected_frames
            outcome.size_px = video.width_px, video.height_px
            camera = outcome.camera = self._cameras.camera_for(*outcome.size_px)
            frames = _up_to_fault(video, outcome)
            if not task.overlay:
                yield from self._follow(task, frames, camera, _BATCH_FRAMES)
                return
            overlay = stack.enter_context(Overlay.open(task.overlay, video, self._drawn_in(camera)))
            for batch in self._follow(task, overlay.holding(frames), camera, overlay.batch_frames):
                overlay.add(batch.faces_by_frame())
                yield batch

    def _follow(
        self, task: Task, frames: Iterable[Frame], camera: Camera, size: int
    ) -> Iterator[Batch]:
        """Landmarks must be found frame by frame; poses and rows are made for `size` at once."""
        follower = Follower(self.landmarker, self.options.max_faces)
        seen: list[_Seen] = []
        for frame, upcoming in with_next(frames):
            faces = follower.follow(frame.picture, frame.time_s, upcoming)
            seen.append((frame.index, frame.time_s, *faces))
            del frame  # before the next is decoded: at 4K each is 13 MB
            if len(seen) == size:
                yield self._batch(task, seen, camera)
                seen = []
        if seen:
            yield self._batch(task, seen, camera)

    def _batch(self, task: Task, seen: list[_Seen], camera: Camera) -> Batch:
        indices, times_s, ids, found = zip(*seen, strict=True)
        landmarks = Landmarks.concatenate(found)
        poses = estimate_poses(self.estimator, landmarks, camera, self.options.relative_to)
        faces = Faces(np.concatenate(ids), landmarks, poses)
        counts = np.array([len(frame_ids) for frame_ids in ids])
        return Batch(task.source, np.array(indices), np.array(times_s), counts, faces)

    def _drawn_in(self, camera: Camera) -> Camera | None:
        return camera if self.options.relative_to == "camera" else None


def _up_to_fault(video: Video, outcome: Outcome) -> Iterator[Frame]:
    """A cut-off video just ends, so that its last rows and its overlay are still written."""
    try:
        yield from video
    except PartialVideoError as error:
        outcome.error = error
