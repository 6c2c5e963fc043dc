"""Parts: the rows of one input, stored on their own until a table is assembled from them.

A part is a run of chunks, each a line of JSON followed by its numbers as 64-bit floats. Every line
holds the input's record entry as it stands so far, so a part that was cut short can still be read.
A photo's part is one chunk, in a file that it shares with others.
"""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from headtrace.errors import InputError
from headtrace.files import writing
from headtrace.tables.record import Record
from headtrace.tables.writer import Columns

TEMPORARY_SUFFIX = ".tmp"


@dataclass(frozen=True)
class Part:
    path: Path
    settings: Record
    """All that decides the rows, apart from the input itself."""
    entry: Record
    """The input's entry in a table's record."""
    offset: int = 0
    """Where its chunks begin, in a file that holds several parts."""

    @classmethod
    def read(cls, path: Path) -> "Part | None":
        """None if the file holds no whole chunk."""
        headers = []
        with suppress(OSError), path.open("rb") as file:
            headers = [header for header, _ in _read_chunks(file)]
        return cls(path, headers[0]["settings"], headers[-1]["entry"]) if headers else None

    @classmethod
    def read_shared(cls, path: Path) -> Iterator["Part"]:
        """The whole ones in a file that `SharedFile` wrote."""
        settings, offset = None, 0
        with suppress(OSError), path.open("rb") as file:
            for header, _ in _read_chunks(file):
                settings = settings or header["settings"]
                yield cls(path, settings, header["entry"], offset)
                offset = file.tell()

    def chunks(self) -> Iterator[Columns]:
        if not (rows_left := self.entry["rows"]):
            return
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self.offset)
            for header, data in _read_chunks(file):
                rows_left -= header["rows"]
                numbers = iter(np.frombuffer(data, "<f8").reshape(-1, header["rows"]))
                yield {
                    name: next(numbers).astype(kind)
                    if isinstance(kind, str)
                    else np.array(kind, object)
                    for name, kind in header["columns"].items()
                }
                if rows_left <= 0:
                    break
        if rows_left:
            cause = "its stored rows were removed or damaged during the run; run again"
            raise InputError(self.entry["source"], cause)

    @contextmanager
    def writer(self) -> Iterator["PartWriter"]:
        """The part appears at `commit`. Until then its rows lie in a temporary file beside it."""
        temporary = self.path.with_suffix(f".{uuid.uuid4().hex[:8]}{TEMPORARY_SUFFIX}")
        with writing(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as file:
                yield PartWriter(self, file)


class PartWriter:
    def __init__(self, part: Part, file: IO[bytes]) -> None:
        self._part, self._file = part, file

    def write(self, columns: Columns, entry: Record) -> None:
        header = {"entry": entry | self._part.entry}
        if self._file.tell() == 0:
            header["settings"] = self._part.settings
        with writing(self._part.path.parent):
            write_chunk(self._file, columns, header)
            self._file.flush()

    def commit(self, entry: Record) -> None:
        self.write({}, entry)
        os.fsync(self._file.fileno())
        self._file.close()
        Path(self._file.name).replace(self._part.path)


class SharedFile:
    """Parts of one chunk each, all with the same settings. Each is committed as it is appended."""

    def __init__(self, path: Path) -> None:
        with writing(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.path, self._file = path, path.open("xb")

    def append(self, settings: Record, entry: Record, columns: Columns) -> Part:
        part = Part(self.path, settings, entry, self._file.tell())
        header = {"entry": entry} | ({} if part.offset else {"settings": settings})
        with writing(self.path.parent):
            write_chunk(self._file, columns, header)
            self._file.flush()  # tracking a photo again takes less time than waiting for the disk
        return part

    def close(self) -> None:
        with suppress(OSError):  # a failure to write has been raised already
            self._file.close()


def write_chunk(file: IO[bytes], columns: Columns, header: Record) -> None:
    kinds = {n: c.tolist() if c.dtype == object else c.dtype.char for n, c in columns.items()}
    data = np.array([c for c in columns.values() if c.dtype != object], "<f8").tobytes()
    rows = len(next(iter(columns.values()), ()))
    line = json.dumps(header | {"rows": rows, "bytes": len(data), "columns": kinds})
    file.write(line.encode() + b"\n" + data)


def _read_chunks(file: IO[bytes]) -> Iterator[tuple[Record, bytes]]:
    """Up to the first that is not whole."""
    with suppress(KeyError, TypeError, ValueError):
        for header in map(json.loads, file):
            if len(data := file.read(header["bytes"])) < header["bytes"]:
                return
            yield header, data
