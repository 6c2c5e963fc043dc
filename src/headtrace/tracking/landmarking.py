"""Measuring the followed faces, each from a crop that is on it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headtrace.faces import Landmarker, Landmarks
from headtrace.geometry.regions import Region, as_list
from headtrace.media.picture import Picture
from headtrace.tracking.alignment import Patch, locate
from headtrace.tracking.stills import PRESENT, presence_of, regions_of

_CROP_MISSED = 0.12
"""A face this far from its crop, in face widths or radians, is measured again."""
_MAX_RETRIES = 3


class Measured(NamedTuple):
    """A row for each crop."""

    landmarks: Landmarks
    regions: list[Region]
    is_there: list[bool]

    @classmethod
    def of(cls, picture: Picture, found: Landmarks) -> "Measured":
        """A face whose centre has left the picture is mostly the landmarker's invention."""
        width_px, height_px = picture.width_px, picture.height_px
        regions, presences = as_list(regions_of(found)), presence_of(found).tolist()
        is_there = [
            presence >= PRESENT and 0 <= x < width_px and 0 <= y < height_px and side > 0
            for presence, (x, y, side, _) in zip(presences, regions, strict=True)
        ]
        return cls(found, regions, is_there)


class LandmarkRunner:
    """Give it the frames in order, forward or backward."""

    def __init__(self, landmarker: Landmarker) -> None:
        self._landmarker = landmarker
        self._patches: list[Patch] = []
        self._nothing: Measured | None = None

    def measure(self, picture: Picture, crops: list[Region]) -> Measured:
        known, self._patches = self._patches, []
        if not crops:
            if self._nothing is None:
                self._nothing = Measured(self._landmarker.find(picture, np.empty((0, 4))), [], [])
            return self._nothing
        earlier: Sequence[Patch | None] = known if len(known) == len(crops) else [None] * len(crops)
        patches = [locate(picture, *pair) for pair in zip(crops, earlier, strict=True)]
        crops = [patch.face for patch in patches]
        now = Measured.of(picture, self._landmarker.find(picture, np.array([*map(tuple, crops)])))
        for _ in range(_MAX_RETRIES):
            missed = [
                row
                for row, there in enumerate(now.is_there)
                if there and crops[row].change_to(now.regions[row]) > _CROP_MISSED
            ]
            if not missed:
                break
            crops, now = now.regions, self._again(picture, now, missed)
        faces = zip(patches, now.regions, strict=True)
        self._patches = [Patch(patch.pixels, patch.taken_at, face) for patch, face in faces]
        return now

    def _again(self, picture: Picture, before: Measured, rows: list[int]) -> Measured:
        """The same, but for some rows, which are measured anew from where their faces were."""
        again = self._landmarker.find(picture, regions_of(before.landmarks)[rows])
        order = np.arange(len(before.regions))
        order[rows] = len(order) + np.arange(len(rows))
        return Measured.of(picture, Landmarks.concatenate([before.landmarks, again])[order])
