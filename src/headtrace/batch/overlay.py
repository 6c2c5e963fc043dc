"""Writing a video again with its faces drawn on it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from headtrace.arrays import Bytes, Ints
from headtrace.faces import Faces
from headtrace.media.video.reader import Frame, PartialVideoError, Video
from headtrace.media.video.writer import VideoWriter
from headtrace.media.video.yuv import copy_as_yuv
from headtrace.reports.overlay import draw_faces
from headtrace.threads import thread_pool


class Overlay:
    def __init__(self, writer: VideoWriter, video: Video) -> None:
        self._writer, self._frames = writer, iter(video)

    @classmethod
    @contextmanager
    def open(cls, path: Path, video: Video) -> Iterator["Overlay"]:
        with VideoWriter(path, video.fps, 21, "ultrafast", low_latency=True) as writer:
            yield cls(writer, video)

    def add(self, faces: Faces, face_counts: Ints) -> None:
        """The next frames. Rotations are against the sight line."""
        by_frame = (faces[a:b] for a, b in pairwise([0, *np.cumsum(face_counts)]))
        with suppress(PartialVideoError):
            pairs = zip(by_frame, self._frames, strict=False)
            for pixels, time_s in thread_pool().map(_drawn, pairs, ahead=1):
                self._writer.write(pixels, time_s)


def _drawn(pair: tuple[Faces, Frame]) -> tuple[Bytes, float]:
    faces, frame = pair
    # RGB takes twice the memory, and converting to it and back takes longer than encoding.
    yuv = copy_as_yuv(frame.picture)
    return draw_faces(frame.rgb() if yuv is None else yuv, faces), frame.time_s
