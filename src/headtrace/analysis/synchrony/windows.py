"""Windowed cross-correlation between two people's head speed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from headtrace.analysis.synchrony.speeds import RATE_HZ, Speed
from headtrace.arrays import Floats

WINDOW_COLUMNS = ("windows", "peak_r", "lag_s", "zero_lag_r", "mean_peak_r", "chance_peak_r")

_LEAST_SEEN = 0.6
"""The share of a window, at every lag, in which both must be seen."""
_STILL_DEG_S = 1e-3


@dataclass(frozen=True)
class Correlations:
    """A positive lag means that the second person moves after the first."""

    start_s: Floats
    window_s: float
    lags_s: Floats
    r: Floats
    """(windows, lags)."""
    chance_r: Floats
    """The peak of each window against the other person's movement at another time."""

    def by_window(self) -> pd.DataFrame:
        times = {"start_s": self.start_s, "end_s": self.start_s + self.window_s}
        peaks = {"peak_r": self.r.max(axis=1), "lag_s": self._peak_lag_s(self.r)}
        return pd.DataFrame(times | peaks)

    def measures(self, start_s: float, end_s: float) -> dict[str, float]:
        """`WINDOW_COLUMNS`, over the windows whose middles lie in the interval."""
        rows = slice(*np.searchsorted(self.start_s + self.window_s / 2, (start_s, end_s)))
        r, chance_r = self.r[rows], self.chance_r[rows]
        if len(r) == 0:
            return {"windows": 0}
        mean_r, chance_r = r.mean(axis=0), chance_r[~np.isnan(chance_r)]
        return {
            "windows": len(r),
            "peak_r": mean_r.max(),
            "lag_s": float(self._peak_lag_s(mean_r)),
            "zero_lag_r": mean_r[len(mean_r) // 2],
            "mean_peak_r": r.max(axis=1).mean(),
            "chance_peak_r": chance_r.mean() if len(chance_r) else np.nan,
        }

    def _peak_lag_s(self, r: Floats) -> Floats:
        """Unknown where the correlation still rises at the end of the range."""
        best = r.argmax(axis=-1)
        return np.where((best > 0) & (best < len(self.lags_s) - 1), self.lags_s[best], np.nan)


def largest_lag_s(max_lag_s: float, window_s: float, full_window_s: float) -> float:
    """A shortened window spans all the shared data, so a long lag would leave little overlap."""
    return min(max_lag_s, window_s / 3) if window_s < 0.99 * full_window_s else max_lag_s


def cross_correlate(one: Speed, other: Speed, window_s: float, max_lag_s: float) -> Correlations:
    """Windows overlap by half. Two who are together for less than a window get a shorter one."""
    one_s, other_s = one.time_s, other.time_s
    begin_s, end_s = max(one_s[0], other_s[0]), min(one_s[-1], other_s[-1])
    full_window_s, window_s = window_s, max(min(window_s, end_s - begin_s), 2)
    max_lag_s = largest_lag_s(max_lag_s, window_s, full_window_s)
    size, reach = round(window_s * RATE_HZ), round(max_lag_s * RATE_HZ)
    halves = np.unique((one_s - begin_s) // (window_s / 2))
    start_s = begin_s + np.union1d(halves, halves - 1) * window_s / 2
    start_s = start_s[(start_s >= begin_s) & (start_s + _LEAST_SEEN * window_s < end_s)]
    times_s = start_s[:, None] + np.arange(-reach, size + reach) / RATE_HZ
    ones = one.at(times_s[:, reach : reach + size])
    others = other.at(times_s)
    r = _pearson_at_each_lag(ones, others)
    is_whole = ~np.isnan(r).any(axis=1)
    start_s, r, ones, others = start_s[is_whole], r[is_whole], ones[is_whole], others[is_whole]
    # The best of many lags is above 0 by chance, and mismatched windows show how far.
    shift = len(r) // 2
    chance_r = _pearson_at_each_lag(ones, np.roll(others, shift, axis=0)).max(axis=1)
    chance_r[np.abs(start_s - np.roll(start_s, shift)) < window_s + max_lag_s] = np.nan
    return Correlations(start_s, window_s, np.arange(-reach, reach + 1) / RATE_HZ, r, chance_r)


def _pearson_at_each_lag(short: Floats, long: Floats) -> Floats:
    """Row by row, of `short` with each run of `long`, over the samples that both have."""
    size, lags = long.shape[1], long.shape[1] - short.shape[1] + 1
    x, y = (
        scipy.fft.rfft([~np.isnan(rows), np.nan_to_num(rows), np.nan_to_num(rows) ** 2], size)
        for rows in (short, long)
    )
    powers = ((0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    count, *sums = (scipy.fft.irfft(x[i].conj() * y[j], size)[:, :lags] for i, j in powers)
    count = np.where(count > _LEAST_SEEN * short.shape[1], count, np.nan)
    mean_x, mean_y, mean_xx, mean_yy, mean_xy = (total / count for total in sums)
    variances = np.array([mean_xx - mean_x**2, mean_yy - mean_y**2])
    variances[variances < _STILL_DEG_S**2] = np.nan
    return ((mean_xy - mean_x * mean_y) / np.sqrt(variances.prod(axis=0))).clip(-1, 1)
