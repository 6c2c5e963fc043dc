"""Scoring landmarkers, or anyone's predicted points, on a set of labelled landmarks."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headtrace.arrays import Floats, Ints
from headtrace.assets.registry import describe
from headtrace.benchmark.landmarks.results import LandmarkResults, PredictedLandmarks
from headtrace.benchmark.methods import method_label, unique_label
from headtrace.benchmark.predictions import match_sources
from headtrace.datasets.dataset import Dataset
from headtrace.datasets.label_schemes import checked_eye_corners, known_scheme
from headtrace.datasets.landmark_sets import points_of
from headtrace.datasets.table import frames_in, sources_in
from headtrace.detection import DEFAULT_DETECTOR, DetectorChoice
from headtrace.errors import InputError, UsageError
from headtrace.estimators import load_estimator
from headtrace.estimators.orthographic import Orthographic
from headtrace.faces import Landmarker, Landmarks
from headtrace.files import AnyPath, write_text
from headtrace.geometry.regions import boxes_around, regions_from_boxes
from headtrace.geometry.schemes import SCHEMES, Scheme, can_convert, convert
from headtrace.labelled.landmarks import Finder, parts_of
from headtrace.labelled.matching import detected_regions, labelled_face, labelled_frames
from headtrace.pipeline.options import Options
from headtrace.pipeline.pipeline import Pipeline
from headtrace.progress import OnProgress, Progress, silent
from headtrace.results.save import save_table
from headtrace.tables.landmark_reader import points_in
from headtrace.tables.reader import read_table
from headtrace.tables.record import new_record
from headtrace.tables.writer import write_table
from headtrace.tracking.stills import is_face, settle

COMPARISONS = "comparisons.csv"


def score_landmarks(
    dataset: Dataset,
    detector: DetectorChoice = None,
    landmarkers: Sequence[Any] = (),
    estimators: Sequence[Any] = (),
    predictions: Sequence[tuple[str, AnyPath]] = (),
    finder: Finder | None = None,
    eye_corners: Sequence[int] | None = None,
    on_progress: OnProgress = silent,
) -> LandmarkResults:
    """What `run_benchmark` does with a landmark set. The one estimator is `orthographic`."""
    finder = finder or Finder()
    aligners = [load_estimator(choice) for choice in estimators]
    aligner = aligners[0] if aligners and isinstance(aligners[0], Orthographic) else None
    if len(aligners) > (aligner is not None):
        raise UsageError(f"{dataset.name} has no poses; its one estimator is orthographic")
    loaded: dict[str, Pipeline[Options]] = {}
    detector = DEFAULT_DETECTOR if detector is None else detector  # all start from the same boxes
    for choice in landmarkers or [None] * bool(aligners or not predictions):
        pipeline = Pipeline(Options(detector=detector, landmarker=choice))
        loaded[unique_label(method_label(choice, pipeline.landmarker), loaded)] = pipeline
    scheme = scheme_for(dataset, [p.landmarker for p in loaded.values()], eye_corners)
    given: dict[str, PredictedLandmarks] = {}
    for name, path in predictions:
        given[unique_label(name, [*loaded, *given])] = read_predicted_points(path, dataset, scheme)
    found, undetected = run_landmarkers(dataset, scheme, loaded, aligner, finder, on_progress)

    eyes = f"{scheme.right_eye_corners} and {scheme.left_eye_corners}"
    notes = [
        f"NMED is the points' mean error over the distance between the eyes: amid {eyes}.",
        *dataset.notes,
    ]
    if loaded:
        starts = f"the detector's boxes ({undetected:,} that it missed from the labelled ones)"
        starts = starts if finder.boxes == "detected" else "the labelled boxes"
        notes.append(f"Landmarkers start from {starts}, and are scored on every face.")
    return LandmarkResults(dataset, scheme, found | given, tuple(notes))


def write_landmark_results(results: LandmarkResults, folder: Path) -> None:
    from headtrace.benchmark.landmarks.report import landmarks_page  # Matplotlib is slow to import

    record = new_record(
        data_set=results.dataset.name,
        methods={name: placed.record for name, placed in results.methods.items()},
        notes=results.notes,
    )
    save_table(results.scores.round(5), folder / "scores.csv", record)
    write_table(results.by_sample(), folder / "errors.csv")
    write_table(results.comparisons, folder / COMPARISONS)
    write_text(landmarks_page(results, record), folder / "report.html")


def scheme_for(
    dataset: Dataset, landmarkers: Sequence[Landmarker], eye_corners: Sequence[int] | None
) -> Scheme:
    """What the labels are: as the user says, a known scheme, or that of a model made for them."""
    count = points_of(dataset).shape[1]
    if eye_corners is not None:
        right, left = checked_eye_corners(eye_corners, count)
        return Scheme(f"{count}-point", count, right, left)
    own = [m.scheme for m in landmarkers if m.scheme not in SCHEMES.values()]
    for scheme in (known_scheme(points_of(dataset)), *own):
        if scheme is not None and scheme.count == count:
            return scheme
    raise UsageError(
        f"{dataset.name} has {count} points in no known scheme: score a model that was trained on "
        "them, or give --eye-corners"
    )


def run_landmarkers(
    dataset: Dataset,
    scheme: Scheme,
    pipelines: Mapping[str, Pipeline[Options]],
    aligner: Orthographic | None,
    finder: Finder,
    on_progress: OnProgress,
) -> tuple[dict[str, PredictedLandmarks], int]:
    """Each one's points for every face, and how many faces were started from their labels.

    All start from the same regions. With `aligner`, the 3D model's fit to each is a method too.
    """
    landmarkers = {name: pipeline.landmarker for name, pipeline in pipelines.items()}
    for name, landmarker in landmarkers.items():
        if not can_convert(landmarker.scheme, scheme) and landmarker.scheme.count != scheme.count:
            cause = f"{dataset.name} has {scheme.count} other ones"
            raise UsageError(f"{name} gives {landmarker.scheme.count} points, and {cause}")
    parts = list(parts_of(dataset)) if pipelines else []
    subsets = [replace(dataset, samples=dataset.samples[rows], cameras={}) for rows in parts]
    results = finder.map(_settle_part, list(pipelines.values()), subsets)
    truth_px, undetected, done = points_of(dataset), 0, 0
    methods: dict[str, PredictedLandmarks] = {}

    def keep(name: str, rows: np.ndarray, found: Landmarks, record: dict) -> None:
        if name not in methods:
            methods[name] = PredictedLandmarks(
                np.empty(truth_px.shape), np.empty(len(dataset), bool), record
            )
        methods[name].points_px[rows] = _in_scheme(found, scheme)
        methods[name].is_found[rows] = is_face(found)

    with closing(results):
        for part, (order, predicted, missed) in zip(parts, results, strict=True):
            for (name, landmarker), found in zip(landmarkers.items(), predicted, strict=True):
                record = {"landmarker": describe(landmarker)}
                keep(name, part[order], found, record)
                if aligner is not None and not getattr(landmarker, "has_pose", False):
                    record = record | {"estimator": describe(aligner)}
                    keep(f"{name}+{aligner.name}", part[order], aligner.fitted(found), record)
            done, undetected = done + len(part), undetected + missed
            on_progress(Progress(done / len(dataset), dataset.name))
    return methods, undetected


def _settle_part(
    pipelines: Sequence[Pipeline[Options]], boxes: str, part: Dataset
) -> tuple[Ints, list[Landmarks], int]:
    """The part's rows, each landmarker's predicted to them, and how many the detector missed."""
    truth_px, order, predicted, undetected = points_of(part), [], [], 0
    for rows, frame in labelled_frames(part):
        regions = regions_from_boxes(boxes_around(truth_px[rows]))
        if boxes == "detected":
            detected = detected_regions(frame.picture, pipelines[0].detector, truth_px[rows])
            regions = np.where(np.isnan(detected), regions, detected)
            undetected += int(np.isnan(detected[:, 0]).sum())
        order.append(rows)
        predicted.append([settle(frame.picture, p.landmarker, regions) for p in pipelines])
    joined = [Landmarks.concatenate(found) for found in zip(*predicted, strict=True)]
    return np.concatenate(order), joined, undetected


def _in_scheme(found: Landmarks, scheme: Scheme) -> Floats:
    is_same = found.scheme.count == scheme.count
    return found.points_px if is_same else convert(found.points_px, found.scheme, scheme)


def read_predicted_points(path: AnyPath, dataset: Dataset, scheme: Scheme) -> PredictedLandmarks:
    """From a table with `source` and `x_0, y_0, ...`, such as `track --landmarks` writes.

    Of several faces in a picture, each label takes the one that it overlaps most.
    """
    table = read_table(path, ["source"])
    if (points_px := points_in(table, path)) is None:
        raise InputError(path, "has no landmark columns x_0, y_0, ...")
    if points_px.shape[1] != scheme.count:
        richer = [s for s in SCHEMES.values() if s.count == points_px.shape[1]]
        if not (richer and can_convert(richer[0], scheme)):
            cause = f"{dataset.name} has {scheme.count}"
            raise InputError(path, f"has {points_px.shape[1]} points a face, and {cause}")
        points_px = convert(points_px, richer[0], scheme)
    given = sources_in(table, path)
    names = match_sources(pd.unique(given), {*dataset.samples.sources, *dataset.left_out}, path)
    if not names:
        example = dataset.samples.sources[0]
        raise InputError(path, f"no prediction matches an image of the data set, such as {example}")
    sources = [names.get(name, "") for name in given]
    rows_of: dict[tuple[str, int], list[int]] = {}
    for row, key in enumerate(zip(sources, frames_in(table, given, path), strict=True)):
        if np.isfinite(points_px[row]).all():
            rows_of.setdefault(key, []).append(row)
    samples, predicted_px = dataset.samples, np.full(points_of(dataset).shape, np.nan)
    for sample, key in enumerate(zip(samples.sources, samples.frames, strict=True)):
        faces_px = points_px[rows_of.get(key, [])]
        for index in labelled_face(samples.boxes_px[sample], boxes_around(faces_px)):
            predicted_px[sample] = faces_px[index]
    return PredictedLandmarks(
        predicted_px, np.isfinite(predicted_px[:, 0, 0]), {"predictions": Path(path).name}
    )
