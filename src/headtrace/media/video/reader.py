"""Reading a video's frames with their times, from a file or from a folder of numbered frames."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self

from headtrace.errors import InputError
from headtrace.files import AnyPath
from headtrace.media.discovery import photos_in
from headtrace.media.frame_names import frame_times
from headtrace.media.photo import PHOTOS_AHEAD, read_photo, read_rgb
from headtrace.media.picture import Picture
from headtrace.media.video.clock import check_fps
from headtrace.media.video.container import open_container
from headtrace.media.video.file import VideoFile
from headtrace.media.video.frame import Frame, FrameReader, PartialVideoError
from headtrace.media.video.prefetch import Prefetcher
from headtrace.threads import thread_pool

__all__ = ["Frame", "PartialVideoError", "Video"]

_FRAMES_AHEAD = 48
_PIXELS_AHEAD = 5 * 1920 * 1080
"""With the frame in use. At 4K that leaves none, but the decoder's own threads work ahead."""


class Video:
    """A local video, to be read once, in a `with` block. It decodes ahead of the reader."""

    def __init__(
        self, path: AnyPath, fps: float | None = None, *, exact: bool = True, core_share: float = 1
    ) -> None:
        """`fps` is the clock of a raw stream or a folder of frames. Other videos keep their own.

        Unless `exact`, large frames may differ a little from a player's, and decode faster.
        `core_share` is how much of the machine this video may take, where others are being read.
        """
        check_fps(fps)
        self.path = path
        with ExitStack() as stack:
            reader: FrameReader
            if Path(path).is_dir():
                reader = FrameFolder(path, fps)
            else:
                container = stack.enter_context(open_container(path))
                reader = VideoFile(path, container, fps, exact, core_share)
            frames = stack.enter_context(closing(reader.frames()))
            first = next(frames)
            self.width_px, self.height_px = first.picture.width_px, first.picture.height_px
            self.fps = reader.fps
            self.has_own_clock = reader.has_own_clock
            """Whether the frames carry timestamps, so that a given `fps` changes nothing."""
            self.start_s = reader.start_s
            """When the first frame is shown, counted from the start of the earliest stream."""
            self.expected_frames = reader.expected_frames
            """The header's frame count, for a progress bar: it may be wrong."""
            count = min(_PIXELS_AHEAD // (self.width_px * self.height_px) - 1, _FRAMES_AHEAD)
            self._prefetcher = Prefetcher(frames, count)
            self._frames = chain(iter([first]), self._prefetcher)  # a list would keep its frame
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._prefetcher.stop():
            self._resources.close()

    def __iter__(self) -> Iterator[Frame]:
        return self._frames


class FrameFolder:
    has_own_clock = False
    start_s = 0.0

    def __init__(self, folder: AnyPath, fps: float | None) -> None:
        if fps is None:
            raise InputError(folder, "is a folder; to read its frames as a video, give --fps")
        self._folder, self.fps = folder, float(fps)
        self._times_s, self._paths = zip(
            *frame_times(Path(folder), photos_in(folder), self.fps), strict=True
        )
        self.expected_frames: int | None = len(self._paths)

    def frames(self) -> Generator[Frame, None, None]:
        """One that cannot be used leaves a gap, so the others keep their index and their time."""
        first_size, faults = None, []
        with closing(thread_pool().map(_picture_or_fault, self._paths, PHOTOS_AHEAD)) as pictures:
            for index, (picture, path) in enumerate(zip(pictures, self._paths, strict=True)):
                if isinstance(picture, str):
                    faults.append(f"{path.name}: {picture}")
                    continue
                size = f"{picture.width_px} x {picture.height_px}"
                if size != (first_size := first_size or size):
                    faults.append(f"{path.name}: {size} pixels, where the first has {first_size}")
                    continue
                yield Frame(index, self._times_s[index], picture, partial(read_rgb, path))
        count = len(self._paths) - len(faults)
        if count == 0:
            raise InputError(self._folder, f"no frame can be read ({faults[0]})")
        if faults:
            cause = f"the result is partial, with {count} of {len(self._paths)} frames"
            raise PartialVideoError(self._folder, f"{faults[0]}; {cause}")


def _picture_or_fault(path: Path) -> Picture | str:
    try:
        return read_photo(path).picture
    except InputError as error:
        return error.cause
