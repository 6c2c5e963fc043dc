"""Drawing each face's axes, gaze, landmarks and id on its picture."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from headtrace.arrays import Bytes, Floats, compiled
from headtrace.faces import Faces
from headtrace.geometry.gaze import axes_from_angles
from headtrace.geometry.rotations import inverse
from headtrace.geometry.schemes import IBUG_68, can_convert, convert
from headtrace.measures.eyes import LEAST_OPEN_FOR_GAZE
from headtrace.media.video.yuv import planes_of, yuv_colours

AXES = np.diag([1.0, -1.0, -1.0])
"""In head axes: toward the person's left ear, the crown, and the way that the face points."""
AXIS_COLOURS = ((235, 50, 50), (40, 205, 70), (40, 110, 255))
GAZE_COLOUR = (255, 60, 230)

_ID_COLOURS = ((255, 225, 90), (120, 235, 235), (255, 160, 225), (255, 255, 255), (255, 180, 110))


def draw_faces(pixels: Bytes, faces: Faces) -> Bytes:
    """The picture, in RGB or YUV, with its faces marked. A writable array is drawn on in place.

    Rotations and gaze must be against the sight line, since a face is seen along the ray to it.
    """
    pixels = np.require(pixels, np.uint8, ["C", "W"])
    scheme, points_px = faces.landmarks.scheme, faces.landmarks.points_px
    eyes_px = scheme.eye_centres(points_px)
    if can_convert(scheme, IBUG_68):
        points_px = convert(points_px, scheme, IBUG_68)
    axes = AXES @ inverse(faces.poses.rotations)
    gazes = -axes_from_angles(np.column_stack([faces.gaze_yaw_deg, faces.gaze_pitch_deg]))
    if (eye_open := faces.landmarks.eye_open) is None:
        eye_open = np.ones((len(faces), 2))
    for face_id, box, points, eyes, are_open, directions, gaze in zip(
        faces.face_id,
        faces.boxes_px,
        points_px,
        eyes_px,
        eye_open >= LEAST_OPEN_FOR_GAZE,
        axes,
        gazes,
        strict=True,
    ):
        if not np.isfinite(box).all():
            continue
        size_px, colour = box[2:].max(), _ID_COLOURS[face_id % len(_ID_COLOURS)]
        draw_lines(pixels, points, points, max(size_px / 70, 1.5), colour)
        origin, looking = eyes.mean(axis=0), eyes[are_open[::-1]]
        draw_lines(
            pixels, looking, looking + 0.5 * size_px * gaze[:2], max(size_px / 70, 1.5), GAZE_COLOUR
        )
        for axis in np.argsort(-directions[:, 2]):  # the farthest first
            tip = origin + 0.7 * size_px * directions[axis, :2]
            draw_lines(pixels, origin[None], tip[None], max(size_px / 50, 2), AXIS_COLOURS[axis])
        _paste(pixels, _label(str(face_id), int(np.clip(size_px / 7, 12, 96)), colour), *box[:2])
    return pixels


def draw_lines(
    pixels: Bytes, starts_px: Floats, ends_px: Floats, width_px: float, colour: tuple[int, int, int]
) -> None:
    """Smooth lines with round ends; one of no length is a dot. Pillow's own lines are jagged."""
    lines = np.concatenate([starts_px, ends_px], axis=-1, dtype=float)
    lines = lines[np.isfinite(lines).all(axis=-1)]
    for plane, step_px, coded in _layers(pixels, np.array(colour, np.uint8)):
        _stroke(plane, (lines + 0.5) / step_px - 0.5, float(width_px) / 2 / step_px, coded)


@compiled
def _stroke(plane: Bytes, lines: Floats, radius: float, colour: Bytes) -> None:
    height, width, channels = plane.shape
    reach = radius + 1.5
    for x0, y0, x1, y1 in lines:
        dx, dy = x1 - x0, y1 - y0
        length2 = max(dx * dx + dy * dy, 1e-9)
        for y in range(int(max(min(y0, y1) - reach, 0)), int(min(max(y0, y1) + reach, height))):
            for x in range(int(max(min(x0, x1) - reach, 0)), int(min(max(x0, x1) + reach, width))):
                along = min(max(((x - x0) * dx + (y - y0) * dy) / length2, 0.0), 1.0)
                distance = np.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                cover = min(radius + 0.5 - distance, 1.0)
                if cover > 0:
                    for c in range(channels):
                        plane[y, x, c] = round(plane[y, x, c] * (1 - cover) + colour[c] * cover)


@lru_cache(maxsize=256)
def _label(text: str, size_px: int, colour: tuple[int, int, int]) -> Bytes:
    font = ImageFont.load_default(size_px)
    label = Image.new("RGB", (round(font.getlength(text) + size_px / 2), size_px * 5 // 4), colour)
    ImageDraw.Draw(label).text((label.width / 2, label.height / 2), text, "black", font, "mm")
    return np.asarray(label)


def _paste(pixels: Bytes, label: Bytes, left_px: float, bottom_px: float) -> None:
    """Above the given corner, but inside the picture."""
    for plane, step_px, coded in _layers(pixels, label):
        part = coded[::step_px, ::step_px][: plane.shape[0], : plane.shape[1]]
        height, width, _ = part.shape
        top = int(np.clip(bottom_px / step_px - height, 0, plane.shape[0] - height))
        left = int(np.clip(left_px / step_px, 0, plane.shape[1] - width))
        plane[top : top + height, left : left + width] = part


def _layers(pixels: Bytes, colours: Bytes) -> Iterable[tuple[Bytes, int, Bytes]]:
    """Each plane, the width of its samples in pixels, and its share of the RGB `colours`."""
    if pixels.ndim == 3:
        return [(pixels, 1, colours)]
    (y, u, v), coded = planes_of(pixels), yuv_colours(colours)
    return [(y, 1, coded[..., :1]), (u, 2, coded[..., 1:2]), (v, 2, coded[..., 2:])]
