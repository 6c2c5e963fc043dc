"""One head's movement: re-zeroed at a neutral pose, and filtered."""

from dataclasses import dataclass

import numpy as np
import scipy

from headtrace.analysis.design.segments import Segment
from headtrace.analysis.frames import Frames
from headtrace.analysis.movement.blocks import in_blocks
from headtrace.analysis.movement.filtering import STEPS_A_CYCLE, low_pass
from headtrace.analysis.settings import Neutral
from headtrace.arrays import Floats
from headtrace.geometry.rotations import (
    as_yaw_pitch_roll_deg,
    geodesic_deg,
    inverse,
    nearest_rotation,
)

_NYQUIST_SHARE = 0.9
_MEDIAN_SAMPLES = 20_000
_NOISE_FRAMES = 32
_NOISE_WINDOWS = 41
_WHITE_FLOOR = 0.47
"""The lower quartile, over time, of the median power of white noise whose variance is 1."""


@dataclass(frozen=True)
class Motion:
    """Rotations and angles are relative to the neutral pose.

    From `time_s` on, fields are uniform samples at `rate_hz`, with a NaN row after each stretch.
    """

    frames: Frames
    neutral: Floats
    frame_rate_hz: float
    keep_hz: float
    frame_rotations: Floats
    """A row for each of `frames`, filtered."""
    time_s: Floats
    rotations: Floats
    angles_deg: Floats
    velocity_deg_s: Floats
    speed_deg_s: Floats
    """Of each angle and of the whole rotation, from each sample to the next."""
    noise_deg: Floats
    """The tracker's jitter around each sample: a standard deviation for each angle."""
    lost_until_s: Floats | float = np.nan
    """For each frame, when the face is next seen or the recording ends; NaN where it froze."""

    @property
    def rate_hz(self) -> float:
        return self.keep_hz * STEPS_A_CYCLE

    @property
    def frame_angles_deg(self) -> Floats:
        return unwrapped_angles_deg(self.frame_rotations)


def neutral_pose(frames: Frames, segments: list[Segment], neutral: Neutral) -> tuple[str, Floats]:
    """Its origin (`camera`, `interval`, or `median` if the face is in no interval) and rotation."""
    if neutral == "camera":
        return "camera", np.eye(3)
    labelled = [(s.start_s, s.end_s) for s in segments if s.label == neutral != "median"]
    is_neutral = np.zeros(len(frames), bool)
    for interval in labelled if isinstance(neutral, str) else [neutral]:
        is_neutral[frames.between(*interval)] = True
    if is_neutral.any():
        return "interval", median_rotation(frames.rotations[is_neutral])
    return "median", median_rotation(frames.rotations)


def median_rotation(rotations: Floats) -> Floats:
    """The median about the head's own axes, which does not depend on the camera's tilt."""
    rotation = scipy.spatial.transform.Rotation
    some = rotation.from_matrix(rotations[:: len(rotations) // _MEDIAN_SAMPLES + 1])
    centre = rotation.from_matrix(nearest_rotation(rotations.sum(axis=0)))
    for _ in range(2):
        centre *= rotation.from_rotvec(np.median((centre.inv() * some).as_rotvec(), axis=0))
    return centre.as_matrix()


def filter_motion(frames: Frames, neutral: Floats, frame_rate_hz: float, keep_hz: float) -> Motion:
    # Compose rotations: under a tilted camera, subtracting angles would leak yaw into roll.
    raw = inverse(neutral) @ frames.rotations
    quaternions, raw_deg = _continuous_quaternions(raw), unwrapped_angles_deg(raw)
    del raw
    keep_hz = min(keep_hz, _NYQUIST_SHARE * frame_rate_hz / 2)
    at_frames, time_s, uniform = low_pass(frames.taken_s, quaternions, frames.stretch, keep_hz)
    noise_deg = _noise_deg(frames.time_s, raw_deg, time_s)
    at_frames, rotations = in_blocks(_as_matrices, at_frames), in_blocks(_as_matrices, uniform)
    del quaternions, raw_deg, uniform
    rate_hz = keep_hz * STEPS_A_CYCLE
    angles_deg = unwrapped_angles_deg(rotations)
    speed_deg_s = (
        np.append(in_blocks(geodesic_deg, rotations[1:], rotations[:-1]), np.nan) * rate_hz
    )
    rotations = rotations.astype(np.float32)  # the largest array, and precise to 0.00001 degrees
    velocity_deg_s = np.full_like(angles_deg, np.nan)
    np.subtract(angles_deg[1:], angles_deg[:-1], out=velocity_deg_s[:-1])
    velocity_deg_s *= rate_hz
    samples = time_s, rotations, angles_deg, velocity_deg_s, speed_deg_s, noise_deg
    return Motion(frames, neutral, frame_rate_hz, keep_hz, at_frames, *samples)


def unwrapped_angles_deg(rotations: Floats) -> Floats:
    """Yaw, pitch and roll that run on past 180 degrees, rather than leap to -180."""
    angles_deg = in_blocks(as_yaw_pitch_roll_deg, rotations)
    is_known = ~np.isnan(angles_deg[:, 0])
    for angle_deg in angles_deg.T:
        if np.ptp(known_deg := angle_deg[is_known]) > 180:
            angle_deg[is_known] = np.unwrap(known_deg, period=360)
    return angles_deg


def _continuous_quaternions(rotations: Floats) -> Floats:
    from_matrix = scipy.spatial.transform.Rotation.from_matrix
    quaternions = in_blocks(lambda some: from_matrix(some).as_quat(), rotations)
    is_flip = np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0
    quaternions[1:] *= np.cumprod(np.where(is_flip, -1, 1))[:, None]
    return quaternions


def _as_matrices(quaternions: Floats) -> Floats:
    is_gap = np.isnan(quaternions[:, 0])
    from_quat = scipy.spatial.transform.Rotation.from_quat
    matrices = from_quat(np.nan_to_num(quaternions, nan=1)).as_matrix()
    matrices[is_gap] = np.nan
    return matrices


def _noise_deg(frame_time_s: Floats, angles_deg: Floats, at_s: Floats) -> Floats:
    """The spectrum's noise floor. Gestures are brief or narrow-band, so they barely raise it."""
    size = min(_NOISE_FRAMES, len(angles_deg) - 1)
    if size < 6:
        return np.zeros((len(at_s), 3))
    starts = np.arange(0, len(angles_deg) - size, size // 4)
    steps = np.diff(angles_deg, axis=0).T.astype(np.float32)
    steps = steps[:, starts[:, None] + np.arange(size)]
    taper, cycles = np.hanning(size + 2)[1:-1].astype(np.float32), np.fft.rfftfreq(size)
    is_high = cycles > 1 / 6
    power = np.abs(np.fft.rfft(steps * taper)[..., is_high]) ** 2 / (taper @ taper)
    power /= (2 * np.sin(np.pi * cycles[is_high])) ** 2  # undoes the differencing
    floor = scipy.ndimage.percentile_filter(np.median(power, axis=-1), 25, (1, _NOISE_WINDOWS))
    variance = floor / _WHITE_FLOOR
    middles_s = frame_time_s[starts + size // 2]
    return np.stack([np.interp(at_s, middles_s, np.sqrt(row)) for row in variance], axis=-1)
