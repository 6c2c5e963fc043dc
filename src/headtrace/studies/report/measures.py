"""Each measure of `study.csv` by group and condition, with every person as a point."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from headtrace.analysis.design.segments import WHOLE
from headtrace.analysis.movement.kinematics import AXES
from headtrace.analysis.people.pooling import covariates_of
from headtrace.analysis.roles import ROLES
from headtrace.arrays import Floats
from headtrace.reports.page import COLOURS, element, folded, plotting
from headtrace.studies.report.figures import FOLDER, Figures, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CONDITIONS, MAX_GROUPS, MAX_KINDS = 12, 6, 16

MOVEMENT = {
    "rotation_velocity_rms_deg_s": "RMS speed of the head, °/s",
    "rotation_rms_deg": "RMS displacement, °",
}
_DRIVING = {"away_share": "Share of time away from the road", "perclos": "PERCLOS"}
_BY_AXIS = {
    f"{axis}_{name}": f"{axis.capitalize()}: {title}"
    for name, title in (("velocity_rms_deg_s", "RMS velocity, °/s"), ("rms_deg", "RMS, °"))
    for axis in AXES
}
_LASTING = ("speaking", "smile", "look_at", "mutual_gaze", "eyes_closed")
"""Kinds whose share of the time says more than their count."""
_MOST_JOINED = 30
_LEAST_FOR_INTERVAL = 3


def group_column(study: pd.DataFrame) -> str | None:
    """`group`; or else the first covariate that sorts the people into a few kinds."""
    people = study["person"].nunique()
    for name in sorted(covariates_of(study), key=lambda name: name != "group"):
        levels = study[name].nunique()
        is_personal = study.groupby("person")[name].nunique().max() == 1
        if levels <= MAX_GROUPS and (name == "group" or (is_personal and 1 < levels < people)):
            return name
    return None


def mean_and_interval(values: Floats) -> tuple[float, float]:
    """Of one value for each person: the mean, and half of its 95% t interval."""
    if (count := len(values)) < _LEAST_FOR_INTERVAL:
        return values.mean(), np.nan
    return values.mean(), scipy.special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5


def measure_plots(study: pd.DataFrame, kinds: list[str], figures: Figures) -> str:
    if (study := study[study["seen_s"] > 0]).empty:
        return element("p", "Nobody is seen.")
    by, labels = group_column(study), study["segment"].unique()
    counts = study["segment"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    conditions = [label for label in labels if label in counts.index[: MAX_CONDITIONS + 1]]
    conditions = [label for label in conditions if label != WHOLE] or [WHOLE]
    study = study[study["segment"].isin(conditions)]
    groups = study[by].astype("string").fillna("not given") if by else pd.Series("", study.index)

    def plots(titles: dict[str, str]) -> str:
        drawn = [
            _plot(study[["person", "segment", name]], groups, conditions, title, figures)
            for name, title in titles.items()
            if name in study and study[name].fillna(0).any()
        ]
        return f'<div class="plots{" wide" * (len(conditions) > 6)}">{"".join(drawn)}</div>'

    main = MOVEMENT | _DRIVING
    for kind in kinds[:MAX_KINDS]:
        words = kind.replace("_", " ").capitalize()
        if kind in _LASTING:
            main[f"{kind}_share"] = f"{words}: share of the time"
        else:
            main[f"{kind}_per_min"] = f"{words}: events a minute"
    names = ("rotation_velocity_rms_deg_s", "nod_per_min", "shake_per_min")
    by_role = {f"{n}_{role}": f"{main[n]}, while {role}" for n in names for role in ROLES}
    text = (
        f"Each point is a person{f', coloured by {by}' * bool(by)}. A dash is the mean of three or "
        "more, and a bar its 95% interval. Bars take the people as independent, which partners "
        f"are not, and are no test. The numbers are in study.csv, and the figures in {FOLDER}/. "
        "A measure that is 0 or unknown for everyone is not drawn."
    )
    if len(labels) > MAX_CONDITIONS + 1:
        text += f" Only the {MAX_CONDITIONS} commonest of {len(labels) - 1:,} conditions are drawn."
    parts = [element("p", text), plots(main), folded("By axis", plots(_BY_AXIS))]
    if study["speaking_s"].fillna(0).any():
        parts.append(folded("While speaking and listening", plots(by_role)))
    return "".join(parts)


def _plot(
    rows: pd.DataFrame, groups: pd.Series, conditions: list[str], title: str, figures: Figures
) -> str:
    name, names = rows.columns[-1], sorted(groups.unique())
    width_in, spacing = 10 if len(conditions) > 6 else 5, 0.8 / len(names)
    with plotting(width_in, 3) as figure:
        # A fixed layout, since a computed one takes longer than all the drawing.
        figure.set_layout_engine("none")
        left = 0.6 / width_in
        axes = figure.add_axes((left, 0.15, 0.99 - left, 0.68 if any(names) else 0.75))
        for number, (group, colour) in enumerate(zip(names, cycle(COLOURS))):
            values = rows[groups == group].pivot(index="person", columns="segment", values=name)
            values = values.reindex(columns=conditions).astype(float).dropna(how="all")
            places = np.arange(len(conditions)) + (number - (len(names) - 1) / 2) * spacing
            _draw_group(axes, values.to_numpy(), places, spacing, colour, rows["person"].nunique())
            axes.plot([], [], "o", color=colour, label=f" {short(group, 14)} ({len(values)})")
        letters = 11 * width_in // len(conditions)
        shown = ["Whole recordings" if c == WHOLE else short(c, letters, 2) for c in conditions]
        axes.set_xticks(range(len(conditions)), shown)
        axes.set_xlim(-0.5, len(conditions) - 0.5)
        axes.set_ylim(-0.03 * axes.dataLim.ymax, 1.08 * axes.dataLim.ymax)
        axes.locator_params("y", nbins=5)
        axes.grid(False, axis="x")
        figure.text(0.01, 0.98, short(title, 60), va="top", weight="bold")
        if any(names):
            style = {"frameon": False, "handletextpad": -0.4, "columnspacing": 0.3, "fontsize": 9}
            axes.legend(loc=(-0.02, 1), ncols=len(names), **style)
        return figures.add(str(name), figure, f"{title}, for each person")


def _draw_group(
    axes: "Axes", values: Floats, places: Floats, spacing: float, colour: str, people: int
) -> None:
    """`values` is (people, conditions). Points lie left of each place, and the mean right of it."""
    across = places + spacing * (0.45 * (np.arange(len(values))[:, None] * 0.618 % 1) - 0.35)
    is_few = people <= _MOST_JOINED
    if is_few:
        gap = np.full((len(values), 1), np.nan)
        lines = np.hstack([across, gap]).ravel(), np.hstack([values, gap]).ravel()
        axes.plot(*lines, color=colour, alpha=0.2, linewidth=0.7)
    size = 4.5 if is_few else 2.8
    axes.plot(across.ravel(), values.ravel(), "o", color=colour, alpha=0.6, ms=size, mew=0)
    for place, column in zip(places + 0.25 * spacing, values.T, strict=True):
        if len(known := column[~np.isnan(column)]) >= _LEAST_FOR_INTERVAL:
            mean, half = mean_and_interval(known)
            axes.plot([place] * 2, [mean - half, mean + half], color=colour, linewidth=2.5)
            axes.plot(place, mean, "_", color="black", ms=9)
