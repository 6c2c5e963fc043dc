"""BlazeFace's boxes and scores for the faces that the U-Net finds.

The SDM models and FaceMesh learned to start from those boxes, and lose faces from any other.
"""

from pathlib import Path

import numpy as np

from headtrace.detection import blazeface, cascade
from headtrace.detection.search import merged
from headtrace.faces import Detections, View
from headtrace.geometry.overlap import overlaps
from headtrace.geometry.regions import Region, as_list
from headtrace.media.picture import Picture

_CLOSE_UP_SIDES = 2.5
_SAME_FACE = 0.25


class Reframed:
    name = "blazeface"
    is_thread_safe = True

    def __init__(self, finder: cascade.Cascade) -> None:
        self._finder, self.views, self.model_sha256 = finder, finder.views, finder.model_sha256

    def detect(self, picture: Picture, view: View) -> Detections:
        found = self._finder.detect(picture, view)
        return merged([found[:0], *(_reframed(picture, face) for face in as_list(found.regions))])


def _reframed(picture: Picture, face: Region) -> Detections:
    square = face._replace(side_px=_CLOSE_UP_SIDES * face.side_px)
    found = blazeface.bundled().detect(picture, View(square))
    return found[overlaps(found.regions, np.array([face]))[:, 0] > _SAME_FACE][:1]


def load(path: Path | None) -> Reframed:
    """The file, if any, holds a U-Net."""
    return Reframed(cascade.load(path))
