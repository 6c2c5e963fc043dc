"""Several methods' landmarks on one set, and their scores: NMED, and a paired test between two.

An error is NaN where a method gave no points. Curves count that as a miss; means leave it out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from headtrace.arrays import Bools, Floats
from headtrace.benchmark.metrics import area_under_curve, intervals
from headtrace.datasets.dataset import Dataset
from headtrace.datasets.landmark_sets import points_of
from headtrace.geometry.schemes import IBUG_68, Scheme
from headtrace.labelled.matching import nmed

FAILURE_NMED = 0.15
"""A face with a larger error counts as a failure. The area under the curve ends here too."""


@dataclass(frozen=True)
class PredictedLandmarks:
    points_px: Floats
    """(n, k, 2) in the set's scheme; NaN where there are none."""
    is_found: Bools
    """Where the method itself says that it is on a face."""
    record: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class LandmarkResults:
    dataset: Dataset
    scheme: Scheme
    methods: Mapping[str, PredictedLandmarks]
    notes: tuple[str, ...]

    @property
    def subsets(self) -> dict[str, slice]:
        """Of the points. Sets and methods disagree most on where the jaw's points belong."""
        inner = {"inner-51": slice(17, None)} if self.scheme == IBUG_68 else {}
        return {"all": slice(None), **inner}

    def errors(self, subset: str = "all") -> dict[str, Floats]:
        """Each method's NMED for each face."""
        truth_px, part = points_of(self.dataset), self.subsets[subset]
        return {k: nmed(v.points_px, truth_px, self.scheme, part) for k, v in self.methods.items()}

    @cached_property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"method": name, "subset": subset, "samples": len(errors)}
            | {"answered": int(self.methods[name].is_found.sum())}
            | score(errors, self.dataset.samples.subjects)
            for subset in self.subsets
            for name, errors in self.errors(subset).items()
        )

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The paired test of each two methods, on all points."""
        return paired_tests(self.errors(), self.dataset.samples.subjects)

    def by_sample(self) -> pd.DataFrame:
        faces = {"source": self.dataset.samples.sources, "frame": self.dataset.samples.frames}
        return pd.concat(
            pd.DataFrame(
                {"method": name, **faces, "answered": self.methods[name].is_found.astype(int)}
                | {"nmed": errors.round(5)}
            )
            for name, errors in self.errors().items()
        )

    def summary(self, subset: str = "all") -> pd.DataFrame:
        """The main scores as text, for people."""
        rows = self.scores[self.scores["subset"] == subset].to_dict("records")
        return pd.DataFrame(
            {
                "Method": row["method"],
                "Answered": f"{row['answered']:,} of {row['samples']:,}",
                "NMED": f"{row['nmed']:.4f} ({row['nmed_low']:.4f} to {row['nmed_high']:.4f})",
                "Median": f"{row['median_nmed']:.4f}",
                "AUC": f"{row['auc']:.3f}",
                f"Over {FAILURE_NMED}": f"{row['failure_share']:.1%}",
            }
            for row in rows
        )


def score(errors: Floats, subjects: np.ndarray) -> dict[str, float]:
    """With a 95% interval of the mean, from resampling subjects."""
    column = pd.DataFrame({"nmed": errors})
    by_subject = column.groupby(pd.factorize(subjects)[0])
    return {
        "nmed": float(column["nmed"].mean()),
        **intervals(by_subject.sum(), by_subject.count()),
        "median_nmed": float(column["nmed"].dropna().median()),
        "auc": area_under_curve(errors, FAILURE_NMED),
        "failure_share": float(1 - (errors <= FAILURE_NMED).mean()),
    }


def paired_tests(errors: Mapping[str, Floats], subjects: np.ndarray) -> pd.DataFrame:
    """Wilcoxon's signed-rank test of each two methods, on the faces that both have points for.

    Faces of one subject are alike, so each subject counts once, by their mean. `p_holm` allows
    for the number of pairs.
    """
    people, rows = pd.factorize(subjects)[0], []
    for first, second in combinations(errors, 2):
        gaps = pd.Series(errors[first] - errors[second]).groupby(people).mean().dropna()
        p_value = scipy.stats.wilcoxon(gaps).pvalue if gaps.any() else 1.0
        rows.append((first, second, len(gaps), gaps.mean(), gaps.median(), float(p_value)))
    columns = ["first", "second", "subjects", "mean_difference", "median_difference", "p_value"]
    tests = pd.DataFrame(rows, columns=columns)
    ascending = tests["p_value"].astype(float).sort_values()
    return tests.assign(p_holm=(ascending * np.arange(len(tests), 0, -1)).cummax().clip(upper=1))
