"""Reading a video's frames, with their own timestamps, through PyAV."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext

from headtrace.arrays import Bytes
from headtrace.errors import InputError
from headtrace.files import AnyPath, check_input
from headtrace.media.ahead import Ahead
from headtrace.media.cut_off import is_cut_off
from headtrace.media.picture import Picture
from headtrace.media.video_layout import Display, Layout
from headtrace.threads import core_count

MAX_FRAME_PIXELS = 8192 * 8192

# Only formats that hold their own frames: a playlist or a script would make FFmpeg open other
# files or addresses. The sound formats are here so that they get the right message.
_CONTAINERS = (
    "mov,matroska,avi,asf,mpegts,mpeg,flv,ogg,mxf,dv,nut,rm,wtv,dhav,cine,gif,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,mjpeg,wav,mp3,flac,aac"
)
# Before version 19, which needs Python 3.12, PyAV fails on a title that is not UTF-8 unless told.
_IS_STRICT_ON_TAGS = int(av.__version__.split(".")[0]) < 19
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if _IS_STRICT_ON_TAGS else {}
_FRAMES_AHEAD = 48
_PIXELS_AHEAD = 6 * 1920 * 1080
_MAX_DECODER_THREADS = 6
_PIXELS_DECODING = 2 * 3840 * 2160
"""Each of the decoder's threads holds frames, so spare ones stop at this many in all."""
_PIXELS_A_FACE = 1_100_000
"""Decoding this many takes about as long as measuring a face."""
_HASTY_PIXELS = 1280 * 720
_CLOCK_RESET_S = 1.0


class PartialVideoError(InputError):
    """Raised after the last frame that could be read from a cut-off or damaged video."""


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    time_s: float
    """Counted from the first frame."""
    picture: Picture
    _decoded: av.VideoFrame
    _layout: Layout

    def rgb(self) -> Bytes:
        """The whole frame as it is displayed, as (height, width, 3)."""
        return self._layout.rgb(self._decoded)


