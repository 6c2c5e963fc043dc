"""Agreement with labels and with OpenFace, on data that the repository cannot hold."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from headtrace import Tracker, Video, estimate, read_rgb, track
from headtrace.geometry import rotations as rot
from headtrace.geometry.overlap import same_place
from headtrace.geometry.regions import regions_from_boxes


def test_poses_agree_with_labelled_photos_in_size_and_sign(shared_data):
    found, labelled = [], []
    paths = sorted((shared_data / "eval" / "aflw2000").glob("*.jpg"))[::20]
    for path in paths:
        if faces := estimate(read_rgb(path), relative_to="sight-line"):
            pose = loadmat(path.with_suffix(".mat"), variable_names=["Pose_Para"])["Pose_Para"]
            found.append(faces.poses.rotations[0])
            labelled.append(rot.from_aflw_pitch_yaw_roll_rad(pose[0, :3]))
    assert len(found) >= 0.88 * len(paths)
    assert np.median(rot.geodesic_deg(np.array(found), np.array(labelled))) < 6.5
    found, labelled = rot.as_yaw_pitch_roll_deg(np.array([found, labelled]))
    for axis in range(3):
        assert np.corrcoef(found[:, axis], labelled[:, axis])[0, 1] > 0.7


def test_everyone_in_a_real_group_is_found_once(shared_data):
    folder = shared_data / "eval" / "groups"
    for photo in ElementTree.parse(folder / "testing_with_face_landmarks.xml").iter("image"):
        keys = "left", "top", "width", "height"
        boxes = [[int(box.get(key)) for key in keys] for box in photo.iter("box")]
        rgb = read_rgb(folder / photo.get("file"))
        regions = estimate(rgb).landmarks.regions
        assert (same_place(regions_from_boxes(boxes), regions).sum(axis=1) == 1).all()


def test_dogs_are_not_faces(shared_data):
    regions = estimate(read_rgb(shared_data / "eval" / "groups" / "dogs.jpg")).landmarks.regions
    man_on_a_magazine = np.array([[90, 477, 35, 0]])
    assert same_place(regions, man_on_a_magazine).all()


def follow(path, **options):
    tracker = Tracker(**options)
    with Video(path) as video:
        return [tracker.update(frame.picture, frame.time_s) for frame in video]


def test_real_movement_agrees_with_openface(shared_data):
    frames = follow(shared_data / "eval" / "videos" / "default.wmv", focal_px=500)
    assert all(faces.face_id.tolist() == [0] for faces in frames)
    ours = np.concatenate([faces.poses.rotations for faces in frames])
    table = pd.read_csv(shared_data / "eval" / "openface" / "default.csv", skipinitialspace=True)
    theirs = rot.from_xyz_rad(table[["pose_Rx", "pose_Ry", "pose_Rz"]])
    offset = rot.nearest_rotation((rot.inverse(ours) @ theirs).sum(axis=0))
    assert rot.geodesic_deg(ours @ offset, theirs).mean() < 3


def test_three_real_people_keep_three_ids(shared_data):
    frames = follow(shared_data / "eval" / "videos" / "multi_face.avi")
    counts = np.bincount(np.concatenate([faces.face_id for faces in frames]))
    assert len(counts) == 3 and counts.min() > 0.9 * len(frames)
    first, last = (np.argsort(frames[at].boxes_px[:, 0]).tolist() for at in (0, -1))
    assert first == last, "they end as they stood at the start"


def test_a_real_video_with_no_face_has_none(shared_data):
    assert not any(follow(shared_data / "eval" / "videos" / "no_face.mp4"))


@pytest.mark.parametrize(
    ("name", "frames_of_ids"),
    [
        ("cases/gallery.mp4", [270] * 4),
        ("cases/returns.mp4", [540]),
        ("cases/upside-down.mp4", [90, 60]),
        ("videos/WolfgangLanger_Pexels.mp4", [472]),
    ],
)
def test_real_recordings_have_an_id_a_person_in_every_frame(shared_data, name, frames_of_ids):
    assert track(shared_data / "eval" / name).groupby("face_id").size().tolist() == frames_of_ids


def test_real_people_joined_by_dissolves_are_told_apart(shared_data):
    table = track(shared_data / "eval" / "cases" / "dissolves.mp4").set_index("frame")
    assert table["face_id"][list(range(20, 300, 50))].tolist() == [0, 1, 2, 3, 1, 0]
    assert table["face_id"].nunique() == 4
