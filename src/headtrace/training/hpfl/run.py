"""Training HPFL on a table of landmarks, or on a data set and a landmarker."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.base import clone

from headtrace.arrays import Floats, Ints
from headtrace.assets.model_file import check_model_output
from headtrace.datasets.dataset import Dataset
from headtrace.datasets.label_schemes import checked_eye_corners
from headtrace.datasets.recognise import read_dataset
from headtrace.datasets.table import angles_in, subjects_in
from headtrace.errors import InputError, UsageError
from headtrace.files import AnyPath
from headtrace.geometry.camera import Camera
from headtrace.geometry.rotations import as_yaw_pitch_roll_deg, from_yaw_pitch_roll_deg, inverse
from headtrace.geometry.schemes import Scheme, scheme_with
from headtrace.geometry.sight import along_sight_lines
from headtrace.labelled.landmarks import Finder
from headtrace.landmarkers import LandmarkerChoice
from headtrace.pipeline.options import Options
from headtrace.pipeline.pipeline import Pipeline
from headtrace.progress import OnProgress, Progress, silent
from headtrace.tables.landmark_reader import points_in
from headtrace.tables.pose_table import ANGLE_COLUMNS
from headtrace.tables.reader import read_table
from headtrace.training.hpfl.regressor import HPFL, cross_validate


class Examples:
    """A set's landmarks and labels along each sight line; NaN until the landmarks are added."""

    def __init__(self, dataset: Dataset, scheme: Scheme) -> None:
        self._dataset, self._scheme = dataset, scheme
        self._labels_from_sight = np.tile(np.eye(3), (len(dataset), 1, 1))
        self.points = np.full((len(dataset), scheme.count, 2), np.nan, np.float32)

    def add(self, rows: Ints, points_px: Floats, camera: Camera) -> None:
        self.points[rows], turn = along_sight_lines(points_px, camera)
        if self._dataset.relative_to == "camera":
            self._labels_from_sight[rows] = turn

    def angles_deg(self) -> Floats:
        return as_yaw_pitch_roll_deg(inverse(self._labels_from_sight) @ self._dataset.rotations())

    def cross_validated_rotations(self, hpfl: HPFL, folds: int) -> Floats:
        """Against the same axes as the set's labels."""
        hpfl = clone(hpfl).set_params(scheme=self._scheme)
        subjects = self._dataset.samples.subjects
        angles_deg = cross_validate(hpfl, self.points, self.angles_deg(), subjects, folds)
        return self._labels_from_sight @ from_yaw_pitch_roll_deg(angles_deg)


def train_hpfl(
    data: AnyPath | Dataset,
    output: AnyPath | None = None,
    *,
    hpfl: HPFL | None = None,
    landmarker: LandmarkerChoice = None,
    eye_corners: Sequence[int] | None = None,
    finder: Finder | None = None,
    on_progress: OnProgress = silent,
) -> HPFL:
    """Fit a copy of `hpfl`, by default with the paper's settings, and save it to `output`.

    A table with `subject`, the three angles and `x_0, y_0, ...` is learned as it stands. From a
    folder, or if a landmarker is named, the landmarks are found in the data set's pictures.
    `eye_corners` places the eyes in a scheme of the user's own: the right eye's two corners, then
    the left's, counted from 0.
    """
    hpfl = HPFL() if hpfl is None else clone(hpfl)
    hpfl.check_settings()
    path = data.root if isinstance(data, Dataset) else data
    if output is not None:
        check_model_output(output)
    if Path(path).is_dir() or landmarker is not None:
        if eye_corners is not None:
            raise UsageError("eye corners are for a table of landmarks; a landmarker knows its own")
        pipeline = Pipeline(Options(landmarker=landmarker))
        method = pipeline.landmarker
        dataset = data if isinstance(data, Dataset) else read_dataset(data)
        hpfl.set_params(scheme=method.scheme)
        examples = Examples(dataset, method.scheme)
        for rows, landmarks, camera in (finder or Finder()).find(dataset, pipeline):
            examples.add(rows, landmarks.points_px, camera)
            on_progress(Progress((int(rows.max()) + 1) / len(dataset), method.name))
        points, angles_deg = examples.points, examples.angles_deg()
        subjects = dataset.samples.subjects
    else:
        points, angles_deg, subjects = _read_examples(path)
        hpfl.set_params(scheme=hpfl.scheme or _scheme(points.shape[1], eye_corners, path))
    on_progress(Progress(None, "searching and fitting"))
    try:
        hpfl.fit(points, angles_deg, subjects)
    except UsageError as error:
        raise InputError(path, str(error)) from error
    if output is not None:
        hpfl.save(Path(output))
    return hpfl


def _read_examples(path: AnyPath) -> tuple[Floats, Floats, np.ndarray]:
    table = read_table(path, ["subject", *ANGLE_COLUMNS])
    if (points_px := points_in(table, path)) is None:
        raise InputError(path, "has no columns x_0, y_0, ...; or name a --landmarker to find them")
    return points_px, angles_in(table), subjects_in(table, path)


def _scheme(count: int, eye_corners: Sequence[int] | None, path: AnyPath) -> Scheme:
    if eye_corners is not None:
        return Scheme(f"{count}-point", count, *checked_eye_corners(eye_corners, count))
    try:
        return scheme_with(count)
    except UsageError as error:
        raise InputError(path, f"{error}; for another, give --eye-corners") from error
