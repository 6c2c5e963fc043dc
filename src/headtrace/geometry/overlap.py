"""How far face regions lie on one another. They are taken as upright squares."""

import numpy as np

from headtrace.arrays import Bools, Floats

SAME_PLACE = 0.35


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union of every pair, shape (n, m)."""
    a, b = first[:, None, 2:3], second[None, :, 2:3]
    apart = np.abs(first[:, None, :2] - second[None, :, :2])
    shared = np.maximum(np.minimum((a + b) / 2 - apart, np.minimum(a, b)), 0).prod(axis=-1)
    return shared / ((a * a + b * b)[..., 0] - shared)


def same_place(first: Floats, second: Floats) -> Bools:
    """Whether each pair, shape (n, m), is too close to show two different faces."""
    return overlaps(first, second) > SAME_PLACE
