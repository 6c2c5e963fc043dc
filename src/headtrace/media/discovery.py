"""Finding the videos and photos in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from headtrace.errors import InputError
from headtrace.files import AnyPath
from headtrace.media.frame_names import find_series, numbered

# fmt: off
PHOTO_SUFFIXES = frozenset({
    ".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".mpo",
    ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
})
VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".h264", ".h265",
    ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m",
})
# fmt: on
OVERLAY_MARK = ".overlay"
"""Ends the stem of every overlay that we write, so that a later run does not track it."""

_CAMERA_NAME = re.compile("[A-Z_][A-Z0-9_]{3}[0-9]{4}")
"""IMG_0012, DSC00012, P1000012: how still cameras name their files, after the DCF standard."""
_FEWEST_FRAMES, _FRAMES_COMPARED = 5, 10


def is_photo(path: AnyPath) -> bool:
    """By its suffix. A folder is none, whatever its name."""
    # This is asked several times of every file, and pathlib is five times as slow.
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122
    return suffix in PHOTO_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112


def natural_key(path: AnyPath) -> list[tuple[list[str | int], str]]:
    """Sorts `2.png` before `10.png`, whatever the letter case."""

    def words_and_numbers(name: str) -> list[str | int]:
        pieces = re.split("([0-9]+)", name.casefold())
        return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]

    return [(words_and_numbers(name), name) for name in Path(path).parts]


def find_media(folder: AnyPath, frame_folders: bool = False) -> list[Path]:
    """The videos and photos among `find_files`, but for our own overlays.

    With `frame_folders`, each folder of numbered frames stands in place of its frames.
    """
    found = _with_suffix(find_files(folder), PHOTO_SUFFIXES | VIDEO_SUFFIXES)
    frames = {path for series in _series_in(found) for path in series} if frame_folders else ()
    return list(dict.fromkeys(path.parent if path in frames else path for path in found))


def photos_in(folder: AnyPath) -> list[Path]:
    """Those of `find_media` that lie in the folder itself."""
    _, _, names = next(os.walk(folder, onerror=_refuse))
    paths = [Path(folder, name) for name in sorted(names) if not _is_hidden(name)]
    return _with_suffix(paths, PHOTO_SUFFIXES)


def looks_like_frames(paths: Iterable[AnyPath]) -> bool:
    """Whether some of these photos are likely a video's frames. Good for a hint, and no more."""
    return any(map(_is_like_a_video, _series_in(map(Path, paths))))


def find_files(folder: AnyPath) -> list[Path]:
    """Every file in and below a folder that is not hidden, in natural order."""
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not _is_hidden(name) and Path(parent, name).resolve() not in visited
        ]
        found += [Path(parent, name) for name in names if not _is_hidden(name)]
    return sorted(found, key=natural_key)


def _with_suffix(files: Iterable[Path], suffixes: frozenset[str]) -> list[Path]:
    return [f for f in files if f.suffix.lower() in suffixes and not f.stem.endswith(OVERLAY_MARK)]


def _series_in(files: Iterable[Path]) -> list[list[Path]]:
    by_folder = defaultdict(list)
    for path in _with_suffix(files, PHOTO_SUFFIXES):
        by_folder[path.parent].append(path)
    return [series for photos in by_folder.values() for series in find_series(photos)]


def _is_like_a_video(series: list[Path]) -> bool:
    """Evenly numbered, not by a still camera, and with neighbours of about one size in bytes."""
    if len(series) < _FEWEST_FRAMES or _CAMERA_NAME.fullmatch(series[0].stem):
        return False
    frames = numbered(series)
    steps = [float(n - m) for (m, _), (n, _) in pairwise(frames)]
    usual = median_low(steps)
    if sum(abs(step - usual) < usual / 4 for step in steps) < 0.8 * len(steps):
        return False
    middle = frames[max(len(frames) - _FRAMES_COMPARED, 0) // 2 :][:_FRAMES_COMPARED]
    try:
        sizes = [path.stat().st_size for _, path in middle]
    except OSError:
        return False
    return max(sizes) < 1.5 * min(sizes)


def _refuse(error: OSError) -> None:
    raise InputError(error.filename, f"cannot be listed ({error.strerror})")


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "$RECYCLE.BIN", "System Volume Information")
