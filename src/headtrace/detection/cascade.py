"""The default detector: our U-Net, with a second opinion from BlazeFace where it is in doubt.

The U-Net is the quicker, and sees small and turned faces. BlazeFace has learned from far more
photos, and knows large faces in odd light or in profile better.
"""

import hashlib
from functools import cache
from pathlib import Path

from headtrace.arrays import start_numba
from headtrace.assets.model_file import bundled_path
from headtrace.detection import blazeface, unet
from headtrace.detection.search import SURE_SCORE, merged
from headtrace.detection.tiles import tile_pyramid
from headtrace.faces import Detections, View
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import sides_px
from headtrace.media.picture import Picture

_MIN_SCORE = 0.1
_DOUBT_SCORE = 0.03
_SECONDED, _SECONDED_SCORE = 0.45, 0.96
"""BlazeFace's scores run low: the first of these is as seldom wrong as the U-Net's second."""


class Cascade:
    name = unet.KIND
    is_thread_safe = True
    views = staticmethod(tile_pyramid)

    def __init__(self, path: Path) -> None:
        self._unet = unet.UNet(path)
        both = path.read_bytes() + bundled_path(blazeface.KIND).read_bytes()
        self.model_sha256 = hashlib.sha256(both).hexdigest()

    def detect(self, picture: Picture, view: View) -> Detections:
        if view.is_tile:
            return self._unet.detect(picture, view, _MIN_SCORE)
        found = self._unet.detect(picture, view, _DOUBT_SCORE)
        is_large = sides_px(found.regions) > blazeface.SMALLEST_SHARE * view.region.side_px
        ours, scores = found[found.scores > _MIN_SCORE], found.scores[is_large]
        if len(scores) and scores.min() > SURE_SCORE:
            return ours
        theirs = _blazeface().detect(picture, view)
        both = merged([ours, theirs])
        is_seconded = same_place(both.regions, theirs.regions[theirs.scores > _SECONDED]).any(-1)
        return merged([Detections(both.regions, both.scores.clip(_SECONDED_SCORE * is_seconded))])


def load(path: Path | None) -> Cascade:
    start_numba()
    return Cascade(path) if path else _bundled()


@cache
def _bundled() -> Cascade:
    return Cascade(bundled_path(unet.KIND))


_blazeface = cache(blazeface.BlazeFace)
"""It is loaded when it is first needed."""
