"""Face regions: the turned squares that detectors hand to landmarkers, and those to themselves.

A region spans a face from the brows to the chin, as a detector's box does; each landmarker adds the
margin that it needs. A batch of regions is an array (n, 4) whose rows are `Region`s.
"""

import math
from typing import NamedTuple

import numpy as np

from headtrace.arrays import Floats


class Region(NamedTuple):
    """Plain floats, on which arithmetic is many times faster than on an array of four."""

    x_px: float
    y_px: float
    """With `x_px`, its centre."""
    side_px: float
    turn_rad: float
    """Clockwise."""

    def distance_px(self, other: "Region") -> float:
        return math.hypot(other.x_px - self.x_px, other.y_px - self.y_px)

    def change_to(self, other: "Region") -> float:
        """The largest of the shift and the growth, in sides, and of the turn, in radians."""
        change_px = max(self.distance_px(other), abs(other.side_px - self.side_px))
        turn_rad = abs(math.remainder(other.turn_rad - self.turn_rad, math.tau))
        return max(change_px / self.side_px, turn_rad)


def as_list(regions: Floats) -> list[Region]:
    return [Region(*row) for row in regions.tolist()]


def sides_px(regions: Floats) -> Floats:
    return regions[..., 2]


def turns_rad(regions: Floats) -> Floats:
    return regions[..., 3]


def regions_from_boxes(boxes_xywh_px: Floats) -> Floats:
    x, y, width, height = np.asarray(boxes_xywh_px, float).T
    return np.stack([x + width / 2, y + height / 2, (width + height) / 2, np.zeros_like(x)], -1)


def boxes_around(points_px: Floats) -> Floats:
    """Upright boxes (n, 4), as left, top, width and height, around point sets (n, k, 2)."""
    low, high = points_px.min(axis=-2), points_px.max(axis=-2)
    return np.concatenate([low, high - low], axis=-1)


def scaled(regions: Floats, factor: float) -> Floats:
    return regions * (1, 1, factor, 1)


def pixels_from_region(points: Floats, regions: Floats) -> Floats:
    """Pixels of points (n, k, 2) that run from -0.5 to 0.5 across their regions."""
    return points @ _axes(regions) * regions[:, None, 2:3] + regions[:, None, :2]


def region_from_pixels(points_px: Floats, regions: Floats) -> Floats:
    offsets = (points_px - regions[:, None, :2]) / regions[:, None, 2:3]
    return offsets @ np.swapaxes(_axes(regions), 1, 2)


def _axes(regions: Floats) -> Floats:
    cos, sin = np.cos(regions[:, 3]), np.sin(regions[:, 3])
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(-1, 2, 2)
