"""Oliu's comparison: trains and tests the four methods, and draws the plots of docs/sdm.md.

python benchmarks/sdm_paper.py --lfpw LFPW --aflw AFLW21 --pointing POINTING04 -o DIR

LFPW and AFLW21 each hold `trainset/` and `testset/`, of photos with `.pts` files.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from headtrace.assets.shape_model import read_shape_model
from headtrace.benchmark.landmarks.report import draw_curves
from headtrace.benchmark.landmarks.run import score_landmarks, write_landmark_results
from headtrace.benchmark.metrics import pose_errors
from headtrace.datasets.landmark_sets import read_landmark_set
from headtrace.datasets.recognise import read_dataset
from headtrace.detection import load_detector
from headtrace.detection.search import detect_all
from headtrace.estimators import load_estimator
from headtrace.geometry.alignment_3d import Aligner
from headtrace.geometry.camera import Camera
from headtrace.geometry.regions import region_from_pixels, regions_from_boxes, scaled
from headtrace.labelled.matching import detected_regions, labelled_face, labelled_frames, nmed
from headtrace.landmarkers.sdm.cascade import CROP_PX, MARGIN
from headtrace.landmarkers.sdm.landmarker import Sdm, write_sdm
from headtrace.media.photo import read_photo
from headtrace.reports.page import COLOURS, plotting
from headtrace.tracking.stills import settle
from headtrace.training.sdm.examples import cut_examples
from headtrace.training.sdm.run import fit_cascade, fit_sdm
from headtrace.training.sdm.settings import METHODS, SdmSettings

NAMES = {
    "sdm": "SDM",
    "sdm-parametric": "Parametric",
    "sdm+orthographic": "3D alignment",
    "sdm-3d": "3D regression",
}
PAPER = {"LFPW": (0.0763, 0.0774, 0.1235, 0.1229), "AFLW": (0.0973, 0.0928, 0.1340, 0.1387)}
FEWER_AUGMENTATIONS = (1, 2, 4)
STARTS = (1, 3, 5, 9)
VARIANTS = {
    "default": {},
    "the paper's descriptor": {"descriptor": "paper"},
    "joint PCA, 98%": {"feature_variance": 0.98},
}


class Trials:
    """The test faces in the detector's boxes, for one fit each with no second crop."""

    def __init__(self, dataset, scheme):
        self.scheme, self.aligner = scheme, Aligner(read_shape_model()[0], scheme)
        self.greys, truth = [], []
        for rows, shot in labelled_frames(dataset):
            points_px = dataset.samples.points_px[rows]
            regions = detected_regions(shot.picture, load_detector(), points_px)
            labelled = regions_from_boxes(dataset.samples.boxes_px[rows])
            regions = np.where(np.isnan(regions), labelled, regions)
            crops = scaled(regions, MARGIN)
            self.greys += [shot.picture.crop_grey(crop, CROP_PX)[..., 0] for crop in crops]
            truth.append(region_from_pixels(points_px, regions))
        self.truth = np.concatenate(truth)

    def errors(self, cascade, starts=1):
        """The mean NMED of the cascade's method; of plain SDM, that of 3D alignment too."""
        fits = [cascade.fit(cascade.descriptor.prepare(grey), starts) for grey in self.greys]
        name = cascade.representation.name
        found = {name: cascade.representation.points(np.concatenate(fits))}
        if name == "sdm":
            found["sdm+orthographic"] = self.aligner.fitted_points(found[name])
        return {NAMES[k]: nmed(v, self.truth, self.scheme).mean() for k, v in found.items()}


def study(name, folder, output):
    """The trained landmarkers, their results, and their NMED as each setting varies."""
    settings, test = SdmSettings(), read_landmark_set(folder, "testing")
    examples = cut_examples(read_landmark_set(folder, "training"), settings)
    crops, landmarkers, rows = Trials(test, examples.scheme), {}, []

    def measure(varied, value, cascade, starts=1):
        rows.extend((name, varied, value, *pair) for pair in crops.errors(cascade, starts).items())

    for method in METHODS:
        chosen, start = replace(settings, method=method), time.process_time()
        model = fit_sdm(examples, chosen)
        cascade = model.cascade
        size = f"{len(cascade.start)} parameters, {len(cascade.steps)} steps"
        print(f"{name} {method}: {size}, {time.process_time() - start:.0f} s of CPU", flush=True)
        write_sdm(output / name / f"{method}.npz", model)
        landmarkers[method] = Sdm(model)
        for steps in range(1, len(cascade.steps) + 1):
            measure("steps", steps, replace(cascade, steps=cascade.steps[:steps]))
        for starts in STARTS:
            measure("starts", starts, cascade, starts)
        for count in FEWER_AUGMENTATIONS:
            fewer, _ = fit_cascade(examples.with_augmentations(count), chosen)
            measure("augmentations", count, fewer)
        measure("augmentations", settings.augmentations, cascade)
    for variant, changes in VARIANTS.items() if name == "LFPW" else ():
        cascade, _ = fit_cascade(examples.with_augmentations(4), replace(settings, **changes))
        measure("variant", variant, cascade)

    results = score_landmarks(test, None, list(landmarkers.values()), ["orthographic"])
    results = replace(results, methods={NAMES[key]: results.methods[key] for key in NAMES})
    write_landmark_results(results, output / name)
    sweeps = pd.DataFrame(rows, columns=["set", "varied", "value", "method", "nmed"])
    sweeps.to_csv(output / name / "sweeps.csv", index=False)
    print(name, results.summary().assign(Paper=PAPER[name]).to_string(index=False), sep="\n")
    print(*results.notes, results.comparisons.to_string(index=False), sep="\n", flush=True)
    return landmarkers, results, sweeps


