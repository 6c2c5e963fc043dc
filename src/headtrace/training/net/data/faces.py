"""Making examples of real faces, from the user's labelled sets and plain photos, each once."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headtrace.arrays import Floats
from headtrace.datasets.dataset import Dataset
from headtrace.datasets.pictures import frames_up_to
from headtrace.datasets.recognise import NoLabelsError, read_dataset
from headtrace.detection import load_detector
from headtrace.detection.search import detect_all
from headtrace.errors import InputError
from headtrace.faces import Detections, Landmarker
from headtrace.files import check_input, sha256_of
from headtrace.geometry.regions import region_from_pixels, regions_from_boxes
from headtrace.geometry.rotations import camera_from_sight_line
from headtrace.geometry.schemes import IBUG_68, convert
from headtrace.landmarkers import load_landmarker
from headtrace.media.cameras import CameraChoice
from headtrace.media.discovery import find_media, is_photo
from headtrace.media.photo import read_photo
from headtrace.media.picture import Picture
from headtrace.tracking.stills import confirm
from headtrace.training.net.data.examples import IMAGE_PX, Call, Examples, cached

MAX_EXAMPLES = 100_000
"""Of real faces. Each takes 110 kB on the device that trains."""

_SHARD_SIZE = 200

_EXAMPLE_MARGIN = 1.87
"""An example's side over its region's, as in the renders."""
_FRONTAL_DEG = 25.0


class RealFaces(NamedTuple):
    labelled: Examples
    photos: Examples
    fingerprint: str


def load_real_faces(data: Sequence[Path], hold_out_one_in: int, work: Path, jobs: int) -> RealFaces:
    sets: list[Call] = []
    photos: list[Call] = []
    for path in data:
        try:
            sets += _set_calls(read_dataset(path), work)
        except NoLabelsError:
            files = [file for file in photos_in(path) if not is_held_out(file, hold_out_one_in)]
            for start in range(0, len(files), _SHARD_SIZE):
                part = files[start : start + _SHARD_SIZE]
                photos.append((cache_path(work, digests(part)), examples_from_photos, part))
        if (len(sets) + len(photos)) * _SHARD_SIZE > MAX_EXAMPLES:
            raise InputError(path, f"training takes at most {MAX_EXAMPLES:,} real faces")
    parts = list(cached(sets + photos, jobs))
    if data and not any(parts):
        raise InputError(data[0], "no face was found in it")
    return RealFaces(
        Examples.concatenate([Examples.blank(0), *parts[: len(sets)]]),
        Examples.concatenate([Examples.blank(0), *parts[len(sets) :]]),
        fingerprint([path.name for path, _, _ in sets + photos]),
    )


def _set_calls(dataset: Dataset, work: Path) -> Iterator[Call]:
    if np.isnan(dataset.samples.angles_deg).any():
        raise InputError(dataset.root, "training needs yaw, pitch and roll for every face")
    for start in range(0, len(dataset), _SHARD_SIZE):
        part = replace(dataset, samples=dataset.samples[start : start + _SHARD_SIZE])
        sources = [source for source, _ in part.samples.files()]
        labels = [column.tolist() for column in vars(part.samples).values() if np.ndim(column)]
        cameras = [repr(vars(way)) if (way := part.cameras.get(s)) else None for s in sources]
        files = digests([part.root / source for source in sources])
        yield cache_path(work, files, labels, cameras, part.relative_to), examples_from_set, part


def examples_from_photos(paths: Sequence[Path]) -> Examples:
    """The main face of each photo. FaceMesh labels those near frontal, where it is accurate."""
    return Examples.concatenate([Examples.blank(0), *map(_main_face, paths)])


def _main_face(path: Path) -> Examples:
    picture = read_photo(path).picture
    best = _main_candidate(picture)
    if len(best) == 0:
        return Examples.blank(0)
    mesh = confirm(picture, _facemesh(), best, thorough=True)
    example, square = example_around(picture, best.regions[0])
    assert mesh.sight_rotations is not None
    if len(mesh) and mesh.sight_rotations[0, 2, 2] > np.cos(np.radians(_FRONTAL_DEG)):
        points = region_from_pixels(convert(mesh.points_px, mesh.scheme, IBUG_68), square[None])
        # FaceMesh's outline is not the iBUG jaw line, so the jaw stays unlabelled.
        example.rotation[:], example.points[:, 17:, :2] = mesh.sight_rotations, points[:, 17:]
    return example


def examples_from_set(dataset: Dataset) -> Examples:
    """Each labelled face, with its rotation, and its points if they are the iBUG 68."""
    parts, rotations, samples = [Examples.blank(0)], dataset.rotations(), dataset.samples
    for source, rows in samples.files():
        for shot in frames_up_to(dataset.root / source, samples.frames[rows].tolist()):
            picture, way = shot.picture, dataset.cameras.get(source) or CameraChoice()
            camera = way.camera_for(picture.width_px, picture.height_px, shot.exif_focal_px)
            for row in rows[samples.frames[rows] == shot.frame]:
                regions = regions_from_boxes(samples.boxes_px[[row]])
                if np.isnan(regions).any():
                    regions = _main_candidate(picture).regions
                if len(regions) == 0:
                    continue
                example, square = example_around(picture, regions[0])
                example.rotation[0] = rotations[row]
                if dataset.relative_to == "camera":
                    sight = camera_from_sight_line(camera.rays(regions[0, :2]))
                    example.rotation[0] = sight.T @ rotations[row]
                if samples.points_px is not None and samples.points_px.shape[1] == IBUG_68.count:
                    points = region_from_pixels(samples.points_px[[row]], square[None])
                    example.points[..., :2] = points
                if samples.openness is not None:
                    example.openness[0] = samples.openness[row]
                parts.append(example)
    return Examples.concatenate(parts)


def _main_candidate(picture: Picture) -> Detections:
    candidates = detect_all(picture, load_detector())
    return candidates[np.argsort(-candidates.scores * candidates.regions[:, 2])[:1]]


def example_around(picture: Picture, region: Floats) -> tuple[Examples, Floats]:
    """One example with no labels, and the square of the picture that it shows."""
    x, y, side_px, turn = region
    square = np.array([x, y, _EXAMPLE_MARGIN * side_px, 0])
    corners = np.array([[[-0.5, -0.5], [picture.width_px - 0.5, picture.height_px - 0.5]]])
    example = Examples.blank(1)
    example.images[0] = np.round(255 * picture.crop_rgb(square, IMAGE_PX))
    example.bounds[0] = region_from_pixels(corners, square[None]).ravel().clip(-0.5, 0.5)
    example.regions[0], example.presence[0] = (0, 0, 1 / _EXAMPLE_MARGIN, turn), 1
    return example, square


@cache
def _facemesh() -> Landmarker:
    return load_landmarker("facemesh")


def cache_path(work: Path, *things: Any) -> Path:
    return work / "faces" / f"{fingerprint(*things)}.npz"


def photos_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(folder, "is not a folder")
    if not (photos := [path for path in find_media(folder) if is_photo(path)]):
        raise InputError(folder, "holds no photos")
    return photos


def is_held_out(path: Path, one_in: int) -> bool:
    return one_in > 0 and zlib.crc32(path.name.encode(errors="replace")) % one_in == 0


def digests(files: Sequence[Path]) -> list[str]:
    for path in files:
        check_input(path)
    return [sha256_of(path) for path in files]


def fingerprint(*things: Any) -> str:
    """A cache key from all that the work depends on, so that stale work is never used."""
    columns = [column.name for column in fields(Examples)]
    return hashlib.sha256(json.dumps([columns, things]).encode()).hexdigest()[:16]
