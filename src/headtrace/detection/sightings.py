"""From the many cells or anchors of a network that see a face, to that face."""

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.faces import Detections
from headtrace.geometry.regions import Region

_AGREEMENT = 0.3
"""Sightings whose centres are this near, in sides, are of one face."""


def faces_of(sightings: Floats, view: Region, input_px: int) -> Detections:
    """The mean of the sightings of each face, which is steadier than the best of them.

    Each row is a score; x and y from the middle, and the side, in pixels of a square input that
    shows the view; and the direction of the face's x axis.
    """
    return Detections(*_averaged(sightings, np.array(view, float), input_px))


@compiled_with_gil
def _averaged(seen: Floats, view: Floats, input_px: int) -> tuple[Floats, Floats]:
    is_left = np.ones(len(seen), np.bool_)
    regions, scores, count = np.empty((len(seen), 4)), np.empty(len(seen)), 0
    step_px, cos, sin = view[2] / input_px, np.cos(view[3]), np.sin(view[3])
    while is_left.any():
        best = np.argmax(seen[:, 0] * is_left)
        total, sums = 0.0, np.zeros(seen.shape[1])
        for row in range(len(seen)):
            apart_px = np.hypot(seen[row, 1] - seen[best, 1], seen[row, 2] - seen[best, 2])
            if is_left[row] and (row == best or apart_px < _AGREEMENT * seen[best, 3]):
                is_left[row], weight = False, seen[row, 0] ** 4
                total += weight
                for i in range(len(sums)):
                    sums[i] += weight * seen[row, i]
        scale = step_px / total
        regions[count, 0] = view[0] + scale * (cos * sums[1] - sin * sums[2])
        regions[count, 1] = view[1] + scale * (sin * sums[1] + cos * sums[2])
        regions[count, 2] = scale * sums[3]
        regions[count, 3] = view[3] + np.arctan2(sums[5], sums[4])
        scores[count] = seen[best, 0]
        count += 1
    return regions[:count], scores[:count]
