"""From the outputs of the network's heads to faces in the picture.

Lengths are in sides of the crop, from its centre. The 68 points are
`scale * rotation @ shape + centre`, so that the shape holds identity and expression alone.

The loops are compiled because small NumPy calls would cost a tenth of the network's time. Their
constants must stay in this module: Numba's cache does not notice a change in another.
"""

from collections.abc import Mapping

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.faces import Landmarks
from headtrace.geometry.schemes import IBUG_68

HEAD_SIZES = {
    "axes": 6,
    "centre": 2,
    "log_scale": 1,
    "shape": 3 * 68,
    "log_error": 1,
    "presence": 1,
    "visibility": 68,
    "openness": 3,
    "accessories": 3,
}
"""The heads that `decode` reads, in the order of `_decoded`'s arguments."""
CROP_MARGIN = 1.3
"""The side of the network's crop over that of the face's region."""
REGION_PER_RADIUS = 2.6
"""The side of a face's region over the RMS distance of its points from their centroid, in 3D."""
OPENNESS_POINTS = np.array([[43, 44, 46, 47], [37, 38, 40, 41], [51, 62, 66, 57]])
"""The points that must be visible for the left eye, the right eye and the mouth to be measured."""

# These turn the network's expected error into a bound on at least 90% of AFLW2000's errors.
# The floor is the error that no crop reveals: how a face sits on its skull.
_ERROR_GAIN, _ERROR_FLOOR_DEG = 4.0, 3.8
_MAX_ERROR_DEG, _MAX_ERROR_UPSIDE_DOWN_DEG = 16.0, 6.0
"""A face whose pose is expected to be this far off counts as absent."""


def decode(outputs: Mapping[str, Floats], regions: Floats) -> Landmarks:
    decoded = _decoded(regions, *[outputs[name] for name in HEAD_SIZES])
    rotations, points_px, next_regions, presence, error_deg, visibility, openness, worn = decoded
    return Landmarks(
        IBUG_68,
        points_px=points_px[..., :2],
        presence=presence,
        regions=next_regions,
        depth_px=points_px[..., 2],
        sight_rotations=rotations,
        error_deg=error_deg,
        visibility=visibility,
        eye_open=openness[:, :2],
        mouth_open=openness[:, 2],
        accessories=worn,
    )


@compiled_with_gil
def _decoded(
    regions: Floats,
    axes: Floats,
    centres: Floats,
    log_scales: Floats,
    shapes: Floats,
    log_errors: Floats,
    presence: Floats,
    visibility: Floats,
    openness: Floats,
    accessories: Floats,
) -> tuple[Floats, ...]:
    rotations, points_px, next_regions = _geometry(axes, centres, log_scales, shapes, regions)
    present, error_deg = _confidence(presence, log_errors, rotations)
    seen, worn = _sigmoid(visibility), _sigmoid(accessories)
    opened = _where_visible(openness, seen)
    return rotations, points_px, next_regions, present, error_deg, seen, opened, worn


@compiled_with_gil
def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits))


@compiled_with_gil
def _confidence(logits: Floats, log_errors: Floats, rotations: Floats) -> tuple[Floats, Floats]:
    """The probability that there is a face, and `error_deg`."""
    presence, errors_deg = _sigmoid(logits).ravel(), np.empty(len(logits))
    for face in range(len(logits)):
        expected_deg = np.degrees(np.exp(log_errors[face, 0]))
        errors_deg[face] = np.hypot(_ERROR_GAIN * expected_deg, _ERROR_FLOOR_DEG)
        limit_deg = _MAX_ERROR_DEG if rotations[face, 1, 1] > 0 else _MAX_ERROR_UPSIDE_DOWN_DEG
        presence[face] *= expected_deg < limit_deg
    return presence, errors_deg


@compiled_with_gil
def _where_visible(openness: Floats, visibility: Floats) -> Floats:
    """NaN for an eye or a mouth that is mostly hidden."""
    result = np.empty_like(openness)
    for face in range(len(openness)):
        for part, points in enumerate(OPENNESS_POINTS):
            seen = 0.0
            for point in points:
                seen += visibility[face, point]
            result[face, part] = max(openness[face, part], 0) if seen > len(points) / 2 else np.nan
    return result


@compiled_with_gil
def _geometry(
    axes: Floats, centres: Floats, log_scales: Floats, shapes: Floats, regions: Floats
) -> tuple[Floats, Floats, Floats]:
    """Rotations (n, 3, 3), points with their depth (n, 68, 3) in pixels, and the next regions."""
    rotations, points = np.empty((len(regions), 3, 3)), np.empty((len(regions), 68, 3))
    next_regions = np.empty((len(regions), 4))
    for face in range(len(regions)):
        r = rotations[face]
        side_px = regions[face, 2] * CROP_MARGIN
        cos, sin = np.cos(regions[face, 3]), np.sin(regions[face, 3])
        _orthonormalise(axes[face], r)
        for axis in range(3):
            across, down = r[0, axis], r[1, axis]
            r[0, axis], r[1, axis] = cos * across - sin * down, sin * across + cos * down
        across, down = side_px * centres[face, 0], side_px * centres[face, 1]
        centre = (
            regions[face, 0] + cos * across - sin * down,
            regions[face, 1] + sin * across + cos * down,
            0.0,
        )
        scale, squares = side_px * np.exp(log_scales[face, 0]), 0.0
        shape = shapes[face]
        x0, y0, z0 = sum(shape[0::3]) / 68, sum(shape[1::3]) / 68, sum(shape[2::3]) / 68
        for point in range(68):
            x, y, z = shape[3 * point] - x0, shape[3 * point + 1] - y0, shape[3 * point + 2] - z0
            squares += x * x + y * y + z * z
            for axis in range(3):
                turned = r[axis, 0] * x + r[axis, 1] * y + r[axis, 2] * z
                points[face, point, axis] = centre[axis] + scale * turned
        next_regions[face, 0], next_regions[face, 1] = centre[0], centre[1]
        next_regions[face, 2] = REGION_PER_RADIUS * scale * np.sqrt(squares / 68)
        # The twist about the sight line. Unlike the slope of the eyes, it is stable in profile.
        next_regions[face, 3] = np.arctan2(r[1, 0] - r[0, 1], r[0, 0] + r[1, 1])
    return rotations, points, next_regions


@compiled_with_gil
def _orthonormalise(axes: Floats, rotation: Floats) -> None:
    """Make the two axes perpendicular, moving each equally about their bisector."""
    x, y = _unit(axes[:3]), _unit(axes[3:])
    between, across = _unit(x + y), _unit(x - y)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        rotation[i, 0] = (between[i] + across[i]) / np.sqrt(2)
        rotation[i, 1] = (between[i] - across[i]) / np.sqrt(2)
        rotation[i, 2] = across[j] * between[k] - across[k] * between[j]


@compiled_with_gil
def _unit(vector: Floats) -> Floats:
    return vector / np.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
