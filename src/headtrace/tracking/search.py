"""When and where the detector runs in a video."""

import math
from dataclasses import dataclass

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.faces import Detections, Detector, View
from headtrace.geometry.regions import Region
from headtrace.media.picture import Picture
from headtrace.tracking.state import TrackState

SMALLEST_FACE_PX = 52
PERIOD_S = 0.4
"""Every view is due this often, so a newcomer is found within it."""
_WHOLE_PERIOD_S = 1.0
_MAX_BACKOFF = 8
"""The most times in a row that a view is skipped while nothing in it changes."""
_FRUITLESS = 5
"""After so many searches in a row have found nobody new, a tile's changes are taken for scenery."""
_CELLS = 40
_CHANGED = 0.06
_HEAD_SIDES = 1.1
"""How far a head and its hair reach from the centre of the face."""
_MIN_SCORE = 0.4
"""Higher than for stills: a face that is missed has another chance."""
_SEEK_S = 3.0
_COAST_S = 0.15


@dataclass
class _ScheduledView:
    view: View
    due_s: float
    searched: Floats | None = None
    """Its coarse grey cells at the last search."""
    backoff: int = 1
    skipped: int = 0
    fruitless: int = 0
    """How often in a row it has been due and changed, since anyone last arrived."""


@dataclass
class _Lost:
    state: TrackState
    sought_s: float = -math.inf

    def is_missing(self, time_s: float, followed: list[Region]) -> bool:
        region = self.state.region
        is_back = any(region.distance_px(other) < region.side_px / 2 for other in followed)
        return time_s - self.state.time_s < _SEEK_S and not is_back

    def is_due(self, time_s: float) -> bool:
        """In every frame just after the loss, then less and less often."""
        return time_s - self.sought_s >= min((time_s - self.state.time_s) / 8, 0.1)

    def view(self, time_s: float) -> View:
        region, self.sought_s = self.state.predict(time_s, _COAST_S), time_s
        return View(region._replace(side_px=4.5 * region.side_px))


class Search:
    """Spreads the views of a frame over time, and skips those in which nothing has changed."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._size_px = 0, 0
        self._schedule: list[_ScheduledView] = []
        self._due_s = self._whole_s = -math.inf
        self._lost: list[_Lost] = []

    def note_loss(self, state: TrackState, time_s: float) -> None:
        """There may have been a cut, so all of this frame is searched, unless one just was."""
        self._lost.append(_Lost(state))
        if time_s - self._whole_s > _WHOLE_PERIOD_S:
            self._size_px = 0, 0

    def note_arrival(self) -> None:
        for entry in self._schedule:
            entry.fruitless = 0

    def routine_views(
        self, picture: Picture, time_s: float, followed: list[Region], reach_s: float
    ) -> list[View]:
        """The views that are due: in most frames, none.

        Where a new face can be followed back for two periods, a tile of moving scenery is searched
        in every second one. The first view, which shows the large faces, is never put off.
        """
        if time_s < self._due_s or self._size_px != (picture.width_px, picture.height_px):
            return []
        views = []
        for entry in self._schedule:
            if time_s >= entry.due_s:
                entry.due_s += PERIOD_S * (1 + (time_s - entry.due_s) // PERIOD_S)
                may_wait = reach_s > 2 * PERIOD_S - 0.01 and entry is not self._schedule[0]
                if _needs_search(entry, picture, followed, may_wait):
                    views.append(entry.view)
        self._due_s = min(entry.due_s for entry in self._schedule)
        return views

    def urgent_views(self, picture: Picture, time_s: float, followed: list[Region]) -> list[View]:
        """All of a first frame, or of one after a loss; else the places of faces that were lost."""
        if self._size_px != (size_px := (picture.width_px, picture.height_px)):
            views = self._detector.views(size_px, SMALLEST_FACE_PX)
            step_s = PERIOD_S / len(views)
            self._schedule = [
                _ScheduledView(view, time_s + step_s * n) for n, view in enumerate(views, 1)
            ]
            self._size_px, self._due_s, self._whole_s = size_px, time_s, time_s
            return views
        self._lost = [lost for lost in self._lost if lost.is_missing(time_s, followed)]
        return [lost.view(time_s) for lost in self._lost if lost.is_due(time_s)]


def new_candidates(found: Detections, followed: list[Region]) -> Detections:
    """What the detector saw, less the faces that are being followed."""
    regions = np.reshape(followed, (-1, 4))
    apart_px = np.linalg.norm(found.regions[:, None, :2] - regions[:, :2], axis=-1)
    is_known = apart_px < 0.4 * np.maximum(found.regions[:, 2:3], regions[:, 2])
    return found[(found.scores > _MIN_SCORE) & ~is_known.any(axis=-1)]


def _needs_search(
    entry: _ScheduledView, picture: Picture, followed: list[Region], may_wait: bool
) -> bool:
    if may_wait and entry.fruitless >= _FRUITLESS and not entry.skipped:
        entry.skipped = 1
        return False
    cells = picture.crop_grey(entry.view.region, _CELLS)
    if entry.searched is None or _has_changed(cells, entry.searched, _heads(entry.view, followed)):
        entry.backoff, entry.fruitless = 1, entry.fruitless + 1
    elif entry.skipped < entry.backoff:
        entry.skipped, entry.fruitless = entry.skipped + 1, 0
        return False
    else:
        entry.backoff, entry.fruitless = min(2 * entry.backoff, _MAX_BACKOFF), 0
    entry.searched, entry.skipped = cells, 0
    return True


def _heads(view: View, followed: list[Region]) -> Floats:
    """(n, 3): each head's column, row and reach, in the cells of an upright view."""
    (x0, y0, side_px, _), middle = view.region, (_CELLS - 1) / 2
    scale = _CELLS / side_px
    heads = [
        (middle + scale * (x - x0), middle + scale * (y - y0), _HEAD_SIDES * scale * side)
        for x, y, side, _ in followed
    ]
    return np.array(heads, float).reshape(-1, 3)


@compiled_with_gil
def _has_changed(now: Floats, before: Floats, heads: Floats) -> bool:
    """Whether two cells or more show something new, away from the heads that are being followed.

    An edge that has only moved by a cell, as shoulders and hand-held cameras make it, is not new.
    """
    count = 0
    for row in range(_CELLS):
        for column in range(_CELLS):
            value = now[row, column, 0]
            if abs(value - before[row, column, 0]) <= _CHANGED:
                continue
            is_darker = is_brighter = is_clear = True
            for y in range(max(row - 1, 0), min(row + 2, _CELLS)):
                for x in range(max(column - 1, 0), min(column + 2, _CELLS)):
                    is_darker &= value < before[y, x, 0] - _CHANGED
                    is_brighter &= value > before[y, x, 0] + _CHANGED
            for i in range(len(heads)):
                is_clear &= max(abs(column - heads[i, 0]), abs(row - heads[i, 1])) > heads[i, 2]
            count += (is_darker or is_brighter) and is_clear
    return count >= 2
