"""What the default method must measure on heads whose pose is known exactly."""

import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from heads import person, photograph, through_lens
from PIL import Image

import headtrace
from headtrace.geometry.rotations import (
    camera_from_sight_line,
    from_yaw_pitch_roll_deg,
    geodesic_deg,
)
from headtrace.media.picture import Picture
from headtrace.pipeline.poses import estimate_poses
from headtrace.reports.overlay import AXIS_COLOURS, draw_faces
from headtrace.synth.mesh import Material, Mesh
from headtrace.synth.people import wardrobe
from headtrace.synth.people.anatomy import Hull, anatomy_of
from headtrace.tracking.stills import settle

SUBJECTS = (0, 1, 2, 3)
CHIN = 8
SWEEP_DEG = np.concatenate([np.arange(0, 100, 4), np.arange(100, -1, -4)])


def face_in(rendering, **options):
    faces = headtrace.estimate(rendering.image, **options)
    assert len(faces) == 1
    return faces


def figures(actions=None):
    return [person(subject).figure(actions or {}) for subject in SUBJECTS]


def angles_of(faces):
    return np.concatenate([faces.yaw_deg, faces.pitch_deg, faces.roll_deg])


@pytest.mark.parametrize("angles_deg", [(20, 0, 0), (0, 15, 0), (0, 0, 10), (20, 15, 10)])
def test_angles_have_the_conventions_signs(angles_deg):
    found_deg = np.array([angles_of(face_in(photograph(f, angles_deg))) for f in figures()])
    assert (found_deg[:, np.nonzero(angles_deg)[0]] > 0).all()
    assert abs(found_deg - angles_deg).mean() < 4


@pytest.mark.parametrize(
    ("angles_deg", "axis", "direction"),
    [((20, 0, 0), 2, (-1, 0)), ((0, 15, 0), 2, (0, -1)), ((0, 0, 10), 1, (1, 0))],
)
def test_the_overlays_axes_point_as_the_head_does(angles_deg, axis, direction):
    seen = photograph(person().figure({}), angles_deg)
    overlay = draw_faces(seen.image.copy(), face_in(seen))
    line_px = np.argwhere((overlay == AXIS_COLOURS[axis]).all(axis=-1))[:, ::-1]
    assert (line_px.mean(axis=0) - seen.landmarks_px[36:48].mean(axis=0)) @ direction > 3


@pytest.fixture
def openface_rad(cli, tmp_path):
    def track(angles_deg, column):
        for subject, figure in enumerate(figures()):
            Image.fromarray(photograph(figure, angles_deg).image).save(tmp_path / f"{subject}.png")
        runs = [cli("track", p, "--format", "openface", "-o", "-") for p in tmp_path.iterdir()]
        return [pd.read_csv(io.StringIO(r.out), skipinitialspace=True)[column].item() for r in runs]

    return track


TURNED = (20, 0, 0), "pose_Ry", 0.349
RAISED = (0, 15, 0), "pose_Rx", -0.262
TILTED = (0, 0, 10), "pose_Rz", 0.175


@pytest.mark.parametrize(("angles_deg", "column", "radians"), [TURNED, RAISED, TILTED])
def test_openface_format_has_openfaces_signs(openface_rad, angles_deg, column, radians):
    assert (np.sign(openface_rad(angles_deg, column)) == np.sign(radians)).all()


@pytest.mark.parametrize(("angles_deg", "column", "radians"), [TURNED, RAISED, TILTED])
def test_openface_format_is_within_5_degrees(openface_rad, angles_deg, column, radians):
    assert np.degrees(abs(np.subtract(openface_rad(angles_deg, column), radians))).mean() < 5


@pytest.fixture(scope="module")
def off_centre_deg():
    """Yaw against the camera and the sight line, of frontal heads 25 degrees to the left."""
    camera = headtrace.Camera.from_focal_px(450, 640, 320)
    eyes_mm = (-600 * np.tan(np.radians(25)), -30, 600)
    seen = [photograph(f, eyes_mm=eyes_mm, size_px=(640, 320), camera=camera) for f in figures()]
    return [
        np.concatenate([face_in(s, focal_px=450, relative_to=way).yaw_deg for s in seen])
        for way in ("camera", "sight-line")
    ]


