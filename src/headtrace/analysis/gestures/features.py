"""What the network is shown. A model file lists the features that it takes, by name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from headtrace.analysis.frames import Frames
from headtrace.analysis.gestures.evidence import position_mm
from headtrace.analysis.gestures.timeline import RATE_HZ, STRIDE, Timeline
from headtrace.arrays import Floats


class Feature(NamedTuple):
    compute: Callable[[Timeline], Floats]
    """(samples, channels), in units of which 1 is just noticeable."""
    mirror_signs: tuple[int, ...]
    """For each channel, -1 if a mirror reverses it."""
    columns: tuple[str, ...] = ()
    """It is blank in a table that has none of these."""


def _velocity(line: Timeline) -> Floats:
    return np.diff(line.path_deg, axis=0, prepend=line.path_deg[:1]) * RATE_HZ / 10


def _detail(values: Floats, sigma_s: float) -> Floats:
    return values - scipy.ndimage.gaussian_filter1d(
        values, sigma_s * RATE_HZ, axis=0, mode="nearest"
    )


def _swing(line: Timeline, sigma_s: float, unit_deg: float) -> Floats:
    return _detail(line.path_deg, sigma_s) / unit_deg


def _bandwidth(line: Timeline) -> Floats:
    """At a low frame rate, jitter is as slow as a gesture."""
    return np.full((len(line.time_s), 1), 2 * np.log(line.motion.keep_hz / 6.5))


def _posture(line: Timeline) -> Floats:
    angles_deg = line.motion.frame_angles_deg
    return np.stack([line.of_frames(column) for column in angles_deg.T], axis=-1) / 15


def _shift(line: Timeline) -> Floats:
    """The face's movement across, down and away."""
    moved_mm = np.stack([line.of_frames(x) for x in position_mm(line.motion.frames).T], axis=-1)
    return _detail(moved_mm, 0.5) / (3, 3, 10)


def _openings(line: Timeline) -> Floats:
    frames = line.motion.frames
    openings = np.stack([line.of_frames(x) for x in (frames.eye_open, frames.mouth_open)], axis=-1)
    return (openings - np.median(openings, axis=0)) / 0.2


_ANGLE_SIGNS = (-1, 1, -1)
FEATURES = {
    "velocity": Feature(_velocity, _ANGLE_SIGNS),
    "quick_swing": Feature(partial(_swing, sigma_s=0.1, unit_deg=0.4), _ANGLE_SIGNS),
    "slow_swing": Feature(partial(_swing, sigma_s=0.5, unit_deg=2), _ANGLE_SIGNS),
    "bandwidth": Feature(_bandwidth, (1,)),
    "posture": Feature(_posture, _ANGLE_SIGNS),
    "shift": Feature(_shift, (-1, 1, 1), ("z_mm", "pose_tz", "box_w")),
    "openings": Feature(_openings, (1, 1), ("eye_open", "mouth_open")),
}


def is_blank(name: str, frames: Frames) -> bool:
    return bool(columns := FEATURES[name].columns) and not frames.has(*columns)


def network_inputs(line: Timeline, names: Sequence[str]) -> Floats:
    """(steps, channels * `STRIDE`). Sizes span a factor of 100, so they are compressed."""
    values = np.hstack([FEATURES[name].compute(line).astype(np.float32) for name in names])
    by_step = np.arcsinh(values, out=values).reshape(-1, STRIDE, values.shape[1])
    return by_step.transpose(0, 2, 1).reshape(len(by_step), -1)


def mirror_signs(names: Sequence[str]) -> Floats:
    """What `network_inputs` are multiplied by if the video is mirrored."""
    signs = [sign for name in names for sign in FEATURES[name].mirror_signs]
    return np.repeat(np.array(signs, np.float32), STRIDE)
