"""How many faces `estimate` finds in hard photos, and how many it makes up.

python benchmarks/detection.py AFLW2000 DLIB_FACES FOLDERS_WITH_NO_FACES...
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import headtrace
from headtrace.geometry.regions import regions_from_boxes
from headtrace.media.discovery import photos_in

Labelled = tuple[Image.Image, np.ndarray]
"""With its faces' regions (n, 4). Their turns are right within a quarter turn."""


def groups(folder: Path) -> Iterator[Labelled]:
    for entry in (e for xml in folder.glob("*.xml") for e in ElementTree.parse(xml).iter("image")):
        image, keys = Image.open(folder / entry.get("file")), ("left", "top", "width", "height")
        boxes = [[float(box.get(key)) for key in keys] for box in entry.iter("box")]
        for zoom in 0.7, 1, 1.5, 2.5:
            yield ImageOps.scale(image, zoom), zoom * regions_from_boxes(boxes)


def portraits(folder: Path) -> list[tuple[Path, np.ndarray]]:
    samples = (dataset := headtrace.read_dataset(folder)).samples
    faces = regions_from_boxes(samples.boxes_px)[:, None]
    return [
        (dataset.root / source, face) for source, face in zip(samples.sources, faces, strict=True)
    ]


def turned(photos: list, angles_deg: tuple[int, ...]) -> Iterator[Labelled]:
    for index, (path, ((x, y, side, _),)) in enumerate(photos):
        angle_deg = angles_deg[index % len(angles_deg)]
        image = Image.open(path).rotate(angle_deg, Image.Resampling.BILINEAR, center=(x, y))
        yield image, np.array([[x, y, side, -np.radians(angle_deg)]])


def spoiled(photos: list, blur_px: float = 0, brightness: float = 1) -> Iterator[Labelled]:
    for path, faces in photos:
        image = Image.open(path).filter(ImageFilter.GaussianBlur(blur_px))
        yield ImageEnhance.Brightness(image).enhance(brightness), faces


def mosaics(photos: list, face_px: int) -> Iterator[Labelled]:
    """Sheets of 1920 by 1080 pixels, each with 15 photos that are shrunk to one size of face."""
    for first in range(0, len(photos), 15):
        sheet, faces = Image.new("RGB", (1920, 1080), "grey"), []
        for place, (path, (face,)) in enumerate(photos[first : first + 15]):
            zoom, corner = face_px / face[2], (384 * (place % 5), 360 * (place // 5))
            sheet.paste(ImageOps.scale(Image.open(path), zoom), corner)
            faces.append(zoom * face + (*corner, 0, 0))
        yield sheet, np.array(faces)


def counts(photos: Iterable[Labelled]) -> tuple[int, int, int]:
    """The faces found, those labelled, and further ones."""
    found = labelled = further = 0
    for image, truth in photos:
        ours = headtrace.estimate(np.asarray(image.convert("RGB"))).landmarks.regions
        is_near = np.linalg.norm(ours[:, None, :2] - truth[:, :2], axis=2) < 0.45 * truth[:, 2]
        is_near &= np.cos(ours[:, 3:] - truth[:, 3]) > 0
        hits = (is_near & (np.abs(np.log2(ours[:, 2:3] / truth[:, 2])) < 1)).any(axis=0).sum()
        found, labelled, further = found + hits, labelled + len(truth), further + len(ours) - hits
    return found, labelled, further


def main() -> None:
    aflw, dlib, *empty = map(Path, sys.argv[1:])
    photos = portraits(aflw)[::2]
    cases = {
        "Groups, at 0.7 to 2.5 times their size": groups(dlib),
        "Turned by 45° or 135°": turned(photos, (45, -45, 135, -135)),
        "On their side or upside down": turned(photos, (90, 180, 270)),
        "At 8% of their brightness": spoiled(photos, brightness=0.08),
        **{f"Blurred by {px} px": spoiled(photos, blur_px=px) for px in (5, 8)},
        "Faces of 40 px, in 1080p": mosaics(photos, 40),
        "Faces of 60 px, in 1080p": mosaics(photos, 60),
    }
    for name, labelled in cases.items():
        print("| {} | {} of {} | {} further |".format(name, *counts(labelled)), flush=True)
    for folder in empty:
        paths = photos_in(folder)
        made_up = counts((Image.open(path), np.empty((0, 4))) for path in paths)[2]
        print(f"| False faces in {folder.name} | {made_up} in {len(paths)} photos | |")


if __name__ == "__main__":
    main()
