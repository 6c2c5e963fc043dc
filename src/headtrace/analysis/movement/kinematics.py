"""How much, how far and how fast a head moved in an interval."""

from functools import cache

import numpy as np

from headtrace.analysis.movement.blocks import in_blocks
from headtrace.analysis.movement.motion import Motion, unwrapped_angles_deg
from headtrace.arrays import Floats, Ints
from headtrace.geometry.rotations import geodesic_deg, inverse, nearest_rotation

AXES = ("yaw", "pitch", "roll")
_MEASURES = ("mean_deg", "range_deg", "rms_deg", "velocity_rms_deg_s")
KINEMATIC_COLUMNS = tuple(f"{axis}_{name}" for axis in (*AXES, "rotation") for name in _MEASURES)


def kinematics(motion: Motion, start_s: float, end_s: float) -> dict[str, float]:
    """`KINEMATIC_COLUMNS`, or nothing if the face is not seen. Displacement is about the mean."""
    rows = np.arange(*np.searchsorted(motion.time_s, (start_s, end_s)))
    rows = rows[~np.isnan(motion.angles_deg[rows, 0])]
    raw = motion.frames.rotations[motion.frames.between(start_s, end_s)]
    if len(rows) == 0 or len(raw) == 0:
        return {}
    raw_range_deg = np.ptp(unwrapped_angles_deg(inverse(motion.neutral) @ raw), axis=0)
    angles_deg = motion.angles_deg[rows]
    moving = rows[~np.isnan(motion.speed_deg_s[rows])]
    # Any sharp filter overshoots a sudden stop, and that must not widen a range.
    by_axis = [
        angles_deg.mean(axis=0),
        np.minimum(np.ptp(angles_deg, axis=0), raw_range_deg),
        angles_deg.std(axis=0),
        _rms(motion.velocity_deg_s[moving]),
    ]
    del angles_deg
    rotations = motion.rotations  # too large to copy, so `rows` go with it
    total = [rotations[rows, i, j].sum(dtype=float) for i, j in np.ndindex(3, 3)]
    whole: list[Floats | float] = [
        _apart_deg(rotations, rows, np.eye(3)).mean(),
        min(_widest_deg(rotations, rows), _widest_deg(raw, np.arange(len(raw)))),
        _rms(_apart_deg(rotations, rows, nearest_rotation(np.reshape(total, (3, 3))))),
        _rms(motion.speed_deg_s[moving]),
    ]
    return dict(zip(KINEMATIC_COLUMNS, np.r_[np.transpose(by_axis).ravel(), whole], strict=True))


def _apart_deg(rotations: Floats, rows: Ints, centre: Floats) -> Floats:
    return in_blocks(lambda some: geodesic_deg(rotations[some], centre), rows)


def _rms(values: Floats) -> Floats:
    if len(values) == 0:
        return np.full(values.shape[1:], np.nan)
    return np.sqrt(np.mean(values**2, axis=0))


def _likeness(flat: Floats, row: int) -> Floats:
    """In double precision, without which poses a tenth of a degree apart would be alike."""
    return np.einsum("ij,j->i", flat, flat[row], dtype=float)


def _widest_deg(rotations: Floats, rows: Ints) -> float:
    """The largest angle between two poses, by a farthest-point search from the extreme poses."""
    span = slice(rows[0], rows[-1] + 1)
    rotations, rows = rotations[span], rows - rows[0]
    flat = rotations.reshape(-1, 9)
    tilts = (flat[rows, column] for column in (2, 3, 5))
    far = rows[[end for tilt in tilts for end in (tilt.argmin(), tilt.argmax())]]
    farthest = cache(lambda row: _likeness(flat, row)[rows].argmin())  # the searches soon meet
    for _ in range(3):
        near, far = far, rows[[farthest(row) for row in far]]
    return float(geodesic_deg(rotations[near], rotations[far]).max())
