"""Cropping a rotated, scaled square out of an image plane without aliasing.

The inner loops index flat arrays by unsigned offsets. A slice would be counted as a reference, and
a signed index checked for its sign, which together would take half the time.
"""

import numpy as np

from headtrace.arrays import Bytes, Floats, Ints, compiled

_MIN_ROWS = 6
"""Strong downscaling skips rows, but reads at least this many for each output pixel."""
_BAND = 8
"""Rows that are filtered horizontally together, so that each weight is loaded once for all."""
_CACHE_LINE_BYTES = 64


@compiled
def sample_plane(
    plane: Bytes,
    width_px: int,
    black: int,
    plane_from_displayed: Floats,
    region: tuple[float, float, float, float],
    size_px: int,
    mix: Floats,
) -> Floats:
    """A crop (len(mix), size_px, size_px) of a plane (rows, row length, channels).

    Each row of `mix` weighs the channels, less `black`, into one layer. Each output pixel averages
    the pixels under it, so noise falls as faces grow, and the crop changes smoothly as the
    square slides. Outside the plane it is zero. The work is done in two steps: a box filter down
    to the crop's scale, then a bilinear rotation.
    """
    x, y, side_px, turn = region
    (a, b, shift_x), (c, d, shift_y) = plane_from_displayed[0], plane_from_displayed[1]
    cos, sin = np.cos(turn), np.sin(turn)
    scale_x, scale_y = np.hypot(a, b), np.hypot(c, d)
    xx, xy = (a * cos + b * sin) / scale_x, (b * cos - a * sin) / scale_x
    yx, yy = (c * cos + d * sin) / scale_y, (d * cos - c * sin) / scale_y
    step_x, step_y = scale_x * side_px / size_px, scale_y * side_px / size_px
    is_upright = min(xx, yy) > 1 - 1e-12
    # An even margin keeps the two grids aligned at quarter turns.
    spare = (size_px - 1) / 2 * (max(abs(xx) + abs(xy), abs(yx) + abs(yy)) - 1)
    side = size_px if is_upright else size_px + 2 * int(spare + 1.001)
    left = a * x + b * y + shift_x - (side - 1) / 2 * step_x
    top = c * x + d * y + shift_y - (side - 1) / 2 * step_y
    upright = _downscale(plane, width_px, black, mix, left, top, step_x, step_y, side)
    return upright if is_upright else _rotate(upright, xx, xy, yx, yy, size_px)


@compiled
def _rotate(upright: Floats, xx: float, xy: float, yx: float, yy: float, size_px: int) -> Floats:
    layers, side, _ = upright.shape
    source, half, middle = upright.ravel(), (side - 1) / 2, (size_px - 1) / 2
    right, below = np.uint64(1), np.uint64(side)
    crop = np.empty((layers, size_px, size_px), np.float32)
    corners, near = np.empty(size_px, np.uint32), np.empty((2, 2 * size_px), np.float32)
    downs, acrosses = np.empty(size_px, np.float32), np.empty(size_px, np.float32)
    for row in range(size_px):
        start_x = half - middle * xx + (row - middle) * xy
        start_y = half - middle * yx + (row - middle) * yy
        # Three loops, so that the compiler can run the first and the last on many pixels at once.
        for column in range(np.int32(size_px)):
            x, y = start_x + np.int32(column) * xx, start_y + np.int32(column) * yx
            i, j = np.floor(y), np.floor(x)
            corners[column] = np.int32(i * side + j)
            downs[column], acrosses[column] = y - i, x - j
        for layer in range(layers):
            for column in range(size_px):
                at = np.uint64(layer * side * side) + corners[column]
                near[0, 2 * column], near[0, 2 * column + 1] = source[at], source[at + right]
                at += below
                near[1, 2 * column], near[1, 2 * column + 1] = source[at], source[at + right]
            for column in range(size_px):
                upper, lower = near[0, 2 * column], near[1, 2 * column]
                upper += acrosses[column] * (near[0, 2 * column + 1] - upper)
                lower += acrosses[column] * (near[1, 2 * column + 1] - lower)
                crop[layer, row, column] = upper + downs[column] * (lower - upper)
    return crop