class Video:
    """A local video file, to be read once, in a `with` block. It decodes ahead of the reader."""

    def __init__(self, path: AnyPath, *, exact: bool = True, core_share: float = 1) -> None:
        """Unless `exact`, large frames may differ a little from a player's, and come sooner.

        `core_share` is how much of the machine this video may take, where others are being read.
        """
        self.path = path
        with ExitStack() as stack:
            self._container = stack.enter_context(_open(path))
            self._stream = _video_stream(path, self._container)
            _tune(self._stream.codec_context, exact, core_share * core_count())
            self.fps = float(self._stream.guessed_rate or self._stream.average_rate or 25)
            duration_s = (self._container.duration or 0) / av.time_base
            self.expected_frames = self._stream.frames or round(duration_s * self.fps) or None
            """What the header promises, for a progress bar: it may be wrong."""
            frames = stack.enter_context(closing(self._read()))
            first = next(frames)
            self.width_px, self.height_px = first.picture.width_px, first.picture.height_px
            count = min(max(_PIXELS_AHEAD // (self.width_px * self.height_px), 1), _FRAMES_AHEAD)
            self._ahead = Ahead(frames, count)
            self._frames = chain(iter([first]), self._ahead)  # a list would keep its frame
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._ahead.stop():
            self._resources.close()

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def _read(self) -> Generator[Frame, None, None]:
        self._is_cut_off = is_cut_off(Path(self.path), self._container.format.name)
        self._is_damaged = False
        # AVI stores only the order of decoding; FFmpeg's guess at the rest is wrong for B-frames.
        by_decoding_time = self._container.format.name == "avi"
        clock = _Clock(float(self._stream.time_base or 0), 1 / self.fps)
        count, key, display = 0, None, None
        for decoded in self._decode():
            if key != (key := Layout.key(decoded)):
                display = display or Display.of(decoded, self._stream.sample_aspect_ratio)
                layout = Layout(decoded, display)
            time_s = clock.time_s(decoded.dts if by_decoding_time else decoded.pts)
            yield Frame(count, time_s, layout.picture(decoded), decoded, layout)
            count += 1
        fault = "cut off" if self._is_cut_off else "damaged"
        if count == 0:
            raise InputError(self.path, f"the video is {fault}: no frame of it can be decoded")
        if self._is_cut_off or self._is_damaged:
            cause = f"the video is {fault}; the result is partial, with {count} frames"
            raise PartialVideoError(self.path, cause)

    def _decode(self) -> Iterator[av.VideoFrame]:
        has_begun = False  # a broadcast may start between key frames, which is no damage
        try:
            for packet in self._packets():
                has_begun = has_begun or packet.is_keyframe
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    self._is_damaged |= has_begun
                    continue
                self._is_damaged |= any(frame.is_corrupt for frame in frames)
                yield from frames
        except av.FFmpegError:
            self._is_damaged = True

    def _packets(self) -> Iterator[av.Packet]:
        """All but half a frame at the end, whose error would also cost the frames before it."""
        doubtful = None
        for packet in self._container.demux(self._stream):
            if doubtful is not None:
                if packet.size:
                    yield doubtful
                else:
                    self._is_cut_off = True
            doubtful = packet if packet.is_corrupt else None
            if doubtful is None:
                yield packet


class _Clock:
    """Seconds from the first frame. They never run backward."""

    def __init__(self, tick_s: float, frame_s: float) -> None:
        self._tick_s, self._frame_s = tick_s, frame_s
        self._zero_s: float | None = None
        self._last_s = -frame_s

    def time_s(self, timestamp: int | None) -> float:
        time_s = self._last_s + self._frame_s  # a raw stream has no timestamps
        if timestamp is not None:
            stated_s = timestamp * self._tick_s
            # Where recordings were joined end to end, the timestamps start again.
            if self._zero_s is None or stated_s - self._zero_s < self._last_s - _CLOCK_RESET_S:
                self._zero_s = stated_s - time_s
            time_s = max(stated_s - self._zero_s, self._last_s)
        self._last_s = time_s
        return time_s


def _open(path: AnyPath) -> InputContainer:
    check_input(path)
    options = {
        "protocol_whitelist": "file",
        "format_whitelist": _CONTAINERS,
        "max_pixels": str(MAX_FRAME_PIXELS),
    }
    try:
        # Without the prefix, a name such as `concat:a.mp4` would be read as a protocol.
        return av.open(f"file:{os.fspath(path)}", options=options, **_LENIENT_TAGS)
    except av.FFmpegError as error:
        with Path(path).open("rb") as file:
            head = file.read(16)
        if head[4:8] == b"ftyp":
            cause = "the video is cut off or damaged: its index is missing, so no frame can be read"
        elif head.startswith((b"#EXTM3U", b"ffconcat")):
            cause = "is a playlist, which is not followed; give the video files themselves"
        else:
            cause = "is not a video in a known format"
        raise InputError(path, cause) from error


def _video_stream(path: AnyPath, container: InputContainer) -> av.VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(path, "holds no video" + (", only audio" * bool(container.streams.audio)))
    codec = streams[0].codec_context
    if codec is None:
        raise InputError(path, "the video's codec is not supported")
    if codec.width * codec.height > MAX_FRAME_PIXELS:
        raise InputError(path, f"a frame may have at most {MAX_FRAME_PIXELS // 10**6} megapixels")
    codec.options["max_pixels"] = str(MAX_FRAME_PIXELS)
    return streams[0]


def _tune(codec: VideoCodecContext, exact: bool, cores: float) -> None:
    pixels = max(codec.width * codec.height, 1)
    if codec.name == "h264" and pixels >= _HASTY_PIXELS and not exact:
        # No frame is predicted from these, so nothing builds up. It saves a tenth of the time.
        codec.options["skip_loop_filter"] = "noref"
    # Threads cost the decoder a fifth more work, so it gets them only if its share is more than a
    # core. They wait for each other, and then it takes two to keep a core busy.
    cores = math.ceil(cores * pixels / (pixels + _PIXELS_A_FACE))
    most = min(max(_PIXELS_DECODING // pixels, cores), _MAX_DECODER_THREADS)
    codec.thread_type, codec.thread_count = "AUTO", min(2 * cores, most) if cores > 1 else 1
