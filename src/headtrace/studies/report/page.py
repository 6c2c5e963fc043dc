"""The `report.html` of an analysis. It holds no picture of anyone."""

from typing import Any

import pandas as pd

from headtrace.analysis.events.driver import CAUTION
from headtrace.analysis.movement.kinematics import AXES
from headtrace.analysis.study import Study
from headtrace.reports.page import (
    bullets,
    element,
    folded,
    folded_record,
    page,
    table,
)
from headtrace.studies.home import without_home
from headtrace.studies.report import synchrony
from headtrace.studies.report.checks import faces_of, gathered, listed, what_to_check
from headtrace.studies.report.figures import Figures
from headtrace.studies.report.lags import study_lags
from headtrace.studies.report.measures import measure_plots
from headtrace.studies.report.methods_paragraph import methods
from headtrace.studies.report.traces import Traces
from headtrace.studies.result import Analysis

MAX_ROWS = 500
_OPEN_ROWS = 12

Layout = dict[str, tuple[str, str]]
"""For each column that is shown, its heading and its format."""

_WHEN: Layout = {
    "segment": ("Segment", "{}"),
    "start_s": ("From, s", "{:.1f}"),
    "end_s": ("To, s", "{:.1f}"),
}
_MOVEMENT = {
    "mean_deg": "Mean, °",
    "range_deg": "Range, °",
    "rms_deg": "RMS displacement, °",
    "velocity_rms_deg_s": "RMS velocity, °/s",
}
_DRIVER: Layout = {
    "away_s": ("Away, s", "{:.1f}"),
    "away_share": ("Away", "{:.1%}"),
    "long_glance_count": ("Glances of 3 s", "{}"),
    "longest_glance_s": ("Longest, s", "{:.1f}"),
    "time_sharing_count": ("10 s in 30 s", "{}"),
    "perclos": ("PERCLOS", "{:.3f}"),
    "longest_eye_closure_s": ("Longest closure, s", "{:.1f}"),
}
_QUALITY: Layout = {
    "frames": ("Frames", "{:,}"),
    "frame_rate_hz": ("Rate, Hz", "{:.1f}"),
    "gaps": ("Gaps", "{:,}"),
    "longest_gap_s": ("Longest, s", "{:.1f}"),
    "repeated_frames": ("Repeats", "{:,}"),
    "jitter_deg": ("Jitter, °", "{:.2f}"),
    "median_error_deg": ("Error, °", "{:.1f}"),
    "neutral": ("Neutral", "{}"),
    **{f"neutral_{axis}_deg": (f"{axis}, °", "{:z.1f}") for axis in AXES},
}


def analysis_files(analysis: Analysis, study: Study, traces: Traces) -> dict[str, str]:
    """The text of the page and of each figure, by file name."""
    sources, figures = list(study.spans), Figures()
    minutes = sum(span.end_s - span.start_s for span in study.spans.values()) / 60
    length = f"{minutes:,.1f} minutes" if minutes >= 2 else f"{minutes * 60:.1f} seconds"
    totals = f"{length}. Faces: {len(analysis.quality):,}. Events: {len(analysis.events):,}."
    notes = [note for note in analysis.notes if note != CAUTION]
    parts = [element("p", totals)]
    if len(sources) == 1:
        failures = [f"Not analysed: {failure}" for failure in analysis.failures]
        parts += [bullets([*failures, *notes][:MAX_ROWS])]
    else:
        parts += _overview(analysis, gathered(notes, sources), figures)
    tables = _Tables(analysis, is_study=len(sources) > 1)
    traced = [element("h2", "Traces"), traces.html(), *tables.summary(study.settings.driver)]
    paired = tables.synchrony(sources, figures)
    parts += traced + paired if len(sources) == 1 else paired + traced
    parts += [
        *tables.quality(),
        element("h2", "Methods"),
        f"<blockquote>{element('p', methods(analysis, study.settings))}</blockquote>",
        folded_record("Versions, inputs and settings", analysis.record),
    ]
    title = f"Head movement: {sources[0] if len(sources) == 1 else f'{len(sources):,} recordings'}"
    return figures.files | {"report.html": without_home(page(title, parts, traces.script()))}


