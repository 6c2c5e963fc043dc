"""From the network's output vectors to faces in the picture.

This runs for every frame, where thirty small NumPy calls would cost a tenth of the network's time.
"""

import numpy as np

from headtrace.arrays import Floats, brief
from headtrace.landmarkers.net import outputs as out

_AXES, _CENTRE, _SHAPE = out.AXES.start, out.CENTRE.start, out.SHAPE.start
_OPENNESS, _VISIBILITY = out.OPENNESS.start, out.VISIBILITY.start

# From the network's own expected error to a bound that holds nine times in ten on real photos.
# The floor is what no crop shows: how a face sits on its skull. Both are set on AFLW2000.
_ERROR_GAIN, _ERROR_FLOOR_DEG = 4.0, 3.8
_USELESS_DEG, _USELESS_UPSIDE_DOWN_DEG = 16.0, 6.0
"""A face whose pose is expected to be this far off counts as absent."""


@brief
def judge(vectors: Floats, rotations: Floats) -> tuple[Floats, Floats, Floats]:
    """Probabilities, each in its logit's place; `error_deg`; and the openness of what shows."""
    count = len(vectors)
    shares, errors_deg, openness = np.empty((count, _SHAPE)), np.empty(count), np.empty((count, 3))
    for face in range(count):
        vector = vectors[face]
        for i in range(_SHAPE):
            shares[face, i] = 1 / (1 + np.exp(-vector[i]))
        expected_deg = np.degrees(np.exp(vector[out.LOG_ERROR]))
        errors_deg[face] = np.hypot(_ERROR_GAIN * expected_deg, _ERROR_FLOOR_DEG)
        useless_deg = _USELESS_DEG if rotations[face, 1, 1] > 0 else _USELESS_UPSIDE_DOWN_DEG
        shares[face, out.PRESENCE] *= expected_deg < useless_deg
        for part, points in enumerate(out.OPENNESS_POINTS):
            seen = 0.0
            for point in points:
                seen += shares[face, _VISIBILITY + point]
            shows = seen > len(points) / 2
            openness[face, part] = max(vector[_OPENNESS + part], 0) if shows else np.nan
    return shares, errors_deg, openness


@brief
def place(vectors: Floats, regions: Floats) -> tuple[Floats, Floats, Floats]:
    """Rotations (n, 3, 3), points with their depth (n, 68, 3) in pixels, and the next regions."""
    rotations, points = np.empty((len(vectors), 3, 3)), np.empty((len(vectors), 68, 3))
    following = np.empty((len(vectors), 4))
    for face in range(len(vectors)):
        vector, r = vectors[face], rotations[face]
        side_px = regions[face, 2] * out.CROP_MARGIN
        cos, sin = np.cos(regions[face, 3]), np.sin(regions[face, 3])
        _square_up(vector, r)
        for axis in range(3):
            across, down = r[0, axis], r[1, axis]
            r[0, axis], r[1, axis] = cos * across - sin * down, sin * across + cos * down
        across, down = side_px * vector[_CENTRE], side_px * vector[_CENTRE + 1]
        centre = (
            regions[face, 0] + cos * across - sin * down,
            regions[face, 1] + sin * across + cos * down,
            0.0,
        )
        scale, squares = side_px * np.exp(vector[out.LOG_SCALE]), 0.0
        shape = vector[_SHAPE:]
        x0, y0, z0 = sum(shape[0::3]) / 68, sum(shape[1::3]) / 68, sum(shape[2::3]) / 68
        for point in range(68):
            x, y, z = shape[3 * point] - x0, shape[3 * point + 1] - y0, shape[3 * point + 2] - z0
            squares += x * x + y * y + z * z
            for axis in range(3):
                turned = r[axis, 0] * x + r[axis, 1] * y + r[axis, 2] * z
                points[face, point, axis] = centre[axis] + scale * turned
        following[face, 0], following[face, 1] = centre[0], centre[1]
        following[face, 2] = out.REGION_PER_RADIUS * scale * np.sqrt(squares / 68)
        # The twist about the sight line, which unlike the line of the eyes holds at profile.
        following[face, 3] = np.arctan2(r[1, 0] - r[0, 1], r[0, 0] + r[1, 1])
    return rotations, points, following


@brief
def _square_up(vector: Floats, rotation: Floats) -> None:
    """Make the two axes square, evenly about the line half-way between them."""
    x, y = _unit(vector[_AXES : _AXES + 3]), _unit(vector[_AXES + 3 : _AXES + 6])
    between, across = _unit(x + y), _unit(x - y)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        rotation[i, 0] = (between[i] + across[i]) / np.sqrt(2)
        rotation[i, 1] = (between[i] - across[i]) / np.sqrt(2)
        rotation[i, 2] = across[j] * between[k] - across[k] * between[j]


@brief
def _unit(vector: Floats) -> Floats:
    return vector / np.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
