"""Faces in a picture that is seen only once."""

import math
from collections.abc import Iterator

import numpy as np

from headtrace.arrays import Bools, Floats
from headtrace.detection.search import (
    SURE_SCORE,
    add_small,
    count_largest,
    detect_in,
    detect_rotated,
    still_views,
    suppress_overlaps,
)
from headtrace.errors import UsageError
from headtrace.faces import Detections, Detector, Landmarker, Landmarks
from headtrace.geometry.overlap import overlaps
from headtrace.geometry.regions import as_list, sides_px
from headtrace.media.picture import Picture

PRESENT = 0.5
"""The presence from which a landmarker holds that a face is there."""

_MAX_RECROPS = 3
_SETTLED = 0.06
"""The change of a region, in face widths and radians, under which another pass gains nothing."""
_STAYED = 0.25
"""The overlap with its candidate under which a landmarker has wandered off to something else."""
_HOPELESS = 0.05
_FAIR_SCORE = 0.5
_CLEAR_DEG = 22.0
"""An ear, a dog or an upside-down face, read as a face, has a larger `error_deg` than this."""
_EVIDENCE = 1.25
"""The least sum of the detector's score and the landmarker's presence: one must be fairly sure."""
_CLEAR_EVIDENCE = 1.1
_SURE_PRESENCE = 0.75
_SURE_IN_VIDEO = 0.99
"""The detector's score. Strict, since scenery gets many chances to pass, as a missed face does."""


def find_faces(
    picture: Picture, detector: Detector, landmarker: Landmarker, max_faces: int | None = None
) -> Landmarks:
    """The faces that the landmarker confirms, largest first."""
    steps = find_in_steps(picture, detector, landmarker, max_faces)
    return next(found for found in steps if found is not None)


def find_in_steps(
    picture: Picture, detector: Detector, landmarker: Landmarker, max_faces: int | None
) -> Iterator[Landmarks | None]:
    """None between one network's work and the next one's; last, what `find_faces` gives."""
    whole, *tiles = still_views(picture, detector)
    large = detect_in(picture, detector, [whole])
    yield None
    if tiles and max_faces and count_largest(whole, large.regions) >= max_faces:
        found = confirm_any_way_up(picture, detector, landmarker, large, thorough=True)
        if count_largest(whole, regions_of(found)) >= max_faces:
            yield found[:max_faces]
            return
    candidates = add_small(picture, detector, large, tiles)
    yield None
    yield confirm_any_way_up(picture, detector, landmarker, candidates, thorough=True)[:max_faces]


def confirm_any_way_up(
    picture: Picture,
    detector: Detector,
    landmarker: Landmarker,
    candidates: Detections,
    thorough: bool,
) -> Landmarks:
    """As `confirm`. A fair candidate that gives no clear face is tried at other rotations too."""
    found = confirm(picture, landmarker, candidates, thorough)
    clear = found[_is_clear(found)]
    if len(clear) == len(candidates):
        return found
    is_unclear = ~_belong_to(candidates.regions, regions_of(clear)).any(axis=-1)
    unclear = candidates[is_unclear & (candidates.scores > _FAIR_SCORE)]
    if not (turned := detect_rotated(picture, detector, unclear)):
        return found
    others = confirm(picture, landmarker, turned, thorough)
    both = Landmarks.concatenate([others[_is_clear(others)], found])
    both = both[
        np.argsort(-presence_of(both) if both.error_deg is None else both.error_deg, kind="stable")
    ]
    return _largest_first(both)


def _belong_to(candidates: Floats, faces: Floats) -> Bools:
    """For each pair: whether the candidate is that face, or a part of it such as an eye."""
    apart_px = np.abs(candidates[:, None, :2] - faces[:, :2]).max(axis=-1)
    is_part = 2 * np.maximum(apart_px, candidates[:, 2:3]) < sides_px(faces)
    return is_part | (overlaps(candidates, faces) > _STAYED)


def confirm(
    picture: Picture, landmarker: Landmarker, candidates: Detections, thorough: bool
) -> Landmarks:
    """The landmarks of the candidates that are faces, each face once, largest first.

    `thorough` is for a picture that is seen only once: it gets more time, and is less strict.
    """
    regions, presence = _recrop(picture, landmarker, candidates)
    stayed = overlaps(regions, candidates.regions).diagonal() > _STAYED
    rows = np.flatnonzero(stayed & (presence > _HOPELESS))
    found = landmarker.find(picture, regions[rows], thorough)
    sure_score = SURE_SCORE if thorough else _SURE_IN_VIDEO
    is_believed = _is_believed(found, candidates.scores[rows], sure_score)
    return _largest_first(found[is_face(found) & is_believed])


def _is_believed(found: Landmarks, scores: Floats, sure_score: float) -> Bools:
    """A clear face needs little more evidence. Of an unclear one, both networks must be sure."""
    presence = presence_of(found)
    if found.error_deg is None:
        return presence + scores > _EVIDENCE
    are_sure = (scores > sure_score) & (presence > _SURE_PRESENCE)
    return are_sure | _is_clear(found) & (presence + scores > _CLEAR_EVIDENCE)


def _is_clear(found: Landmarks) -> Bools:
    return np.ones(len(found), bool) if found.error_deg is None else found.error_deg < _CLEAR_DEG


def _largest_first(found: Landmarks) -> Landmarks:
    """Each face once: as its first row has it."""
    if len(found) < 2:
        return found
    found = found[suppress_overlaps(regions_of(found))]
    return found[np.argsort(-sides_px(regions_of(found)), kind="stable")]


def settle(picture: Picture, landmarker: Landmarker, regions: Floats) -> Landmarks:
    """The best landmarks for rough regions, row for row, whether or not they hold faces."""
    certain = Detections(np.asarray(regions), np.ones(len(regions)))
    return landmarker.find(picture, _recrop(picture, landmarker, certain)[0], thorough=True)


def _recrop(
    picture: Picture, landmarker: Landmarker, candidates: Detections
) -> tuple[Floats, Floats]:
    """Crop from the landmarks again until the regions stop moving; also their last presence."""
    regions = np.array(candidates.regions, float)
    presence = np.zeros(len(regions))
    moving = list(range(len(regions)))
    for attempt in range(_MAX_RECROPS):
        if not moving:
            break
        crops = regions[moving]
        found = landmarker.find(picture, crops)
        presence[moving] = presence_of(found)
        rows, moving = moving, []
        for row, crop, after in zip(rows, as_list(crops), as_list(regions_of(found)), strict=True):
            if not math.isfinite(sum(after)):
                continue
            regions[row] = after
            if presence[row] >= PRESENT:
                moving += [row] * (crop.change_to(after) > _SETTLED)
            elif attempt == 0 and candidates.scores[row] > _FAIR_SCORE:
                # A poor first crop can hide a face, so a fair candidate gets a second: upright,
                # because the detector's turn comes from the eyes, and at profile can be any.
                if abs(crop.turn_rad) > _SETTLED:
                    regions[row] = crop._replace(turn_rad=0.0)
                moving.append(row)
    return regions, presence


def is_face(found: Landmarks) -> Bools:
    return presence_of(found) >= PRESENT


def presence_of(found: Landmarks) -> Floats:
    if found.presence is None:
        raise UsageError("a landmarker must give `presence` for each face")
    return found.presence


def regions_of(found: Landmarks) -> Floats:
    if found.regions is None:
        raise UsageError("a landmarker must give `regions` for each face")
    return found.regions