def _overview(analysis: Analysis, notes: list[str], figures: Figures) -> list[str]:
    faces = faces_of(analysis)
    study = analysis.study[~analysis.study["person"].isin(faces["who"][faces["is_stray"]])]
    return [
        element("h2", "What to check"),
        what_to_check(analysis, faces, study),
        listed("Notes", notes) if notes else "",
        element("h2", f"Measures of {study['person'].nunique():,} people"),
        measure_plots(study, analysis.kinds, figures),
    ]


class _Tables:
    """The sections that list rows. In a study the long ones are folded away."""

    def __init__(self, analysis: Analysis, is_study: bool) -> None:
        self._analysis, self._is_study = analysis, is_study
        self._who: Layout = {"source": ("Recording", "{}")} if is_study else {}
        self._who |= {"face_id": ("Face", "{}"), "person": ("Person", "{}")}

    def summary(self, has_driver: bool) -> list[str]:
        summary, kinds = self._analysis.summary, self._analysis.kinds
        where = self._who | (_WHEN if summary.duplicated(["source", "face_id"]).any() else {})
        short = {name: cell for name, cell in where.items() if not name.endswith("_s")}
        counts = {f"{k}_count": (k.replace("_", " ").capitalize(), "{}") for k in kinds}
        movement = {name: (heading, "{}") for name, heading in _MOVEMENT.items()}
        parts = [
            element("h2", "Summary"),
            self._shown(summary, where | {"coverage": ("Coverage", "{:.1%}")} | counts),
            element("h3", "Movement: yaw / pitch / roll / whole rotation"),
            self._shown(_movement(summary), short | movement),
        ]
        if has_driver:
            parts += [element("h2", "Driver attention"), element("p", CAUTION)]
            parts += [self._shown(summary, short | _DRIVER)]
        return parts

    def synchrony(self, sources: list[str], figures: Figures) -> list[str]:
        analysis = self._analysis
        if analysis.synchrony.empty:
            return []
        is_across = (analysis.synchrony["source"] != analysis.synchrony["other_source"]).any()
        other: Layout = {"other_source": ("With", "{}")} if is_across else {}
        parts = [element("h2", "Synchrony")]
        parts += [study_lags(analysis, figures)] if self._is_study else []
        if len(analysis.synchrony_study):
            parts += [element("h3", "Against pairs who never met")]
            parts += [_table(analysis.synchrony_study, synchrony.STUDY), element("h3", "Each pair")]
        return [
            *parts,
            element("p", synchrony.explanation(analysis.synchrony)),
            self._shown(analysis.synchrony, self._who | other | synchrony.PAIRS),
            synchrony.lag_plots(analysis.synchrony_lags, sources, figures),
        ]

    def quality(self) -> list[str]:
        text = (
            "Jitter is the tracker's noise from frame to frame. It adds to every RMS velocity, so "
            "compare recordings whose jitter is alike. The neutral pose is in the table's angles."
        )
        rows = self._shown(self._analysis.quality, self._who | _QUALITY)
        return [element("h2", "Data quality"), element("p", text), rows]

    def _shown(self, rows: pd.DataFrame, layout: Layout) -> str:
        html, is_long = _table(rows, layout), self._is_study and len(rows) > _OPEN_ROWS
        return folded(f"Show the table ({len(rows):,} rows)", html) if is_long else html


def _table(rows: pd.DataFrame, layout: Layout) -> str:
    shown = rows.head(MAX_ROWS)
    cells = {
        heading: ["" if pd.isna(value) else form.format(value) for value in shown[name]]
        for name, (heading, form) in layout.items()
        if name in rows and rows[name].notna().any()
    }
    more = element("p", f"The first {MAX_ROWS} rows. The CSV files have them all.")
    return table(pd.DataFrame(cells)) + (more if len(rows) > MAX_ROWS else "")


def _movement(summary: pd.DataFrame) -> pd.DataFrame:
    def cell(values: Any) -> str:
        return "" if pd.isna(values[0]) else " / ".join(f"{value:z.1f}" for value in values)

    columns = {name: [f"{axis}_{name}" for axis in (*AXES, "rotation")] for name in _MOVEMENT}
    shown = summary.head(MAX_ROWS)
    cells = {name: pd.Series(map(cell, shown[c].to_numpy())) for name, c in columns.items()}
    return summary.assign(**cells)
