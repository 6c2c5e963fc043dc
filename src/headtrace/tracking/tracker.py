"""Following faces from frame to frame. A tracklet ends at the first doubt, and a new one begins."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, count

import numpy as np

from headtrace.detection.search import merged, suppress_overlaps
from headtrace.errors import UsageError
from headtrace.faces import Detections, Detector, Landmarker, Landmarks, View, pool_for
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import Region, as_list, sides_px
from headtrace.media.picture import Picture
from headtrace.threads import Job
from headtrace.tracking.appearance import Appearance, Verdict
from headtrace.tracking.embedding import Embedder
from headtrace.tracking.landmarking import LandmarkRunner, Measured
from headtrace.tracking.search import Search, new_candidates
from headtrace.tracking.state import TrackState
from headtrace.tracking.stills import confirm_any_way_up, regions_of
from headtrace.tracking.tracklet import Tracklet

VAGUE_DEG = 45.0
"""A detection with this `error_deg` starts no tracklet: it may be scenery."""
_CALM_SIDES_S = 0.7
"""A face that moves faster changes abruptly without any cut."""
_MOMENT_S = 0.5
_MAX_CONCURRENT = 8
_FEW_FACES = 16
_RIVAL_SHARE = 0.7
"""With a limit on faces, one is not followed if enough people are so much larger than it."""


@dataclass
class FrameResult:
    """The faces in one frame."""

    time_s: float
    """By a clock that always advances."""
    tracklets: list[Tracklet]
    landmarks: Landmarks
    detected: int = 0
    """The last so many tracklets are new from the detector."""


class FaceTracker:
    """Give it the frames of one video in order. `on_end` is told of each tracklet that ends."""

    def __init__(
        self,
        detector: Detector,
        landmarker: Landmarker,
        embedder: Embedder,
        max_faces: int | None,
        on_end: Callable[[Tracklet], None],
    ) -> None:
        self.landmarker, self._detector, self._embedder = landmarker, detector, embedder
        self._max_faces, self._on_end = max_faces, on_end
        self._runner, self._search = LandmarkRunner(landmarker), Search(detector)
        self.active: list[Tracklet] = []
        self._numbers = count()
        self._given_s: float | None = None
        self._time_s = 0.0
        self._owes_search = False

    def follow(
        self, picture: Picture, time_s: float, search_later: bool = False, reach_s: float = 0
    ) -> FrameResult:
        """With `search_later`, it leaves new faces to `search`, as long as it follows any.

        `reach_s` is how far back the caller can follow a new face.
        """
        if not math.isfinite(time_s):
            raise UsageError(f"a frame's time must be a number of seconds, not {time_s}")
        self._time_s += self._step_to(time_s)
        self._given_s = time_s
        self._owes_search = search_later and bool(self.active)
        # Another core searches while the followed faces are measured.
        routine = None if self._owes_search else self._start_routine_search(picture, reach_s)
        crops = [tracklet.last.predict(self._time_s) for tracklet in self.active]
        found = self._continue(picture, self._runner.measure(picture, crops))
        newcomers = None if self._owes_search else self._find_newcomers(picture, routine)
        _update(self.active, picture, found)
        if newcomers:
            self._admit(picture, newcomers)
            found = Landmarks.concatenate([found, newcomers])
        return FrameResult(self._time_s, list(self.active), found, len(newcomers or ()))

    def search(self, picture: Picture) -> None:
        """The search that `follow` has put off, if it has."""
        if self._owes_search:
            self._owes_search = False
            if newcomers := self._find_newcomers(picture, self._start_routine_search(picture, 0)):
                self._admit(picture, newcomers)

    def _start_routine_search(self, picture: Picture, reach_s: float) -> Job[Detections] | None:
        views = self._search.routine_views(picture, self._time_s, self._regions(), reach_s)
        search = partial(self._detect, picture, views)
        return pool_for(self._detector).submit(search) if views else None

    def _detect(self, picture: Picture, views: list[View]) -> Detections:
        """In turn: other threads have work enough, and each would load a copy of the detector."""
        return merged([self._detector.detect(picture, view) for view in views])

    def _admit(self, picture: Picture, newcomers: Landmarks) -> None:
        self._search.note_arrival()
        tracklets = [
            self._begin(picture, newcomers, row, TrackState(region, self._time_s))
            for row, region in enumerate(as_list(regions_of(newcomers)))
        ]
        _update(tracklets, picture, newcomers)
        self.active += tracklets

    def _regions(self) -> list[Region]:
        return [tracklet.last.region for tracklet in self.active]

    def _step_to(self, time_s: float) -> float:
        """The time since the last frame. Timestamps that repeat or go back count as one frame."""
        step_s = 0.0 if self._given_s is None else time_s - self._given_s
        return step_s if step_s > 1e-6 else 1 / 30

    def _continue(self, picture: Picture, measured: Measured) -> Landmarks:
        """Carry each tracklet into this frame, or end it; give the rows that hold a face."""
        found, smallest_px = measured.landmarks, self._smallest_px()
        rows = [row for row, there in enumerate(measured.is_there) if there]
        shared: list[int] = []
        # Where two have run onto one face, nobody can say whose it is.
        if len(rows) > 1 and _may_touch([measured.regions[row] for row in rows]):
            regions = regions_of(found)[rows]
            shared = np.array(rows)[same_place(regions, regions).sum(-1) > 1].tolist()
            rows = np.array(rows)[suppress_overlaps(regions)].tolist()
        before, self.active, kept = self.active, [], []
        for row, (tracklet, region) in enumerate(zip(before, measured.regions, strict=True)):
            if row not in rows or region.side_px < smallest_px:
                self._end(tracklet)
                self._search.note_loss(tracklet.last, self._time_s)
                continue
            state = tracklet.last.moved(region, self._time_s)
            if row in shared:
                self._end(tracklet)
                tracklet = self._begin(picture, found, row, state)
            else:
                step_s = state.time_s - tracklet.last.time_s
                verdict = tracklet.appearance.check(picture, found, row, state, step_s)
                if verdict is not Verdict.SAME:
                    tracklet = self._split(tracklet, verdict, state, before)
                tracklet.last = state
            self.active.append(tracklet)
            kept.append(row)
        return found if len(kept) == len(before) else found[kept]

    def _begin(self, picture: Picture, found: Landmarks, row: int, state: TrackState) -> Tracklet:
        appearance = Appearance(self._embedder)
        appearance.check(picture, found, row, state, 0)
        return Tracklet(next(self._numbers), state, state, appearance)

    def _split(
        self, old: Tracklet, verdict: Verdict, state: TrackState, others: list[Tracklet]
    ) -> Tracklet:
        appearance, first = old.appearance.split(verdict)
        if first.time_s <= old.last.time_s:
            old.last = replace(first, time_s=first.time_s - 1e-6)
        self._end(old)
        is_calm = math.hypot(*old.last.velocity_px_s) < _CALM_SIDES_S * old.last.region.side_px
        is_cut = verdict is Verdict.CUT and is_calm
        interrupts = old.frames > 2 and state.time_s - old.last.time_s < _MOMENT_S
        concurrent = [other for other in others if other is not old][:_MAX_CONCURRENT]
        split = is_cut, old.number, interrupts, concurrent
        return Tracklet(next(self._numbers), first, state, appearance, *split)

    def _end(self, tracklet: Tracklet) -> None:
        tracklet.close()
        self._on_end(tracklet)

    def _smallest_px(self) -> float:
        if self._max_faces is None or len(self.active) < self._max_faces:
            return 0
        sides = [t.last.region.side_px for t in self.active if t.is_picture is False]
        return _RIVAL_SHARE * sorted([*sides, *[0] * self._max_faces])[-self._max_faces]

    def _find_newcomers(
        self, picture: Picture, routine: Job[Detections] | None
    ) -> Landmarks | None:
        """Faces that are not being followed, if this is a frame in which to search."""
        followed = self._regions()
        views = self._search.urgent_views(picture, self._time_s, followed)
        parts = [self._detect(picture, views)] if views else []
        parts += [routine.result()] if routine else []
        if not parts:
            return None
        candidates = new_candidates(merged(parts), followed)
        candidates = candidates[sides_px(candidates.regions) > self._smallest_px()]
        if not candidates:
            return None
        found = confirm_any_way_up(picture, self._detector, self.landmarker, candidates, False)
        is_new = ~same_place(regions_of(found), np.reshape(followed, (-1, 4))).any(axis=-1)
        is_new &= np.array(Measured.of(picture, found).is_there, bool)
        return found[is_new if found.error_deg is None else is_new & ~(found.error_deg > VAGUE_DEG)]


def _may_touch(regions: list[Region]) -> bool:
    """A quick test, which spares most frames the exact one."""
    return len(regions) > _FEW_FACES or any(
        a.distance_px(b) < (a.side_px + b.side_px) / 2 for a, b in combinations(regions, 2)
    )


def _update(tracklets: list[Tracklet], picture: Picture, found: Landmarks) -> None:
    for row, tracklet in enumerate(tracklets):
        tracklet.update(picture, None if found.visibility is None else found.visibility[row])
