"""Telling a picture of a face, such as a poster or a profile photo, from a person.

However the camera moves, a flat picture differs from itself only by an affine warp, the light and
the focus. A person also turns, blinks and speaks, which none of those explains.
"""

import math
from enum import Enum, auto

import numpy as np

from headtrace.arrays import Bools, Floats, compiled_with_gil
from headtrace.geometry.regions import Region
from headtrace.media.picture import Picture

_SIZE_PX, _MARGIN_PX, _SPAN = 24, 4, 0.8
"""A thumbnail spans this much of the region, and has a margin to be warped in."""
_INSIDE = np.s_[..., _MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
_STEPS = np.arange(_SIZE_PX + 2 * _MARGIN_PX)
_BLUR = np.exp(-0.5 * ((_STEPS[:, None] - _STEPS) / 0.7) ** 2)
_BLUR /= _BLUR.sum(axis=1, keepdims=True)
_Y, _X = np.indices((_SIZE_PX, _SIZE_PX)) - (_SIZE_PX - 1) / 2

_SIDES = [(axis > _SIZE_PX / 6).ravel() for axis in (_X, -_X, _Y, -_Y)]
_FACE = 6
"""The row of a basis that holds the face itself."""
_RIDGE, _MAX_ITERATIONS = 1e-3 * np.eye(14), 6

_LEAST_SAME, _MOST_SAME, _SIDE_SAME, _GREAT = 0.045, 0.08, 0.06, 0.25
"""RMS residuals, over the face's standard deviation."""
_HIDDEN = 0.05
"""The share of its points that a cover hides. A broad smile changes a face too, but hides none."""
_NOISE_FACTOR = 2.2
"""The first two samples estimate the noise, before a person has had time to drift."""

_WAIT_S, _LONGEST_WAIT_S = 0.3, 1.5
_STILL_FOR_S = 1.15
_PASSING_S = 1.2
"""How long a reference is kept for a face that has stopped matching it, and is not covered."""
_GLITCH_EVERY_S = 30
"""One move is forgiven for each stretch of stillness this long."""


class _Change(Enum):
    NONE = auto()
    COVERED = auto()
    MOVED = auto()


class Liveness:
    """The evidence about one tracklet. Once a person, always a person, at no further cost.

    Samples are compared with one reference for as long as they match it, so a slow drift adds up.
    Those that differ count as moves, unless the face was covered and then matches again.
    """

    def __init__(self) -> None:
        self._reference: Floats | None = None
        self._sampled_s = self._next_s = self._kept_until_s = -math.inf
        self._still_s = self._changing_s = self._most_shown = 0.0
        self._moves = self._pending_moves = 0
        self._was_covered = False
        self._same: float | None = None

    @property
    def is_picture(self) -> bool | None:
        """None while there is too little to tell."""
        moves = self._moves - self._still_s // _GLITCH_EVERY_S
        if moves > 1:
            return False
        if moves > 0 or (self._pending_moves and not self._was_covered):
            return None
        return True if self._still_s >= max(_STILL_FOR_S, self._changing_s) else None

    def add(
        self, picture: Picture, region: Region, time_s: float, visibility: Floats | None = None
    ) -> None:
        """To be called on each frame, in order. It looks at few of them."""
        if time_s < self._next_s:
            return
        thumbnail = _thumbnail(picture, region)
        shown = 0 if visibility is None else float(visibility.mean())
        may_be_covered = visibility is None or shown < self._most_shown - _HIDDEN
        self._most_shown = max(self._most_shown, shown)
        elapsed_s, self._sampled_s = min(time_s - self._sampled_s, _LONGEST_WAIT_S), time_s
        wait_s = _WAIT_S
        if self._reference is None:
            self._reference = _basis(thumbnail)
        elif (change := self._compare(self._reference, thumbnail, may_be_covered)) is _Change.NONE:
            self._still_s += elapsed_s
            self._settle(0 if self._was_covered else self._pending_moves)
            wait_s = min(max(self._still_s / 4, wait_s), _LONGEST_WAIT_S)
            self._kept_until_s = time_s + wait_s + _PASSING_S
        elif time_s <= self._kept_until_s:
            self._changing_s += elapsed_s
            self._pending_moves += 1
            # Soon at first, so as not to miss the moments at which a side is clear.
            wait_s = min(max(self._pending_moves / 50, wait_s / 3), _LONGEST_WAIT_S)
            if change is _Change.COVERED:
                self._was_covered, self._kept_until_s = True, time_s + wait_s + _PASSING_S
        else:
            # A face is often first seen while it fades in, or before it is clear.
            is_first = self._still_s == self._changing_s == 0
            self._settle(self._pending_moves + (change is _Change.MOVED and not is_first))
            self._changing_s += elapsed_s
            self._reference = _basis(thumbnail)
        self._next_s = math.inf if self.is_picture is False else time_s + wait_s - 1e-3

    def _settle(self, moves: int) -> None:
        self._moves += moves
        self._pending_moves, self._was_covered = 0, False

    def _compare(self, basis: Floats, thumbnail: Floats, may_be_covered: bool) -> _Change:
        residual = _residual(basis, thumbnail, slice(None), self._same or 0)
        if residual < (self._same or _MOST_SAME):
            self._same = self._same or min(max(_NOISE_FACTOR * residual, _LEAST_SAME), _MOST_SAME)
            return _Change.NONE
        # What passes in front changes the face greatly, yet leaves one side of it as it was.
        sides = (_residual(basis, thumbnail, side, _SIDE_SAME) for side in _SIDES)
        is_covered = (
            may_be_covered and residual > _GREAT and any(side < _SIDE_SAME for side in sides)
        )
        return _Change.COVERED if is_covered else _Change.MOVED


def _thumbnail(picture: Picture, region: Region) -> Floats:
    side_px = region.side_px * _SPAN * len(_STEPS) / _SIZE_PX
    crop = picture.crop_grey(region._replace(side_px=side_px), len(_STEPS))
    return _BLUR @ crop[..., 0] @ _BLUR.T


def _basis(thumbnail: Floats) -> Floats:
    """Images (14, pixels) that span what a flat picture can turn into. The first six warp it."""
    down, across = np.gradient(thumbnail)
    images = thumbnail, down, across, *np.gradient(across), np.gradient(down, axis=0)
    face, down, across, *focus = np.array(images)[_INSIDE]
    warps = [slope * by for slope in (across, down) for by in (1, _X, _Y)]
    light = [face, (face - face.mean()) ** 2, np.ones_like(face), _X, _Y]
    return np.array([*warps, *light, *focus]).reshape(14, -1)


def _residual(basis: Floats, thumbnail: Floats, part: slice | Bools, enough: float) -> float:
    """What is left of the change in some of the pixels, after Lucas-Kanade alignment."""
    contrast, basis = basis[_FACE].std() + 1e-4, basis[:, part]
    inverse = np.linalg.inv(basis @ basis.T + _RIDGE * contrast**2)
    warp, least = np.zeros(6), math.inf
    for _ in range(_MAX_ITERATIONS):
        change = _warped(thumbnail, warp)[part] - basis[_FACE]
        fit = inverse @ (basis @ change)
        change -= fit @ basis
        if not 0.5 < (gain := 1 + fit[_FACE]) < 2:
            break
        least = min(least, math.sqrt(change @ change / len(change)) / (gain * contrast))
        if least < enough or abs(fit[0]) + abs(fit[3]) < 0.02:
            break
        warp -= fit[:6] / gain
    return least


@compiled_with_gil
def _warped(image: Floats, warp: Floats) -> Floats:
    """The inside of a thumbnail, flattened, under a small affine warp about its centre."""
    values = np.empty(_SIZE_PX * _SIZE_PX)
    middle, last = (len(image) - 1) / 2, len(image) - 1.001
    for at in range(len(values)):
        v, u = at // _SIZE_PX - (_SIZE_PX - 1) / 2, at % _SIZE_PX - (_SIZE_PX - 1) / 2
        x = min(max(middle + u + warp[0] + warp[1] * u + warp[2] * v, 0), last)
        y = min(max(middle + v + warp[3] + warp[4] * u + warp[5] * v, 0), last)
        i, j = int(y), int(x)
        upper = image[i, j] + (x - j) * (image[i, j + 1] - image[i, j])
        lower = image[i + 1, j] + (x - j) * (image[i + 1, j + 1] - image[i + 1, j])
        values[at] = upper + (y - i) * (lower - upper)
    return values
