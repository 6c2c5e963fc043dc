"""Decoding a video file's frames, with their own timestamps, through PyAV."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext

from headtrace.errors import InputError
from headtrace.files import AnyPath
from headtrace.media.video.clock import MPEG_CONTAINERS, Clock
from headtrace.media.video.container import MAX_FRAME_PIXELS
from headtrace.media.video.cut_off import is_cut_off
from headtrace.media.video.frame import Frame, PartialVideoError
from headtrace.media.video.pixel_format import Display, Layout
from headtrace.threads import core_count

_JPEG_STREAMS = ("mjpeg", "jpeg_pipe", "mpjpeg")
"""JPEGs end to end, bare or as a network camera sends them. FFmpeg says that they run at 25 fps."""
RAW_STREAMS = (*_JPEG_STREAMS, "h264", "hevc", "m4v", "mpegvideo")
_MAX_DECODER_THREADS = 6
_MAX_BUFFERED_PIXELS = 2 * 3840 * 2160
"""Each decoder thread buffers a frame, so this limits the threads beyond one for each core."""
_PIXELS_PER_FACE = 1_100_000
"""Decoding this many takes about as long as measuring a face."""
_FAST_DECODE_PIXELS = 1280 * 720
_THUMBNAILS = Disposition.attached_pic | Disposition.timed_thumbnails


class VideoFile:
    def __init__(
        self,
        path: AnyPath,
        container: InputContainer,
        fps: float | None,
        exact: bool,
        core_share: float,
    ) -> None:
        self.path, self._container = path, container
        stream = self._stream = video_stream(path, container)
        _configure_decoder(stream.codec_context, exact, core_share * core_count())
        self.fps = float(stream.guessed_rate or stream.average_rate or 25)
        duration_s = (container.duration or 0) / av.time_base
        self.expected_frames = stream.frames or round(duration_s * self.fps) or None
        is_jpegs = container.format.name in _JPEG_STREAMS
        self.has_own_clock = container.format.name not in RAW_STREAMS
        self.start_s = 0.0
        self._tick_s = float(stream.time_base or 0)
        if not self.has_own_clock and fps:
            # FFmpeg makes up timestamps for some raw streams, at the rate that it guessed.
            self._tick_s, self.fps = self._tick_s * self.fps / fps, float(fps)
        elif is_jpegs or not (self.has_own_clock or stream.codec_context.framerate):
            raise InputError(path, "is a raw stream that states no frame rate; give it with --fps")
        self._clock = Clock(self._tick_s, 1 / self.fps, container.format.name)
        self._is_cut_off = is_cut_off(Path(path), container.format.name)
        self._is_damaged = self._continues_in_other_stream = False
        self._first_key: av.Packet | None = None

    def frames(self) -> Generator[Frame, None, None]:
        # AVI stores only the order of decoding; FFmpeg's guess at the rest is wrong for B-frames.
        by_decoding_time = self._container.format.name == "avi"
        count, key, display = 0, None, None
        for decoded in self._decode():
            if key != (key := Layout.key(decoded)):
                display = display or Display.of(decoded, self._stream.sample_aspect_ratio)
                layout = Layout(decoded, display)
            if count == 0 and self.has_own_clock:
                # A decoder that reorders frames gives each the decoding time of a later packet.
                shown = (self._first_key or decoded).dts if by_decoding_time else decoded.pts
                self.start_s = _since_start_s(self._container, (shown or 0) * self._tick_s)
            timestamp = decoded.dts if by_decoding_time else decoded.pts
            time_s = self._clock.time_s(timestamp, decoded.key_frame)
            yield Frame(count, time_s, layout.picture(decoded), partial(layout.rgb, decoded))
            count += 1
            del decoded  # so that the decoder can use its buffer for the next
        fault = "cut off" if self._is_cut_off else "damaged"
        if count == 0:
            raise InputError(self.path, f"the video is {fault}: no frame of it can be decoded")
        if self._is_cut_off or self._is_damaged:
            cause = f"the video is {fault}; the result is partial, with {count} frames"
            raise PartialVideoError(self.path, cause)
        if self._continues_in_other_stream:
            cause = "a recording in another video stream is joined on; track the two apart"
            raise PartialVideoError(self.path, f"{cause}: the result has only {count} frames")

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._packets():
                if self._first_key is None and packet.is_keyframe:
                    self._first_key = packet
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    # A broadcast may start between key frames, which is no damage.
                    self._is_damaged |= self._first_key is not None
                    continue
                self._is_damaged |= any(frame.is_corrupt for frame in frames)
                while frames:
                    yield frames.pop(0)
        except av.FFmpegError:
            self._is_damaged = True

    def _packets(self) -> Iterator[av.Packet]:
        """All but a truncated last one, whose error would also lose the buffered frames."""
        corrupt = None
        for packet in self._demux():
            if corrupt is not None:
                if packet.size:
                    yield corrupt
                else:
                    self._is_cut_off = True
            if packet.is_corrupt and packet.pts is not None:
                self._clock.note_discontinuity(packet.pts)
            corrupt = packet if packet.is_corrupt else None
            if corrupt is None:
                yield packet

    def _demux(self) -> Iterator[av.Packet]:
        # Recorders number their streams as they like, so a joined file may go on in another.
        is_transport = self._container.format.name == "mpegts"
        streams = self._container.streams.video if is_transport else (self._stream,)
        last_byte, first_bytes = 0, dict[int, int]()
        # After the last packet, PyAV may trip over a stream that first appeared in mid-file.
        with suppress(IndexError):
            for packet in self._container.demux(*streams):
                if packet.stream is self._stream:
                    last_byte = packet.pos or last_byte
                    yield packet
                else:
                    first_bytes.setdefault(packet.stream_index, packet.pos or 0)
        self._continues_in_other_stream = any(byte > last_byte for byte in first_bytes.values())


def video_stream(path: AnyPath, container: InputContainer) -> av.VideoStream:
    """The one that a player shows: the default one, or else the first; no cover or thumbnail."""

    def rank(stream: av.VideoStream) -> tuple[bool, bool, bool]:
        is_still = stream.frames == 1 or bool(stream.disposition & Disposition.still_image)
        is_empty = stream.codec_context is None or not stream.codec_context.width
        return is_still, not stream.disposition & Disposition.default, is_empty

    streams = [s for s in container.streams.video if not s.disposition & _THUMBNAILS]
    streams.sort(key=rank)
    if not streams:
        raise InputError(path, "holds no video" + (", only audio" * bool(container.streams.audio)))
    codec = streams[0].codec_context
    if codec is None:
        raise InputError(path, "the video's codec is not supported")
    if codec.width * codec.height > MAX_FRAME_PIXELS:
        raise InputError(path, f"a frame may have at most {MAX_FRAME_PIXELS // 10**6} megapixels")
    codec.options["max_pixels"] = str(MAX_FRAME_PIXELS)
    return streams[0]


def _since_start_s(container: InputContainer, stated_s: float) -> float:
    """A timestamp as a player counts it: from the first picture or sound of any stream."""
    starts_s = [
        float(stream.start_time * stream.time_base)
        for stream in (*container.streams.video, *container.streams.audio)
        if stream.start_time is not None
        and stream.time_base
        and not stream.disposition & _THUMBNAILS
    ]
    start_s = min(starts_s, default=stated_s)
    if container.format.name not in MPEG_CONTAINERS:
        start_s = max(start_s, 0)  # what lies before 0 primes a decoder, and is not played
    return max(round(stated_s - start_s, 6), 0.0)


def _configure_decoder(codec: VideoCodecContext, exact: bool, cores: float) -> None:
    pixels = max(codec.width * codec.height, 1)
    if codec.name == "h264" and pixels >= _FAST_DECODE_PIXELS and not exact:
        # No deblocking of non-reference frames: errors cannot spread, and it saves a tenth.
        codec.options["skip_loop_filter"] = "noref"
    # Threads cost the decoder a fifth more work, so it gets them only if its share is more than a
    # core. They wait for each other, and then it takes two to keep a core busy.
    cores = math.ceil(cores * pixels / (pixels + _PIXELS_PER_FACE))
    most = min(max(_MAX_BUFFERED_PIXELS // pixels, cores), _MAX_DECODER_THREADS)
    codec.thread_type, codec.thread_count = "AUTO", min(2 * cores, most) if cores > 1 else 1
