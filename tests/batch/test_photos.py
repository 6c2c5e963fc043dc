"""Folders of photos, which are tracked in groups and journalled in one file."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from runs import files_in
from scenes import cut_out, scene

import headtrace
from headtrace.batch import dispatch
from headtrace.estimators import load_estimator
from headtrace.landmarkers import load_landmarker

KILLED_RUN = """
import os, headtrace
def stop(progress):
    if progress.frames == 4:
        os._exit(9)
headtrace.track_to_files("photos", "out/t.csv", jobs=1, on_progress=stop)
"""


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Of several sizes, with 0, 1, 2, 0 and 1 faces."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number in range(5):
        faces = [(cut_out(who, 70), 70 + 130 * who, 100) for who in range(number % 3)]
        Image.fromarray(scene(*faces, size=(280 + number, 200))).save(f"photos/{number}.png")


@pytest.fixture
def in_one_group(monkeypatch):
    return lambda: monkeypatch.setattr(dispatch.Dispatch, "_groups", lambda d: [list(d._todo)])


@pytest.mark.parametrize("max_pixels", [100_000, 10**7])
def test_a_group_gives_the_rows_of_its_photos_alone(in_one_group, monkeypatch, max_pixels):
    Path("photos/2a.png").write_bytes(b"no photo")
    headtrace.track_to_files("photos", "alone.csv", landmarks=True)
    in_one_group()
    monkeypatch.setattr("headtrace.batch.photos._MAX_PIXELS", max_pixels)
    summary = headtrace.track_to_files("photos", "group.csv", landmarks=True)
    assert [Path(error.path).name for error in summary.failures] == ["2a.png"]
    assert pd.read_csv("group.csv")["face_id"].fillna(-1).tolist() == [-1, 0, 0, 1, -1, 0]
    assert Path("group.csv").read_text() == Path("alone.csv").read_text()


def test_an_estimator_that_fails_on_one_photo_spares_the_rest_of_its_group(in_one_group):
    builtin = load_estimator("builtin", load_landmarker("net"))

    class Fussy:
        name = "fussy"

        def estimate(self, landmarks, camera):
            if len(landmarks) == 2:
                raise ValueError("two faces")
            return builtin.estimate(landmarks, camera)

    in_one_group()
    summary = headtrace.track_to_files("photos", "t.csv", estimator=Fussy())
    assert ([Path(error.path).name for error in summary.failures], summary.frames) == (["2.png"], 4)


def test_after_a_kill_in_mid_row_only_the_unfinished_photos_are_tracked():
    headtrace.track_to_files("photos", "whole.csv")
    assert subprocess.run([sys.executable, "-c", KILLED_RUN], check=False).returncode == 9
    (journal,) = Path("out").rglob("*.parts")
    journal.write_bytes(journal.read_bytes()[:-5])
    Path("photos/1.png").unlink()
    summary = headtrace.track_to_files("photos", "out/t.csv")
    assert (summary.frames, summary.inputs_gone) == (3, [str(Path("photos/1.png"))])
    assert sorted(Path("out/t.csv").read_text().split()) == sorted(
        Path("whole.csv").read_text().split()
    )
    assert files_in("out") == ["t.csv", "t.json"]


def test_a_killed_runs_rows_of_a_deleted_photo_outlast_a_run_with_other_options():
    subprocess.run([sys.executable, "-c", KILLED_RUN], check=False)
    Path("photos/1.png").unlink()
    (aside,) = headtrace.track_to_files("photos", "out/t.csv", fov_deg=50).set_aside
    assert pd.read_csv(aside)["source"].tolist() == [str(Path("photos/1.png"))]
