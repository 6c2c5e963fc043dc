"""Training and scoring, on a few dozen renders: too few to be accurate, enough to learn."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from heads import person, photograph
from landmark_files import write_pts, write_xml

import headtrace
from headtrace import InputError, SdmSettings, UsageError
from headtrace.assets.model_file import read_model, write_model
from headtrace.datasets.landmark_sets import read_landmark_set
from headtrace.geometry.regions import boxes_around, regions_from_boxes
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg, geodesic_deg
from headtrace.geometry.schemes import AFLW_21, IBUG_68, convert
from headtrace.labelled.matching import nmed
from headtrace.landmarkers import load_landmarker
from headtrace.landmarkers.sdm.landmarker import Sdm, write_sdm
from headtrace.media.photo import read_photo, write_photo
from headtrace.media.picture import Picture
from headtrace.tables.pose_table import ANGLE_COLUMNS, point_columns
from headtrace.tracking.stills import settle
from headtrace.training.sdm import run as training
from headtrace.training.sdm.examples import cut_examples
from headtrace.training.sdm.ridge import fit_ridge
from headtrace.training.sdm.settings import METHODS
from headtrace.training.sdm.shipped import labelled_photos

TRAINING, TESTING = 48, 8
OWN_POINTS = [8, 30, 36, 39, 42, 45, 48, 54, 19, 24, 57]
QUICK = SdmSettings(augmentations=4, max_steps=3)


@pytest.fixture(scope="module", autouse=True)
def few_features():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_FEATURES", 420)
        yield


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """A table of photos with their angles and points. Each also has its 21 points in a `.pts`."""
    folder, rng, rows = tmp_path_factory.mktemp("set"), np.random.default_rng(0), []
    for i in range(TRAINING + TESTING):
        angles_deg = rng.uniform(-1, 1, 3) * (30, 15, 10)
        figure = person(i % 4).figure({"jawOpen": 0.5 * rng.random()})
        seen = photograph(figure, angles_deg, size_px=(200, 200))
        source = f"pts/{'trainset' if i < TRAINING else 'testset'}/{i}.png"
        write_photo(folder / source, seen.image)
        write_pts(
            (folder / source).with_suffix(".pts"), convert(seen.landmarks_px, IBUG_68, AFLW_21)
        )
        rows.append([source, *angles_deg, *seen.landmarks_px.T.ravel()])
    table = pd.DataFrame(rows, columns=["source", *ANGLE_COLUMNS, *point_columns("x", "y")])
    table[:TRAINING].to_csv(folder / "truth.csv", index=False)
    table[TRAINING:].to_csv(folder / "unseen.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def examples(rendered):
    return cut_examples(read_landmark_set(rendered, "training"), QUICK)


@pytest.fixture(scope="module")
def models(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    trained = {
        method: training.fit_sdm(examples, replace(QUICK, method=method)) for method in METHODS
    }
    for method, model in trained.items():
        write_sdm(folder / f"{method}.npz", model)
    return {method: (model, folder / f"{method}.npz") for method, model in trained.items()}


def unseen(rendered):
    dataset = read_landmark_set(rendered / "unseen.csv", "testing")
    samples = dataset.samples
    pictures = [read_photo(rendered / source).picture for source in samples.sources]
    return zip(pictures, samples.points_px, dataset.rotations(), strict=True)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_and_is_the_same_from_its_file(rendered, models, method):
    model, path = models[method]
    errors = model.training["validation_median_nmed"]
    assert errors[-1] < 0.8 * errors[0]
    loaded, misses = load_landmarker(path), []
    assert (loaded.name, loaded.scheme) == (method, IBUG_68)
    for picture, points_px, rotation in unseen(rendered):
        region = regions_from_boxes(boxes_around(points_px[None]))
        found = settle(picture, loaded, region)
        assert np.array_equal(found.points_px, settle(picture, Sdm(model), region).points_px)
        assert found.presence > 0.5
        misses.append(nmed(found.points_px, points_px[None], IBUG_68))
        if method == "sdm-3d":
            assert geodesic_deg(found.sight_rotations, rotation) < 10
    assert np.mean(misses) < 0.1
    blank = Picture.from_rgb(np.full((99, 99, 3), 90, np.uint8))
    assert loaded.find(blank, np.array([[50, 50, 50, 0]])).presence < 0.5


def test_steps_stop_when_the_validation_error_does_not_fall(examples):
    cascade, errors = training.fit_cascade(
        examples.with_augmentations(1), replace(QUICK, max_steps=40)
    )
    assert 2 <= len(cascade.steps) == len(errors) < 20


def test_the_papers_descriptor_and_a_joint_pca_learn_too(examples):
    settings = replace(QUICK, descriptor="paper", feature_variance=0.9, max_steps=2)
    cascade, errors = training.fit_cascade(examples.with_augmentations(2), settings)
    assert cascade.descriptor.oriented
    assert errors[1] < errors[0]


def test_ridge_recovers_a_linear_map_and_predicts_held_out_rows_without_them():
    rng = np.random.default_rng(0)
    features, weights = rng.normal(2, 1, (900, 6)).astype(np.float32), rng.normal(size=(6, 2))
    truth = features @ weights + 5

    def fitted(targets):
        return fit_ridge(features, targets, np.ones(900), 100, lambda p: abs(p - truth[:100]).sum())

    assert fitted(truth).weights == pytest.approx(weights, abs=0.01)
    tilt = features[:100, :2] - features[:100, :2].mean(axis=0)
    misled = fitted(np.concatenate([truth[:100] + 9 * tilt, truth[100:]]))
    assert misled.predictions == pytest.approx(truth, abs=0.3)
    assert abs(misled.weights - weights).max() > 0.5


def test_pts_files_train_and_are_scored_through_the_commands(cli, rendered, tmp_path):
    model, data = tmp_path / "mine.npz", rendered / "pts"
    trained = cli("train", "sdm", data, "-o", model, "--augmentations", 4, "--max-steps", 3)
    assert trained.code == 0
    assert f"for 21 points, from {TRAINING} faces" in trained.err
    methods = "--landmarker", model, "--landmarker", "facemesh", "--estimator", "orthographic"
    assert cli("benchmark", data, "-o", tmp_path, *methods).code == 0
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="method")
    assert list(scores.index) == ["sdm:mine", "sdm:mine+orthographic", "facemesh"]
    assert (scores["samples"] == TESTING).all() and (scores["nmed"] < 0.12).all()
    assert len(pd.read_csv(tmp_path / "comparisons.csv")) == 3
    assert "sdm:mine+orthographic" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["sdm-parametric", "sdm-3d"])
def test_points_of_ones_own_train_from_xml_and_give_a_pose(rendered, tmp_path, method):
    samples = read_landmark_set(rendered, "training").samples
    xml = write_xml(rendered / "own.xml", samples.sources, samples.points_px[:, OWN_POINTS])
    headtrace.train_sdm(xml, tmp_path / "own.npz", settings=replace(QUICK, method=method))
    photos = [photograph(person(i).figure({}), (20, 0, 8), size_px=(200, 200)) for i in range(4)]
    for index, photo in enumerate(photos):
        write_photo(tmp_path / "photos" / f"{index}.png", photo.image)
    rows = headtrace.track(tmp_path / "photos", landmarker=tmp_path / "own.npz", landmarks=True)
    rotations = from_yaw_pitch_roll_deg(rows[list(ANGLE_COLUMNS)].to_numpy(float))
    # So small a model errs by 4° to 15°, from one photo to the next.
    assert geodesic_deg(rotations, from_yaw_pitch_roll_deg((20, 0, 8))).mean() < 12
    assert rows["z_mm"].to_numpy() == pytest.approx(500, rel=0.2)
    noses_px = np.array([photo.landmarks_px[30] for photo in photos])
    assert rows[["x_1", "y_1"]].to_numpy() == pytest.approx(noses_px, abs=3)


def test_a_wrong_call_is_refused_before_any_work_and_replaces_nothing(cli, rendered, tmp_path):
    label = rendered / "pts" / "trainset" / "0.pts"
    before = label.read_bytes()
    assert cli("train", "sdm", rendered, "-o", label).code == 2
    assert label.read_bytes() == before
    for wrong in (["--method", "x"], ["--augmentations", 99], ["--eye-corners", 1, 2, 3, 68]):
        assert cli("train", "sdm", rendered, "-o", tmp_path / "m.npz", *wrong).code == 2
    with pytest.raises(InputError, match="has 8 faces"):
        headtrace.train_sdm(rendered / "unseen.csv")
    with pytest.raises(UsageError, match="orthographic"):
        headtrace.run_benchmark(rendered / "pts", estimators=["pinhole"])


def test_one_label_outside_its_photo_is_left_out_and_named_and_many_stop_the_run(rendered):
    table = pd.read_csv(rendered / "truth.csv")
    table.loc[5, list(point_columns("x"))] += 300
    table.to_csv(rendered / "stray.csv", index=False)
    dataset = read_landmark_set(rendered / "stray.csv", "training")
    assert len(dataset) == TRAINING - 1
    assert "left out: 1, such as pts/trainset/5.png" in dataset.notes[-1]
    table[list(point_columns("y"))] -= 300
    table.to_csv(rendered / "stray.csv", index=False)
    with pytest.raises(InputError, match="png: its labelled points lie outside"):
        headtrace.train_sdm(rendered / "stray.csv")


@pytest.mark.parametrize("name", ["weights_1", "start", "framing", "modes_mm", "described"])
def test_a_model_file_whose_arrays_disagree_is_refused(models, tmp_path, name):
    file = read_model(models["sdm-3d"][1])
    arrays = file.arrays | {name: file.arrays[name][:-1]}
    write_model(tmp_path / "bad.npz", file.kind, file.settings, arrays)
    with pytest.raises(InputError, match="damaged"):
        load_landmarker(tmp_path / "bad.npz")


def test_predictions_are_scored_and_a_missing_face_is_a_failure(rendered, tmp_path):
    table = pd.read_csv(rendered / "unseen.csv")[1:]
    table.to_csv(tmp_path / "same.csv", index=False)
    results = headtrace.run_benchmark(
        rendered / "unseen.csv", landmarks=True, predictions=[tmp_path / "same.csv"]
    )
    assert list(results.scores["subset"]) == ["all", "inner-51"]
    row = results.scores.iloc[0]
    assert (row["answered"], row["nmed"]) == (TESTING - 1, pytest.approx(0, abs=1e-9))
    assert row["auc"] == pytest.approx(1 - row["failure_share"]) == pytest.approx(1 - 1 / TESTING)


def test_a_model_labelled_photo_keeps_its_labels_on_its_face(rendered):
    labeller = load_landmarker("facemesh")
    paths = sorted((rendered / "pts" / "testset").glob("*.png"))
    (face,) = islice(labelled_photos(paths, labeller, 50, []), 1)
    again = headtrace.estimate(face.image, landmarker=labeller).landmarks
    assert (
        nmed(convert(again.points_px, again.scheme, IBUG_68), face.points_px[None], IBUG_68) < 0.05
    )
