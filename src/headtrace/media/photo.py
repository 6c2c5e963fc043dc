"""Reading photos as they are displayed, through Pillow."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from headtrace.arrays import Bytes
from headtrace.errors import InputError
from headtrace.files import AnyPath, check_input, written_whole
from headtrace.media.picture import Orientation, Picture
from headtrace.threads import ignoring_warnings

MAX_PHOTO_PIXELS = 160_000_000
MAX_PHOTO_SIDE_PX = 65_535
PHOTOS_AHEAD = 2
"""How many are prefetched. A large one takes 100 MB."""

_ENOUGH_PX = 2560
"""A JPEG is decoded at a half or a quarter of its size while its longer side stays above this."""
_BAND_PIXELS = 1 << 18

# Pillow hands some other formats, such as PostScript, to outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "GIF")
_DAMAGE = (OSError, EOFError, RuntimeError, SyntaxError, TypeError, ValueError, struct.error)
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_USUAL_MAIN_LENS_MM, _LONGEST_MAIN_LENS_MM = 24, 30
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}


@dataclass(frozen=True)
class Photo:
    picture: Picture
    focal_px: float | None
    """From EXIF, if it is there."""


def read_photo(path: AnyPath) -> Photo:
    with _opened(path) as image:
        full_size = image.size
        share = _ENOUGH_PX / max(full_size)
        draft = image.draft(None, (math.ceil(image.width * share), math.ceil(image.height * share)))
        rgb, orientation, tags = _decode(image)
        size, extent = (full_size, draft[1][2:]) if draft else (image.size, image.size)
        focal_px = _exif_focal_px(tags, size) if tags else None
    stored = Picture.from_rgb(rgb)
    if orientation == Orientation() and size == extent:
        return Photo(stored, focal_px)
    width_px, height_px = orientation.turned(*size)
    plane = stored.planes[0]._replace(
        plane_from_displayed=orientation.stored_from_displayed((width_px, height_px), extent)
    )
    return Photo(replace(stored, width_px=width_px, height_px=height_px, planes=(plane,)), focal_px)


def read_rgb(path: AnyPath) -> Bytes:
    """Every pixel of a photo, upright, as (height, width, 3)."""
    with _opened(path) as image:
        rgb, orientation, _ = _decode(image)
    return orientation.apply(rgb)


def write_photo(path: AnyPath, rgb: Bytes) -> None:
    """Write a PNG, or a JPEG under any other name."""
    with written_whole(path) as partial:
        kind = "PNG" if Path(path).suffix.lower() == ".png" else "JPEG"
        Image.fromarray(rgb).save(partial, kind, quality=92)


@contextmanager
def _opened(path: AnyPath) -> Iterator[Image.Image]:
    check_input(path)
    too_large = f"a photo may have at most {MAX_PHOTO_PIXELS // 10**6} megapixels"
    try:
        # Pillow warns of sizes below our own limit, and of flaws in metadata that we do not need.
        with ignoring_warnings("PIL"), _open(Path(path)) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise InputError(path, too_large)
            if max(image.size) > MAX_PHOTO_SIDE_PX:
                cause = f"a photo's side may be at most {MAX_PHOTO_SIDE_PX:,} pixels"
                raise InputError(path, cause)
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(path, "is not a photo in a known format") from error
    except _DAMAGE as error:
        raise InputError(path, "the photo is cut off or damaged") from error


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:
        import pillow_heif  # slow to import, and seldom needed

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        return Image.open(path, formats=["HEIF"])


def _decode(image: Image.Image) -> tuple[Bytes, Orientation, dict[int, Any]]:
    image.load()  # the TIFF and HEIC readers turn the pixels themselves, and clear the tag
    tags = _exif_tags(image)
    orientation = Orientation.from_exif(tags.get(ExifTags.Base.Orientation))
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to 255; and 10- or 12-bit sensors fill only part of the range.
        deep = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        image = Image.fromarray((deep * (255 / (deep.max() or 1)) + 0.5).astype(np.uint8))
    elif image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "grey")
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return _as_array(image if image.mode == "RGB" else image.convert("RGB")), orientation, tags


def _as_array(image: Image.Image) -> Bytes:
    """Pillow would make two whole copies, and the fresh memory takes as long as decoding does."""
    width, height = image.size
    if width * height <= _BAND_PIXELS:
        return np.asarray(image)
    rgb, rows = np.empty((height, width, 3), np.uint8), max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        rgb[top : top + rows] = np.asarray(image.crop((0, top, width, min(top + rows, height))))
    rgb.flags.writeable = False  # as Pillow's is, so that one compiled version serves both
    return rgb


def _exif_tags(image: Image.Image) -> dict[int, Any]:
    """As many as can be read: broken metadata is no reason to refuse the pixels."""
    tags: dict[int, Any] = {}
    with suppress(*_DAMAGE):
        tags |= image.getexif()
        tags |= image.getexif().get_ifd(ExifTags.IFD.Exif)
    return tags


def _exif_focal_px(tags: dict[int, Any], size: tuple[int, int]) -> float | None:
    def positive(tag: int) -> float:
        try:
            value = float(tags[tag])
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return math.nan
        return value if value > 0 else math.nan

    tag = ExifTags.Base
    taken = positive(tag.ExifImageWidth), positive(tag.ExifImageHeight)
    if abs(max(taken) / min(taken) * min(size) / max(size) - 1) > 0.02:
        return None  # cropped since it was taken, so the lens no longer tells the field of view
    zoom = max(1, positive(tag.DigitalZoomRatio))
    equivalent_mm = positive(tag.FocalLengthIn35mmFilm)
    if not str(tags.get(tag.Make)).startswith("Apple"):  # whose figure always counts the zoom
        equivalent_mm = _zoomed_mm(equivalent_mm, zoom)
    focal_px = equivalent_mm / _FULL_FRAME_DIAGONAL_MM * math.hypot(*size)
    if math.isnan(focal_px):
        unit_mm = _MM_PER_RESOLUTION_UNIT.get(tags.get(tag.FocalPlaneResolutionUnit, 2), math.nan)
        focal_px = positive(tag.FocalLength) * positive(tag.FocalPlaneXResolution) / unit_mm
        focal_px *= zoom * (1 if math.isnan(max(taken)) else max(size) / max(taken))
    return focal_px if 0.2 < focal_px / max(size) < 50 else None


def _zoomed_mm(equivalent_mm: float, zoom: float) -> float:
    """The 35 mm equivalent focal length with the digital zoom counted once.

    Phones give the zoom against their main lens. A figure that is short enough to be that lens's
    has not counted it. A longer one has counted some or all of it, or is a telephoto lens's.
    """
    main_mm = equivalent_mm if equivalent_mm <= _LONGEST_MAIN_LENS_MM else _USUAL_MAIN_LENS_MM
    return max(equivalent_mm, main_mm * zoom)
