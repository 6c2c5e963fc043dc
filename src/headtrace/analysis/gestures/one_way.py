"""Turns and tilts that go one way. They are defined by their size, so nothing need be learned."""

from collections.abc import Iterator

import numpy as np
import scipy

from headtrace.analysis.gestures.swings import Swing
from headtrace.analysis.movement.motion import Motion
from headtrace.arrays import Floats

ONE_WAY = {"turn": (0, 15.0), "tilt": (2, 8.0)}
"""The axis of each, and its least size in degrees."""

_SMOOTHING_S = 0.12
_LEAST_SPEED_DEG_S = 4.0
_LEAST_OVER_NOISE = 8
_CARRIED_RATIO = 2.5
"""A turn or tilt is dropped if the head moves this many times as far about another axis."""


def find_one_way(motion: Motion, name: str, swings: list[Swing]) -> Iterator[Swing]:
    """`swings` are the gestures found so far, whose strokes are no turns or tilts."""
    axis, least_deg = ONE_WAY[name]
    is_free = ~np.isnan(motion.velocity_deg_s[:, axis])
    steps_deg = np.nan_to_num(motion.velocity_deg_s[:, axis]) / motion.rate_hz
    for swing in swings:
        during = slice(*np.searchsorted(motion.time_s, (swing.start_s, swing.end_s)))
        if swing.axis == axis or np.ptp(np.cumsum(steps_deg[during])) < swing.size_deg:
            steps_deg[during] = steps_deg[during].mean()  # a head may turn while it shakes
        if swing.axis == axis and name == "tilt":  # events of one name never overlap
            is_free[during] = False
    heading = scipy.ndimage.gaussian_filter1d(steps_deg, _SMOOTHING_S * motion.rate_hz) * is_free
    signs = np.sign(heading) * (np.abs(heading) > _LEAST_SPEED_DEG_S / motion.rate_hz)
    firsts = np.flatnonzero(np.diff(signs, prepend=2))
    stops, travels_deg = np.append(firsts[1:], len(signs)), np.add.reduceat(steps_deg, firsts)
    limits_deg = np.maximum(least_deg, _LEAST_OVER_NOISE * motion.noise_deg[firsts, axis])
    for run in np.flatnonzero(travels_deg * signs[firsts] >= limits_deg):
        start, stop = firsts[run] + _sharp_ends(steps_deg[firsts[run] : stops[run]])
        size_deg = float(abs(travels_deg[run]))
        if (
            abs(motion.angles_deg[stop] - motion.angles_deg[start]).max()
            < _CARRIED_RATIO * size_deg
        ):
            start_s, end_s = motion.time_s[[start, stop]]
            frequency_hz = motion.rate_hz / 2 / (stop - start)
            yield Swing(
                axis, start_s, end_s, size_deg, frequency_hz, 0.5, bool(travels_deg[run] > 0)
            )


def _sharp_ends(steps_deg: Floats) -> np.ndarray:
    """Smoothing spreads a stroke out, so take its start and stop from the angle itself."""
    done = np.cumsum(steps_deg) / steps_deg.sum()
    stop = int(np.argmax(done > 0.98)) + 1
    not_begun = np.flatnonzero(done[: stop - 1] < 0.02)
    return np.array([not_begun[-1] + 1 if len(not_begun) else 0, stop])
