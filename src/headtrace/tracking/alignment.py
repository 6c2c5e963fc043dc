"""Moving a predicted crop onto its face, by one step of Lucas-Kanade from an earlier frame.

A network's pose shifts with the face's place in its crop, even by a fraction of a pixel. So a crop
that stays on the face makes the pose steadier, and no pose has to be filtered.
"""

from typing import NamedTuple

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.geometry.regions import Region
from headtrace.media.picture import Picture

_PATCH_PX, _PATCH_SIDES = 24, 0.9
_MAX_RESIDUAL = 0.15
"""Past this share of a patch's variance, more has changed than a shift: a hand, or a cut."""
_MAX_SHIFT_PX = 2.0
"""In pixels of the patch. One step reaches no further."""
_SMOOTH, _SLOPE = (0.125, 0.375, 0.375, 0.125), (-0.25, -0.25, 0.25, 0.25)
"""Unsmoothed, fine detail would make the shift read too large."""


class Patch(NamedTuple):
    """An upright thumbnail, taken at a predicted crop."""

    pixels: Floats
    taken_at: Region
    face: Region
    """Where the face is in that picture, as well as is known."""


def locate(picture: Picture, crop: Region, earlier: Patch | None) -> Patch:
    """Its `face` is the crop, moved to where the earlier face has gone, if that is clear."""
    x, y, side_px, turn_rad = crop
    pixels = picture.crop_grey(Region(x, y, _PATCH_SIDES * side_px, 0), _PATCH_PX)
    if earlier is not None:
        is_found, across, down = _shift(earlier.pixels, pixels)
        if is_found:
            scale = _PATCH_SIDES * side_px / _PATCH_PX
            x += across * scale + earlier.face.x_px - earlier.taken_at.x_px
            y += down * scale + earlier.face.y_px - earlier.taken_at.y_px
    return Patch(pixels, crop, Region(x, y, side_px, turn_rad))


@compiled_with_gil
def _shift(before: Floats, now: Floats) -> tuple[bool, float, float]:
    """Whether a shift explains the change, apart from brightness and contrast, and that shift."""
    products = _products(before, now)
    for pivot in range(4):  # least squares, by Gaussian elimination
        for row in range(pivot + 1, 5):
            factor = products[row, pivot] / products[pivot, pivot]
            for column in range(5):
                products[row, column] -= factor * products[pivot, column]
    down = products[3, 4] / products[3, 3]
    across = (products[2, 4] - products[2, 3] * down) / products[2, 2]
    variance = products[1, 1]
    # The second test fails if the contrast has changed threefold, as it does to or from a blank.
    is_explained = products[4, 4] < _MAX_RESIDUAL * variance and abs(products[1, 4]) < variance
    return is_explained and across**2 + down**2 < _MAX_SHIFT_PX**2, across, down


@compiled_with_gil
def _products(before: Floats, now: Floats) -> Floats:
    """(5, 5) sums of the products of 1, the level, its two gradients, and its change."""
    products = np.zeros((5, 5))
    for top in range(len(now) - 3):
        for left in range(len(now) - 3):
            level = dx = dy = dt = 0.0
            for i in range(4):
                for j in range(4):
                    old, new = before[top + i, left + j, 0], now[top + i, left + j, 0]
                    mean, weight = (old + new) / 2, _SMOOTH[i] * _SMOOTH[j]
                    level, dt = level + weight * mean, dt + weight * (old - new)
                    dx += _SMOOTH[i] * _SLOPE[j] * mean
                    dy += _SLOPE[i] * _SMOOTH[j] * mean
            terms = 1.0, level, dx, dy, dt
            for i in range(5):
                for j in range(5):
                    products[i, j] += terms[i] * terms[j]
    return products
