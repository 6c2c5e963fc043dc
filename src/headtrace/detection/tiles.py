"""The views in which our detector sees every face of a picture at a size that it knows."""

import math

from headtrace.faces import View
from headtrace.geometry.regions import Region

INPUT_STEP_PX = 32
"""The width and height of the network's input are multiples of this."""
SMALLEST_FACE_PX = 17.0
"""The smallest that it finds reliably, in the pixels of its input."""
CLEAR_FACE_PX = 20.0
"""A face too small to make out is often taken for a larger one, but seldom for one this large."""

_WHOLE_PX, _MAX_WHOLE_PX = 128, 224
"""The picture's shorter side in the first view. It grows if that makes tiles needless."""
_MAX_INPUT_PX = 384
_MAX_ZOOM = 6.0
"""Between one level of tiles and the next."""


def tile_pyramid(size_px: tuple[int, int], smallest_face_px: float) -> list[View]:
    """The whole picture, then levels of overlapping tiles, until the smallest face shows."""
    finest_px = smallest_face_px / SMALLEST_FACE_PX
    coarsest_px = max(min(size_px) / _WHOLE_PX, max(size_px) / _MAX_INPUT_PX)
    if max(min(size_px) / _MAX_WHOLE_PX, max(size_px) / _MAX_INPUT_PX) <= finest_px:
        return _tiles(size_px, min(coarsest_px, finest_px), 0, 0)
    zoom = coarsest_px / finest_px
    levels = math.ceil(math.log(zoom, _MAX_ZOOM))
    steps_px = [coarsest_px / zoom ** (level / levels) for level in range(levels + 1)]
    views, overlap_px = [], 0.0
    for step_px in steps_px:
        least_px = CLEAR_FACE_PX * step_px * (step_px != steps_px[-1])
        views += _tiles(size_px, step_px, overlap_px, least_px)
        overlap_px = least_px  # so that a face too small for this level lies whole in the next
    return views


def _tiles(
    size_px: tuple[int, int], step_px: float, overlap_px: float, least_px: float
) -> list[View]:
    """The fewest tiles in which a pixel of the network's input spans at most `step_px`."""
    counts, spans_px = [], []
    for length_px in size_px:
        count = _ceil((length_px - overlap_px) / (_MAX_INPUT_PX * step_px - overlap_px))
        counts.append(count)
        spans_px.append((length_px + (count - 1) * overlap_px) / count)
    width_px, height_px = (INPUT_STEP_PX * _ceil(px / step_px / INPUT_STEP_PX) for px in spans_px)
    # Room that the input has to spare goes to a higher resolution.
    step_px = max(spans_px[0] / width_px, spans_px[1] / height_px)
    xs, ys = map(_centres_px, size_px, counts, spans_px)
    side_px, input_px = max(width_px, height_px) * step_px, (width_px, height_px)
    regions = [Region(x, y, side_px, 0.0) for y in ys for x in xs]
    return [View(region, input_px, overlap_px > 0, least_px) for region in regions]


def _ceil(ratio: float) -> int:
    return max(math.ceil(ratio - 1e-9), 1)


def _centres_px(length_px: int, count: int, tile_px: float) -> list[float]:
    shares = [0.5] if count == 1 else [i / (count - 1) for i in range(count)]
    return [(length_px - 1) / 2 + (share - 0.5) * (length_px - tile_px) for share in shares]
