"""Cutting the eyes out of real faces, with what the landmarker and the teacher read of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from headtrace.faces import Landmarker
from headtrace.geometry.regions import pixels_from_region
from headtrace.geometry.schemes import IBUG_68
from headtrace.landmarkers import load_landmarker
from headtrace.measures.eyes import CROP_PER_REGION
from headtrace.media.photo import read_photo
from headtrace.tracking.stills import is_face, regions_of, settle
from headtrace.training.eyes.examples import MARGIN, PATCH_PX, kept, patches_of, swings_in_patches
from headtrace.training.eyes.teacher import Teacher
from headtrace.training.fairface import first_region

REAL_EYE = np.dtype(
    [
        ("photo", np.int32),
        ("square", np.float32, 4),
        ("image", np.uint8, (PATCH_PX, PATCH_PX)),
        ("elsewhere", np.uint8, (PATCH_PX, PATCH_PX)),
        ("head", np.float32, 2),
        ("readings", np.float32, (4, 2)),
        ("openness", np.float32),
        ("visibility", np.float32),
        ("accessories", np.float32, 3),
    ]
)
"""`elsewhere` shows another part of the face, `readings` are the teacher's swings, and the last
three are the landmarker's."""

_SHARD = 2000
_LIDS = np.array([[43, 44, 46, 47], [37, 38, 40, 41]])


def real_eyes(paths: Sequence[Path], teacher: Teacher, work: Path) -> np.ndarray:
    """(faces, 2), the left eye first, from square photos that one face fills."""
    landmarker = load_landmarker()

    def shard(first: int) -> Sequence[np.ndarray]:
        photos = range(first, min(first + _SHARD, len(paths)))
        return [_eyes_of(photo, paths[photo], landmarker, teacher) for photo in photos]

    firsts = range(0, len(paths), _SHARD)
    return np.concatenate([kept(work / f"photos-{a}.npy", partial(shard, a)) for a in firsts])


def _eyes_of(photo: int, path: Path, landmarker: Landmarker, teacher: Teacher) -> np.ndarray:
    picture, rng = read_photo(path).picture, np.random.default_rng(photo)
    face = settle(picture, landmarker, first_region(picture.width_px))
    if not is_face(face)[0]:
        return np.empty((0, 2), REAL_EYE)
    assert face.sight_rotations is not None and face.visibility is not None
    _, _, side_px, turn_rad = regions_of(face)[0]
    side_px *= MARGIN * CROP_PER_REGION
    rows = np.empty(2, REAL_EYE)
    rows["photo"], rows["openness"], rows["accessories"] = photo, face.eye_open, face.accessories
    rows["square"] = [
        (*at, side_px, turn_rad) for at in IBUG_68.eye_centres(face.points_px[0])[::-1]
    ]
    rows["image"] = patches_of(picture, rows["square"])
    places = pixels_from_region(rng.uniform((-0.3, 0), 0.3, (1, 2, 2)), regions_of(face))[0]
    others = np.array([(*at, side_px * rng.uniform(0.5, 0.9), rng.uniform(0, 7)) for at in places])
    rows["elsewhere"] = patches_of(picture, others)
    rows["head"] = swings_in_patches(face.sight_rotations[0, :, 2], turn_rad)
    rows["readings"] = np.stack([swings_in_patches(a, turn_rad) for a in teacher(picture, face)], 1)
    rows["visibility"] = face.visibility[0, _LIDS].mean(axis=1)
    return rows[None]
