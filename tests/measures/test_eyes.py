"""Openness and gaze, on rendered people whom the network was not trained on."""

import numpy as np
import pytest
from heads import person, photograph
from PIL import Image, ImageDraw, ImageFilter

import headtrace
from headtrace.faces import Landmarks, Poses
from headtrace.geometry.gaze import angles_from_axes, axes_from_angles, gaze_error_deg
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg
from headtrace.geometry.schemes import FACEMESH_468, Scheme
from headtrace.landmarkers import load_landmarker
from headtrace.measures.eyes import Eyes
from headtrace.media.picture import Picture
from headtrace.reports.overlay import GAZE_COLOUR, draw_faces
from headtrace.tables.openface import GAZE_ANGLE_COLUMNS

SUBJECTS = range(3)


def face_in(image, landmarker=None, **options):
    (face,) = headtrace.estimate(np.asarray(image), landmarker, **options)
    return face


def gaze_of(face):
    return np.array([face.gaze_yaw_deg, face.gaze_pitch_deg])


@pytest.mark.parametrize(("landmarker", "limit_deg"), [("net", 5), ("facemesh", 6), ("sdm", 8)])
def test_gaze_is_where_the_eyes_look_whatever_the_head_does(landmarker, limit_deg):
    errors_deg = []
    views = ((0, 0, 0), (20, 0)), ((20, 0, 0), (-20, 0)), ((-10, 5, 20), (-10, -18))
    for subject, (head_deg, in_head_deg) in enumerate(views):
        seen = photograph(person(subject).figure({}, in_head_deg), head_deg)
        truth = from_yaw_pitch_roll_deg(head_deg) @ axes_from_angles(in_head_deg)
        found_deg = gaze_of(face_in(seen.image, landmarker))
        errors_deg.append(gaze_error_deg(found_deg, angles_from_axes(truth)))
    assert np.mean(errors_deg) < limit_deg


def test_a_look_into_the_lens_is_zero_against_the_sight_line_and_the_ray_against_the_camera():
    eyes_mm = np.array([150.0, -80, 520])
    ray_deg = angles_from_axes(eyes_mm)
    seen = photograph(person().figure({}, tuple(ray_deg)), (0, 0, 0), eyes_mm, (640, 480))
    against_ray, against_camera = (
        gaze_of(face_in(seen.image, relative_to=name)) for name in ("sight-line", "camera")
    )
    assert gaze_error_deg(against_ray, (0, 0)) < 6
    assert against_camera - against_ray == pytest.approx(ray_deg, abs=1)


def test_a_wink_closes_one_eye_and_closed_eyes_have_no_gaze():
    for subject in SUBJECTS:
        wink, closed = (
            face_in(photograph(person(subject).figure({action: 1})).image)
            for action in ("eyeBlinkLeft", "eyeBlink")
        )
        assert wink.landmarks.eye_open == pytest.approx([0, 1], abs=0.25)
        assert wink.measurements["eye_open_left"] == wink.landmarks.eye_open[0]
        assert np.isfinite(gaze_of(wink)).all()
        assert (closed.landmarks.eye_open < 0.2).all()
        assert np.isnan(gaze_of(closed)).all()


def test_reading_and_squinting_eyes_are_open():
    for subject in SUBJECTS:
        reading = face_in(photograph(person(subject).figure({}, (0, -35)), (0, -10, 0)).image)
        squint = {"eyeSquint": 1, "cheekSquint": 0.7, "mouthSmile": 0.7}
        squinting = face_in(photograph(person(subject).figure(squint)).image)
        assert min(*reading.landmarks.eye_open, *squinting.landmarks.eye_open) > 0.5
        assert reading.gaze_pitch_deg < reading.pitch_deg - 10


def test_a_look_down_by_45_degrees_reads_as_over_30():
    for subject in SUBJECTS:
        reading = face_in(photograph(person(subject).figure({}, (0, -35)), (0, -10, 0)).image)
        assert reading.gaze_pitch_deg < -30


