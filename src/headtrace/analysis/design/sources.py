"""Matching the rows of a hand-made table, such as the segments, to recordings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import partial
from pathlib import PureWindowsPath

import pandas as pd

from headtrace.errors import InputError
from headtrace.text import listing

TRACKING_MARK = "t[0-9a-f]{10}"
"""What `review` writes beside each row; see `tracking_marks.py`."""

_DESCRIPTIONS = r"group|notes?|comments?"
"""Columns that never pick a recording, even if the groups are A and B and so are the videos."""
_REMARKS = r"notes?|comments?|remarks?"
"""Columns that are no covariates."""


class RowsBySource:
    """A row names a recording by the end of its path, or has no `source` and is for them all."""

    def __init__(self, table: pd.DataFrame, name: str, is_verbatim: bool = False) -> None:
        """`table` is from `read_typed`. It `is_verbatim` if we wrote its sources, each in full."""
        self._is_verbatim = is_verbatim
        self._name, self._headings = name, table.attrs["headings"]
        self._rows: dict[str, list[int]] = defaultdict(list)
        self._spellings: dict[str, str] = {}
        for position, source in enumerate(table["source"].fillna("")):
            self._rows[key := _key(source)].append(position)
            self._spellings[key] = source
        self._owners: dict[str, str] = {}
        self.recordings = 0
        # If rows have no source, an unrecognised column may be the source under another heading.
        shared = table[table["source"].isna()].dropna(axis="columns")
        self._extra_columns = {
            str(heading): set(map(_key, cells.unique()))
            for heading, cells in shared.items()
            if len(cells)
            and heading not in self._headings
            and not re.fullmatch(_DESCRIPTIONS, str(heading))
        }
        self._naming: dict[str, str] = {}
        self.shared = shared
        """The rows that are for every recording."""

    @property
    def extra_columns(self) -> list[str]:
        """Those of `shared` that may be the source, with the fewest values first."""
        return sorted(self._extra_columns, key=lambda column: len(self._extra_columns[column]))

    def take(self, source: str, *aliases: str) -> list[int]:
        """The positions of the rows for one recording."""
        keys = {key for name in (source, *aliases) for key in _endings(name)}
        if self._is_verbatim and _key(source) in self._rows:
            keys = {_key(source)}
        found = list(self._rows.get("", []))
        for key in keys & self._rows.keys():
            if self._owners.setdefault(key, source) != source:
                cause = f"{self._spellings[key]!r} fits both {self._owners[key]} and {source}"
                raise InputError(self._name, f"source {cause}; give more of its path")
            found += self._rows[key]
        self.recordings += 1
        keys |= {part for name in (source, *aliases) for part in _parts(name)[-2:-1]}
        self._naming |= {
            column: source for column, cells in self._extra_columns.items() if cells & keys
        }
        return found

    def finish(self) -> list[str]:
        """Once every recording has taken its rows: notes, or an error if the table is misread."""
        for column, source in self._naming.items():
            if self.recordings > 1 or len(self._extra_columns[column]) > 1:
                cause = f"the column {column} names a recording, {source}"
                raise InputError(self._name, f"{cause}; call it source, or remove it")
        unused = [self._spellings[key] for key in self._rows if key and key not in self._owners]
        if not unused:
            return []
        cause = f"no recording is named {listing(unused)}"
        if self._headings["source"] != "source":
            cause += f" (the column {self._headings['source']} is taken as the source)"
        if len(unused) == len(self._rows):
            raise InputError(self._name, cause)
        return [f"{self._name}: {cause}."]


def covariates_in(further: pd.DataFrame, ignored: Container[str] = ()) -> list[dict[str, str]]:
    """What each row has in those of a typed table's further columns that are covariates."""
    names = [n for n in map(str, further) if not (n in ignored or re.fullmatch(_REMARKS, n))]
    names = [name for name in names if not further[name].str.fullmatch(TRACKING_MARK).any()]
    rows = further[names].fillna("").map(partial(unicodedata.normalize, "NFC")).to_numpy().tolist()
    return [{n: v for n, v in zip(names, row, strict=True) if v} for row in rows]


def goes_by(source: str, name: str) -> bool:
    """Whether a row with this name would be for that recording."""
    return _key(name) in _endings(source)


def _parts(path: str) -> tuple[str, ...]:
    """The parts of a path, normalised for slashes, letter case and Unicode form."""
    return PureWindowsPath(unicodedata.normalize("NFKC", path.casefold())).parts


def _key(path: str) -> str:
    return "/".join(_parts(path))


def _endings(path: str) -> Iterator[str]:
    """`a/b.mp4` goes by `a/b.mp4`, `a/b`, `b.mp4` and `b`."""
    if parts := _parts(path):
        for last in (parts[-1], PureWindowsPath(parts[-1]).stem):
            yield from ("/".join([*parts[i:-1], last]) for i in range(len(parts)))
