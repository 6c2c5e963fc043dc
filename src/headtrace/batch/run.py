"""Videos, photos and folders in; the pose table out, in memory or in files."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from headtrace.batch.dispatch import Dispatch
from headtrace.batch.plan import find_inputs, plan_tables, tasks_for
from headtrace.batch.task import Outcome, Task
from headtrace.batch.tracking import TrackPipeline
from headtrace.errors import ClusterError, InputError, UsageError
from headtrace.files import AnyPath, OutputError, refuse_to_replace, writing
from headtrace.media.discovery import looks_like_frames
from headtrace.pipeline.options import TrackKeywords, TrackOptions
from headtrace.pipeline.pipeline import Pipeline
from headtrace.progress import OnProgress, silent
from headtrace.results.lock import locked
from headtrace.results.output import TableOutput, TablePlan
from headtrace.results.staging import Staging, tables_with_journals
from headtrace.results.summary import TrackSummary
from headtrace.tables.pose_table import PARTIAL_COLUMN, POSE_COLUMNS
from headtrace.tables.record import as_attrs, is_parquet, new_record, record_path
from headtrace.tables.writer import COUNT_COLUMNS, STANDARD_OUTPUT, Columns, CsvWriter, joined
from headtrace.workers.pool import Workers

if TYPE_CHECKING:
    import pandas as pd


def track(
    inputs: AnyPath | Iterable[AnyPath],
    *,
    skip_failures: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = silent,
    **options: Unpack[TrackKeywords],
) -> "pd.DataFrame":
    """The pose table of videos, photos or folders. Its `attrs` say how it was made.

    An input that cannot be read whole raises `InputError`. With `skip_failures` it gives a warning
    instead, and the table has what could be read. `options` are those of `TrackOptions`.
    """
    import pandas as pd  # slow to import, and the command does without it

    workers, choices = Workers(jobs, scheduler), TrackOptions(**options)
    found, pipeline = find_inputs(inputs, choices.fps is not None), Pipeline(choices)

    def fail(error: InputError) -> None:
        if not skip_failures:
            raise error
        warnings.warn(str(error), stacklevel=3)

    for error in found.failures:
        fail(error)
    chunks: list[Columns] = []
    entries = []
    dispatch = Dispatch(pipeline, tasks_for(dict.fromkeys(found.places)), workers, on_progress)
    with closing(dispatch.to_stream(chunks.append)) as outcomes:
        for outcome in outcomes:
            entries.append(outcome.entry())
            if outcome.error:
                fail(outcome.error)
    table = pd.DataFrame(joined(chunks)) if chunks else pd.DataFrame(columns=POSE_COLUMNS)
    table = table.astype(
        {c: "Int64" for c in COUNT_COLUMNS if c in table and table[c].dtype == float}
    ).copy()  # in one block again, or pandas warns whoever adds a column
    if partial := {entry["source"] for entry in entries if entry["status"] == "partial"}:
        is_partial = table["source"].isin(partial) if "source" in table else True
        table[PARTIAL_COLUMN] = pd.Series(is_partial, table.index).astype(int)
    is_complete = not found.failures and all(entry["status"] == "ok" for entry in entries)
    table.attrs = as_attrs(new_record(**pipeline.record, complete=is_complete, inputs=entries))
    return table


def track_to_files(
    inputs: AnyPath | Iterable[AnyPath],
    output: AnyPath,
    *,
    overlay: bool = False,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = silent,
    **options: Unpack[TrackKeywords],
) -> TrackSummary:
    """What `headtrace track` does. Rows wait on disk, so length costs no memory.

    `output` is a `.csv` or `.parquet` name, `-`, or a folder. What an earlier run finished there is
    kept, unless `force` is set; a table that was edited is then set aside.
    All cores are used where that is quicker, unless `jobs` says how many,
    or `scheduler` gives the address of a Dask cluster.
    Inputs that fail are listed in the summary. Ctrl-C keeps what is done, and is then raised.
    """
    workers, choices = Workers(jobs, scheduler), TrackOptions(**options)
    found = find_inputs(inputs, choices.fps is not None)
    summary = TrackSummary(failures=list(found.failures))
    summary.has_frames = choices.fps is None and looks_like_frames(found.from_folders)
    if str(output) == STANDARD_OUTPUT:
        if overlay:
            raise UsageError("an overlay needs a place: give a table's name or a folder as output")
        tasks = tasks_for(dict.fromkeys(found.places))
        _print_rows(Dispatch(Pipeline(choices), tasks, workers, on_progress), summary)
        return summary
    plans = plan_tables(found, output, overlay)
    written = [path for plan in plans for path in _paths_written(plan)]
    read = [
        *found.places,
        choices.calibration,
        choices.detector,
        choices.landmarker,
        choices.estimator,
    ]
    refuse_to_replace([path for path in read if isinstance(path, str | Path)], written)
    if not plans:
        return summary
    with ExitStack() as stack:
        folder = Path(output) if plans[0].is_auto_named else Path(output).parent
        run_folder = stack.enter_context(locked(written, folder))
        pipeline = Pipeline(choices)
        if plans[0].is_auto_named:
            _sweep(folder, plans, summary)
        tasks, tables = _prepare(plans, pipeline, force, summary, stack)
        outcomes = Dispatch(pipeline, tasks, workers, on_progress).to_parts(run_folder)
        try:
            with closing(outcomes):
                for outcome in outcomes:
                    _count(outcome, summary)
                    table = tables[outcome.source]
                    table.add(outcome.entry(), outcome.columns)
                    if not table.pending:
                        table.finish()
        except (KeyboardInterrupt, ClusterError):
            for table in dict.fromkeys(tables.values()):
                if table.pending:
                    with suppress(InputError):  # what is committed stays for the next run
                        table.finish()
            raise
    return summary


def _prepare(
    plans: list[TablePlan],
    pipeline: TrackPipeline,
    force: bool,
    summary: TrackSummary,
    stack: ExitStack,
) -> tuple[list[Task], dict[str, TableOutput]]:
    """The tasks that are left to do, and each one's table by its source."""
    options, settings = pipeline.options, pipeline.record
    # Nothing tells whether an object of the user's own is still what it was.
    reuse = not force and pipeline.is_named
    tasks: list[Task] = []
    tables: dict[str, TableOutput] = {}
    for plan in plans:
        planned = tasks_for(plan.overlays)
        layout = {"videos": planned[0].among_videos, "source": planned[0].among_others}
        extra = {"openface_layout": layout} if options.format == "openface" else {}
        table = TableOutput(plan, settings | extra, summary)
        stack.callback(table.close)
        try:
            with writing(plan.path):
                is_needed = table.prepare(reuse, force)
        except InputError as error:
            summary.failures.append(error)
            continue
        if is_needed and not table.pending:
            table.finish()
        tasks += [
            replace(t, part=table.pending[t.source]) for t in planned if t.source in table.pending
        ]
        tables |= dict.fromkeys(table.pending, table)
    return tasks, tables


def _sweep(folder: Path, plans: list[TablePlan], summary: TrackSummary) -> None:
    """Leave no rows hidden that a killed run made for a table that is no longer planned."""
    planned = {plan.path for plan in plans}
    for place in {folder, *(path.parent for path in planned)}:
        for path in {*tables_with_journals(place)} - planned:
            with suppress(OutputError), locked([path], place):
                Staging(path).recover()
                TableOutput(TablePlan(path, {}, []), {}, summary).empty_journal()


def _print_rows(dispatch: Dispatch, summary: TrackSummary) -> None:
    writer = CsvWriter(sys.stdout.buffer)

    def write(columns: Columns) -> None:
        with writing("standard output"):
            writer.write(columns)

    with closing(dispatch.to_stream(write)) as outcomes:
        for outcome in outcomes:
            _count(outcome, summary)


def _count(outcome: Outcome, summary: TrackSummary) -> None:
    summary.frames += outcome.frames
    summary.frames_with_face += outcome.frames_with_face
    summary.failures += [outcome.error] if outcome.error else []


def _paths_written(plan: TablePlan) -> list[Path]:
    beside = [] if is_parquet(plan.path) else [record_path(plan.path)]
    return [plan.path, *beside, *filter(None, plan.overlays.values())]
