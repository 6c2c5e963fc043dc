"""A whole video through a pipeline: first its tracklets, and at its end who is who."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from headtrace.arrays import Floats, Ints
from headtrace.faces import pool_for
from headtrace.media.video.frame import Frame
from headtrace.pipeline.options import Options
from headtrace.pipeline.pipeline import Pipeline, bundled_embedder
from headtrace.pipeline.processor import FrameProcessor, Observation
from headtrace.tracking.backward import follow_both_ways
from headtrace.tracking.clustering import cluster
from headtrace.tracking.identity import by_prominence
from headtrace.tracking.tracker import FrameResult
from headtrace.tracking.tracklet import Tracklet

Step = tuple[Frame, FrameResult]

_BATCH_FRAMES = 64
_GROUP_FRAMES, _GROUP_PIXELS = 16, 2 * 1920 * 1080
"""Frames are measured in groups of at most this size, and the next is tracked meanwhile."""


class FrameBatch(NamedTuple):
    """A run of frames."""

    frame: Ints
    time_s: Floats
    face_counts: Ints
    seen: list[Observation]
    tracklets: Ints
    """For each face of each frame, its tracklet's number."""


class Recording:
    """Go through `follow`, then call `identify`, then `select` for each batch in order."""

    def __init__(self, pipeline: Pipeline[Options]) -> None:
        self.processor, self._max_faces = FrameProcessor(pipeline), pipeline.options.max_faces
        self._tracker, self._pool = pipeline.new_tracker(), pool_for(*pipeline.measures)
        self._tracklets: dict[int, Tracklet] = {}
        self._face_ids: dict[int, int] = {}
        """By the rank of each identity that has been reported."""

    def follow(self, frames: Iterable[Frame]) -> Iterator[FrameBatch]:
        waiting: list[FrameBatch] = []
        for group in self._observed(follow_both_ways(self._tracker, frames)):
            waiting.append(group)
            if sum(len(group.frame) for group in waiting) >= _BATCH_FRAMES:
                yield _joined(waiting)
                waiting = []
        if waiting:
            yield _joined(waiting)

    def identify(self) -> None:
        identity_of = cluster(list(self._tracklets.values()), bundled_embedder())
        identities = [i for i in dict.fromkeys(identity_of.values()) if not i.is_transition]
        self._ranked = [identities[index] for index in by_prominence(identities)]
        rank_of = {identity: rank for rank, identity in enumerate(self._ranked)}
        self._ranks = np.zeros(max(self._tracklets, default=0) + 1, int)
        for tracklet, identity in identity_of.items():
            self._ranks[tracklet.number] = rank_of.get(identity, -1)

    def select(self, tracklets: Ints, face_counts: Ints) -> tuple[Ints, Ints, Ints]:
        """Of a batch's faces: the rows to report, in order; their ids; each frame's count."""
        frames, ranks = np.repeat(np.arange(len(face_counts)), face_counts), self._ranks[tracklets]
        rows = np.lexsort((ranks, frames))
        rows = rows[ranks[rows] >= 0]
        if self._max_faces:
            rows = rows[
                np.arange(len(rows)) - frames[rows].searchsorted(frames[rows]) < self._max_faces
            ]
        known = self._face_ids
        face_ids = np.array([known.setdefault(r, len(known)) for r in ranks[rows].tolist()], int)
        order = np.lexsort((face_ids, frames[rows]))
        return rows[order], face_ids[order], np.bincount(frames[rows], minlength=len(face_counts))

    @property
    def pictures(self) -> list[int]:
        """The ids, among those reported, of faces that never move by themselves."""
        return [
            face_id for rank, face_id in self._face_ids.items() if self._ranked[rank].is_picture
        ]

    def _observed(self, steps: Iterator[Step]) -> Iterator[FrameBatch]:
        """One job at a time, since the layout and some measures need the frames in order."""
        job = None
        try:
            for first in steps:
                picture = first[0].picture
                room = min(_GROUP_PIXELS // (picture.width_px * picture.height_px), _GROUP_FRAMES)
                observe = partial(self._observe, [first, *islice(steps, max(room - 1, 0))])
                done, job = job and job.result(), self._pool.submit(observe)
                if room == 0:  # at 4K a frame is 13 MB, so none is kept waiting
                    job.result()
                del first, picture, observe
                if done:
                    yield done
            if job:
                yield job.result()
        finally:
            if job:
                job.cancel()

    def _observe(self, group: list[Step]) -> FrameBatch:
        frames, steps = zip(*group, strict=True)
        tracklets = [tracklet for step in steps for tracklet in step.tracklets]
        self._tracklets.update((tracklet.number, tracklet) for tracklet in tracklets)
        seen = self.processor.observe(
            [frame.picture for frame in frames],
            [step.landmarks for step in steps],
            [step.time_s for step in steps],
        )
        return FrameBatch(
            np.array([frame.index for frame in frames]),
            np.array([frame.time_s for frame in frames]),
            np.array([len(step.tracklets) for step in steps]),
            [seen],
            np.array([tracklet.number for tracklet in tracklets], int),
        )


def _joined(batches: list[FrameBatch]) -> FrameBatch:
    frame, time_s, counts, seen, tracklets = zip(*batches, strict=True)
    join = np.concatenate
    return FrameBatch(join(frame), join(time_s), join(counts), [*chain(*seen)], join(tracklets))
