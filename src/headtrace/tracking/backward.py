"""Following each newly detected face back to the frame in which it first shows."""

from collections import deque
from collections.abc import Iterable, Iterator, Reversible
from typing import Protocol, TypeVar

import numpy as np

from headtrace.faces import Landmarker, Landmarks
from headtrace.geometry.overlap import same_place
from headtrace.media.picture import Picture
from headtrace.tracking.appearance import Verdict
from headtrace.tracking.landmarking import LandmarkRunner
from headtrace.tracking.stills import regions_of
from headtrace.tracking.tracker import VAGUE_DEG, FaceTracker, FrameResult
from headtrace.tracking.tracklet import Tracklet


class Timed(Protocol):
    @property
    def picture(self) -> Picture: ...
    @property
    def time_s(self) -> float | None: ...


Frame = TypeVar("Frame", bound=Timed)

_HISTORY_S = 2.0
_HISTORY_PIXELS, _DECODER_FRAMES = 32 * 1920 * 1080, 8
"""The frames that are held share this many pixels with those that the decoder needs."""


def follow_both_ways(
    tracker: FaceTracker, frames: Iterable[Frame]
) -> Iterator[tuple[Frame, FrameResult]]:
    """Each frame with its faces, held back for as long as a later one may add to them."""
    history: deque[tuple[Frame, FrameResult]] = deque()
    reach_s = 0.0
    for frame in frames:
        step = tracker.follow(frame.picture, frame.time_s or 0.0, reach_s=reach_s)
        for tracklet in step.tracklets[len(step.tracklets) - step.detected :]:
            _follow_back(tracklet, tracker.landmarker, history)
        for tracklet in step.tracklets:
            if tracklet.frames == 1 and tracklet.predecessor is not None:
                _take_over(tracklet, history)
        history.append((frame, step))
        most = _HISTORY_PIXELS // (frame.picture.width_px * frame.picture.height_px)
        while history and (
            len(history) > most - _DECODER_FRAMES or step.time_s - history[0][1].time_s > _HISTORY_S
        ):
            reach_s = step.time_s - history[0][1].time_s
            yield history.popleft()
        del frame  # before the next is decoded
    yield from history


def _follow_back(
    tracklet: Tracklet, landmarker: Landmarker, history: Reversible[tuple[Timed, FrameResult]]
) -> None:
    runner = LandmarkRunner(landmarker)
    with tracklet.appearance.detour():
        for frame, step in reversed(history):
            crop = tracklet.first.predict(step.time_s)
            found, (region,), (is_there,) = runner.measure(frame.picture, [crop])
            if not (is_there and _is_unclaimed_face(found, step)):
                return
            state = tracklet.first.moved(region, step.time_s)
            step_s = tracklet.first.time_s - step.time_s
            if (
                tracklet.appearance.check(frame.picture, found, 0, state, step_s)
                is not Verdict.SAME
            ):
                return
            tracklet.first = state
            tracklet.count(region)
            step.tracklets.append(tracklet)
            step.landmarks = Landmarks.concatenate([step.landmarks, found])


def _take_over(tracklet: Tracklet, history: Iterable[tuple[Timed, FrameResult]]) -> None:
    """A gradual change is noticed late, so the last frames before a split go to the new face."""
    for _, step in history:
        if step.time_s >= tracklet.first.time_s:
            step.tracklets = [
                tracklet if t.number == tracklet.predecessor else t for t in step.tracklets
            ]


def _is_unclaimed_face(found: Landmarks, step: FrameResult) -> bool:
    if found.error_deg is not None and found.error_deg[0] > VAGUE_DEG:
        return False
    return not np.any(same_place(regions_of(found), regions_of(step.landmarks)))