@compiled
def _downscale(
    plane: Bytes,
    width_px: int,
    black: int,
    mix: Floats,
    left: float,
    top: float,
    step_x: float,
    step_y: float,
    side: int,
) -> Floats:
    height_px, row_px, channels = plane.shape
    skip = max(int(min(step_y, height_px) / _MIN_ROWS) - 1, 0) | 1  # odd, to read both fields
    first_rows, row_weights = _box_taps(
        (top - skip // 2) / skip, step_y / skip, side, (height_px + skip // 2) // skip
    )
    first_columns, column_weights = _box_taps(left, step_x, side, width_px)
    starts, offsets = np.empty(side, np.int64), np.empty(side, np.uint64)
    for i in range(side):
        starts[i] = ((first_rows[i] * skip + skip // 2) * row_px + first_columns[0]) * channels
        offsets[i] = (first_columns[i] - first_columns[0]) * channels
    length = (first_columns[-1] - first_columns[0] + column_weights.shape[1]) * channels
    stored, stride = plane.ravel(), skip * row_px * channels
    band, narrow = np.zeros((_BAND, length), np.float32), np.empty((_BAND, side), np.float32)
    shrunk = np.zeros((len(mix), side, side), np.float32)
    for first in range(0, side, _BAND):
        count = min(_BAND, side - first)
        rows = slice(first, first + count)
        if not _sum_rows(stored, starts[rows], stride, row_weights[rows], black, band):
            continue
        for channel in range(channels):
            _sum_columns(band, offsets, column_weights, channel, channels, narrow)
            for layer in range(len(mix)):
                share = mix[layer, channel]
                for row in range(count if share else 0):
                    for i in range(side):
                        shrunk[layer, first + row, i] += share * narrow[row, i]
    return shrunk


@compiled
def _sum_rows(
    stored: Bytes, starts: Ints, stride: int, weights: Floats, black: int, band: Floats
) -> bool:
    """Weighted sums of the rows from each start, into `band`. False if all the weights are zero."""
    zero, last, length = np.float32(0), weights.shape[1] - 1, np.uint64(band.shape[1])
    if not weights.any():
        return False
    # A frame is seldom in the cache. Reading a byte of each line first lets the misses overlap.
    touched = 0
    for start in range(starts[0], starts[-1] + last * stride + 1, stride):
        for at in range(start, start + band.shape[1], _CACHE_LINE_BYTES):
            touched += stored[np.uint64(at)]
    band[0, 0] = touched
    for row in range(len(starts)):
        for tap in range(0, last + 1, 3):
            second, third = min(tap + 1, last), min(tap + 2, last)
            a, b = weights[row, tap], weights[row, second] if second > tap else zero
            c = weights[row, third] if third > second else zero
            p, q = np.uint64(starts[row] + tap * stride), np.uint64(starts[row] + second * stride)
            r, dark = np.uint64(starts[row] + third * stride), np.float32(black) * (a + b + c)
            for i in range(length):
                value = a * np.float32(stored[p + i]) + b * np.float32(stored[q + i]) - dark
                value += c * np.float32(stored[r + i])
                band[row, i] = band[row, i] + value if tap else value
    return True


@compiled
def _sum_columns(
    band: Floats, offsets: Ints, weights: Floats, channel: int, channels: int, narrow: Floats
) -> None:
    for i in range(len(offsets)):
        at = offsets[i] + np.uint64(channel)
        a = b = c = d = e = f = g = h = np.float32(0)
        for tap in range(weights.shape[1]):
            weight = weights[i, tap]
            a, b = a + weight * band[0, at], b + weight * band[1, at]
            c, d = c + weight * band[2, at], d + weight * band[3, at]
            e, f = e + weight * band[4, at], f + weight * band[5, at]
            g, h = g + weight * band[6, at], h + weight * band[7, at]
            at += np.uint64(channels)
        narrow[0, i], narrow[1, i], narrow[2, i], narrow[3, i] = a, b, c, d
        narrow[4, i], narrow[5, i], narrow[6, i], narrow[7, i] = e, f, g, h


@compiled
def _box_taps(first_centre: float, step: float, count: int, length: int) -> tuple[Ints, Floats]:
    """Box filter taps: for each output pixel, its first input pixel and the weights from there."""
    width = max(step, 1.0)  # a box one pixel wide is linear interpolation
    taps = min(int(np.ceil(width)) + 1, length)
    firsts = np.empty(count, np.int64)
    weights = np.empty((count, taps), np.float32)
    for i in range(count):
        low = first_centre + i * step + 0.5 - width / 2
        firsts[i] = int(min(max(np.floor(low), 0), length - taps))
        for tap in range(taps):
            pixel = firsts[i] + tap
            weights[i, tap] = max(min(low + width, pixel + 1) - max(low, pixel), 0) / width
    return firsts, weights
