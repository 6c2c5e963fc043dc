"""Speaking: lips that open and close at the pace of syllables, with a voice if there is sound."""

from collections.abc import Callable

import numpy as np
import scipy

from headtrace.analysis.events.event import Event, episodes
from headtrace.analysis.events.peaks import find_peaks
from headtrace.analysis.frames import Frames
from headtrace.arrays import Bools, Floats
from headtrace.media.sound import RATE_HZ, Loudness

LEAST_RATE_HZ = 7.5
"""At fewer frames a second, syllables cannot be told apart."""
FAINT_OPENING, CLEAR_OPENING = 0.015, 0.035
"""The least rise and fall of `mouth_open` in a syllable; more where the measure is noisy."""
LEAST_CLOSING = 0.4
"""Of the way back to shut, around a clear syllable. In a laugh, the mouth shakes and stays open."""
PAUSE_S = 0.9
VOICE_DB = 8.0
"""Above the recording's quiet moments."""

_QUICK_S, _QUICK_REACH_S = 0.41, 3.0
"""Some syllables always follow each other this closely. Chews and smiles never do."""
_HALF_SYLLABLE_S = 0.15
_MARGIN_S = 0.2  # the lips move before the voice starts, and sound is seldom quite in step


def shows_lips(frames: Frames) -> bool:
    return frames.has("mouth_open") and float(np.median(frames.duration_s)) <= 1 / LEAST_RATE_HZ


def find_speech(frames: Frames, hear: Callable[[], Loudness | None]) -> list[Event]:
    """`hear` gives the sound, and is called only if the lips may be speaking."""
    if not shows_lips(frames) or len(frames) < 5:
        return []
    time_s, is_clear = _openings(frames)
    if not len(_bouts_s(time_s, is_clear, least=2)):
        return []
    is_heard, is_voiced = _voice(hear(), time_s)
    # Without a voice to confirm them, two openings may be a twitch.
    bouts_s = np.r_[
        _bouts_s(time_s[is_voiced], is_clear[is_voiced], least=2),
        _bouts_s(time_s[~is_heard], is_clear[~is_heard], least=3),
    ]
    starts_s, ends_s = np.sort(bouts_s + np.array([-1, 1]) * _HALF_SYLLABLE_S, axis=0).T
    is_speech = np.searchsorted(starts_s, frames.time_s) > np.searchsorted(ends_s, frames.time_s)
    return episodes(frames, is_speech & ~np.isnan(frames.mouth_open)).as_events("speaking")


def _openings(frames: Frames) -> tuple[Floats, Bools]:
    """When the mouth opens and closes again within about half a second, and whether clearly."""
    is_known = ~np.isnan(frames.mouth_open)
    time_s, opening = frames.time_s[is_known], frames.mouth_open[is_known]
    if len(opening) < 5:
        return np.empty(0), np.empty(0, bool)
    rate_hz = 1 / np.median(frames.duration_s)
    # From the stillest seconds. White noise's second difference is about twice its deviation.
    roughness = scipy.ndimage.uniform_filter1d(np.abs(np.diff(opening, 2)), round(rate_hz))
    noise = np.quantile(roughness, 0.1) / 1.6
    smooth = scipy.ndimage.gaussian_filter1d(opening, 0.02 * rate_hz)
    least = np.clip(4.5 * noise, FAINT_OPENING, 0.06)
    peaks = find_peaks(smooth, round(0.3 * rate_hz), least)
    closing = LEAST_CLOSING * (smooth[peaks.at] - np.quantile(smooth, 0.05))
    return time_s[peaks.at], peaks.prominence >= closing.clip(max(CLEAR_OPENING, 1.5 * least))


def _bouts_s(time_s: Floats, is_clear: Bools, least: int) -> Floats:
    """The first and last times (n, 2) of each run of openings, at the pace of speech, of which at
    least so many are clear. Faint ones only carry a run on.
    """
    clear_s = time_s[is_clear]
    quick_s = clear_s[1:][np.diff(clear_s) <= _QUICK_S]
    near = np.searchsorted(quick_s, (time_s - _QUICK_REACH_S, time_s + _QUICK_REACH_S))
    time_s, is_clear = time_s[near[1] > near[0]], is_clear[near[1] > near[0]]
    steps_s = np.diff(time_s, prepend=-np.inf, append=np.inf)
    firsts, lasts = np.flatnonzero(steps_s[:-1] > PAUSE_S), np.flatnonzero(steps_s[1:] > PAUSE_S)
    quick, clear = np.cumsum(steps_s[:-1] <= _QUICK_S), np.append(0, np.cumsum(is_clear))
    is_kept = clear[lasts + 1] - clear[firsts] >= least
    is_kept &= quick[lasts] - quick[firsts] >= (lasts - firsts) / 4
    return np.c_[time_s[firsts], time_s[lasts]][is_kept]


def _voice(loudness: Loudness | None, time_s: Floats) -> tuple[Bools, Bools]:
    """Whether there is sound at each time, and whether it is loud enough for a voice."""
    if loudness is None:
        return np.zeros(len(time_s), bool), np.zeros(len(time_s), bool)
    loudest_db = scipy.ndimage.maximum_filter1d(
        loudness.level_db, 2 * round(_MARGIN_S * RATE_HZ) + 1
    )
    near_db = np.interp(time_s, loudness.time_s, loudest_db, np.nan, np.nan)
    quiet_db = np.quantile(loudness.level_db, 0.05)
    return ~np.isnan(near_db), near_db > quiet_db + VOICE_DB
