"""When the detector runs between frames, which sets the speed on a still scene."""

import numpy as np
import pytest
from media_files import write_video
from PIL import Image
from scenes import cut_out, scene

from headtrace import Tracker, track
from headtrace.detection.cascade import Cascade


@pytest.mark.parametrize("sway_px", [0, 5])
def test_the_detector_rests_while_the_camera_is_still_or_sways_a_little(sway_px, monkeypatch):
    views, detect = [], Cascade.detect
    monkeypatch.setattr(Cascade, "detect", lambda *args: views.append(args[2]) or detect(*args))
    head, board = cut_out(0, 80), Image.new("RGBA", (150, 400), "brown")
    tracker = Tracker()
    for time_s in np.arange(0, 6, 1 / 15):
        shift_px = sway_px * np.sin(5 * time_s)
        tracker.update(scene((board, 120 + shift_px, 135), (head, 340 + shift_px, 135)), time_s)
    assert 2 < len(views) < 12


@pytest.mark.parametrize("arrival", [50, 54])
def test_a_file_searches_moving_scenery_less_often_and_loses_no_frame(
    arrival, tmp_path, monkeypatch
):
    views, detect = [], Cascade.detect
    monkeypatch.setattr(Cascade, "detect", lambda *args: views.append(args[2]) or detect(*args))
    head, board = cut_out(0, 56), Image.new("RGBA", (150, 400), "brown")
    frames = [
        scene((board, 17 * n % 400, 180), *[(head, 720, 180)] * (n >= arrival), size=(1280, 360))
        for n in range(64)
    ]
    table = track(write_video(tmp_path / "a.mp4", frames, times_s=np.arange(64) / 10))
    assert table.dropna(subset="face_id")["frame"].tolist() == list(range(arrival, 64))

    in_file, tracker = len(views), Tracker()
    for n, frame in enumerate(frames):
        tracker.update(frame, n / 10)
    assert in_file < len(views) - in_file - 2
