"""How long HPFL takes to predict, beside scikit-learn.

python benchmarks/hpfl_speed.py SYLAHP_FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np

from headtrace import HPFL, read_dataset

PREDICTED = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sylahp", type=Path, help="the output of `headtrace synth sylahp`")
    parser.add_argument("--noise-px", type=float, default=1.0, help="added to its exact landmarks")
    arguments = parser.parse_args()
    samples = read_dataset(arguments.sylahp).samples
    rng = np.random.default_rng(0)
    points_px = samples.points_px + rng.normal(0, arguments.noise_px, samples.points_px.shape)

    hpfl = HPFL().fit(points_px, samples.angles_deg, samples.subjects)

    batch_px = rng.permutation(points_px)[:PREDICTED]
    features = hpfl.transform(batch_px)
    start = time.perf_counter()
    ours_deg = hpfl.predict(batch_px)  # from pixels, where scikit-learn is handed its features
    middle = time.perf_counter()
    theirs_deg = np.column_stack([svr.predict(features) for svr in hpfl.svrs_])
    ours_s, theirs_s = middle - start, time.perf_counter() - middle
    print(
        f"Predicting {len(batch_px):,} with {len(hpfl.model_.support):,} support vectors: "
        f"{ours_s:.2f} s, against {theirs_s:.2f} s for SVR.predict: {theirs_s / ours_s:.1f} times "
        f"as fast, and at most {np.abs(ours_deg - theirs_deg).max():.0e}° apart"
    )


if __name__ == "__main__":
    main()
