"""Writing H.264 video that any player shows, at a fixed rate or at given times."""

from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from headtrace.arrays import Bytes
from headtrace.errors import UsageError
from headtrace.files import AnyPath, OutputError, writing, written_whole

_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_TICKS_PER_S = 360_000  # whole ticks for milliseconds and for every common frame rate
_BT709 = 1


class VideoWriter:
    """Use it in a `with` block: the file appears, whole, when the block ends without an error."""

    def __init__(
        self,
        path: AnyPath,
        fps: float = 30,
        crf: int = 20,
        preset: str = "veryfast",
        threads: int = 0,
        low_latency: bool = False,
    ) -> None:
        """`crf` and `preset` are x264's. No `threads` means as many as there are cores.

        A `low_latency` encoder has no look-ahead, takes `crf` as the quantiser of every frame, and
        subsamples chroma without filtering: far less memory and time, for a larger file.
        """
        container = _CONTAINERS.get(Path(path).suffix.lower())
        if container is None:
            raise UsageError(f"{path}: a video's name must end in {', '.join(_CONTAINERS)}")
        self._path, self._fps = path, fps
        self._interpolation = "POINT" if low_latency else "BILINEAR"
        self._count, self._last_ticks = 0, -1
        self._converter = VideoReformatter()  # PyAV's shared one is set up anew at each change
        with ExitStack() as stack:
            partial = stack.enter_context(written_whole(path))
            partial.touch()  # so that a folder that cannot be written fails now
            self._container = stack.enter_context(av.open(f"file:{partial}", "w", container))
            rate = Fraction(fps).limit_denominator(1001)
            # With AVX-512, x264's look-ahead otherwise depends on what lay in memory before.
            options = {"preset": preset, "x264-params": "cpu-independent=1"}
            options |= {"qp": str(crf), "tune": "zerolatency"} if low_latency else {"crf": str(crf)}
            self._stream = self._container.add_stream("libx264", rate, options)
            self._resources = stack.pop_all()
        assert isinstance(self._stream, av.VideoStream)
        codec = self._codec = self._stream.codec_context
        self._stream.time_base = codec.time_base = Fraction(1, _TICKS_PER_S)
        codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.thread_type, codec.thread_count = "SLICE" if low_latency else "FRAME", threads

    def write(self, pixels: Bytes, time_s: float | None = None) -> None:
        """Add a frame: RGB (height, width, 3), or from `copy_as_yuv`.

        An odd side gains a pixel, as H.264 needs even ones.
        """
        if pixels.ndim == 2:
            frame = av.VideoFrame.from_numpy_buffer(pixels, "yuv420p")
        else:
            frame = self._converted(pixels)
        if self._count == 0:
            self._codec.height, self._codec.width = frame.height, frame.width
        time_s = self._count / self._fps if time_s is None else time_s
        frame.pts = self._last_ticks = max(round(time_s * _TICKS_PER_S), self._last_ticks + 1)
        frame.time_base = self._codec.time_base
        self._count += 1
        self._encode(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        if exception[0] is not None:
            with suppress(OutputError):  # the first error is the one to report
                self._resources.__exit__(*exception)
            return
        with self._resources:
            if self._count:
                self._encode(None)

    def _converted(self, rgb: Bytes) -> av.VideoFrame:
        height_px, width_px, _ = rgb.shape
        if height_px % 2 or width_px % 2:
            rgb = np.pad(rgb, ((0, height_px % 2), (0, width_px % 2), (0, 0)), "edge")
        return self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(rgb), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=self._interpolation,
            threads=1,
        )

    def _encode(self, frame: av.VideoFrame | None) -> None:
        with writing(self._path):
            for packet in self._stream.encode(frame):
                # Without a duration, the last frame would not be shown.
                packet.duration = packet.duration or round(_TICKS_PER_S / self._fps)
                self._container.mux(packet)
