"""The shipped detector, and the evidence that it weighs."""

import numpy as np
import pandas as pd
import pytest
from motions import lost, poses, ramp, restless, times, wave, within
from pytest import approx

from headtrace import analyze
from headtrace.analysis import detect_events

T = times(14)


def dip(start_s, end_s, time_s=T):
    middle_s = (start_s + end_s) / 2
    return ramp(time_s, start_s, middle_s) - ramp(time_s, middle_s, end_s)


def kinds(table):
    return detect_events(table)["event"].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_long_bout_at_an_uneven_beat_is_nodding_throughout(seed):
    rng = np.random.default_rng(seed)
    beats = rng.uniform(0.55, 1.45, 12)
    edges_s = 2 + 9 * np.append(0, beats.cumsum()) / beats.sum()
    pitch = -sum(rng.uniform(20, 28) * dip(*edges_s[i : i + 2]) for i in range(12))
    found = detect_events(poses(T, restless(T / 4) / 2, pitch, noise_deg=0.3))
    assert set(found["event"]) == {"nod"}
    assert found["duration_s"].sum() == approx(9, abs=0.4)
    assert found["cycles"].sum() == 12


@pytest.mark.parametrize("cycles", [1, 2])
@pytest.mark.parametrize(("kind", "size_deg", "hz"), [("shake", 55, 0.5), ("nod", 25, 0.6)])
def test_three_slow_gestures_are_three(kind, size_deg, hz, cycles):
    t = times(18)
    slow = sum(wave(t, size_deg, hz, 1 + i * (cycles / hz + 1.2), cycles) for i in range(3))
    angles = (slow, slow**2 / 150, slow / 7) if kind == "shake" else (slow / 10, slow)
    found = detect_events(poses(t, *angles, noise_deg=0.2))
    assert found["event"].tolist() == [kind] * 3
    assert found["size_deg"].tolist() == approx([size_deg] * 3, rel=0.1)
    assert found["frequency_hz"].tolist() == approx([hz] * 3, rel=0.15)


def test_slow_single_nods_are_counted():
    pitch = -25 * sum(dip(start_s, start_s + 1 / 0.6) for start_s in (2, 5, 8))
    assert kinds(poses(T, pitch=pitch, noise_deg=0.2)) == ["nod"] * 3


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize(("left", "right", "stroke_s"), [(4, 4, 0.2), (20, 7, 0.25), (9, 30, 0.3)])
def test_left_right_and_back_is_a_shake(left, right, stroke_s, fps):
    t, knots_s = times(6, fps), 2 + stroke_s * np.arange(4)
    strokes = [ramp(t, *knots_s[i : i + 2]) for i in range(3)]
    yaw = np.dot([-left, left + right, -right], strokes)
    (shake,) = detect_events(poses(t, yaw, noise_deg=0.2)).itertuples()
    assert (shake.event, shake.direction, shake.cycles) == ("shake", "left", 1)
    assert 0.5 < shake.confidence <= 1


def test_looking_about_is_no_nod_or_shake():
    yaw = 40 * ramp(T, 1, 1.6) - 75 * ramp(T, 2.4, 3.2) + 35 * ramp(T, 4, 4.6) + 30 * dip(6, 6.7)
    pitch = -8 * dip(2.4, 3.2) - 20 * (ramp(T, 8, 8.5) - ramp(T, 9.7, 10.3))
    assert kinds(poses(T, yaw, pitch, noise_deg=0.2)) == ["turn"] * 5


def test_a_mirrored_video_has_the_same_gestures():
    yaw, pitch = wave(T, 9, 2, 2, 2) + restless(T) / 4, wave(T, 5, 3, 8, 2) + restless(T, 1) / 4
    ours, mirrored = (detect_events(poses(T, s * yaw, pitch, s * yaw / 4)) for s in (1, -1))
    assert set(ours["event"]) == {"shake", "nod"}
    pd.testing.assert_frame_equal(*(t.drop(columns="direction") for t in (ours, mirrored)))


def placed(columns, down_mm):
    return {
        "ours": {"x_mm": 30.0, "y_mm": down_mm, "z_mm": 600.0},
        "openface": {"pose_tx": 30.0, "pose_ty": down_mm, "pose_tz": 600.0},
        "box": {"box_x": 30.0, "box_y": 2 * down_mm, "box_w": 280.0, "box_h": 300.0},
    }[columns]