def test_camera_and_sight_line_differ_by_the_angle_off_centre(off_centre_deg):
    to_camera_deg, to_sight_line_deg = off_centre_deg
    assert to_sight_line_deg - to_camera_deg == pytest.approx([25] * 4, abs=2)
    assert (abs(to_camera_deg) < abs(to_sight_line_deg)).all()


def test_a_head_off_centre_is_frontal_to_the_camera_within_5_degrees(off_centre_deg):
    assert abs(np.array(off_centre_deg) - [[0], [25]]).max() < 5


@pytest.mark.parametrize("subject", SUBJECTS)
def test_distance_is_the_same_however_the_camera_is_given(tmp_path, subject):
    camera = headtrace.Camera.from_focal_px(600, 480, 360)
    figure = person(subject).figure({})
    seen = photograph(figure, eyes_mm=(0, -30, 600), size_px=(480, 360), camera=camera)
    plain, tagged, calibration = (tmp_path / name for name in ("a.png", "b.png", "camera.json"))
    exif = Image.Exif()
    exif[0x8769] = {0xA405: 43}  # the 35 mm equivalent, whose diagonal is 43.3 mm
    Image.fromarray(seen.image).save(plain)
    Image.fromarray(seen.image).save(tagged, exif=exif)
    matrix = {"rows": 3, "cols": 3, "data": [600, 0, 239.5, 0, 600, 179.5, 0, 0, 1]}
    calibration.write_text(json.dumps({"camera_matrix": matrix}))
    ways = [{"focal_px": 600}, {"fov_deg": 43.603}, {"calibration": calibration}]
    found_mm = [headtrace.track(plain, **way)["z_mm"].item() for way in ways]
    found_mm.append(headtrace.track(tagged)["z_mm"].item())
    assert found_mm == pytest.approx([found_mm[0]] * 4, rel=0.01)
    assert found_mm[0] == pytest.approx(600, rel=0.1)


@pytest.mark.parametrize("estimator", ["builtin", "pinhole", "orthographic", "hpfl"])
def test_a_head_far_off_a_fisheyes_axis_has_its_true_pose(tmp_path, estimator):
    camera = headtrace.Camera(420, 420, 479.5, 269.5, (-0.01, 0.02, -0.005, 0.001), model="fisheye")
    eyes_mm = np.array([320.0, 110, 290])  # 49 degrees off the axis
    rotation = camera_from_sight_line(eyes_mm) @ from_yaw_pitch_roll_deg((20, 5, 0))
    rgb = through_lens(person().figure({}), rotation, eyes_mm, camera, (960, 540))
    Image.fromarray(rgb).save(tmp_path / "a.bmp")
    lens = {
        "K": [420, 0, 479.5, 0, 420, 269.5, 0, 0, 1],
        "D": camera.distortion,
        "model": "fisheye",
    }
    (calibration := tmp_path / "lens.json").write_text(json.dumps(lens))
    table = headtrace.track(tmp_path / "a.bmp", estimator=estimator, calibration=calibration)
    found = from_yaw_pitch_roll_deg(table[["yaw_deg", "pitch_deg", "roll_deg"]].to_numpy()[0])
    assert geodesic_deg(found, rotation) < 8
    assert table[["x_mm", "y_mm", "z_mm"]].to_numpy()[0] == pytest.approx(eyes_mm, rel=0.12)
    assert table.attrs["inputs"][0]["camera"]["model"] == "fisheye"


@pytest.fixture(scope="module")
def swept_deg():
    """The yaw found for each person along `SWEEP_DEG`, to either side; NaN where lost."""
    found_deg = []
    for side, figure in zip((1, -1, 1, -1), figures(), strict=True):
        images = {yaw: photograph(figure, (side * yaw, 0, 0)).image for yaw in set(SWEEP_DEG)}
        tracker = headtrace.Tracker()
        faces = [tracker.update(images[yaw], i / 30) for i, yaw in enumerate(SWEEP_DEG)]
        found_deg.append([side * f.yaw_deg[0] if len(f) else np.nan for f in faces])
    return np.array(found_deg)


