"""Searching a whole picture with any detector: which views, and merging what they show."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from headtrace.arrays import Floats, Ints
from headtrace.errors import InputError
from headtrace.faces import Detections, Detector, View, pool_for
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import Region, as_list, sides_px
from headtrace.media.picture import Picture

MAX_FACES = 1000

SURE_SCORE = 0.95
_CLOSE_UP_PX, _CLOSE_UP_SIDES = (64, 64), 2.0
_ROTATED_SCORE = 0.8
_SIZE_MARGIN = 1.5
"""A face's size is misjudged by less than this factor."""


def still_views(picture: Picture, detector: Detector) -> list[View]:
    """Down to faces of 40 pixels, or a 40th of the shorter side."""
    size_px = picture.width_px, picture.height_px
    return detector.views(size_px, max(40, min(size_px) / 40))


def detect_all(picture: Picture, detector: Detector) -> Detections:
    whole, *tiles = still_views(picture, detector)
    return add_small(picture, detector, detect_in(picture, detector, [whole]), tiles)


def count_largest(whole: View, regions: Floats) -> int:
    """How many are surely larger than any face that this view leaves to the tiles."""
    least_px = whole.least_face_px or math.inf
    return int(np.count_nonzero(sides_px(regions) > _SIZE_MARGIN * least_px))


def add_small(
    picture: Picture, detector: Detector, large: Detections, tiles: Sequence[View]
) -> Detections:
    """What the view of the whole picture showed, and what only the tiles do."""
    if not tiles:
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
    """What shows clearly in the candidates' places, when the picture is turned by quarter turns.

    A detector knows upright faces best, and takes a hard one for upright whichever way it lies.
    """
    better = [candidates[:0]]
    for region, quarters in product(as_list(candidates.regions), (1, 2, 3)):
        turned = region._replace(turn_rad=region.turn_rad + quarters * math.pi / 2)
        found = detector.detect(picture, close_up(turned))
        is_here = same_place(found.regions, np.array([region]))[:, 0]
        better.append(found[is_here & (found.scores > _ROTATED_SCORE)][:1])
    return Detections.concatenate(better)


def close_up(face: Region) -> View:
    square = face._replace(side_px=_CLOSE_UP_SIDES * face.side_px)
    return View(square, _CLOSE_UP_PX, is_tile=True)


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
