"""One pose table through a run: which inputs it still needs, and its assembly from their parts."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from headtrace.errors import InputError
from headtrace.files import file_identity
from headtrace.media.discovery import natural_key
from headtrace.results.inputs import (
    file_stat,
    input_path,
    irreplaceable,
    keys_of_new,
    recording_keys,
)
from headtrace.results.journal import Journal
from headtrace.results.parts import Part
from headtrace.results.save import NotReplacedError, check_place, place
from headtrace.results.saved import SavedTable
from headtrace.results.staging import Staging
from headtrace.results.summary import TrackSummary
from headtrace.tables.pose_table import PARTIAL_COLUMN
from headtrace.tables.record import PARTIAL_MARK, Record, marked, new_record
from headtrace.tables.writer import Columns, joined

_CHUNK_ROWS = 64


@dataclass(frozen=True)
class TablePlan:
    path: Path
    overlays: dict[str, Path | None]
    """For each of its inputs, in order."""
    input_folders: list[Path]
    """Resolved. An input that has left one of these keeps its rows."""
    is_auto_named: bool = False
    """Whether we chose its name, rather than the user."""


class TableOutput:
    """Call `prepare`, `add` each input that it asks for, then `finish`; and always `close`."""

    def __init__(self, plan: TablePlan, settings: Record, summary: TrackSummary) -> None:
        self._plan, self._settings, self._summary = plan, settings, summary
        self._partial_path = marked(plan.path, PARTIAL_MARK)
        self._folder, self._journal = plan.path.parent.resolve(), Journal(plan.path, settings)
        # Taken before reading, so that a file which changes meanwhile is tracked again.
        self._files = {source: file_stat(Path(source), self._folder) for source in plan.overlays}
        self._parts: dict[str, Part] = {}
        self._gone: dict[str, Part] = {}
        self._force, self._kept_count = False, 0
        self.pending: dict[str, Part] = {}
        """For each input that is still to be tracked, the part that it is to write."""

    def prepare(self, reuse: bool, force: bool) -> bool:
        """Whether the table must be written. Raises if that would replace what it must not."""
        self._force = force
        Staging(self._plan.path).recover()
        self._journal.drop_temporary()
        table, partial = SavedTable(self._plan.path), SavedTable(self._partial_path)
        if reuse and self._is_up_to_date(table):
            self._summary.up_to_date.append(table.path)
            self._summary.edited += [table.path] * table.is_edited
            self._summary.inputs_gone += [e["source"] for e in self._gone_among(table.entries)]
            self.empty_journal()
            return False
        self._check_place(table, partial)
        if reuse:
            unplaced = map(SavedTable, _fallback_tables(table.path))
            self._take_earlier(
                [s for s in (table, partial, *unplaced) if s.has_settings(self._settings)]
            )
        for source, overlay in self._plan.overlays.items():
            if source not in self._parts:
                entry = {"file": self._files[source], "overlay": overlay and overlay.name}
                self.pending[source] = self._journal.new_part({"source": source, **entry})
        self._kept_count = len(self._parts)
        self._summary.inputs_kept += self._kept_count
        return True

    def add(self, entry: Record, columns: Columns | None = None) -> None:
        """An input has been tracked, well or not. Give its rows, unless its part is committed."""
        source = entry["source"]
        part = replace(self.pending[source], entry=entry | self.pending[source].entry)
        self._parts[source] = self._journal.commit(part.entry, columns) if columns else part
        del self.pending[source]

    def finish(self) -> None:
        """Assemble the table: a partial one if the run was stopped with inputs still pending."""
        if self.pending and not self._take_stopped():
            return
        is_stopped = bool(self.pending)
        parts = [self._parts[source] for source in self._plan.overlays if source in self._parts]
        gone = self._still_gone([part.entry for part in parts])
        parts = [*gone, *parts]
        entries = [part.entry for part in parts]
        if not any(entry["rows"] for entry in entries):
            return
        path = (
            self._partial_path
            if is_stopped or self._needs_partial_name(entries)
            else self._plan.path
        )
        try:
            self._put_in_place(parts, path, is_stopped)
            self._summary.tables.append(path)
            self._summary.inputs_gone += [part.entry["source"] for part in gone]
        except NotReplacedError as error:
            self._summary.failures.append(error)
        self.empty_journal()

    def close(self) -> None:
        self._journal.drop_temporary()

    def _is_finished(self, entry: Record) -> bool:
        """Whether an earlier entry is the whole of one of this run's inputs, as that is now."""
        if (source := entry["source"]) not in self._files:
            return False
        overlay = self._plan.overlays[source]
        has_overlay = overlay is None or (entry.get("overlay") and overlay.exists())
        is_same = (entry.get("status"), entry.get("file")) == ("ok", self._files[source])
        return bool(is_same and has_overlay)

    def _gone_among(self, entries: list[Record]) -> list[Record]:
        """Those whose files have left the input folders."""
        return [
            entry
            for entry in entries
            if entry["source"] not in self._files
            and entry.get("frames")
            and file_stat(path := input_path(entry, self._folder), self._folder) is None
            and any(map(path.is_relative_to, self._plan.input_folders))
        ]

    def _still_gone(self, entries: list[Record]) -> list[Part]:
        """Those that have not turned up among these entries under another name."""
        earlier = SavedTable(self._plan.path).entries if self._gone else []
        moved = keys_of_new(entries, earlier, self._folder) if earlier else set()
        self._gone = {s: p for s, p in self._gone.items() if not recording_keys(p.entry) & moved}
        return [self._gone[source] for source in sorted(self._gone, key=natural_key)]

    def _is_up_to_date(self, table: SavedTable) -> bool:
        if not table.has_settings(self._settings):
            return False
        gone = {entry["source"] for entry in self._gone_among(table.entries)}
        present = [entry for entry in table.entries if entry["source"] not in gone]
        sources = [entry["source"] for entry in present]
        return sources == list(self._files) and all(map(self._is_finished, present))

    def _check_place(self, table: SavedTable, partial: SavedTable) -> None:
        check_place(table.path)
        if self._plan.is_auto_named:
            ours = {file_identity(source) for source in self._files} | {None}
            for entry in table.entries:
                if file_identity(input_path(entry, self._folder)) not in ours:
                    cause = f"holds the results of another input, {entry['source']}"
                    advice = "track both in one run or choose another output"
                    raise InputError(table.path, f"{cause}; {advice}")
        for saved in (table, partial):
            if saved.is_edited and not self._force:
                cause = "has been edited" if saved.record else "is not headtrace's, or was edited"
                advice = "choose another output, or let --force set it aside"
                raise InputError(saved.path, f"{cause}, and is not replaced; {advice}")

    def _take_earlier(self, tables: list[SavedTable]) -> None:
        """Gather the rows that earlier runs made in the same way, committed or assembled."""

        def wanted(entries: list[Record]) -> set[str]:
            useful = [*filter(self._is_finished, entries), *self._gone_among(entries)]
            return {entry["source"] for entry in useful} - self._parts.keys() - self._gone.keys()

        def take(parts: list[Part]) -> None:
            for part in parts:
                source = part.entry["source"]
                (self._parts if source in self._files else self._gone)[source] = part

        committed = [part for part in self._journal.committed() if part.settings == self._settings]
        gone = {id(entry) for entry in self._gone_among([part.entry for part in committed])}
        take(
            [part for part in committed if self._is_finished(part.entry) or id(part.entry) in gone]
        )
        for number, table in enumerate(tables):
            if (sources := wanted(table.entries)) and table.is_intact:
                take(
                    table.unpack(sources, self._settings, self._journal.temporary_path(str(number)))
                )

    def _take_stopped(self) -> bool:
        """Take what the pending inputs have written; say whether this run has added anything."""
        names = {part.path.stem: source for source, part in self.pending.items()}
        for part in (*self._journal.unfinished(), *self._journal.committed()):
            if source := names.get(part.path.name.partition(".")[0]):
                self._parts[source] = part
                if part.path == self.pending[source].path:  # committed, but not yet reported
                    del self.pending[source]
        return len(self._parts) > self._kept_count

    def _needs_partial_name(self, entries: list[Record]) -> bool:
        """Whether to name it `.partial`. A table that the user named gets a column instead."""
        statuses = {entry["status"] for entry in entries}
        if statuses == {"ok"}:
            return False
        whole = {entry["source"] for entry in entries if entry["status"] == "ok"}
        earlier = SavedTable(self._plan.path).entries
        loses_one = any(e.get("status") == "ok" and e["source"] not in whole for e in earlier)
        return loses_one or (self._plan.is_auto_named and "partial" in statuses)

    def _put_in_place(self, parts: list[Part], path: Path, is_stopped: bool) -> None:
        entries = [part.entry for part in parts]
        with Staging(self._plan.path) as staging:
            self._stage(staging, parts, path, is_stopped)
            if not self._force and SavedTable(path).is_edited:
                kept = staging.put_beside(path, "new")
                raise NotReplacedError(path, "it was edited meanwhile", kept)
            set_aside = [place(staging, path, entries)]
            partial = SavedTable(self._partial_path)
            if path != partial.path and partial.exists and (self._force or not partial.is_edited):
                with suppress(OSError):  # if it stays, it is in nobody's way
                    set_aside.append(staging.retire(partial.path, entries))
        self._summary.set_aside += filter(None, set_aside)

    def _stage(self, staging: Staging, parts: list[Part], path: Path, is_stopped: bool) -> None:
        entries = [part.entry for part in parts]
        statuses = {entry["status"] for entry in entries}
        is_complete = statuses == {"ok"} and not is_stopped
        record = new_record(**parts[0].settings, complete=is_complete, inputs=entries)
        rows = _rows(parts, "partial" in statuses and path == self._plan.path)
        staging.write(_in_larger_chunks(rows), record, path)

    def empty_journal(self) -> None:
        """Rows that no table holds and no run could make again get a table of their own first."""
        left = self._journal.committed(but=[*self._parts.values(), *self._gone.values()])
        tables = SavedTable(self._plan.path), SavedTable(self._partial_path)
        held = [entry for table in tables for entry in table.entries] if left else []
        needed = set(map(id, irreplaceable([part.entry for part in left], held, self._folder)))
        by_settings = defaultdict(list)
        for part in left:
            if id(part.entry) in needed:
                by_settings[json.dumps(part.settings, sort_keys=True)].append(part)
        for parts in by_settings.values():
            with Staging(self._plan.path) as staging:
                self._stage(staging, parts, self._partial_path, is_stopped=True)
                self._summary.set_aside.append(staging.put_beside(self._partial_path, "earlier"))
        self._journal.clear()


def _fallback_tables(table: Path) -> Iterator[Path]:
    """The tables that earlier runs made and could not put in place."""
    return takewhile(Path.exists, (marked(table, f".new-{number}") for number in count(1)))


def _rows(parts: list[Part], with_partial_column: bool) -> Iterator[Columns]:
    for part in parts:
        for columns in part.chunks():
            if with_partial_column:
                length = len(next(iter(columns.values())))
                columns[PARTIAL_COLUMN] = np.full(length, int(part.entry["status"] == "partial"))
            yield columns


def _in_larger_chunks(chunks: Iterator[Columns]) -> Iterator[Columns]:
    """Writing a photo's one row costs as much as writing twenty."""
    waiting, rows = [], 0
    for columns in chunks:
        waiting.append(columns)
        if (rows := rows + len(next(iter(columns.values())))) >= _CHUNK_ROWS:
            yield joined(waiting)
            waiting, rows = [], 0
    if waiting:
        yield joined(waiting)
