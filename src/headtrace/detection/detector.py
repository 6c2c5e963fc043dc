"""Candidate faces in a picture, for a landmarker to confirm."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from headtrace.arrays import Floats, Ints
from headtrace.detection.blazeface import BlazeFace, Detections
from headtrace.detection.views import View, turned_views, upright_views
from headtrace.errors import InputError
from headtrace.geometry.overlap import same_place
from headtrace.media.picture import Picture
from headtrace.threads import crew

MAX_FACES = 1000

LIKELY_SCORE = 0.6
"""Most candidates under this are not faces."""
SURE_SCORE = 0.85
"""A face that is upside down is often taken for an upright one, but seldom this surely."""


class Detector:
    """Threads may share one. Each network is loaded when it is first needed."""

    def detect(self, picture: Picture) -> Detections:
        """Search a whole still, down to faces of 40 pixels or a 40th of its shorter side."""
        size_px = picture.width_px, picture.height_px
        views = upright_views(*size_px, max(40, min(size_px) / 40))
        return self.or_turned(picture, self.look(picture, views))

    def look(self, picture: Picture, views: Sequence[View]) -> Detections:
        """The faces in one or more views, each once, best first."""

        def detect(view: View) -> Detections:
            return _network(view.network, view.input_px).detect(picture, view.region)

        return _merge(crew().map(detect, views) if len(views) > 2 else [*map(detect, views)])

    def or_turned(self, picture: Picture, upright: Detections) -> Detections:
        """Unless some face is surely upright, add those that show when the picture is turned."""
        if (upright.scores > SURE_SCORE).any():
            return upright
        turned = self.look(picture, turned_views(picture.width_px, picture.height_px))
        return _merge([upright, turned[turned.scores > LIKELY_SCORE]])


_network = cache(BlazeFace)
DETECTOR = Detector()


def distinct(regions: Floats) -> Ints:
    """The rows that are left when each region drives out later ones in the same place."""
    same = same_place(regions, regions)
    kept: list[int] = []
    for row in range(len(regions)):
        if not same[row, kept].any():
            kept.append(row)
    return np.array(kept, int)


def _merge(parts: list[Detections]) -> Detections:
    found = Detections.concatenate(parts)
    found = found[np.argsort(-found.scores, kind="stable")]
    # Every pair is compared, so a crowd is taken a part at a time.
    kept = np.arange(0)
    for start in range(0, len(found), MAX_FACES):
        rows = np.concatenate([kept, np.arange(start, min(start + MAX_FACES, len(found)))])
        if len(kept := rows[distinct(found.regions[rows])]) > MAX_FACES:
            raise InputError("too many faces", f"a picture may show at most {MAX_FACES:,}")
    return found[kept]