def pose_grid(folder, methods):
    """A row for each photo and method: the angle between the nose's direction and its label."""
    dataset = read_dataset(folder)
    samples, rotations = dataset.samples, {name: [] for name in methods}
    for source, box_px in zip(samples.sources, samples.boxes_px, strict=True):
        picture = read_photo(dataset.root / source).picture
        camera = Camera.guess(picture.width_px, picture.height_px)
        regions = detect_all(picture, load_detector()).regions
        boxes_px = np.hstack([regions[:, :2] - regions[:, 2:3] / 2, regions[:, [2, 2]]])
        regions = regions[labelled_face(box_px, boxes_px)]
        regions = regions if len(regions) else regions_from_boxes(box_px[None])
        for name, (landmarker, estimator) in methods.items():
            poses = estimator.estimate(settle(picture, landmarker, regions), camera)
            rotations[name].append(poses.rotations[0])
    errors = {
        name: pose_errors(np.array(found), samples.angles_deg, dataset.convention).geodesic_deg
        for name, found in rotations.items()
    }
    return pd.DataFrame(
        {"yaw": samples.angles_deg[:, 0], "pitch": samples.angles_deg[:, 1]} | errors
    )


def plot_sweeps(sweeps, path):
    with plotting(11, 6) as figure:
        panels = figure.subplots(len(PAPER), 3, sharey="row")
        for row, name in zip(panels, PAPER, strict=True):
            for panel, varied in zip(row, ("steps", "augmentations", "starts"), strict=True):
                part = sweeps[(sweeps["set"] == name) & (sweeps["varied"] == varied)]
                for colour, method in zip(COLOURS, NAMES.values(), strict=False):
                    line = part[part["method"] == method]
                    values = line["value"].astype(int)
                    panel.plot(values, line["nmed"], ".-", color=colour, label=method)
                panel.set(xlabel=varied, xticks=part["value"].astype(int).unique())
            row[0].set_ylabel(f"mean NMED on {name}")
        panels[0, 2].legend(frameon=False)
        figure.savefig(path, dpi=90)


def plot_curves(results, path):
    with plotting(11, 3.8) as figure:
        for panel, (name, scored) in zip(figure.subplots(1, 2), results.items(), strict=True):
            draw_curves(panel, scored.errors(), name)
        figure.savefig(path, dpi=90)


def plot_pose_grid(errors, path):
    means = errors.groupby(["pitch", "yaw"]).mean()
    with plotting(11, 7.4) as figure:
        panels = figure.subplots(2, 2)
        for panel, name in zip(panels.flat, means, strict=True):
            grid = means[name].unstack().iloc[::-1]
            image = panel.imshow(grid, cmap="viridis", vmin=0, vmax=70, aspect="auto")
            for (row, column), value in np.ndenumerate(grid):
                if np.isfinite(value):
                    colour = "white" if value < 40 else "black"
                    panel.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour)
            panel.set_xticks(range(grid.shape[1]), grid.columns.astype(int))
            panel.set_yticks(range(grid.shape[0]), grid.index.astype(int))
            panel.set(title=name, xlabel="labelled yaw (°)", ylabel="labelled pitch (°)")
            panel.grid(visible=False)
        figure.colorbar(image, ax=panels, label="mean error of the nose's direction (°)", aspect=40)
        figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lfpw", "aflw", "pointing"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    given = parser.parse_args()
    output = given.output
    studies = Parallel(2)(
        delayed(study)(name, folder, output)
        for name, folder in zip(PAPER, (given.lfpw, given.aflw), strict=True)
    )
    trained, results, parts = (dict(zip(PAPER, c, strict=True)) for c in zip(*studies, strict=True))
    sweeps = pd.concat(parts.values())
    print(sweeps[sweeps["varied"] == "variant"].to_string(index=False))
    plot_sweeps(sweeps, output / "sdm-sweeps.png")
    plot_curves(results, output / "sdm-curves.png")

    methods = {}
    for name, models in trained.items():
        methods[f"3D alignment, trained on {name}"] = models["sdm"], load_estimator("orthographic")
        methods[f"3D regression, trained on {name}"] = models["sdm-3d"], load_estimator("builtin")
    errors = pose_grid(given.pointing, methods)
    errors.to_csv(output / "pointing04.csv", index=False)
    is_near = (errors[["yaw", "pitch"]].abs() <= 30).all(axis=1)
    means = {"all": errors[[*methods]].mean(), "within 30°": errors[is_near][[*methods]].mean()}
    print(pd.DataFrame(means).round(1).to_string())
    plot_pose_grid(errors, output / "sdm-pointing04.png")


if __name__ == "__main__":
    main()
