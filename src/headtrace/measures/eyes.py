"""Openness and gaze, which a small network reads off a close-up of each eye."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from headtrace.arrays import Floats, Ints, compiled_with_gil
from headtrace.assets.convnet import ConvNet
from headtrace.assets.model_file import bundled_path, read_model
from headtrace.assets.shape_model import read_shape_model
from headtrace.faces import EYE_COLUMNS, GAZE_COLUMNS, Landmarks
from headtrace.geometry.schemes import IBUG_68, Scheme, can_convert, convert
from headtrace.geometry.shape_model import OwnScheme, model_for, rough_rotations
from headtrace.measures.stateless import StatelessMeasure
from headtrace.media.picture import Picture, grey_crops

KIND = "eyes"
HEAD_SIZES = {"seen": 1, "openness": 1, "gaze": 2, "log_error": 1}
"""For a left eye. `gaze` is a swing in the crop (`geometry.gaze`), as is the head's, an input."""
CROP_PER_REGION = 0.28
"""The side of an eye's crop over that of the face's region: about 42 mm."""
LEAST_OPEN_FOR_GAZE = 0.35

_FRONTAL = np.eye(3)
_WINK_FROM = 0.7
_FARTHEST_RAD = 1.05  # beyond this turn of the head, the nose hides the far eye


