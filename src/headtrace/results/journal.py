"""The parts that runs have committed for one table, until a table holds their rows."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from headtrace.results.parts import TEMPORARY_SUFFIX, Part, SharedFile
from headtrace.results.staging import journal_folder
from headtrace.tables.record import Record
from headtrace.tables.writer import Columns

_SUFFIX, _SHARED_SUFFIX = ".part", ".parts"


class Journal:
    def __init__(self, table: Path, settings: Record) -> None:
        self._folder, self._settings = journal_folder(table.absolute()), settings
        self._key = json.dumps(settings, sort_keys=True)
        self._shared: SharedFile | None = None

    def new_part(self, entry: Record) -> Part:
        """Where an input's rows are to go. Its name follows from all that they depend on."""
        name = hashlib.sha256(f"{self._key}{entry!a}".encode()).hexdigest()[:24]
        return Part(self._folder / f"{name}{_SUFFIX}", self._settings, entry)

    def commit(self, entry: Record, columns: Columns) -> Part:
        """For the few rows of a photo. A file for each would be slow, most of all on a share."""
        if self._shared is None:
            self._shared = SharedFile(self._folder / f"{uuid.uuid4().hex}{_SHARED_SUFFIX}")
        return self._shared.append(self._settings, entry, columns)

    def temporary_path(self, name: str) -> Path:
        return self._folder / f"{name}{TEMPORARY_SUFFIX}"

    def committed(self, but: Collection[Part] = ()) -> list[Part]:
        """Any `but` must hold all that this run gave to `commit`, which is not read back."""
        places = {(part.path, part.offset) for part in but}
        own = self._shared.path if self._shared and but else None
        shared = (path for path in sorted(self._folder.glob(f"*{_SHARED_SUFFIX}")) if path != own)
        photos = {  # a forced run may have tracked one again
            repr((part.settings, part.entry["source"], part.entry["file"])): part
            for path in shared
            for part in Part.read_shared(path)
            if (path, part.offset) not in places
        }
        return [*self._read(f"*{_SUFFIX}", {path for path, _ in places}), *photos.values()]

    def unfinished(self) -> list[Part]:
        """What tasks had written when they were stopped."""
        return self._read(f"*.*{TEMPORARY_SUFFIX}")

    def drop_temporary(self) -> None:
        self._close()
        with suppress(OSError):
            for path in self._folder.glob(f"*{TEMPORARY_SUFFIX}"):
                path.unlink()
            self._folder.rmdir()

    def clear(self) -> None:
        self._close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _close(self) -> None:
        if self._shared:
            self._shared.close()
            self._shared = None

    def _read(self, pattern: str, but: Collection[Path] = ()) -> list[Part]:
        paths = sorted(path for path in self._folder.glob(pattern) if path not in but)
        return [part for part in map(Part.read, paths) if part]
