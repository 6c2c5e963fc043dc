"""Labels for real eyes: lids from Google's Face Landmarker and ours, gaze from Intel's network."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from headtrace.arrays import Bools, Floats
from headtrace.errors import InputError
from headtrace.files import check_input
from headtrace.geometry.regions import region_from_pixels
from headtrace.training.eyes.examples import EXAMPLE, MIRROR
from headtrace.training.eyes.lids import with_lids_lowered

# fmt: off
_LIDS = np.array([  # of the left eye, then the right: the upper edge, then the lower
    [[362, 398, 384, 385, 386, 387, 388, 466, 263], [362, 382, 381, 380, 374, 373, 390, 249, 263]],
    [[133, 173, 157, 158, 159, 160, 161, 246, 33], [133, 155, 154, 153, 145, 144, 163, 7, 33]],
])
# fmt: on
_EYE_SPAN_MM = 90.0
_SHUT_MM, _OPEN_MM, _PLAINLY_OPEN_MM = 2.0, 3.2, 5.0
_READS_SHUT, _READS_OPEN = 0.25, 0.6
_BOWED_RAD, _READING_RAD, _MOST_TURN_RAD = np.radians([-17, -25, 62])
_LEAST_OPENING = 0.6
_MOST_DISAGREEMENT_RAD = np.radians(11)
_GAINS = np.array([1, 1.3])  # the teacher reads pitch short, as Pointing'04 shows
_SHRINK = 0.7  # how far toward the lens a reading on the ridge is moved


class Teaching(NamedTuple):
    """Face Landmarker's readings, a row for each face; NaN where it found none."""

    lids_px: Floats
    """(n, eye, edge, point, 2)."""
    gaps_mm: Floats
    blinks: Floats
    """Each (n, eye)."""
    smile: Floats

    @classmethod
    def read(cls, path: Path, files: pd.Series) -> "Teaching":
        check_input(path)
        try:
            with np.load(path) as archive:
                rows = pd.Series(range(len(archive["files"])), archive["files"])[files].to_numpy()
                points_px = archive["points_px"][rows]
                scores = pd.DataFrame(archive["blendshapes"][rows], columns=archive["names"])
        except (KeyError, OSError, TypeError, ValueError) as error:
            raise InputError(path, "is not Face Landmarker's output for these photos") from error
        lids_px = points_px[:, _LIDS, :2]
        gaps_px = np.linalg.norm(np.diff(lids_px[..., 3:6, :], axis=2), axis=-1).mean(axis=(2, 3))
        span_px = np.linalg.norm(points_px[:, 263] - points_px[:, 33], axis=-1, keepdims=True)
        blinks = scores[["eyeBlinkLeft", "eyeBlinkRight"]].to_numpy()
        smile = scores[["mouthSmileLeft", "mouthSmileRight"]].to_numpy().mean(axis=1)
        return cls(lids_px, _EYE_SPAN_MM * gaps_px / span_px, blinks, smile)


def labelled(eyes: np.ndarray, teaching: Teaching, groups: pd.Series) -> np.ndarray:
    """Examples (faces, 2) from `photos.real_eyes`. `groups` has a value for each face."""
    rows = np.empty(eyes.shape, EXAMPLE)
    rows["image"], rows["head"] = eyes["image"], eyes["head"]
    dark_glasses, visibility = eyes["accessories"][..., 1], eyes["visibility"]
    is_seen = (dark_glasses < 0.2) & (visibility > 0.75)
    is_hidden = (dark_glasses > 0.85) | (visibility < 0.15)
    rows["seen"] = np.select([is_seen, is_hidden], [1, 0], np.nan)
    openness = _openness(teaching, eyes, groups)
    rows["openness"] = np.where(is_seen, openness, np.nan)
    is_readable = is_seen.any(axis=1) & ~(teaching.gaps_mm.max(axis=1) < _SHUT_MM)
    gaze = _gaze(eyes["readings"][:, 0], eyes["head"][:, 0], is_readable)
    rows["gaze"] = np.where(is_seen[..., None], gaze[:, None] * MIRROR, np.nan)
    return rows


