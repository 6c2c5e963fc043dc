"""Movement that comes from the camera or the line, and so reaches two faces in the same frame.

People take a fifth of a second to react, and even those who keep time do not match frame for frame.
"""

import numpy as np
import scipy

from headtrace.analysis.movement.motion import Motion
from headtrace.analysis.synchrony.speeds import RATE_HZ, standardised
from headtrace.arrays import Floats

_CHANCE_R_IN_A_SECOND = 1.2
"""Three to four standard errors, which fall with the root of the time."""
_SHARE_THAT_MATTERS = 1 / 3
"""Of the speeds' own correlation. Less, as from an encoder's keyframes, cannot account for it."""
_NEARLY = 0.95
_REACH = round(2 * RATE_HZ)
_WINDOW = round(10 * RATE_HZ)


class SharedMotion:
    """The signs of it: both heads turn the same way at once, or travel the same way across the
    picture, as under a shaking camera; or both change speed at once, as when a call stutters."""

    def __init__(self, one: Motion, other: Motion, time_s: Floats, speeds: Floats) -> None:
        """`time_s` and `speeds` are from `seen_together`."""
        self._speeds = standardised(speeds, _WINDOW)
        self._signs = [
            np.array([_turn_axes(one, time_s), _turn_axes(other, time_s)]),
            np.array([_travel(one, time_s), _travel(other, time_s)]),
            standardised(np.diff(speeds, prepend=speeds[:, :1]), _WINDOW)[:, None],
        ]

    def is_in(self, samples: slice) -> bool:
        products = self._speeds[:, samples].prod(axis=0)
        chance_r = _CHANCE_R_IN_A_SECOND / np.sqrt(len(products) / RATE_HZ)
        least_r = max(chance_r, _SHARE_THAT_MATTERS * products.mean())
        return any(_peaks_at_lag_zero(sign[..., samples], least_r) for sign in self._signs)


def _turn_axes(motion: Motion, time_s: Floats) -> Floats:
    """In camera axes."""
    steps = motion.rotations[1:] @ motion.rotations[:-1].transpose(0, 2, 1)
    turns = motion.neutral @ (steps[:, [2, 0, 1], [1, 2, 0]] - steps[:, [1, 2, 0], [2, 0, 1]]).T
    return _directions(turns, motion.time_s, time_s)


def _travel(motion: Motion, time_s: Floats) -> Floats:
    x, y, z = (motion.frames.column(name) for name in ("x_mm", "y_mm", "z_mm"))
    return _directions(np.diff([x, y] / np.where(z > 0, z, np.nan)), motion.frames.time_s, time_s)


def _directions(steps: Floats, edges_s: Floats, time_s: Floats) -> Floats:
    """Unit vectors (k, n), or 0. Without sizes, a slight shake is not drowned by gestures."""
    middles_s = (edges_s[1:] + edges_s[:-1]) / 2
    steps = np.nan_to_num([np.interp(time_s, middles_s, row) for row in steps])
    return steps / np.linalg.norm(steps, axis=0).clip(min=1e-7)


def _peaks_at_lag_zero(signals: Floats, least_r: float) -> bool:
    """`signals` is (2, channels, n), of unit power."""
    length = signals.shape[-1]
    if np.vdot(*signals) / length <= least_r:
        return False
    size = scipy.fft.next_fast_len(length + _REACH, real=True)
    first, second = scipy.fft.rfft(signals, size)
    r = scipy.fft.irfft((first.conj() * second).sum(axis=0), size)
    return bool(r[0] > _NEARLY * r[np.arange(-_REACH, _REACH + 1)].max())
