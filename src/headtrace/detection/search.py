"""Searching a whole picture with any detector: which views, and merging what they show."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from headtrace.arrays import Floats, Ints
from headtrace.errors import InputError
from headtrace.faces import Detections, Detector, View, pool_for
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import Region, as_list, sides_px
from headtrace.media.picture import Picture

MAX_FACES = 1000

SURE_SCORE = 0.85
"""A face that is upside down is often taken for an upright one, but seldom with this score."""
_ROTATED_SCORE = 0.8
"""High, because each rotation is another chance to see a face in a dog or a cloud."""
_CLOSE_UP_SCORE = 0.45
_CLOSE_UP_SIDES, _AROUND_SIDES = 2.0, 3.0
_LARGE_SHARE = 0.2
"""Of the whole view's side. A face that only the tiles show is smaller."""


def whole_view(width_px: int, height_px: int) -> View:
    """For large faces, with room around one that fills the picture."""
    side_px = max(width_px, height_px, 1.35 * min(width_px, height_px))
    return View(Region((width_px - 1) / 2, (height_px - 1) / 2, side_px, 0.0))


def upright_views(detector: Detector, size_px: tuple[int, int], smallest_px: float) -> list[View]:
    whole = whole_view(*size_px)
    return [whole, *detector.tiles(size_px, whole, smallest_px)]


def detect_all(picture: Picture, detector: Detector) -> Detections:
    """Search a whole still, down to faces of 40 pixels or a 40th of its shorter side."""
    return add_small(picture, detector, detect_large(picture, detector))


def detect_large(picture: Picture, detector: Detector) -> Detections:
    """What one view of the whole picture shows."""
    return merged([detector.detect(picture, whole_view(picture.width_px, picture.height_px))])


def count_largest(picture: Picture, found: Detections) -> int:
    """How many are surely faces, and larger than any that `add_small` could add."""
    least_px = _LARGE_SHARE * whole_view(picture.width_px, picture.height_px).region.side_px
    return int(np.count_nonzero((found.scores > SURE_SCORE) & (sides_px(found.regions) > least_px)))


def add_small(picture: Picture, detector: Detector, large: Detections) -> Detections:
    """Those of `detect_large`, and those that only the detector's tiles show."""
    size_px = picture.width_px, picture.height_px
    if not (tiles := upright_views(detector, size_px, max(40, min(size_px) / 40))[1:]):
        return large
    small = detect_in(picture, detector, tiles)
    # Large faces then start from the same regions, whether or not the small ones are sought.
    is_new = same_place(small.regions, large.regions[large.scores > SURE_SCORE]).sum(axis=-1) == 0
    return merged([large, small[is_new]]) if is_new.any() else large


def detect_in(picture: Picture, detector: Detector, views: Sequence[View]) -> Detections:
    """The faces in one or more views, each once, best first."""
    spread = pool_for(detector).map if len(views) > 2 else map
    return merged(list(spread(partial(detector.detect, picture), views)))


def detect_rotated(picture: Picture, detector: Detector, candidates: Detections) -> Detections:
    """The candidates that show better as faces on their side or upside down, as they show so.

    A detector answers weakly to a face at any rotation, so only those places need be turned. Most
    hold none, which a close-up shows at a quarter of the cost.
    """
    better = [candidates[:0]]
    for region, score in zip(as_list(candidates.regions), candidates.scores, strict=True):
        close_ups = (View(square, is_close_up=True) for square in _turned(region, _CLOSE_UP_SIDES))
        if any(_at(region, detector.detect(picture, view), _CLOSE_UP_SCORE) for view in close_ups):
            found = detect_in(picture, detector, list(map(View, _turned(region, _AROUND_SIDES))))
            better.append(_at(region, found, max(score, _ROTATED_SCORE))[:1])
    return Detections.concatenate(better)


def _turned(region: Region, sides: float) -> list[Region]:
    around = region._replace(side_px=sides * region.side_px)
    return [around._replace(turn_rad=n * math.pi / 2) for n in (1, -1, 2)]


def _at(region: Region, found: Detections, least_score: float) -> Detections:
    is_here = same_place(found.regions, np.array([region]))[:, 0]
    return found[is_here & (found.scores > least_score)]


def suppress_overlaps(regions: Floats) -> Ints:
    """Non-maximum suppression: the rows that no earlier region overlaps."""
    if len(regions) < 2:
        return np.arange(len(regions))
    same = same_place(regions, regions)
    kept: list[int] = []
    for row in range(len(regions)):
        if not same[row, kept].any():
            kept.append(row)
    return np.array(kept, int)


def merged(parts: list[Detections]) -> Detections:
    """Each face once, best first."""
    found = parts[0] if len(parts) == 1 else Detections.concatenate(parts)
    if len(found) < 2:
        return found
    found = found[np.argsort(-found.scores, kind="stable")]
    # Every pair is compared, so a crowd is taken a part at a time.
    kept = np.arange(0)
    for start in range(0, len(found), MAX_FACES):
        rows = np.concatenate([kept, np.arange(start, min(start + MAX_FACES, len(found)))])
        if len(kept := rows[suppress_overlaps(found.regions[rows])]) > MAX_FACES:
            raise InputError("too many faces", f"a picture may show at most {MAX_FACES:,}")
    return found[kept]