def _openness(teaching: Teaching, eyes: np.ndarray, groups: pd.Series) -> Floats:
    """As the renders have it. A narrow gap may be a blink, a laugh or a look down, or unknown.

    Face Landmarker takes heavy lashes for a gap, and a blurred eye for a shut one. So our
    landmarker, which reads the whole face, must agree. It alone reads the faces in profile.
    """
    gaps_mm, is_smiling = teaching.gaps_mm, teaching.smile[:, None] > 0.3
    # Against the usual gap in the person's group, or narrow eyes would be taught as half closed.
    usual_mm = pd.Series(gaps_mm.mean(axis=1)).groupby(groups.to_numpy()).transform("median")
    opening = np.sqrt(gaps_mm / usual_mm.to_numpy()[:, None]).clip(_LEAST_OPENING, 1.15)
    has_cause = is_smiling | (eyes["head"][..., 1] < _BOWED_RAD)
    ours = eyes["openness"]
    is_open = gaps_mm > np.where(has_cause, _SHUT_MM + 0.6, _OPEN_MM)
    is_open &= (ours > _READS_OPEN) | (gaps_mm > _PLAINLY_OPEN_MM)
    is_shut = (ours < _READS_SHUT) & ~(gaps_mm > _OPEN_MM) & ~(teaching.blinks < 0.45) & ~has_cause
    is_ours = is_shut | (np.isnan(gaps_mm) & (ours > 0.8))
    # Seen from above, lowered lids hide the gap. Far more of these people read than sleep.
    is_reading = eyes["head"][..., 1] < _READING_RAD
    return np.select([is_open, is_ours, is_reading], [opening, ours, _LEAST_OPENING], np.nan)


def _gaze(readings: Floats, head: Floats, is_readable: Bools) -> Floats:
    """The teacher's mean swing without its bias, for each face; NaN where it is in doubt.

    Many people in photos look into the lens, so the readings have a ridge where the gaze is 0. It
    lies a little off 0, and follows the head, whose turn the teacher does not wholly discount.
    """
    mean = readings.mean(axis=1)
    is_known = is_readable & (np.linalg.norm(head, axis=1) < _MOST_TURN_RAD)
    is_known &= np.linalg.norm(readings.std(axis=1), axis=1) < _MOST_DISAGREEMENT_RAD
    gaze = np.full_like(mean, np.nan)
    if is_known.sum() < 100:  # too few to show the ridge
        return np.where(is_known[:, None], mean, gaze)
    offset, leak, at_lens = _ridge(mean[is_known], head[is_known])
    corrected = (mean[is_known] - offset - leak * head[is_known]) / (1 - leak)
    gaze[is_known] = _GAINS * corrected * (1 - _SHRINK * at_lens[:, None])
    return gaze


def _ridge(readings: Floats, head: Floats) -> tuple[Floats, Floats, Floats]:
    """Its offset and slope about each axis, and the probability that each face lies on it.

    By expectation maximisation, with a second, broad line for those who look elsewhere.
    """
    shares = np.exp(-(readings**2).sum(axis=1) / (2 * 0.12**2))
    for _ in range(40):
        lines, densities = [], []
        for weights in (shares, 1 - shares):
            fits = [
                np.polyfit(h, r, 1, w=np.sqrt(weights))
                for h, r in zip(head.T, readings.T, strict=True)
            ]
            slope, offset = np.transpose(fits)
            squares = (readings - offset - slope * head) ** 2
            variance = np.average(squares, axis=0, weights=weights)
            density = np.exp(-(squares / variance).sum(axis=1) / 2) / np.sqrt(variance.prod())
            lines.append((offset, slope))
            densities.append(weights.mean() * density + 1e-30)
        shares = densities[0] / sum(densities)
    return (*lines[0], shares)


def blinking(
    rows: np.ndarray, eyes: np.ndarray, teaching: Teaching, rng: np.random.Generator
) -> np.ndarray:
    """Copies of the plainly open examples, half of them shut and half on the way."""
    faces, sides = np.nonzero((teaching.gaps_mm > _PLAINLY_OPEN_MM) & (rows["openness"] > 0))
    copies, lids_px = rows[faces, sides], teaching.lids_px[faces, sides]
    lids = region_from_pixels(lids_px.reshape(len(faces), 18, 2), eyes["square"][faces, sides])
    lids = (lids * MIRROR[sides, None]).reshape(lids_px.shape)
    closure = rng.uniform(0.3, 1.6, len(copies)).clip(max=1)
    copies["image"] = with_lids_lowered(copies["image"], lids, closure)
    copies["openness"] *= 1 - closure
    copies["gaze"] = np.nan  # or lowered lids would be taught to say nothing of a look down
    return copies[np.abs(lids.mean(axis=(1, 2))).max(axis=1) < 0.12]  # the two landmarkers agree


def without_eyes(eyes: np.ndarray) -> np.ndarray:
    rows = np.empty(eyes.size, EXAMPLE)
    rows["image"], rows["head"] = eyes.ravel()["elsewhere"], eyes.ravel()["head"]
    rows["gaze"], rows["openness"], rows["seen"] = np.nan, np.nan, 0
    return rows
