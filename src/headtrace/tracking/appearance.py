"""What one tracklet's face looks like, and whether a frame still shows that face.

A tiny thumbnail is compared in every frame. Only a frame whose thumbnail is new, and now and then
another, becomes a keyframe and is given to the embedding network.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.faces import Landmarks
from headtrace.media.picture import Picture
from headtrace.tracking.descriptor import (
    MIN_QUALITY,
    Descriptor,
    Keyframe,
    joined,
    quality_of,
    view_deg_of,
)
from headtrace.tracking.embedding import Embedder
from headtrace.tracking.state import TrackState

_AHEAD = np.array([0.0, 0.0, 1.0])

_THUMBNAIL_PX = 12
_ABRUPT = 0.85
"""The correlation with the thumbnail of the frame before, under which there may have been a cut."""
_NOVEL, _NOVEL_TURNED, _TURNED_DEG = 0.975, 0.92, 12.0
"""Under this correlation with every keyframe a frame becomes one: in the same pose, and turned."""
_KEYFRAMES, _KEYFRAME_GAP_S = 32, 0.15
_LAG_S = 1.5
"""A keyframe is a reference only after this long, or a slow dissolve would carry it along."""


class Verdict(Enum):
    SAME = "same"
    DRIFTED = "drifted"
    CUT = "cut"


class Appearance:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._keyframes: list[Keyframe] = []
        self._thumbnails = np.zeros((_KEYFRAMES + 1, _THUMBNAIL_PX**2 + 3), np.float32)
        """Each keyframe's, and last that of the frame before; after each, the way that it faces."""
        self._refused: Keyframe | None = None
        self._closed: Descriptor | None = None
        self.embedded, self._embedded_s = 0, -math.inf
        """How many frames the network has been given, and the time of the last."""

    @property
    def descriptor(self) -> Descriptor:
        return self._closed or joined(map(Descriptor.of, self._keyframes))

    def check(
        self, picture: Picture, faces: Landmarks, row: int, state: TrackState, step_s: float
    ) -> Verdict:
        """Take in the next frame, unless it may show someone else."""
        keyframes = self._keyframes
        facing = _AHEAD if faces.sight_rotations is None else faces.sight_rotations[row, 2]
        thumbnail = picture.crop_grey(state.region, _THUMBNAIL_PX)
        nearest, is_novel, is_abrupt = _compare(thumbnail, facing, self._thumbnails, len(keyframes))
        if keyframes and not is_abrupt:
            waited_s = abs(state.time_s - self._embedded_s)
            # The first keyframes may be of a dissolve, so more follow, ever more seldom.
            age_s = abs(state.time_s - keyframes[0].state.time_s)
            if not is_novel and waited_s < max(age_s / 3, _KEYFRAME_GAP_S):
                keyframes[nearest].seconds += step_s
                return Verdict.SAME
            is_due = waited_s >= _KEYFRAME_GAP_S
            if not (is_due and quality_of(faces, row, facing) > MIN_QUALITY):
                return Verdict.SAME
        self._embedded_s, self.embedded = state.time_s, self.embedded + 1
        embedding = self._embedder.embed(picture, np.array([state.region]))[0]
        new = self._refused = Keyframe(
            state, embedding, view_deg_of(facing), quality_of(faces, row, facing)
        )
        threshold = self._embedder.threshold()
        if keyframes and is_abrupt and max(k.embedding @ embedding for k in keyframes) < threshold:
            return Verdict.CUT
        if keyframes and not _is_alike(new, self._references(state), threshold):
            return Verdict.CUT if is_abrupt else Verdict.DRIFTED
        self._add(new, self._thumbnails[-1])
        return Verdict.SAME

    def split(self, verdict: Verdict) -> tuple["Appearance", TrackState]:
        """The face that `check` has just refused, and since when it has been there.

        After a gradual change, it takes the latest keyframes that are more like it than the rest.
        """
        assert self._refused is not None
        new, other, first = self._refused, Appearance(self._embedder), self._refused.state
        other._embedded_s, other._thumbnails[-1] = first.time_s, self._thumbnails[-1]
        other._add(new, self._thumbnails[-1])
        known = joined(map(Descriptor.of, self._references(first))).unit
        while verdict is Verdict.DRIFTED and len(self._keyframes) > 1:
            last = self._keyframes[-1]
            is_recent = 0 < new.state.time_s - last.state.time_s < _LAG_S
            if not is_recent or last.embedding @ new.embedding <= last.embedding @ known:
                break
            first = self._keyframes.pop().state
            other._add(last, self._thumbnails[len(self._keyframes)])
        return other, first

    @contextmanager
    def detour(self) -> Iterator[None]:
        """For frames that are checked out of order: afterward the frame before is as it was."""
        last = self._thumbnails[-1].copy()
        yield
        self._thumbnails[-1] = last

    def close(self) -> None:
        """Keep only the descriptor."""
        self._closed, self._keyframes, self._refused = self.descriptor, [], None
        self._thumbnails = self._thumbnails[:0].copy()

    def _add(self, keyframe: Keyframe, thumbnail: Floats) -> None:
        if len(keyframes := self._keyframes) == _KEYFRAMES:
            rarest = min(range(_KEYFRAMES * 3 // 4), key=lambda index: keyframes[index].seconds)
            self._thumbnails[rarest : _KEYFRAMES - 1] = self._thumbnails[rarest + 1 : _KEYFRAMES]
            del keyframes[rarest]
        self._thumbnails[len(keyframes)] = thumbnail
        keyframes.append(keyframe)

    def _references(self, now: TrackState) -> list[Keyframe]:
        old = [k for k in self._keyframes if abs(now.time_s - k.state.time_s) > _LAG_S]
        is_enough = any(keyframe.quality > MIN_QUALITY for keyframe in old)
        return old if is_enough else self._keyframes[: (len(self._keyframes) + 1) // 2]


def _is_alike(new: Keyframe, references: list[Keyframe], threshold: float) -> bool:
    """Like is compared with like: the references count by how near their views are."""
    known = joined(Descriptor.of(k, k.nearness(new)) for k in references)
    return known.margin(Descriptor.of(new), threshold) >= 0


@compiled_with_gil
def _compare(
    thumbnail: Floats, facing: Floats, known: Floats, count: int
) -> tuple[int, bool, bool]:
    """The nearest of `count` keyframes, and whether the change from it and from the last is large.

    The thumbnail then takes the last row of `known`.
    """
    pixels, new = thumbnail.ravel(), np.empty(known.shape[1], np.float32)
    size, mean, squares = len(pixels), 0.0, 1e-9
    for value in pixels:
        mean += float(value) / size
    for value in pixels:
        squares += (float(value) - mean) ** 2
    for i in range(size):
        new[i] = (pixels[i] - mean) / np.sqrt(squares)
    for axis in range(3):
        new[size + axis] = facing[axis]
    nearest, best, is_novel = 0, -2.0, True
    for row in range(count):
        cosine = _dot(known[row, size:], new[size:])
        turned = min(np.degrees(np.arccos(min(cosine, 1.0))) / _TURNED_DEG, 1.0)
        correlation = _dot(known[row, :size], new[:size])
        is_novel &= correlation < _NOVEL + (_NOVEL_TURNED - _NOVEL) * turned
        if correlation > best:
            nearest, best = row, correlation
    is_abrupt = _dot(known[-1, :size], new[:size]) < _ABRUPT
    for i in range(len(new)):
        known[-1, i] = new[i]
    return nearest, is_novel, is_abrupt


@compiled_with_gil
def _dot(first: Floats, second: Floats) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)
