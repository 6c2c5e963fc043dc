"""Writing a video again with its faces drawn on it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from headtrace.arrays import Bytes, Ints
from headtrace.assets.network import unload_networks
from headtrace.faces import Faces
from headtrace.media.video.reader import Frame, PartialVideoError, Video
from headtrace.media.video.writer import VideoWriter
from headtrace.media.video.yuv import copy_as_yuv
from headtrace.reports.overlay import draw_faces

_LARGE_PIXELS = 1920 * 1080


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
        # One frame at a time: at 4K each is 13 MB. The decoder works ahead on another core.
        with suppress(PartialVideoError, StopIteration):
            for first, stop in pairwise([0, *np.cumsum(face_counts)]):
                self._writer.write(*_drawn(next(self._frames), faces[first:stop]))


def _drawn(frame: Frame, faces: Faces) -> tuple[Bytes, float]:
    # RGB takes twice the memory, and converting to it and back takes longer than encoding.
    yuv = copy_as_yuv(frame.picture)
    return draw_faces(frame.rgb() if yuv is None else yuv, faces), frame.time_s


def make_room_for(width_px: int, height_px: int) -> None:
    """Free what tracking has left, if frames are large: at 4K an overlay needs 190 MB."""
    if width_px * height_px <= _LARGE_PIXELS:
        return
    unload_networks()
    # glibc keeps freed memory for the thread that used it, so the encoder's would come on top.
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
