"""The analysis as functions of a pose table. `analyze` runs the same `Study`, and writes files.

Each function takes any number of sources and faces, leaves its input unchanged, and lists what it
left out in the result's `attrs["notes"]`. `people` names, merges and drops ids, as in `analyze`.
`settings` are those of `Settings`.
"""

# Its modules import `scipy` whole, which loads each part on first use. So `review` shows a
# recording before it has loaded them.

from typing import Unpack

import pandas as pd

from headtrace.analysis.gestures.model import GestureModel
from headtrace.analysis.recording import checked_poses, is_video, split_by_source
from headtrace.analysis.settings import SettingKeywords, Settings
from headtrace.analysis.study import Study
from headtrace.errors import InputError
from headtrace.files import AnyPath
from headtrace.tables.pose_table import ANGLE_COLUMNS
from headtrace.tables.record import entries_of

__all__ = ["compute_kinematics", "compute_synchrony", "detect_events", "filter_poses", "pool_study"]


def filter_poses(
    poses: pd.DataFrame,
    segments: pd.DataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    **settings: Unpack[SettingKeywords],
) -> pd.DataFrame:
    """`poses` row for row, with angles zeroed at the neutral pose and low-pass filtered, or NaN."""
    angles = _run("angles", poses, segments, settings, people).reindex(range(len(poses)))
    filtered = poses.assign(**{name: angles[name].to_numpy(float) for name in ANGLE_COLUMNS})
    filtered.attrs |= angles.attrs
    return filtered


def compute_kinematics(
    poses: pd.DataFrame,
    segments: pd.DataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    **settings: Unpack[SettingKeywords],
) -> pd.DataFrame:
    """Mean, range, RMS displacement and RMS velocity: a row for each face and segment."""
    return _run("summary", poses, segments, settings, people)


def detect_events(
    poses: pd.DataFrame,
    segments: pd.DataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    targets: pd.DataFrame | None = None,
    gestures: AnyPath | GestureModel | None = None,
    **settings: Unpack[SettingKeywords],
) -> pd.DataFrame:
    """A row for each gesture, blink or other event. Speaking is from the lips alone."""
    return _run("events", poses, segments, settings, people, targets=targets, gestures=gestures)


def compute_synchrony(
    poses: pd.DataFrame,
    segments: pd.DataFrame | None = None,
    *,
    pair: bool = False,
    people: pd.DataFrame | None = None,
    **settings: Unpack[SettingKeywords],
) -> pd.DataFrame:
    """A row for each pair of faces and segment. `pair` compares two sources that share a clock."""
    return _run("synchrony", poses, segments, settings, people, pair)


def pool_study(
    poses: pd.DataFrame,
    segments: pd.DataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    **settings: Unpack[SettingKeywords],
) -> pd.DataFrame:
    """A row for each person and label of a segment, pooled by the time seen."""
    return _run("study", poses, segments, settings, people)


def _run(
    table: str,
    poses: pd.DataFrame,
    segments: pd.DataFrame | None,
    settings: SettingKeywords,
    people: pd.DataFrame | None,
    pair: bool = False,
    targets: pd.DataFrame | None = None,
    gestures: AnyPath | GestureModel | None = None,
) -> pd.DataFrame:
    tables = {table, "events"} if table == "study" else {table}
    study = Study(Settings(**settings), segments, pair, tables, people, None, targets, gestures)
    entries, options = entries_of(poses.attrs), poses.attrs.get("options")
    for source, rows in split_by_source(checked_poses(poses, "poses"), "poses"):
        if is_video(rows):
            study.add(study.prepare(rows, source, entries.get(source, {}), options=options).run())
        else:
            study.notes.append(f"{source}: Left out, as a still.")
    if not study.spans:
        raise InputError("poses", "holds only stills, or has no time_s")
    study.finish()
    result = study.table(table)
    result.attrs["notes"] = study.notes
    return result
