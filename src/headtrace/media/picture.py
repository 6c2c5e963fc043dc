"""An image in display coordinates, whose pixels stay in the decoder's own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headtrace.arrays import Bytes, Floats, compiled
from headtrace.errors import UsageError
from headtrace.geometry.regions import Region
from headtrace.media.sampling import sample_plane

LUMA_FROM_RGB = np.array([[0.299, 0.587, 0.114]], np.float32)
_UNMIXED = {channels: np.eye(channels, dtype=np.float32) for channels in (1, 3)}


@dataclass(frozen=True)
class Orientation:
    """One of EXIF's eight orientations: the axes are swapped first, then flipped."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        return cls(swap=tag in (5, 6, 7, 8), flip_x=tag in (2, 3, 6, 7), flip_y=tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: bytes) -> "Orientation":
        """FFmpeg's matrix shows stored (x, y) at (a x + c y, b x + d y)."""
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def turned(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.swap else (width, height)

    def apply(self, pixels: Bytes) -> Bytes:
        swapped = pixels.swapaxes(0, 1) if self.swap else pixels
        flipped = swapped[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]
        return np.ascontiguousarray(flipped)

    def stored_from_displayed(
        self, displayed_size: tuple[int, int], stored_size: tuple[float, float]
    ) -> Floats:
        """The affine map (2, 3) between the pixels of two pictures that show the same scene."""
        signs = np.diag([-1.0 if self.flip_x else 1.0, -1.0 if self.flip_y else 1.0])
        unit = signs / displayed_size
        linear = np.diag(stored_size) @ (unit[::-1] if self.swap else unit)
        shift = (np.subtract(stored_size, 1) - linear @ np.subtract(displayed_size, 1)) / 2
        return np.column_stack([linear, shift])


class Plane(NamedTuple):
    pixels: Bytes
    """C-contiguous (rows, row length, channels). A decoder's rows may run past `width_px`."""
    width_px: int
    black: int
    plane_from_displayed: Floats
    """The affine map (2, 3) that undoes display rotation, pixel shape and chroma subsampling."""


@dataclass(frozen=True)
class Picture:
    """Only the crops that a network asks for are ever turned, scaled or converted to RGB."""

    width_px: int
    height_px: int
    planes: tuple[Plane, ...]
    rgb_from_planes: Floats
    """float32 (3, all planes' channels): from values above black to RGB between 0 and 1."""
    grey_from_first_plane: Floats
    """float32 (1, the first plane's channels), likewise."""

    @classmethod
    def from_rgb(cls, rgb: Bytes) -> "Picture":
        if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
            raise UsageError("an image must be a uint8 array of shape (height, width, 3), in RGB")
        if rgb.size == 0:
            raise UsageError("the image has no pixels")
        height_px, width_px, _ = rgb.shape
        plane = Plane(np.ascontiguousarray(rgb), width_px, 0, np.eye(2, 3))
        return cls(
            width_px, height_px, (plane,), np.eye(3, dtype=np.float32) / 255, LUMA_FROM_RGB / 255
        )

    def crop_rgb(self, region: Region | Floats, size_px: int) -> Floats:
        """One region as float32 (size_px, size_px, 3) from 0 to 1; black beyond the picture."""
        first, *others = self.planes
        fine = _sample(first, region, size_px, _UNMIXED[first.pixels.shape[2]])
        # Video keeps colour at half the detail of brightness, and so may a crop of it.
        coarse = [_sample(plane, region, (size_px + 1) // 2, _UNMIXED[1]) for plane in others]
        return _mix_to_rgb(fine, np.concatenate(coarse or [fine[:0]]), self.rgb_from_planes)

    def crop_grey(self, region: Region | Floats, size_px: int) -> Floats:
        """As `crop_rgb`, with one channel. From video it reads the luma plane alone."""
        grey = _sample(self.planes[0], region, size_px, self.grey_from_first_plane)
        return grey.reshape(size_px, size_px, 1)


def grey_crops(
    pictures: Sequence[Picture], regions: Floats, size_px: int, margin: float = 1
) -> Floats:
    """(n, size_px, size_px, 1): each region, `margin` times as wide, out of its own picture."""
    crops = np.empty((len(regions), size_px, size_px, 1), np.float32)
    for row, (x, y, side_px, turn) in enumerate(regions.tolist()):
        crops[row] = pictures[row].crop_grey(Region(x, y, margin * side_px, turn), size_px)
    return crops


@compiled
def _mix_to_rgb(fine: Floats, coarse: Floats, rgb_from_layers: Floats) -> Floats:
    """RGB from 0 to 1, out of three layers: some at full size followed by some at half size."""
    size_px = fine.shape[1]
    rgb = np.empty((size_px, size_px, 3), np.float32)
    lines = np.empty((3, size_px), np.float32)
    for row in range(size_px):
        for layer in range(len(fine)):
            for i in range(size_px):
                lines[layer, i] = fine[layer, row, i]
        for layer in range(len(coarse) if row % 2 == 0 else 0):
            for i in range(size_px):
                lines[len(fine) + layer, i] = coarse[layer, row >> 1, i >> 1]
        for out in range(3):
            a, b, c = rgb_from_layers[out, 0], rgb_from_layers[out, 1], rgb_from_layers[out, 2]
            for i in range(size_px):
                value = a * lines[0, i] + b * lines[1, i] + c * lines[2, i]
                rgb[row, i, out] = min(max(value, np.float32(0)), np.float32(1))
    return rgb


def _sample(plane: Plane, region: Region | Floats, size_px: int, mix: Floats) -> Floats:
    x, y, side_px, turn = map(float, region if isinstance(region, tuple) else region.tolist())
    # The compiled code checks no bounds, and beyond these its sums would lose their meaning.
    if not (side_px > 1e-4 and abs(x) + abs(y) + side_px + abs(turn) < 1e9):
        raise UsageError(f"a face region must be finite and have a size, not {region}")
    pixels, width_px, black, affine = plane
    if pixels.flags.writeable:  # one compiled version serves read-only and writable images
        pixels = pixels.view()
        pixels.flags.writeable = False
    return sample_plane(pixels, width_px, black, affine, (x, y, side_px, turn), size_px, mix)
