import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from reviewed import LEFT, RIGHT, renumbered, track, two_people

from headtrace import InputError, Review, UsageError, Video, analyze, estimate, train_gestures


def kinds(rows):
    return [(row["face_id"], row["event"], row.get("decision")) for row in rows]


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("*.csv")}


def test_looking_writes_nothing_and_a_change_leaves_the_pose_table_alone(table):
    before = table.read_bytes()
    recording = Review(table).open()
    assert kinds(recording.events()) == [(0, "nod", None), (1, "shake", None), (0, "nod", None)]
    assert not (table.parent / "review").exists()
    recording.reject(recording.events()[0])
    assert table.read_bytes() == before


def test_a_recording_is_opened_by_the_end_of_its_path(video, tmp_path):
    for number, source in enumerate(["day1/p01.mp4", "day1/p02.mp4", "day2/p02.mp4"]):
        table = track(two_people(), video, tmp_path / f"{number}.csv", source)
        table.with_suffix(".json").unlink()  # or the three would be known as one video
    review = Review(tmp_path)
    assert review.open("p01.mp4") is review.open("P01") is review.open(0)
    assert review.open("day2/p02") is review.open(2)
    with pytest.raises(UsageError, match=r"day1/p02\.mp4.*day2/p02\.mp4; give more"):
        review.open("p02.mp4")
    with pytest.raises(UsageError, match="no recording"):
        review.open("01.mp4")


def test_analyze_uses_what_was_decided_and_the_file_keeps_what_was_detected(table):
    review = Review(table)
    recording = review.open()
    first, shake, second = recording.events()
    recording.reject(first)
    recording.move(recording.relabel(shake, "Head tilts"), end_s=7)
    recording.add_event(1, "shrug", 10, 11)
    recording.add_segment("later", 7, 12)

    for analysis in (review.analyze(), analyze(table.parent, **review.files())):
        found = analysis.events[["face_id", "event", "end_s"]].to_numpy().tolist()
        assert found == [[0, "nod", second["end_s"]], [1, "tilt", 7], [1, "shrug", 11]]
        assert set(analysis.summary["segment"]) == {"all", "later"}
    saved = pd.read_csv(review.files()["events"]).dropna(subset="decision").set_index("decision")
    assert saved.loc["rejected", "start_s"] == first["start_s"]
    assert saved.loc["edited", ["detected_event", "detected_end_s"]].tolist() == [
        "shake",
        shake["end_s"],
    ]


def test_a_decision_on_one_id_keeps_the_events_of_an_id_that_it_is_merged_with(video):
    review = Review(track(renumbered(two_people(), LEFT, 6, 2), video))
    recording = review.open()
    recording.accept(recording.events()[0])
    recording.name(0, "Ada")
    recording.merge(2, into=0)
    recording.split(1, 4, "Ben")
    recording.drop(1)
    recording.leave_out(10, 11)
    analysis = review.analyze()
    counts = analysis.summary[["person", "nod_count", "shake_count"]].to_numpy().tolist()
    assert counts == [["Ada", 2, 0], ["Ben", 0, 1]]
    assert analysis.summary["coverage"].tolist() == pytest.approx([11 / 12, 7 / 12], abs=0.01)
    assert not any("tracking" in p.read_text()[:2000] for p in analysis.files if p.suffix == ".csv")


def test_kept_detections_are_used_only_while_the_table_is_the_same(table, video, monkeypatch):
    monkeypatch.setattr("headtrace.review.detection.KEPT_FROM_ROWS", 0)
    found = Review(table).open().events()
    with monkeypatch.context() as patch:
        patch.delattr("headtrace.review.detection._detect")
        assert Review(table).open().events() == found
    assert len(Review(track(two_people().assign(yaw_deg=0), video)).open().events()) == 2


def test_every_change_is_undone_and_redone_also_after_a_restart(table):
    recording, folder = Review(table).open(), table.parent / "review"
    steps = [
        lambda: recording.accept(recording.events()[0]),
        lambda: recording.relabel(recording.events()[1], "turn"),
        lambda: recording.name(0, '=1+1, "Zoë"'),
        lambda: recording.split(0, 6),
        lambda: recording.drop(1),
        lambda: recording.leave_out(1, 2),
        lambda: recording.add_segment("NA", 0, 3),
        lambda: recording.reset(recording.events()[1]),
    ]
    states = [{}] + [(step(), contents(folder))[1] for step in steps]
    assert all(a != b for a, b in pairwise(states))
    for state in states[-2::-1]:
        Review(table).open().undo()
        assert contents(folder) == state
    assert recording.undo() is None
    for state in states[1:]:
        recording.redo()
        assert contents(folder) == state


def test_two_reviews_of_one_folder_lose_nothing_and_refuse_a_stale_change(table):
    one, other = Review(table).open(), Review(table.parent).open()
    first, shake, _ = other.events()
    one.accept(first)
    other.reject(shake)
    with pytest.raises(UsageError, match="changed elsewhere"):
        other.reject(first)
    assert [row.get("decision") for row in one.events()] == ["accepted", "rejected", None]


