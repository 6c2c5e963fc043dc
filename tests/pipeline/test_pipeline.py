"""One pipeline serves every way in, and takes methods of the user's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from heads import person, photograph
from media_files import write_video
from PIL import Image

import headtrace
from headtrace.faces import GAZE_COLUMNS, Detections, View
from headtrace.geometry.regions import Region
from headtrace.pipeline.options import Options
from headtrace.pipeline.pipeline import Pipeline
from headtrace.tables.pose_table import POSE_COLUMNS


@pytest.fixture(scope="module")
def image():
    return photograph(person().figure({}), (10, -5, 5), (0, -20, 550), (448, 384)).image


@pytest.fixture(autouse=True)
def files(image, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(image).save("a.png")
    write_video("a.mp4", [image] * 3 + [np.full_like(image, 90)])


class Brightness:
    name, columns = "brightness", ("brightness",)

    def measure(self, picture, landmarks, cameras):
        return np.reshape([picture.crop_grey(r, 8).mean() for r in landmarks.regions], (-1, 1))


class Fixed:
    name = "fixed"

    def __init__(self, regions):
        self.regions = np.reshape(regions, (-1, 4))

    def views(self, size_px, smallest_face_px):
        return [View(Region(size_px[0] / 2, size_px[1] / 2, max(size_px), 0))]

    def detect(self, picture, view):
        return Detections(self.regions, np.ones(len(self.regions)))


def test_track_estimate_and_benchmark_give_one_pose(image):
    table = headtrace.track("a.png")
    assert headtrace.estimate(image).yaw_deg == pytest.approx(table["yaw_deg"], abs=1e-3)
    table[["source", "yaw_deg", "pitch_deg", "roll_deg"]].to_csv("truth.csv", index=False)
    results = headtrace.run_benchmark("truth.csv", relative_to="camera")
    assert results.by_sample().filter(like="error").abs().max(axis=None) < 0.01


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_a_measure_reaches_every_table_and_faces(image, output):
    headtrace.track_to_files(["a.mp4", "a.png"], output, measures=[Brightness()])
    table = headtrace.read_pose_table(output)
    assert list(table) == [*POSE_COLUMNS, *GAZE_COLUMNS, "quality", "repeated", "brightness"]
    assert table["brightness"].notna().tolist() == [True, True, True, False, True]
    assert table.attrs["measures"][-1]["name"] == "brightness"
    (face,) = headtrace.estimate(image, measures=[Brightness()])
    assert face.measurements["brightness"] == pytest.approx(table["brightness"][4], abs=1e-3)
    assert face.measurements["mouth_open"] == face.landmarks.mouth_open


def test_a_detector_of_the_users_own_is_used_and_recorded(image):
    usual = headtrace.track(["a.mp4", "a.png"])
    assert usual.attrs["detector"]["name"] == "unet"
    own = Fixed(headtrace.estimate(image).landmarks.regions)
    table = headtrace.track(["a.mp4", "a.png"], detector=own)
    assert table.attrs["detector"]["name"] == "fixed"
    pd.testing.assert_series_equal(table["yaw_deg"], usual["yaw_deg"], atol=1)
    assert set(headtrace.track(["a.mp4", "a.png"], detector=Fixed([]))["status"]) == {"no_face"}


def test_a_worker_refuses_a_calibration_that_has_changed(tmp_path):
    lens = tmp_path / "lens.json"
    lens.write_text('{"camera_matrix": [400, 0, 224, 0, 400, 192, 0, 0, 1]}')
    sent = pickle.dumps(Pipeline(Options(calibration="lens.json")))
    lens.write_text('{"camera_matrix": [500, 0, 224, 0, 500, 192, 0, 0, 1]}')
    with pytest.raises(headtrace.UsageError, match="other models"):
        pickle.loads(sent)


def test_a_measure_reaches_openfaces_format_too():
    table = headtrace.track("a.mp4", measures=[Brightness()], format="openface")
    assert table["brightness"].notna().tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [(("quality",), "is taken"), (("yaw_deg",), "is taken"), (("a", "b"), r"array of \(1, 2\)")],
)
def test_a_measure_that_would_spoil_other_columns_is_refused(columns, cause):
    measure = Brightness()
    measure.columns = columns
    with pytest.raises(headtrace.UsageError, match=cause):
        headtrace.track("a.png", measures=[measure])
