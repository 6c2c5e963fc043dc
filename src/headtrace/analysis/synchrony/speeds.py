"""Two people's head speeds, on one clock and without the freezes that they share."""

from typing import NamedTuple

import numpy as np
import scipy

from headtrace.analysis.frames import Frames
from headtrace.analysis.movement.motion import Motion
from headtrace.arrays import Floats

RATE_HZ = 30.0

_HELD_SHARE = 0.5
_SAME_TIME_S = 0.11
_RINGING_S = 0.3
"""How far the filter spreads the leap that ends a freeze."""
_STILL = 1e-3


class Speed(NamedTuple):
    time_s: Floats
    deg_s: Floats

    def at(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self.time_s, self.deg_s, np.nan, np.nan)


def speeds_of(one: Motion, other: Motion) -> tuple[Speed, Speed]:
    """NaN in gaps, and around each time that both poses are held, and let go, at one moment."""
    holds, others = _holds_s(one.frames), _holds_s(other.frames)
    nearest = np.searchsorted(others[:, 0], holds[:, 0] - _SAME_TIME_S)
    apart_s = np.abs(holds - np.vstack([others, [np.inf, np.inf]])[nearest])
    starts_s, ends_s = holds[(apart_s <= _SAME_TIME_S).all(axis=1)].T

    def speed(motion: Motion) -> Speed:
        time_s = motion.time_s + 0.5 / motion.rate_hz  # a speed belongs to the middle of its step
        begun = np.searchsorted(np.minimum(starts_s - _SAME_TIME_S, ends_s - _RINGING_S), time_s)
        is_frozen = begun > np.searchsorted(ends_s + _RINGING_S, time_s)
        return Speed(time_s, np.where(is_frozen, np.nan, motion.speed_deg_s))

    return speed(one), speed(other)


def seen_together(one: Speed, other: Speed) -> tuple[Floats, Floats]:
    """The ticks of `RATE_HZ` at which both have a speed, and the speeds (2, n)."""
    seconds = np.unique(np.floor(one.time_s))
    time_s = (seconds[:, None] + np.arange(RATE_HZ) / RATE_HZ).ravel()
    speeds = np.array([one.at(time_s), other.at(time_s)])
    is_seen = ~np.isnan(speeds).any(axis=0)
    return time_s[is_seen], speeds[:, is_seen]


def standardised(values: Floats, window: int) -> Floats:
    """Each row against its own mean and spread in the `window` samples around; 0 where still.

    So two people who are both lively in the same minute are not in synchrony for that alone.
    """
    centred = values - scipy.ndimage.uniform_filter1d(values, window)
    spread = np.sqrt(scipy.ndimage.uniform_filter1d(centred**2, window).clip(min=0))
    scores = centred / spread.clip(min=_STILL) * (spread > _STILL)
    scores -= scores.mean(axis=-1, keepdims=True)
    return scores / scores.std(axis=-1, keepdims=True).clip(min=_STILL)


def _holds_s(frames: Frames) -> Floats:
    """(n, 2): each time that frames are missing, or that the pose lacks even its usual jitter."""
    if len(frames) < 3:
        return np.empty((0, 2))
    steps = np.linalg.norm(np.diff(frames.rotations, axis=0), axis=(1, 2))
    steps, steps_s = np.convolve(np.pad(steps, 1), np.ones(3), "valid"), np.diff(frames.time_s)
    is_held = (steps <= _HELD_SHARE * np.median(steps)) | (steps_s > 2.5 * np.median(steps_s))
    edges = np.flatnonzero(np.diff(is_held, prepend=False, append=False))
    holds_s = frames.time_s[edges].reshape(-1, 2)
    return holds_s[np.diff(holds_s)[:, 0] > _SAME_TIME_S]
