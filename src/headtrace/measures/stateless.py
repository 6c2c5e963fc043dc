"""Measures that read each face by itself, and so can take the faces of many frames at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from headtrace.arrays import Floats
from headtrace.faces import Landmarks
from headtrace.geometry.camera import Camera
from headtrace.media.picture import Picture


class StatelessMeasure(ABC):
    """A call costs as much in Python as a small network does, so a video makes few, large ones."""

    name: str
    columns: tuple[str, ...]
    is_thread_safe = True

    def measure(self, picture: Picture, landmarks: Landmarks, cameras: list[Camera]) -> Floats:
        return self.measure_many([picture] * len(landmarks.points_px), landmarks)

    def measure_many(self, pictures: Sequence[Picture], landmarks: Landmarks) -> Floats:
        """With a picture for each face."""
        if landmarks.regions is None or not pictures:
            return np.full((len(pictures), len(self.columns)), np.nan)
        return self._read(pictures, landmarks, landmarks.regions)

    @abstractmethod
    def _read(self, pictures: Sequence[Picture], landmarks: Landmarks, regions: Floats) -> Floats:
        """For one face or more."""