@pytest.mark.parametrize("columns", ["ours", "openface", "box"])
def test_a_small_nod_must_carry_the_face_with_it(columns):
    real, error = wave(T, 5, 2, 2, 3), wave(T, 5, 2, 8, 3)
    assert kinds(poses(T, pitch=real + error, noise_deg=0.1)) == ["nod", "nod"]
    table = poses(T, pitch=real + error, noise_deg=0.1, **placed(columns, -1.5 * real + T))
    assert detect_events(table)["start_s"].tolist() == approx([2], abs=0.1)


@pytest.mark.parametrize(("nearer_mm_deg", "expected"), [(1.5, ["nod"]), (20, [])])
def test_a_face_that_swells_as_under_blur_makes_no_nod(nearer_mm_deg, expected):
    pitch = wave(T, 4, 2, 2, 3)
    place = {"x_mm": 0.0, "y_mm": -1.5 * pitch, "z_mm": 600 - nearer_mm_deg * pitch}
    assert kinds(poses(T, pitch=pitch, **place)) == expected


@pytest.mark.parametrize("view_deg", [0, 40, 80])
def test_a_small_shake_is_found_from_any_side(view_deg):
    yaw = view_deg + wave(T, 6, 2, 2, 3)
    table = poses(T, yaw, x_mm=-70 * np.sin(np.radians(yaw)), y_mm=0.0, z_mm=600.0)
    assert kinds(table) == ["shake"]


def test_a_face_that_only_slides_across_the_picture_makes_no_gesture():
    yaw = wave(T, 20, 1.2, 2, 3) + 20 * ramp(T, 8, 8.6)
    turning, sliding = (poses(T, yaw, x_mm=mm * yaw, y_mm=0.0, z_mm=400.0) for mm in (-1.7, 7))
    assert (kinds(turning), kinds(sliding)) == (["shake", "turn"], [])


def test_frames_of_low_quality_count_for_nothing():
    is_poor = within(T, 7, 10.5)
    eyes = 1.0 - within(T, 8, 8.2) - 0.4 * within(T, 6.95, 7.1)
    pitch = wave(T, 8, 2, 2, 3) + wave(T, 30, 2, 8, 3)
    table = poses(T, pitch=pitch, eye_open_left=eyes, quality=np.where(is_poor, 0.4, 0.9))
    table.loc[:30, "quality"] = np.nan
    found, expected = analyze(table), analyze(lost(table, 7, 10.5).assign(eye_open_left=1.0))
    assert found.events["event"].tolist() == ["nod"]
    pd.testing.assert_frame_equal(found.summary, expected.summary)
    assert found.summary["coverage"][0] == approx(0.75)
    assert found.quality["low_quality_frames"].tolist() == [105]


def test_a_face_that_is_never_seen_well_has_no_coverage(tmp_path):
    table = pd.concat([poses(T, quality=0.1), poses(T, restless(T), face_id=1, quality=0.9)])
    assert analyze(table[:420], tmp_path, driver=True).summary["coverage"].tolist() == [0]
    found = analyze(table, tmp_path)
    assert found.summary.set_index("face_id")["coverage"].to_dict() == {0: 0, 1: 1}
    assert found.quality.set_index("face_id")["low_quality_frames"].to_dict() == {0: 420, 1: 0}


def test_gestures_between_perfect_rests_are_found_whole():
    pitch = wave(T, 10, 2, 2, 2) - 12 * (dip(6, 6.5) + dip(10, 10.6) + dip(10.9, 11.5))
    table = poses(T, pitch=pitch)
    is_repeated = np.abs(np.diff(pitch, prepend=np.nan)) < 1e-9
    found, expected = detect_events(table.assign(repeated=is_repeated)), detect_events(table)
    assert found["cycles"].tolist() == expected["cycles"].tolist() == [2, 1, 2]
    for name, tolerance in (("start_s", 0.07), ("end_s", 0.07), ("size_deg", 0.5)):
        assert found[name].tolist() == approx(expected[name].tolist(), abs=tolerance)


def test_no_gesture_reaches_across_a_gap():
    found = detect_events(lost(poses(T, pitch=wave(T, 10, 2, 2, 12), noise_deg=0.1), 4.5, 5))
    assert found["event"].tolist() == ["nod", "nod"]
    assert found["end_s"][0] <= 4.5 and found["start_s"][1] >= 5
