"""A study under review: its recordings, opened as they are needed, and its analysis."""

import os
import threading
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Unpack

from headtrace.analysis.design.sources import goes_by
from headtrace.analysis.settings import SettingKeywords, Settings
from headtrace.analysis.study import Study
from headtrace.errors import InputError, UsageError
from headtrace.files import AnyPath
from headtrace.media.video.clock import check_fps
from headtrace.review.corrections.decisions import Corrections
from headtrace.review.corrections.store import HELD_BACK, TABLES, Store, stamp
from headtrace.review.detection import detect
from headtrace.review.footage import Footage, open_footage
from headtrace.review.poses import Poses
from headtrace.review.recordings import Recording, find_recordings, origins, tables_of, videos_in
from headtrace.studies.inputs import NamedTable, Source, read_sources
from headtrace.studies.outputs import REVIEW_RECORD
from headtrace.studies.result import Analysis
from headtrace.text import listing

_KEPT_OPEN = 3


class Review:
    """Corrections to pose tables, given as files or folders. `serve_review` shows one in a browser.

    They are saved in `output`: by default the folder `review` beside the tables. The other
    arguments are those of `analyze`.
    """

    def __init__(
        self,
        paths: AnyPath | Iterable[AnyPath],
        output: AnyPath | None = None,
        *,
        fps: float | None = None,
        gestures: AnyPath | None = None,
        targets: AnyPath | None = None,
        **settings: Unpack[SettingKeywords],
    ) -> None:
        check_fps(fps)
        given_files = {"gestures": gestures, "targets": targets}
        self._files: dict[str, Any] = {name: file for name, file in given_files.items() if file}
        Study(Settings(**settings), None, False, (), **self._files)  # refuses wrong ones now
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.paths, self._fps, self._settings = tables_of(list(map(Path, given))), fps, settings
        self.store = Store(_usual_folder(self.paths) if output is None else Path(output))
        self.notes: list[str] = []
        self.recordings = find_recordings(self.paths, [targets], self.store, fps, self.notes)
        self._open: dict[Recording, tuple[object, Corrections]] = {}
        self._footage: dict[Recording, Footage] = {}
        self._sources = lru_cache(1)(self._read)
        self._lock, self._reading = threading.RLock(), threading.Lock()

    def open(self, recording: Recording | str | int = 0) -> Corrections:
        """By the end of its path, or by number. Its corrections follow a new tracking."""
        recording = self.recording(recording)
        if found := self._opened(recording):
            return found
        with self._reading:
            if found := self._opened(recording):
                return found
            version = stamp(recording.table)
            source = _source_of(recording, self._sources(recording.table, version))
            settings, cache = Settings(**self._settings), self.store.folder / ".cache"
            finder = partial(detect, source, recording.table, settings, self._files, cache)
            poses = Poses(source, recording.table, finder)
            with self._lock:
                if recording.source != source.name:
                    recording.taken_names.discard(recording.name)
                    recording.source = recording.name = source.name
                recording.entry = source.entry
                self._close(recording)
                self._open[recording] = (
                    version,
                    (found := Corrections(recording, poses, self.store)),
                )
                for oldest in list(self._open)[:-_KEPT_OPEN]:
                    self._close(oldest)
        found.held_back()
        return found

    def footage(self, recording: Recording) -> Footage | None:
        """None if its video is not found."""
        with self._lock:
            if recording not in self._footage and (video := recording.find_video(self.store)):
                fps = recording.entry.get("given_fps") or self._fps
                self._footage[recording] = open_footage(video, fps)
            return self._footage.get(recording)

    def locate(self, recording: Recording | str | int, path: AnyPath) -> None:
        """Point to a video that has moved, or to a folder, in which others are looked for too."""
        recording, path = self.recording(recording), Path(path).expanduser()
        videos = videos_in(path)
        for other in self.recordings:
            if other is recording or not other.find_video(self.store):
                fitting = [video for video in videos if other.may_be(video)]
                if not other.entry.get("fingerprint") and (other is not recording or path.is_dir()):
                    fitting = [video for video in fitting if video.stem == other.table.stem]
                if fitting:
                    open_footage(fitting[0], other.entry.get("given_fps") or self._fps).close()
                    other.point_to(fitting[0], self.store)
                    with self._lock:
                        self._footage.pop(other, None)
                elif other is recording and path.is_dir():
                    raise InputError(path, f"does not hold the video of {recording.name}")
                elif other is recording:
                    raise InputError(path, f"is not the video that was tracked as {recording.name}")

    def files(self) -> dict[str, Path]:
        """Those that hold corrections to these recordings, as keywords for `analyze`."""
        names = {recording.name for recording in self.recordings} | {None}
        used = [t for t in TABLES if any(row.get("source") in names for row in self.store.rows(t))]
        return {table: self.store.path(table) for table in used}

    def carry_over(self) -> list[str]:
        """Bring all corrections up to the present trackings. Says what had to be held back."""
        tables = [*TABLES, *(HELD_BACK + table for table in TABLES)]
        corrected = {row.get("source") for table in tables for row in self.store.rows(table)}
        return [
            f"{recording.name}: {note}"
            for recording in self.recordings
            if recording.names(self.store) & corrected
            if (note := self.open(recording).ledger.held_back_note())
        ]

    def analyze(self, output: AnyPath | None = None) -> Analysis:
        """With the corrections; into `output`, or else `analysis` in the review's folder."""
        from headtrace.studies.run import analyze  # slow to import

        held_back = self.carry_over()
        output = self.store.folder / "analysis" if output is None else output
        keywords: dict[str, Any] = {**self.files(), **self._files, **self._settings}
        analysis = analyze(self.paths, output, fps=self._fps, skip_failures=True, **keywords)
        analysis.notes += held_back
        return analysis

    def close(self) -> None:
        """Let go of the videos."""
        with self._lock:
            for recording in [*self._open, *self._footage]:
                self._close(recording)

    def recording(self, given: Recording | str | int) -> Recording:
        for number, recording in enumerate(self.recordings):
            if given in (recording, number, recording.name):
                return recording
        fitting = [r for r in self.recordings if isinstance(given, str) and goes_by(r.name, given)]
        if len(fitting) > 1:
            names = listing([recording.name for recording in fitting])
            raise UsageError(f"{given!r} fits {names}; give more of its path")
        if not fitting:
            raise UsageError(f"the study has no recording {given!r}")
        return fitting[0]

    def _opened(self, recording: Recording) -> Corrections | None:
        with self._lock:
            if recording in self._open and self._open[recording][0] == stamp(recording.table):
                self._open[recording] = self._open.pop(recording)  # the latest is last
                return self._open[recording][1]
        return None

    def _read(self, table: Path, version: object) -> dict[str, Source]:
        return {s.name: s for s in read_sources(NamedTable(str(table), table), self._fps)}

    def _close(self, recording: Recording) -> None:
        self._open.pop(recording, None)
        if footage := self._footage.pop(recording, None):
            footage.close()


def _source_of(recording: Recording, sources: dict[str, Source]) -> Source:
    """Tracked again from another folder, the same video has another source."""
    mark = recording.entry.get("fingerprint")
    renamed = [s for s in sources.values() if mark and s.entry.get("fingerprint") == mark]
    if found := sources.get(recording.source) or next(iter(renamed), None):
        return found
    raise InputError(recording.table, f"has no rows of {recording.source}")


def _usual_folder(paths: list[Path]) -> Path:
    """A table that is opened alone keeps the corrections that it got as part of its study."""
    folders = [path if path.is_dir() else path.parent for path in paths]
    try:
        common = Path(os.path.commonpath([folder.resolve() for folder in folders]))
    except ValueError:
        raise UsageError("the tables are on several drives; choose a folder with -o") from None
    for folder in (common, *common.parents):
        if (folder / "review" / REVIEW_RECORD).is_file():
            store = Store(folder / "review")
            known = [(store.folder / origin["table"]).resolve() for origin in origins(store)]
            if folder == common or any(table.is_relative_to(common) for table in known):
                return store.folder
    return (folders[0] if folders[0].resolve() == common else common) / "review"