@pytest.mark.parametrize("opacity", [80, 160, 210, 255])
def test_an_eye_behind_glare_is_open_or_unknown(opacity):
    seen = photograph(person().figure({}))
    image, (x, y) = Image.fromarray(seen.image), seen.landmarks_px[42:48].mean(axis=0)
    ImageDraw.Draw(image, "RGBA").ellipse((x - 12, y - 7, x + 12, y + 7), (240, 245, 255, opacity))
    left, right = face_in(image).landmarks.eye_open
    assert np.isnan(left) or (left > 0.6 and opacity < 255)
    assert right > 0.75


def test_a_group_of_frames_may_change_size():
    image = photograph(person().figure({})).image
    wide = np.pad(image, ((0, 0), (2 * image.shape[1], 0), (0, 0)))
    pictures = [Picture.from_rgb(pixels) for pixels in (image, wide)]
    found = Landmarks.concatenate([headtrace.estimate(picture).landmarks for picture in pictures])
    assert np.isfinite(Eyes().measure_many(pictures, found)).all()


def test_blur_does_not_close_the_eyes():
    sharp = Image.fromarray(photograph(person().figure({})).image)
    for radius_px in (1, 2, 3, 4):
        eye_open = face_in(sharp.filter(ImageFilter.GaussianBlur(radius_px))).landmarks.eye_open
        assert not (eye_open < 0.6).any()


def test_the_table_the_overlay_and_openface_agree_on_a_look_to_the_right_and_down(tmp_path, cli):
    seen = photograph(person().figure({}, (22, -15)))
    Image.fromarray(seen.image).save(photo := tmp_path / "a.png")
    for name in ("headtrace", "openface"):
        options = ["--format", name] if name == "openface" else []
        assert cli("track", photo, "-o", tmp_path / f"{name}.csv", *options).code == 0
    ours, theirs = (
        headtrace.read_pose_table(tmp_path / f"{n}.csv") for n in ("headtrace", "openface")
    )
    columns = ["gaze_yaw_deg", "gaze_pitch_deg"]
    assert ours[columns].to_numpy()[0] == pytest.approx([22, -15], abs=7)
    assert theirs[columns].to_numpy() == pytest.approx(ours[columns].to_numpy(), abs=0.01)
    assert np.sign(theirs[list(GAZE_ANGLE_COLUMNS)].to_numpy()[0]).tolist() == [-1, 1]

    drawn = draw_faces(seen.image.copy(), headtrace.estimate(seen.image, relative_to="sight-line"))
    middle_px = np.argwhere((drawn == GAZE_COLOUR).all(axis=2)).mean(axis=0)[::-1]
    assert np.sign(middle_px - seen.landmarks_px[36:48].mean(axis=0)).tolist() == [-1, 1]


class PointsOnly:
    """A user's landmarker, with some of FaceMesh's points and no pose."""

    name = "points-only"

    def __init__(self, scheme, points):
        self.scheme, self._points, self._mesh = scheme, points, load_landmarker("facemesh")

    def find(self, picture, regions, thorough=False):
        found = self._mesh.find(picture, regions, thorough)
        return Landmarks(
            self.scheme, found.points_px[:, self._points], found.presence, found.regions
        )


class Frontal:
    name = "frontal"

    def estimate(self, landmarks, camera):
        return Poses(np.tile(np.eye(3), (len(landmarks), 1, 1)), np.ones((len(landmarks), 3)))


def test_a_landmarker_of_any_scheme_has_eyes_and_gaze_too_if_its_points_are_known():
    image = photograph(person().figure({}, (20, 0)), (0, 0, 0)).image
    mesh = PointsOnly(FACEMESH_468, slice(None))
    five = PointsOnly(Scheme("five", 5, (0, 1), (2, 3)), [33, 133, 263, 362, 4])
    known, unknown = (face_in(image, own, estimator=Frontal()) for own in (mesh, five))
    assert gaze_error_deg(gaze_of(known), (20, 0)) < 8
    assert np.isnan(gaze_of(unknown)).all()
    assert unknown.landmarks.eye_open == pytest.approx(known.landmarks.eye_open, abs=0.05)
