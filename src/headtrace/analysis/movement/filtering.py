"""A low-pass filter with no lag, for samples at uneven times.

It is a penalised spline (Eilers and Marx's P-spline) whose penalty is on fourth differences. On
even samples that has the gain of a fourth-order Butterworth filter run forward and back; unlike
that filter, it needs no resampling first, and no padding at the ends.
"""

import numpy as np
import scipy

from headtrace.arrays import Floats, Ints

STEPS_A_CYCLE = 9
"""Uniform output samples per cycle of the highest frequency that is kept."""

_DIFFERENCE = np.array([1.0, -4.0, 6.0, -4.0, 1.0])
_AT_KNOT = np.array([1, 4, 1]) / 6
_PENALTY = 0.035 / (2 * np.sin(np.pi / STEPS_A_CYCLE)) ** 8
_PULL = 0.01
"""The weight of a pull toward linear interpolation, which stops overshoot in a gap."""
_SPARE = 3  # coefficients that a stretch needs beyond its ends: one before, two after


def low_pass(time_s: Floats, values: Floats, stretch: Ints, keep_hz: float) -> tuple[Floats, ...]:
    """Filter `values` (n, k). `stretch` numbers the gap-free runs, which are filtered apart.

    Returns the values at `time_s`, uniform times, and the values at those (NaN after each run).
    """
    rate_hz = keep_hz * STEPS_A_CYCLE
    firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
    lasts = np.append(firsts[1:], len(time_s)) - 1
    # All stretches are solved at once, laid end to end on an axis that counts coefficients.
    lengths = ((time_s[lasts] - time_s[firsts]) * rate_hz + 1e-6).astype(int) + 1
    origins = np.cumsum(lengths + _SPARE) - lengths - _SPARE + 1
    places = origins[stretch] + (time_s - time_s[firsts][stretch]) * rate_hz
    owner = np.repeat(np.arange(len(lengths)), lengths + _SPARE)
    axis = np.arange(len(owner))

    basis = scipy.interpolate.BSpline.design_matrix(places, np.arange(-2.0, len(axis) + 2), 3)
    weighted = basis.T.multiply(_sample_weights(places, stretch)).tocsr()
    inside = axis.clip(places[firsts][owner], places[lasts][owner])
    straight = np.stack([np.interp(inside, places, column) for column in values.T], axis=-1)
    # The lower bands of B'WB + penalty * D'D, where D's differences lie within one stretch.
    gram, is_within = weighted @ basis, np.append(owner[4:] == owner[:-4], False)
    bands = np.zeros((5, len(axis)))
    for k, band in enumerate(bands):
        penalty = np.convolve(is_within, _DIFFERENCE[: 5 - k] * _DIFFERENCE[k:])[:-1]
        band[: len(penalty)] = gram.diagonal(k) + _PENALTY * penalty
    bands[0] += _PULL
    wanted = weighted @ values + _PULL * straight
    del gram, weighted, straight  # an hour of any of them takes over 5 MB
    coefficients = scipy.linalg.solveh_banded(
        bands, wanted, overwrite_ab=True, overwrite_b=True, lower=True
    )
    del bands, band, wanted

    steps = axis - origins[owner]
    kept = np.flatnonzero((steps >= 0) & (steps <= lengths[owner]))
    even = np.stack([np.convolve(c, _AT_KNOT, "same")[kept] for c in coefficients.T], axis=-1)
    steps, owner = steps[kept], owner[kept]
    even[steps == lengths[owner]] = np.nan
    even_time_s = time_s[firsts][owner] + np.minimum(steps, lengths[owner] - 1) / rate_hz
    return basis @ coefficients, even_time_s, even


def _sample_weights(places: Floats, stretch: Ints) -> Floats:
    """The time that each sample stands for, so that the gain is the same at any frame rate."""
    steps = np.where(np.diff(stretch) == 0, np.diff(places), np.nan)
    before, after = np.append(np.nan, steps), np.append(steps, np.nan)
    return np.nan_to_num((np.fmin(before, after) + np.fmax(before, after)) / 2, nan=1)
