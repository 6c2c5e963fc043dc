"""What the report says and shows of synchrony."""

from itertools import islice

import pandas as pd

from headtrace.analysis.design.segments import WHOLE
from headtrace.analysis.settings import Settings
from headtrace.analysis.synchrony.surrogates import ALPHA, LEAST_S, SURROGATES
from headtrace.analysis.synchrony.windows import largest_lag_s
from headtrace.reports.page import COLOURS, plotting
from headtrace.studies.report.figures import Figures, short
from headtrace.studies.result import Analysis

PAIRS = {
    "other_face_id": ("Other face", "{}"),
    "other_person": ("Other person", "{}"),
    "segment": ("Segment", "{}"),
    "windows": ("Windows", "{}"),
    "peak_r": ("Peak r", "{:.2f}"),
    "lag_s": ("Lag, s", "{:+.2f}"),
    "p_value": ("p", "{:.3f}"),
    "effect_size": ("Effect size", "{:z.1f}"),
    "leader_face_id": ("Leading face", "{}"),
    "leader_person": ("Leader", "{}"),
}
STUDY = {
    "segment": ("Segment", "{}"),
    "pairs": ("Pairs", "{}"),
    "real_r": ("Their r", "{:.3f}"),
    "stranger_r": ("Strangers' r", "{:.3f}"),
    "p_value": ("p", "{:.4f}"),
    "effect_size": ("Cohen's d", "{:z.2f}"),
}

_COLUMNS, _MOST_PLOTS = 3, 6


def explanation(pairs: pd.DataFrame) -> str:
    text = "The correlation between two heads' speeds."
    if pairs["p_value"].isna().all():
        return (
            f"{text} It could not be tested against chance, which takes {LEAST_S:g} s in which "
            "both are seen moving, so draw no conclusion from it."
        )
    return (
        f"{text} At a positive lag the other face follows. Some lag is always the best, so go by "
        "p, which compares it with the same people's movements in another order. A leader is named "
        "only where a second test shows one. In the plots, a curve rises above the grey band of "
        f"chance if p is under {ALPHA:g}."
    )


def lag_plots(lags: pd.DataFrame, sources: list[str], figures: Figures) -> str:
    """Of the first few pairs, over their whole recordings."""
    keys = ["source", "face_id", "other_source", "other_face_id"]
    whole = lags[lags["segment"] == WHOLE].groupby(keys, sort=False)
    if not (curves := [curve for _, curve in islice(whole, _MOST_PLOTS)]):
        return ""
    columns = 2 if len(curves) in (2, 4) else _COLUMNS
    rows = -(-len(curves) // columns)
    with plotting(10, 2.5 * rows) as figure:
        for number, curve in enumerate(curves, 1):
            source, face_id, other, other_id = curve[keys].iloc[0]
            of = [f" of recording {1 + sources.index(name)}" for name in (source, other)]
            of = [of[0] * (source != other), of[1] * (len(sources) > 1)]
            axes, band = figure.add_subplot(rows, columns, number), curve["chance_r"]
            axes.fill_between(curve["lag_s"], -band, band, color="0.88", linewidth=0)
            axes.plot(curve["lag_s"], curve["r"], color=COLOURS[0])
            title = f"Faces {face_id}{of[0]} and {other_id}{of[1]}"
            if (names := curve[["person", "other_person"]].iloc[0]).notna().all():
                title = " and ".join(short(name, 14) for name in names)
            axes.set_title(title, fontsize="medium")
            axes.set(xlabel="Lag, s", ylabel="r")
        if whole.ngroups > _MOST_PLOTS:
            figure.suptitle(f"The first {_MOST_PLOTS} of {whole.ngroups:,} pairs", x=0, ha="left")
        return figures.add(
            "synchrony_pairs", figure, "Cross-correlation by lag, and its band of chance"
        )


def synchrony_methods(analysis: Analysis, settings: Settings) -> str:
    pairs, windows = analysis.synchrony, analysis.synchrony_windows
    window_s = (windows["end_s"] - windows["start_s"]).max() if len(windows) else settings.window_s
    lag_s = largest_lag_s(settings.max_lag_s, window_s, settings.window_s)
    text = (
        "Synchrony was the Pearson cross-correlation of angular speed in half-overlapping "
        f"windows of {window_s:.3g} s, at lags of up to {lag_s:.3g} s."
    )
    if pairs["p_value"].notna().any():
        text += (
            " For each pair, the highest cross-correlation of the locally standardised roots of "
            f"the speeds was ranked among {SURROGATES} surrogates, in which one person's movement "
            "was cut at quiet moments and shuffled. A leader was named if the correlation also "
            "differed between opposite lags, against surrogates with the roles swapped in random "
            f"blocks (both p < {ALPHA:g}, not corrected for the number of pairs or segments)."
        )
    if pairs["shared_motion"].any():
        text += (
            " Where both faces moved in the same frames, as under camera shake, only that "
            "difference was tested."
        )
    if len(analysis.synchrony_study):
        text += (
            " Across the study, real pairs were compared with pairs from different recordings, by "
            "a permutation test that exchanged partners."
        )
    return text