def test_a_profile_is_never_read_as_frontal_and_the_face_is_found_again(swept_deg):
    assert np.isfinite(swept_deg[:, SWEEP_DEG <= 20]).all()
    assert not (swept_deg[:, SWEEP_DEG >= 60] < 35).any()


def test_yaw_rises_and_falls_steadily_or_is_lost(swept_deg):
    assert not (np.diff(swept_deg) * np.sign(np.diff(SWEEP_DEG)) < -1).any()


JAW_MISS = pytest.mark.xfail(reason="one of the four people moves by 1.2 degrees; see docs/net.md")


@pytest.mark.parametrize("action", [pytest.param("jawOpen", marks=JAW_MISS), "eyeBlink"])
def test_the_pose_holds_when_the_jaw_drops_25_mm_or_the_eyes_close(action):
    moves_deg = []
    for subject in SUBJECTS:
        neutral, full = person(subject).figure({}), person(subject).figure({action: 1})
        drop_mm = np.linalg.norm(full.landmarks_mm[CHIN] - neutral.landmarks_mm[CHIN])
        moved = person(subject).figure({action: 25 / max(drop_mm, 25)})
        seen = [photograph(figure, eyes_mm=(0, -30, 500)) for figure in (neutral, moved)]
        moves_deg.append(geodesic_deg(*(face_in(s).poses.rotations[0] for s in seen)))
    assert max(moves_deg) < 1


@pytest.mark.parametrize(
    ("actions", "value"),
    [
        ({}, "eye_open"),
        ({"eyeBlink": 1}, "eye_open"),
        ({}, "mouth_open"),
        ({"jawOpen": 0.5}, "mouth_open"),
    ],
)
def test_eye_and_mouth_values_hold_under_pitch(actions, value):
    for figure in figures(actions):
        down, level, up = (
            getattr(face_in(photograph(figure, (0, pitch, 0))).landmarks, value)
            for pitch in (-20, 0, 20)
        )
        assert abs(np.array([down, up]) - level).max() < 0.2


def test_the_pose_does_not_depend_on_the_box():
    tracker = headtrace.Tracker()
    for figure in figures():
        seen = photograph(figure, (20, -10, 5))
        face = face_in(seen)
        x, y, side, turn = face.landmarks.regions[0]
        regions = [
            (x + dx * side, y + dy * side, scale * side, turn)
            for scale, dx, dy in product((0.8, 1.4), (-0.1, 0.1), (-0.1, 0.1))
        ]
        found = settle(Picture.from_rgb(seen.image), tracker.landmarker, np.array(regions))
        poses = estimate_poses(tracker.estimator, found, headtrace.Camera.guess(320, 320))
        assert geodesic_deg(poses.rotations, face.poses.rotations).max() < 1.5


def masked(subject):
    figure = person(subject).figure({}).without_beard()
    hull = Hull.around(figure.mesh.vertices_mm[anatomy_of(person(subject).model).skull])
    return figure.wearing(wardrobe.mask(np.random.default_rng(subject), hull))


def blindfolded(subject):
    figure = person(subject).figure({})
    hull = Hull.around(figure.mesh.vertices_mm[anatomy_of(person(subject).model).skull])
    band = hull.at(np.linspace(-100, 100, 30), np.linspace(78, 100, 6)[:, None], 5)
    return figure.wearing(Mesh.from_grid(band, Material.SOLID, (0.1, 0.1, 0.1)))


COVERS = [(masked, "mouth_open", "eye_open"), (blindfolded, "eye_open", "mouth_open")]


@pytest.mark.parametrize(("cover", "hidden", "shown"), COVERS)
def test_what_is_covered_is_unknown_and_not_closed(cover, hidden, shown):
    for subject in SUBJECTS:
        landmarks = face_in(photograph(cover(subject))).landmarks
        assert np.isnan(getattr(landmarks, hidden)).all()
        assert np.isfinite(getattr(landmarks, shown)).all()


@pytest.mark.parametrize("cover", [masked, blindfolded])
def test_a_covered_face_has_a_larger_error(cover):
    for subject, bare in zip(SUBJECTS, figures(), strict=True):
        before, after = (face_in(photograph(f)).poses.error_deg for f in (bare, cover(subject)))
        assert before is not None
        assert after > before
