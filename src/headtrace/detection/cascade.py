"""Our U-Net, with a second opinion from BlazeFace where it is in doubt.

The U-Net is the quicker, and sees small and turned faces. BlazeFace has learned from far more
photos, and knows large faces in odd light or in profile better.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from headtrace.arrays import start_numba
from headtrace.assets.model_file import bundled_path
from headtrace.detection import blazeface, unet
from headtrace.detection.search import SURE_SCORE, close_up, merged
from headtrace.detection.tiles import tile_pyramid
from headtrace.faces import Detections, View
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import Region, as_list, sides_px
from headtrace.media.picture import Picture

_MIN_SCORE = 0.08
_FAINT_SCORE, _CLOSE_UP_SCORE = 0.7, 0.3
"""A faint face is kept only if it reaches this score in a close-up."""
_SECONDED, _SECONDED_SCORE = 0.45, 0.995
"""BlazeFace's scores run low: at 0.45 it is wrong as seldom as the U-Net at its surest."""


class Cascade:
    name = unet.KIND
    is_thread_safe = True
    views = staticmethod(tile_pyramid)

    def __init__(self, path: Path) -> None:
        self._unet = unet.UNet(path)
        both = path.read_bytes() + bundled_path(blazeface.KIND).read_bytes()
        self.model_sha256 = hashlib.sha256(both).hexdigest()

    def detect(self, picture: Picture, view: View) -> Detections:
        ours = self._unet.detect(picture, view, _MIN_SCORE)
        if len(faint := np.flatnonzero(ours.scores < _FAINT_SCORE)):
            is_kept = np.ones(len(ours), bool)
            is_kept[faint] = [self._holds_up(picture, r) for r in as_list(ours.regions[faint])]
            ours = ours[is_kept]
        is_large = sides_px(ours.regions) > blazeface.SMALLEST_SHARE * view.region.side_px
        if view.is_tile or (is_large.any() and ours.scores[is_large].min() > SURE_SCORE):
            return ours
        theirs = blazeface.bundled().detect(picture, view)
        both = merged([ours, theirs])
        is_seconded = same_place(both.regions, theirs.regions[theirs.scores > _SECONDED]).any(-1)
        return merged([Detections(both.regions, both.scores.clip(_SECONDED_SCORE * is_seconded))])

    def _holds_up(self, picture: Picture, region: Region) -> bool:
        """Whether it shows in a close-up too. That costs a quarter of the landmarker's look."""
        found = self._unet.detect(picture, close_up(region), _CLOSE_UP_SCORE)
        return bool(same_place(found.regions, np.array([region])).any())


def load(path: Path | None) -> Cascade:
    start_numba()
    return Cascade(path) if path else _bundled()


@cache
def _bundled() -> Cascade:
    return Cascade(bundled_path(unet.KIND))
