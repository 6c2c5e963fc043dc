"""An endless stream of random training images, each with its exact labels."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from headtrace.arrays import Bools, Bytes, Floats
from headtrace.geometry.camera import Camera
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg
from headtrace.synth.people import wardrobe
from headtrace.synth.people.anatomy import Hull, anatomy_of
from headtrace.synth.people.animal import draw_animal
from headtrace.synth.people.expressions import Actions, draw_expression, draw_movement
from headtrace.synth.people.head_model import HeadModel, Traits
from headtrace.synth.people.person import Figure, Person, draw_person
from headtrace.synth.rendering.lighting import draw_lighting
from headtrace.synth.rendering.render import Placement, render

FIELD_MM = 290.0
"""How much an image shows, across the middle of a face of average size."""

_IMAGES_PER_PERSON = 3  # a person costs as much to make as an image
_TURNED_SHARE = 0.4
_MOST_DEG = np.array([100, 70, 60])


@dataclass(frozen=True)
class TrainingImage:
    """The face is in the middle, so its rotation is against the camera and the sight line alike."""

    image: Bytes
    silhouette: Bools
    camera: Camera
    rotation: Floats
    landmarks_mm: Floats
    """(68, 3), in camera axes."""
    landmarks_px: Floats
    visible: Bools
    covered: Bools
    eye_open: Floats
    mouth_open: float
    things: frozenset[str]
    """Of `glasses`, `dark_glasses`, `mask`, `scarf`, `hand` and `gadget`."""


def training_images(
    heads: Sequence[HeadModel],
    backgrounds: Sequence[Path] = (),
    size_px: int = 192,
    seed: int | Sequence[int] = 0,
    away_share: float = 0.0,
) -> Iterator[TrainingImage]:
    """Name a head twice to draw it twice as often. Without backgrounds, blotches stand in.

    `away_share` of the heads are seen from behind, for teaching what is not a face.
    """
    rng = np.random.default_rng(seed)
    while True:
        head = heads[int(rng.integers(len(heads)))]
        person = draw_person(rng, head, Traits.draw(rng, child_share=0.3), tidy=False)
        for _ in range(_IMAGES_PER_PERSON):
            angles_deg = draw_angles_deg(rng)
            if rng.random() < away_share:
                angles_deg[0] = rng.uniform(122, 238)
            yield _render_image(rng, person, angles_deg, draw_background(rng, backgrounds, size_px))


def expression_pairs(
    heads: Sequence[HeadModel], backgrounds: Sequence[Path], size_px: int, seed: Sequence[int]
) -> Iterator[TrainingImage]:
    """Each image is followed by one of the same scene, with another expression.

    In some the head has also turned, as it does between two frames or two cameras.
    """
    rng = np.random.default_rng(seed)
    while True:
        person = draw_person(rng, heads[int(rng.integers(len(heads)))])
        angles_deg = draw_angles_deg(rng) * rng.uniform(0.2, 1)
        background, scene = draw_background(rng, backgrounds, size_px), rng.integers(2**63)
        views = [(angles_deg, {}), (angles_deg, draw_movement(rng))]
        if rng.random() < _TURNED_SHARE:
            turned_deg = np.clip(angles_deg + rng.normal(0, (30, 12, 6)), -_MOST_DEG, _MOST_DEG)
            views = [(angles_deg, draw_expression(rng)), (turned_deg, draw_expression(rng))]
        for seen_deg, actions in views:
            yield _render_image(np.random.default_rng(scene), person, seen_deg, background, actions)


def animal_image(rng: np.random.Generator, backgrounds: Sequence[Path], size_px: int) -> Bytes:
    """An animal where a training image would have a face."""
    camera = Camera.from_focal_px(900 * size_px / FIELD_MM, size_px, size_px)
    rotation = from_yaw_pitch_roll_deg(rng.normal(0, (25, 12, 12)))
    placement = Placement(rotation, np.array([0, -35, rng.uniform(650, 1000)]))
    background = draw_background(rng, backgrounds, size_px)
    seen = render(draw_animal(rng), placement, camera, background, draw_lighting(rng))
    return degrade(rng, seen.image)


def draw_angles_deg(rng: np.random.Generator) -> Floats:
    """Yaw, pitch and roll: mostly natural, with a tail to 100 and 70 degrees."""
    yaw = rng.normal(0, 25) if rng.random() < 0.4 else rng.uniform(-100, 100)
    if rng.random() < 0.2:
        pitch, roll = rng.uniform(-70, 70), rng.normal(0, 20)
    else:
        pitch, roll = rng.normal(-2, 14), rng.normal(0, 9)
    return np.clip([yaw, pitch, roll], -_MOST_DEG, _MOST_DEG)


def draw_background(rng: np.random.Generator, photos: Sequence[Path], size_px: int) -> Bytes:
    if photos and rng.random() < 0.85:
        with Image.open(photos[int(rng.integers(len(photos)))]) as photo:
            side = min(photo.size) * rng.uniform(0.15, 1)
            left, top = rng.uniform(0, np.subtract(photo.size, side))
            box = (left, top, left + side, top + side)
            image = photo.convert("RGB").resize((size_px, size_px), Image.Resampling.BILINEAR, box)
    else:
        cells = rng.integers(1, 6)
        blotches = wardrobe.draw_colour(rng) + rng.normal(0, 0.12, (cells, cells, 1))
        image = Image.fromarray((255 * blotches.clip(0, 1)).astype(np.uint8))
        image = image.resize((size_px, size_px))
    gain = (rng.lognormal(-0.1, 0.4) * rng.normal(1, 0.05, 3)).astype(np.float32)
    return (np.asarray(image) * gain).clip(0, 255).astype(np.uint8)


def _render_image(
    rng: np.random.Generator,
    person: Person,
    angles_deg: Floats,
    background: Bytes,
    actions: Actions | None = None,
) -> TrainingImage:
    # People often look toward the camera, so the eyes tend to turn against the head.
    gaze_deg = -angles_deg[:2] * rng.choice([0, rng.random()]) + rng.normal(0, (9, 7))
    gaze_yaw, gaze_pitch = np.clip(gaze_deg, (-35, -28), (35, 20))
    actions = draw_expression(rng) if actions is None else actions
    figure = person.figure(actions, (gaze_yaw, gaze_pitch))._replace(size=1.0)
    figure, things = accessorise(rng, person, figure)

    # The camera may stand anywhere round the person, who then turns the neck only part of the way.
    neck_deg = np.clip(angles_deg * rng.uniform(0, 1, 3) + rng.normal(0, (14, 7, 5)), -60, 60)
    rotation = from_yaw_pitch_roll_deg(angles_deg)
    shoulders = rotation @ from_yaw_pitch_roll_deg(neck_deg * (1, 0.75, 0.6)).T
    distance_mm = 1 / rng.triangular(1 / 6000, 1 / 2000, 1 / 330)
    eyes_mm = np.array([0, 0, distance_mm]) - rotation @ figure.landmarks_mm.mean(axis=0)
    size_px = len(background)
    camera = Camera.from_focal_px(distance_mm * size_px / FIELD_MM, size_px, size_px)
    placement = Placement(rotation, eyes_mm, shoulders)
    seen = render(figure, placement, camera, background, draw_lighting(rng))
    return TrainingImage(
        degrade(rng, seen.image),
        seen.silhouette,
        camera,
        rotation,
        seen.landmarks_mm,
        seen.landmarks_px,
        seen.visible,
        seen.covered,
        figure.eye_open,
        figure.mouth_open,
        things,
    )


def accessorise(
    rng: np.random.Generator, person: Person, figure: Figure
) -> tuple[Figure, frozenset[str]]:
    points = figure.landmarks_mm
    eyes, mouth, front = rng.random(3)
    worn = {}
    if eyes < 0.22:
        dark = bool(eyes < 0.08)
        worn["dark_glasses" if dark else "glasses"] = wardrobe.glasses(rng, points, dark)
    if mouth < 0.11:
        figure = figure.without_beard()
        hull = Hull.around(figure.mesh.vertices_mm[anatomy_of(person.model).skull])
        if mouth < 0.055:
            worn["mask"] = wardrobe.mask(rng, hull)
        else:
            worn["scarf"] = wardrobe.scarf(rng, hull, over_mouth=bool(mouth < 0.075))
    target_mm = points[rng.integers(68)] + rng.normal((0, 25, 0), (15, 20, 3))
    if front < 0.08:
        worn["hand"] = wardrobe.hand(rng, person.colouring.skin, target_mm)
    elif front < 0.14:
        worn["gadget"] = wardrobe.gadget(rng, target_mm)
    return figure.wearing(*worn.values()), frozenset(worn)


def degrade(rng: np.random.Generator, rgb: Bytes) -> Bytes:
    """Each at random: blur, low resolution, sharpening, noise, grey scale and compression."""
    image = Image.fromarray(rgb)
    size = image.size
    if rng.random() < 0.6:
        image = image.filter(ImageFilter.GaussianBlur(0.3 + rng.exponential(0.35)))
    if rng.random() < 0.25:
        shrink = rng.uniform(0.3, 0.9)
        image = image.resize((round(size[0] * shrink), round(size[1] * shrink)))
    if rng.random() < 0.2:
        image = image.filter(
            ImageFilter.UnsharpMask(rng.uniform(1, 6), int(rng.uniform(20, 90)), 0)
        )
    if rng.random() < 0.5:
        noise = rng.exponential(3) * rng.standard_normal((image.height, image.width, 1), np.float32)
        image = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.08:
        image = image.convert("L")
    if rng.random() < 0.7:
        compressed = io.BytesIO()
        image.save(compressed, "JPEG", quality=int(rng.triangular(20, 85, 96)))
        image = Image.open(compressed)
    return np.asarray(image.convert("RGB").resize(size))
