"""Telling a head's movement from a tracker's error, by what else the table holds."""

import numpy as np

from headtrace.analysis.frames import Frames
from headtrace.analysis.gestures.swings import Swing
from headtrace.analysis.movement.motion import Motion
from headtrace.arrays import Floats

LEAST_LEVER_MM_DEG = 0.5
"""A head turns about its neck, which carries the face 1 to 2 mm a degree. An error does not."""
LARGEST_ERROR_DEG = 15.0
"""A larger gesture is believed even if the face stays put, as before a camera that follows it."""

_FACE_MM = 140.0
_SLIDE_TOLERANCE = 0.6
_LEAST_IN_PICTURE = 0.7
"""Seen from the side, a shake carries the face toward the camera, which hardly shows."""
_CROSSTALK_DEG, _CROSSTALK_R, _LEAST_OPENING = 5.0, 0.55, 0.1


class Evidence:
    def __init__(self, motion: Motion) -> None:
        self._frames = frames = motion.frames
        self._angles_deg = motion.frame_angles_deg
        self._position_mm = position_mm(frames)
        self._openings = np.stack([frames.eye_open, frames.mouth_open])

    def confirms(self, swing: Swing) -> bool:
        """Blur, a passing hand, a blink and a syllable all shift a tracker's angles."""
        lever_mm_deg, swelling_mm_deg = self._levers_mm_deg(swing)
        if np.isnan(lever_mm_deg):
            return swing.size_deg > _CROSSTALK_DEG or not self._follows_face(swing)
        if swing.size_deg < LARGEST_ERROR_DEG:
            # Under blur a face seems to swell, and its place is then no surer than its edge.
            return lever_mm_deg - abs(swelling_mm_deg) >= LEAST_LEVER_MM_DEG
        # A face that slides across the picture, looking the same, turns with its sight line.
        distance_mm = np.fmax.reduce(self._position_mm[self._rows(swing), 2])
        return not abs(lever_mm_deg / np.radians(distance_mm) + 1) < _SLIDE_TOLERANCE

    def _levers_mm_deg(self, swing: Swing) -> tuple[float, float]:
        """How far the face moves, and its edge swells, with each degree of yaw or pitch; or NaN."""
        rows = self._rows(swing)
        if swing.axis == 2 or rows.start == rows.stop:
            return np.nan, np.nan
        # A turn carries the face along the head's x axis, and a nod along its y axis.
        way = -self._frames.rotations[rows, :2, swing.axis].mean(axis=0)
        if np.linalg.norm(way) < _LEAST_IN_PICTURE:
            return np.nan, np.nan
        carried_mm = self._position_mm[rows, :2] @ way / (way @ way)
        edge_mm = np.nan_to_num(_FACE_MM / 2 * np.log(self._position_mm[rows, 2]))
        series = np.stack([self._angles_deg[rows, swing.axis], carried_mm, edge_mm])
        series = series[:, ~np.isnan(carried_mm)]
        # Steps of a quarter cycle stand clear of jitter, and of the body's slower movement.
        lag = max(round(series.shape[1] / swing.cycles / 4), 1)
        if series.shape[1] < lag + 2:
            return np.nan, np.nan
        steps = series[:, lag:] - series[:, :-lag]
        turned, *moved = steps - steps.mean(axis=1, keepdims=True) * (swing.cycles >= 1)
        lever, swelling = np.array(moved) @ turned / (turned @ turned + 1e-9)
        return lever, swelling

    def _rows(self, swing: Swing) -> slice:
        return self._frames.between(swing.start_s, swing.end_s + 1e-6)

    def _follows_face(self, swing: Swing) -> bool:
        rows = self._rows(swing)
        turned = np.diff(self._angles_deg[rows, swing.axis])
        opened = np.nan_to_num(np.diff(self._openings[:, rows]))
        to_and_fro = (np.abs(opened).sum(axis=1) - np.abs(opened.sum(axis=1))) / 2
        opened = opened[to_and_fro > _LEAST_OPENING * swing.cycles]
        sizes = np.linalg.norm(opened, axis=1) * np.linalg.norm(turned)
        return bool((np.abs(opened @ turned) > _CROSSTALK_R * sizes).any())


def position_mm(frames: Frames) -> Floats:
    """Where the face is in the picture, as millimetres right and down; and its distance."""
    for names in (("x_mm", "y_mm", "z_mm"), ("pose_tx", "pose_ty", "pose_tz")):
        x, y, z = map(frames.column, names)
        if (is_known := z > 0).any():
            # The distance is far less sure than the direction, so keep its errors out of x and y.
            scale = np.median(z[is_known]) / np.where(is_known, z, np.nan)
            return np.stack([x * scale, y * scale, np.where(is_known, z, np.nan)], axis=-1)
    x, y, width, height = (frames.column(f"box_{name}") for name in "xywh")
    mm_px = _FACE_MM / np.median(width[width > 0]) if (width > 0).any() else np.nan
    return np.stack([x + width / 2, y + height / 2, np.full(len(x), np.nan)], axis=-1) * mm_px