class Eyes(StatelessMeasure):
    """Its gaze is against the ray from the camera to the eyes. A pipeline turns it, if asked to."""

    name = KIND
    columns: tuple[str, ...] = (*EYE_COLUMNS, *GAZE_COLUMNS)

    def __init__(self, path: Path | None = None) -> None:
        self._network, self.model_sha256 = _load(path) if path else _bundled()

    def _read(self, pictures: Sequence[Picture], landmarks: Landmarks, regions: Floats) -> Floats:
        rotations = _head_rotations(landmarks)
        assumed = [_FRONTAL] * len(pictures) if rotations is None else rotations
        eyes, squares, heads = _crops(
            np.ascontiguousarray(landmarks.points_px[:, _corners(landmarks.scheme)], float),
            np.ascontiguousarray(regions, float),
            np.ascontiguousarray(assumed, float),
            np.array([(picture.width_px, picture.height_px) for picture in pictures], float),
        )
        shown_in = [pictures[eye // 2] for eye in eyes.tolist()]
        images, is_right = grey_crops(shown_in, squares, self._network.input_px), eyes % 2 == 1
        images[is_right] = images[is_right, :, ::-1]
        outputs = self._network.predict(images, further=heads)
        values = _decode(len(pictures), eyes, squares, *[outputs[name] for name in HEAD_SIZES])
        if rotations is None:  # the lids can be read without the head's direction, but not the gaze
            values[:, len(EYE_COLUMNS) :] = np.nan
        return values


def _load(path: Path) -> tuple[ConvNet, str]:
    model = read_model(path, KIND)
    return ConvNet(model, channels=1, head_sizes=HEAD_SIZES, further_inputs=2), model.sha256()


@cache
def _bundled() -> tuple[ConvNet, str]:
    """`estimate` builds a pipeline for every image."""
    return _load(bundled_path(KIND))


@cache
def _corners(scheme: Scheme) -> Ints:
    return np.array([scheme.left_eye_corners, scheme.right_eye_corners])


@cache
def _mean_shape_mm(scheme: Scheme) -> Floats | None:
    """None for a scheme of which only the corners of the eyes are known."""
    model = read_shape_model()[0]
    is_known = isinstance(scheme, OwnScheme) or can_convert(model.scheme, scheme)
    return model_for(model, scheme).mean_mm if is_known else None


def _head_rotations(landmarks: Landmarks) -> Floats | None:
    """Against the sight line: the landmarker's own, or else a rough fit to its points."""
    if landmarks.sight_rotations is not None:
        return landmarks.sight_rotations
    scheme, points_px = landmarks.scheme, landmarks.points_px
    if can_convert(scheme, IBUG_68):
        scheme, points_px = IBUG_68, convert(points_px, scheme, IBUG_68)
    if (shape_mm := _mean_shape_mm(scheme)) is None:
        return None
    return rough_rotations(shape_mm, points_px, np.ones(len(shape_mm)))


@compiled_with_gil
def _crops(
    corners_px: Floats, regions: Floats, rotations: Floats, sizes_px: Floats
) -> tuple[Ints, Floats, Floats]:
    """For the eyes that may be seen: their numbers, their squares, and the head's swing in each.

    An eye's number is twice its face's, plus one for the right eye, whose crop is to be mirrored.
    """
    most, count = 2 * len(regions), 0
    eyes, squares = np.empty(most, np.int64), np.empty((most, 4))
    heads = np.empty((most, 2), np.float32)
    for face in range(len(regions)):
        side_px, turn = CROP_PER_REGION * regions[face, 2], regions[face, 3]
        width_px, height_px = sizes_px[face, 0], sizes_px[face, 1]
        x, y, z = rotations[face, 0, 2], rotations[face, 1, 2], rotations[face, 2, 2]
        per_length = np.arctan2(np.hypot(x, y), z) / (np.hypot(x, y) + 1e-12)
        across = per_length * (np.cos(turn) * x + np.sin(turn) * y)
        down = per_length * (np.cos(turn) * y - np.sin(turn) * x)
        for side in range(2):
            x_px = (corners_px[face, side, 0, 0] + corners_px[face, side, 1, 0]) / 2
            y_px = (corners_px[face, side, 0, 1] + corners_px[face, side, 1, 1]) / 2
            swing = -across if side else across
            if 0 < x_px < width_px and 0 < y_px < height_px and side_px > 1:  # noqa: SIM102
                if swing > -_FARTHEST_RAD:
                    eyes[count], heads[count, 0], heads[count, 1] = 2 * face + side, swing, down
                    for i, value in enumerate((x_px, y_px, side_px, turn)):
                        squares[count, i] = value  # to assign a whole row takes 2 s to compile
                    count += 1
    return eyes[:count], squares[:count], heads[:count]


@compiled_with_gil
def _decode(
    faces: int,
    eyes: Ints,
    squares: Floats,
    seen_logits: Floats,
    openness: Floats,
    swings: Floats,
    log_errors: Floats,
) -> Floats:
    """The columns. Gaze is the mean of the open eyes', weighted by their precision."""
    values, sums = np.full((faces, 4), np.nan), np.zeros((faces, 3))
    for row in range(len(eyes)):
        face, side = eyes[row] // 2, eyes[row] % 2
        if seen_logits[row, 0] < 0:
            continue
        values[face, side] = max(openness[row, 0], 0)
        if openness[row, 0] >= LEAST_OPEN_FOR_GAZE:
            weight, turn = np.exp(-2 * log_errors[row, 0]), squares[row, 3]
            across, down = -swings[row, 0] if side else swings[row, 0], swings[row, 1]
            sums[face, 0] += weight * (np.cos(turn) * across - np.sin(turn) * down)
            sums[face, 1] += weight * (np.sin(turn) * across + np.cos(turn) * down)
            sums[face, 2] += weight
    for face in range(faces):
        # Unless one eye is plainly open, the lids move together, and two readings beat one.
        left, right = values[face, 0], values[face, 1]
        if not np.isnan(left + right):
            pull = min(max((_WINK_FROM - max(left, right)) / 0.2, 0), 1) * (right - left) / 2
            values[face, 0], values[face, 1] = left + pull, right - pull
        if sums[face, 2] > 0 and (values[face, :2] >= LEAST_OPEN_FOR_GAZE).any():
            x, y = sums[face, 0] / sums[face, 2], sums[face, 1] / sums[face, 2]
            angle = np.hypot(x, y) + 1e-12
            values[face, 2] = np.degrees(np.arctan2(x * np.sin(angle) / angle, np.cos(angle)))
            values[face, 3] = np.degrees(np.arcsin(y * np.sin(angle) / angle))
    return values
