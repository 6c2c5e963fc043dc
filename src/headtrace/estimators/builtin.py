"""The landmarker's own pose, placed in the camera's perspective."""

from pathlib import Path

import numpy as np

from headtrace.arrays import Floats
from headtrace.errors import UsageError
from headtrace.faces import Landmarks, Poses
from headtrace.geometry.camera import Camera
from headtrace.geometry.rotations import camera_from_sight_line
from headtrace.geometry.schemes import IBUG_68, can_convert, convert
from headtrace.geometry.shape_model import EYE_DISTANCE_MM


class Builtin:
    name = "builtin"
    is_thread_safe = True

    def estimate(self, landmarks: Landmarks, camera: Camera) -> Poses:
        regions, depth_px = landmarks.regions, landmarks.depth_px
        if landmarks.sight_rotations is None or depth_px is None or regions is None:
            raise UsageError("these landmarks come with no pose of their own; try pinhole")
        points_px = np.concatenate([landmarks.points_px, depth_px[..., None]], axis=-1)
        scheme = IBUG_68 if can_convert(landmarks.scheme, IBUG_68) else landmarks.scheme
        points_px = convert(points_px, landmarks.scheme, scheme)
        turn = camera_from_sight_line(camera.rays(regions[:, :2]))

        # From here on, the face as a camera turned toward it would see it, at a distance of 1.
        rays = camera.rays(points_px[..., :2]) @ turn
        across = rays[..., :2] / rays[..., 2:]
        depth = points_px[..., 2:] - scheme.eye_centres(points_px)[..., 2:].mean(1, keepdims=True)
        depth *= (_spread(across) / _spread(points_px[..., :2]))[:, None, None]
        points = np.concatenate([across * (1 + depth), 1 + depth], axis=-1)

        # The eyes' distance is taken in 3D, so it holds at profile too.
        eyes = scheme.eye_centres(points)
        between_eyes = eyes.mean(axis=1, keepdims=True)
        to_mm = EYE_DISTANCE_MM / np.linalg.norm(eyes[:, :1] - eyes[:, 1:], axis=-1, keepdims=True)
        shapes_mm = (points - between_eyes) * to_mm @ landmarks.sight_rotations
        return Poses(
            rotations=turn @ landmarks.sight_rotations,
            positions_mm=(turn * between_eyes * to_mm).sum(axis=-1),
            shapes_mm=shapes_mm if scheme == IBUG_68 else None,
            error_deg=landmarks.error_deg,
        )


def _spread(points: Floats) -> Floats:
    return np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=(1, 2))


def load(path: Path | None) -> Builtin:
    if path is not None:
        raise UsageError("the builtin estimator takes no model file")
    return Builtin()
