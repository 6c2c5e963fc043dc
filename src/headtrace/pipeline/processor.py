"""The part of a pipeline that lasts for one recording or photo: its layout and its measures."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from headtrace.arrays import Floats, Ints
from headtrace.errors import UsageError
from headtrace.faces import EYE_COLUMNS, GAZE_COLUMNS, Faces, Landmarks, Measure, Poses
from headtrace.geometry.camera import Camera
from headtrace.geometry.sight import UNIT_CAMERA
from headtrace.layout import LayoutTracker, Tile, find_tiles
from headtrace.measures.stateless import StatelessMeasure
from headtrace.media.picture import Picture
from headtrace.pipeline.options import Options
from headtrace.pipeline.pipeline import Pipeline
from headtrace.pipeline.poses import estimate_poses, gaze_against_camera
from headtrace.tracking.stills import regions_of

_MAX_TILES = 256


class Observation(NamedTuple):
    """All that must be read off some pictures. Poses can follow later, for many more at once."""

    landmarks: Landmarks
    cameras: list[Camera]
    measurements: Floats


class FrameProcessor:
    def __init__(self, pipeline: Pipeline[Options], exif_focal_px: float | None = None) -> None:
        self._pipeline, self._exif_focal_px = pipeline, exif_focal_px
        self._measures = list(map(copy, pipeline.measures))
        self._layout = LayoutTracker()
        self._size_px = 0, 0
        self.cameras: dict[Tile, Camera] = {}
        """Of the tiles in which faces have been seen."""

    def observe(
        self, pictures: Sequence[Picture], found: Sequence[Landmarks], times_s: Sequence[float]
    ) -> Observation:
        """The faces of the next few frames of a video."""
        return self._measure(pictures, found, list(map(self.cameras_of, pictures, found, times_s)))

    def cameras_of(
        self, picture: Picture, landmarks: Landmarks, time_s: float | None
    ) -> list[Camera]:
        """With no time, the picture is a still."""
        size_px = picture.width_px, picture.height_px
        if size_px != self._size_px or len(self.cameras) > _MAX_TILES:
            self._size_px, self.cameras = size_px, {}
        if self._pipeline.options.layout == "single":
            tiles = [Tile.whole(picture)] * len(landmarks)
        elif time_s is None:
            tiles = find_tiles(picture, regions_of(landmarks))
        else:
            tiles = self._layout.update(picture, time_s, regions_of(landmarks))
        return [self.cameras.get(tile) or self._camera_of(tile) for tile in tiles]

    def measure(self, picture: Picture, landmarks: Landmarks, cameras: list[Camera]) -> Observation:
        return self._measure([picture], [landmarks], [cameras])

    def poses(self, landmarks: Landmarks, cameras: list[Camera]) -> Poses:
        return self._poses(landmarks, _rows_by_camera(cameras), self._pipeline.options.relative_to)

    def faces(
        self,
        face_id: Ints,
        seen: Sequence[Observation],
        relative_to: str = "",
        poses: Poses | None = None,
    ) -> Faces:
        """Give the `poses` if they are known already."""
        found, cameras, values = zip(*seen, strict=True)
        landmarks = found[0] if len(found) == 1 else Landmarks.concatenate(found)
        reference = relative_to or self._pipeline.options.relative_to
        rows_of = _rows_by_camera([camera for some in cameras for camera in some])
        columns = self._pipeline.measure_columns
        table = np.ascontiguousarray(np.concatenate(values)).view(columns)[:, 0]
        yaw_deg, pitch_deg = (table[name] for name in GAZE_COLUMNS)
        poses = self._poses(landmarks, rows_of, reference) if poses is None else poses
        for camera, rows in rows_of.items() if reference == "camera" else ():
            some = landmarks if len(rows_of) == 1 else landmarks[rows]
            gaze_deg = np.column_stack([yaw_deg[rows], pitch_deg[rows]])
            yaw_deg[rows], pitch_deg[rows] = gaze_against_camera(gaze_deg, some, camera).T
        eye_open = np.column_stack([table[name] for name in EYE_COLUMNS])
        return Faces(face_id, replace(landmarks, eye_open=eye_open), poses, table)

    def still(self, picture: Picture) -> Observation:
        landmarks = self._pipeline.find_faces(picture)
        return self.measure(picture, landmarks, self.cameras_of(picture, landmarks, None))

    def _measure(
        self,
        pictures: Sequence[Picture],
        found: Sequence[Landmarks],
        cameras: Sequence[list[Camera]],
    ) -> Observation:
        landmarks = Landmarks.concatenate(found) if len(found) > 1 else found[0]
        shown_in = [picture for picture, some in zip(pictures, cameras, strict=True) for _ in some]
        values = [
            measure.measure_many(shown_in, landmarks)
            if isinstance(measure, StatelessMeasure)
            else np.concatenate([*map(partial(_checked, measure), pictures, found, cameras)])
            for measure in self._measures
        ]
        return Observation(landmarks, [*chain(*cameras)], np.concatenate(values, 1, dtype=float))

    def _camera_of(self, tile: Tile) -> Camera:
        camera = self._pipeline.cameras.camera_for_tile(tile, self._size_px, self._exif_focal_px)
        return self.cameras.setdefault(tile, camera)

    def _poses(self, landmarks: Landmarks, rows: dict[Camera, list[int]], reference: str) -> Poses:
        estimator = self._pipeline.estimator
        if len(rows) < 2:
            return estimate_poses(estimator, landmarks, next(iter(rows), UNIT_CAMERA), reference)
        parts = [
            estimate_poses(estimator, landmarks[some], c, reference) for c, some in rows.items()
        ]
        return Poses.concatenate(parts)[np.argsort(np.concatenate(list(rows.values())))]


def _checked(measure: Measure, picture: Picture, found: Landmarks, cameras: list[Camera]) -> Floats:
    given = measure.measure(picture, found, cameras)
    if np.shape(given) != (shape := (len(cameras), len(measure.columns))):
        cause = f"must give an array of {shape}, not {np.shape(given)}"
        raise UsageError(f"the measure {measure.name} {cause}")
    return given


def _rows_by_camera(cameras: list[Camera]) -> dict[Camera, list[int]]:
    rows_of: dict[Camera, list[int]] = {}
    for row, camera in enumerate(cameras):
        rows_of.setdefault(camera, []).append(row)
    return rows_of