def test_columns_that_were_added_in_a_spreadsheet_are_kept(video):
    table = track(renumbered(two_people(), LEFT, 6, 2), video)
    recording, path = Review(table).open(), table.parent / "review" / "people.csv"
    recording.name(0, "Zoë")
    pd.read_csv(path).assign(Group="control").to_csv(path, sep=";", index=False, encoding="utf-16")
    recording.merge(2, into=0)
    recording.name(1, "Ben")
    saved = pd.read_csv(path, keep_default_na=False)[["person", "group"]].to_numpy().tolist()
    assert saved == [["Zoë", "control"], ["Ben", ""], ["Zoë", "control"]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r.merge(0, into=1), "seen together"),
        (lambda r: r.name(7, "Ada"), "has no face 7"),
        (lambda r: r.split(0, 0), "before and after"),
        (lambda r: r.add_segment("all", 0, 1), "whole recording"),
        (lambda r: r.add_event(0, " ", 0, 1), "from 1 to"),
        (lambda r: r.leave_out(20, 30), "lie in the recording"),
        (lambda r: r.leave_out(float("nan"), 3), "lie in the recording"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(table, change, cause):
    with pytest.raises(UsageError, match=cause):
        change(Review(table).open())
    assert contents(table.parent / "review") == {}


def test_a_folder_with_other_tables_of_those_names_is_not_taken_over(table):
    (table.parent / "review").mkdir()
    (table.parent / "review" / "events.csv").write_text("mine")
    with pytest.raises(UsageError, match="not from a review"):
        Review(table)


def test_videos_of_one_name_keep_their_corrections_apart(tmp_path, video):
    for folder in ("p1", "p2"):
        (tmp_path / folder).mkdir()
        track(two_people(), Path(shutil.copy(video, tmp_path / folder)))
    review = Review(tmp_path)
    second = review.open(1)
    second.reject(second.events()[0])
    assert review.analyze().summary["nod_count"].tolist() == [2, 0, 1, 0]
    assert Review(tmp_path / "p2" / "a.csv").open().events()[0]["decision"] == "rejected"


def test_openfaces_faces_are_drawn_where_we_see_them(shared_data, tmp_path):
    poses = Review(shared_data / "eval" / "openface" / "default.csv", tmp_path).open().poses
    with Video(shared_data / "eval" / "videos" / "default.wmv") as video:
        ((left, top, width, height),) = estimate(next(iter(video)).rgb()).boxes_px
    (drawn,) = poses.faces_at(0, (video.width_px, video.height_px))
    assert drawn["origin"] == pytest.approx([left + width / 2, top + height / 5], abs=width / 6)


class TestTrackingAgain:
    @pytest.fixture
    def files(self, table):
        review = Review(table)
        recording = review.open()
        recording.name(0, "Ada")
        recording.name(1, "Ben")
        recording.reject(recording.events()[0])
        recording.leave_out(3.1, 3.2, face_id=1)
        return review.files()

    def test_corrections_follow_their_faces_and_until_then_analyze_refuses(self, files, video):
        table = track(two_people(ids=(1, 0)), video)
        for name, path in files.items():
            with pytest.raises(InputError, match=r"another tracking.*headtrace review"):
                analyze(table, **{name: path})
        with pytest.raises(InputError, match="another tracking"):
            train_gestures(table, events=files["events"])
        recording = Review(table).open()
        people = [(row["face_id"], row.get("person")) for row in recording.people()]
        assert people == [(0, "Ben"), (1, "Ada"), (0, None)]
        assert kinds(recording.events()) == [
            (1, "nod", "rejected"),
            (0, "shake", None),
            (1, "nod", None),
        ]
        assert recording.held_back() == []
        assert recording.undo() is None
        assert analyze(table, events=files["events"]).summary["nod_count"].tolist() == [0, 1]

    def test_an_id_that_fell_in_two_gives_its_name_to_both(self, files, video):
        recording = Review(track(renumbered(two_people(), LEFT, 6, 2), video)).open()
        assert [row["person"] for row in recording.people()[:3]] == ["Ada", "Ben", "Ada"]

    def test_names_are_held_back_from_an_id_that_mixes_people_and_return_later(self, files, video):
        swapped = renumbered(renumbered(two_people(), LEFT, 7, 1), RIGHT, 7, 0)
        recording = Review(track(swapped, video)).open()
        assert not any("person" in row for row in recording.people())
        assert {row.get("person") for row in recording.held_back()} >= {"Ada", "Ben"}
        assert recording.events()[0]["decision"] == "rejected"

        recording = Review(track(two_people(), video)).open()
        assert [row.get("person") for row in recording.people()] == ["Ada", "Ben", None]
        assert recording.held_back() == []

    def test_a_swap_that_was_mended_by_splits_and_is_gone_stays_mended(self, video):
        swapped = renumbered(renumbered(two_people(), LEFT, 7, 1), RIGHT, 7, 0)
        recording = Review(track(swapped, video)).open()
        recording.split(0, 7, "Ben")
        recording.split(1, 7, "Ada")
        recording.name(0, "Ada")
        recording.name(1, "Ben")
        recording = Review(track(two_people(), video)).open()
        people = {(row["face_id"], row["person"]) for row in recording.people()}
        assert (people, recording.held_back()) == ({(0, "Ada"), (1, "Ben")}, [])

    def test_nothing_is_applied_to_another_video_of_the_same_name(self, files, video):
        video.write_bytes(video.read_bytes() + b"\0")
        recording = Review(track(two_people(ids=(1, 0)), video)).open()
        assert (recording.people(), len(recording.held_back())) == ([], 4)

    def test_they_follow_a_video_that_was_tracked_under_another_path(self, files, video):
        review = Review(track(two_people(), video, source="videos/a.mp4"))
        assert review.open().people()[0]["person"] == "Ada"
        assert set(pd.read_csv(files["events"])["source"]) == {"videos/a.mp4"}

    def test_the_same_rows_in_another_form_are_the_same_tracking(self, files, table):
        rows = pd.read_csv(table).astype({"box_x": "float32"}).sample(frac=1, random_state=0)
        assert analyze(rows, events=files["events"]).summary["nod_count"].tolist() == [1, 0]
