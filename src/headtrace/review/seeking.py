"""Reading a video file from any moment, on the clock of `time_s`.

Most files can be sought by their timestamps. In MPEG streams those may start again anywhere, and
raw streams have none, so these are scanned for key frames, as far as is needed.
"""

import math
import threading
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from headtrace.errors import InputError
from headtrace.media.video.clock import MOST_SLIPPED, MPEG_CONTAINERS, Clock
from headtrace.media.video.container import open_container
from headtrace.media.video.file import RAW_STREAMS, video_stream
from headtrace.media.video.pixel_format import Display

SAME_TIME_S = 0.0006
"""OpenFace rounds its times to milliseconds."""

_KEY_SPACING_S = 0.2
_MOST_REORDERED = 16


class _Key(NamedTuple):
    time_s: float
    timestamp: int
    byte: int | None = None


class VideoIndex:
    """What all readers of one file share. `fps` is the clock of a raw stream."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path = path
        with open_container(path) as container:
            stream = video_stream(path, container)
            self.format = container.format.name
            self.is_raw = self.format in RAW_STREAMS
            own_fps = float(stream.guessed_rate or stream.average_rate or 25)
            self.frame_s = 1 / ((self.is_raw and fps) or own_fps)
            self.tick_s = self.frame_s if self.is_raw else float(stream.time_base or 1)
            self.duration_s = (container.duration or 0) / av.time_base
            self.has_sound = any(s.codec_context for s in container.streams.audio)
            if (first := next(decoded(demuxed(container, stream)), None)) is None:
                raise InputError(path, "the video is damaged: no frame of it can be decoded")
            self.display = Display.of(first, stream.sample_aspect_ratio)
        self.has_slips = self.format == "mpeg"
        """Whether a few frames may be dated too early, which only the frames before them show."""
        self.is_scanned = self.is_raw or self.format in MPEG_CONTAINERS
        self.start = _Key(0.0, 0 if self.is_raw else self.timestamp_of(first) or 0)
        self._keys, self._unscanned, self._lock = [self.start], self._scan(), threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._unscanned.close()

    def timestamp_of(self, frame: av.VideoFrame) -> int | None:
        return frame.dts if self.format == "avi" else frame.pts  # as `VideoFile` has it

    def key_before(self, time_s: float) -> _Key:
        while True:
            with self._lock:
                if self._keys[-1].time_s > time_s or not (key := next(self._unscanned, None)):
                    return self._keys[max(bisect_right(self._keys, (time_s + SAME_TIME_S,)) - 1, 0)]
                self._keys.append(key)

    def retimed(self, packets: Iterator[av.Packet], key: _Key) -> Iterator[tuple[av.Packet, float]]:
        """Each packet from `key` on, with the seconds that take its timestamps to `time_s`."""
        shift_s = key.time_s - key.timestamp * self.tick_s
        clock, latest = Clock(self.tick_s, self.frame_s, self.format), key.timestamp
        clock.time_s(latest, True)
        for packet in packets:
            if self.is_raw and packet.size:
                packet.pts, latest = latest, latest + 1
            elif self.is_scanned and not _is_sound(packet) and packet.pts is not None:
                if packet.is_corrupt:
                    clock.note_discontinuity(packet.pts)
                # The clock takes frames in the order of showing, so those stored late pass it by.
                most_s = MOST_SLIPPED * self.frame_s * self.has_slips if packet.is_keyframe else 1
                if not 0 <= (latest - packet.pts) * self.tick_s <= most_s:
                    time_s, latest = clock.time_s(packet.pts, packet.is_keyframe), packet.pts
                    shift_s = key.time_s + time_s - latest * self.tick_s
            yield packet, shift_s

    def _scan(self) -> Generator[_Key, None, None]:
        with open_container(self.path) as container:
            packets = demuxed(container, video_stream(self.path, container))
            last_s, end_byte = 0.0, 0
            for packet, shift_s in self.retimed(_from_key(packets), self.start):
                if packet.is_keyframe and packet.pts is not None and packet.pos is not None:
                    time_s = packet.pts * self.tick_s + shift_s
                    if time_s > last_s + _KEY_SPACING_S:
                        # A network camera puts a header before each JPEG, which must be read too.
                        yield _Key(time_s, packet.pts, end_byte if self.is_raw else packet.pos)
                        last_s = time_s
                end_byte = (packet.pos or 0) + packet.size


class Reader:
    """One place in the file. Use it from one thread at a time."""

    def __init__(self, index: VideoIndex) -> None:
        self._index = index
        self._open()

    def close(self) -> None:
        self._container.close()

    def pictures(self, time_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """From a frame at or before `time_s`, with their times. Earlier ones may be missing."""
        back_s = 0.5 * self._index.has_slips
        while True:  # a seek may land late, or on frames that need the ones before them
            frames = self._pictures(time_s - back_s, time_s)
            first = next(frames, None)
            if back_s >= time_s or (first and first[0] <= time_s + SAME_TIME_S):
                return chain([first] if first else [], frames)
            back_s = max(2 * back_s, 0.25)

    def sound(self, time_s: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """From about `time_s` or earlier, with the time at which each piece starts."""
        for packet, shift_s in self._packets(time_s, with_sound=True):
            if _is_sound(packet):
                for frame in decoded(iter([packet])):
                    if frame.time is not None:
                        yield frame.time + shift_s, frame

    def _open(self) -> None:
        self._container = open_container(self._index.path)
        self._stream = video_stream(self._index.path, self._container)
        self._stream.codec_context.thread_type = "AUTO"
        self._is_at_start = True

    def _packets(self, time_s: float, with_sound: bool) -> Iterator[tuple[av.Packet, float]]:
        index = self._index
        key = index.key_before(time_s) if index.is_scanned else index.start
        if not self._seek(key, time_s):
            key = index.start
            if not self._is_at_start:
                self.close()
                self._open()
        self._is_at_start = False
        if with_sound:
            sound = self._container.streams.best("audio")
            return index.retimed(demuxed(self._container, self._stream, sound), key)
        packets = demuxed(self._container, self._stream)
        return index.retimed(_from_key(packets) if index.is_scanned else packets, key)

    def _seek(self, key: _Key, time_s: float) -> bool:
        with suppress(av.FFmpegError):
            if key.byte is not None:
                self._container.seek(key.byte, unsupported_byte_offset=True)
                return True
            if time_s > 0 and not self._index.is_scanned:
                ticks = round(time_s / self._index.tick_s)
                self._container.seek(key.timestamp + ticks, stream=self._stream)
                return True
        return False

    def _pictures(self, from_s: float, wanted_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        index = self._index
        frames = decoded(self._on_our_clock(self._packets(from_s, with_sound=False), wanted_s))
        last_s = -math.inf
        for frame in _counted(frames) if index.is_raw else frames:
            ticks = index.timestamp_of(frame)
            stated_s = None if ticks is None else ticks * index.tick_s
            if stated_s is None or (index.has_slips and stated_s <= last_s + 1e-6):
                stated_s = last_s + index.frame_s if last_s > -math.inf else max(from_s, 0)
            yield (last_s := stated_s), frame

    def _on_our_clock(
        self, packets: Iterator[tuple[av.Packet, float]], wanted_s: float
    ) -> Iterator[av.Packet]:
        index, codec = self._index, self._stream.codec_context
        has_true_times = not (index.is_raw or index.has_slips or index.format == "avi")
        for packet, shift_s in packets:
            ticks = round(shift_s / index.tick_s)
            packet.pts = None if packet.pts is None else packet.pts + ticks
            packet.dts = None if packet.dts is None else packet.dts + ticks
            # On the way to the wanted frame, those that no other depends on need no decoding.
            is_early = packet.pts is not None and packet.pts * index.tick_s < wanted_s - 0.2
            codec.skip_frame = "NONREF" if has_true_times and is_early else "DEFAULT"
            yield packet


def demuxed(container: InputContainer, *streams: Any) -> Iterator[av.Packet]:
    with suppress(av.FFmpegError, IndexError):  # a damaged file is shown as far as it goes
        yield from container.demux(*streams)


def decoded(packets: Iterator[av.Packet]) -> Iterator[Any]:
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from packet.decode()


def _is_sound(packet: av.Packet) -> bool:
    return isinstance(packet.stream, av.AudioStream)


def _from_key(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    return dropwhile(lambda packet: not packet.is_keyframe, packets)


def _counted(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """From a raw stream's numbers in the order of decoding to those in the order of showing.

    Frames that are shown before a key frame but stored after it cannot be decoded, yet count.
    """
    first = list(islice(frames, _MOST_REORDERED + 1))
    numbers = sorted(frame.pts or 0 for frame in first)
    start = numbers[1] - 1 if len(numbers) > 1 and numbers[0] else sum(numbers[:1])
    for number, frame in enumerate(chain(first, frames), start):
        frame.pts = number
        yield frame
