from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scenes import cut_out, scene

from headtrace import Tracker, UsageError, estimate
from headtrace.detection.tiles import tile_pyramid
from headtrace.faces import Detections, Landmarks
from headtrace.geometry import rotations as rot
from headtrace.geometry.schemes import IBUG_68
from headtrace.tracking.stills import confirm


def first_frame(rgb, **options):
    return Tracker(**options).update(rgb, 0.0)


def centres_px(faces):
    return faces.boxes_px[:, :2] + faces.boxes_px[:, 2:] / 2


still_and_video = pytest.mark.parametrize("find", [estimate, first_frame])


def test_a_mirror_negates_yaw_and_roll_and_swaps_the_eyes(portrait):
    faces, mirrored = estimate(portrait), estimate(portrait[:, ::-1])
    assert rot.geodesic_deg(rot.mirrored(faces.poses.rotations), mirrored.poses.rotations) < 1.5
    assert_allclose(faces.landmarks.eye_open, mirrored.landmarks.eye_open[:, ::-1], atol=0.1)


@still_and_video
@pytest.mark.parametrize("turn_deg", [60, -60, 110, 180])
def test_the_rotation_follows_a_turn_of_the_image(find, portrait, turn_deg):
    turned = Image.fromarray(portrait).rotate(-turn_deg, Image.Resampling.BICUBIC, expand=True)
    upright = find(portrait, relative_to="sight-line").poses.rotations
    (found,) = find(np.asarray(turned), relative_to="sight-line").poses.rotations
    assert rot.geodesic_deg(rot.about_axis(2, np.radians(turn_deg)) @ upright, found) < 3


@still_and_video
@pytest.mark.parametrize("place", [(70, 70), (700, 540), (1290, 730), (1850, 1000)])
def test_a_60_pixel_face_is_found_in_1080p(find, place):
    faces = find(scene((cut_out(0, 60), *place), size=(1920, 1080)))
    assert_allclose(centres_px(faces), [place], atol=15)


@still_and_video
def test_a_face_that_fills_the_frame_is_found(find, portrait):
    left, top, width, height = estimate(portrait).boxes_px[0].round().astype(int)
    assert len(find(portrait[top : top + height, left : left + width])) == 1


def test_everyone_in_a_group_is_found_once_and_the_largest_come_first():
    group = [(0, 70, 100, 120), (1, 130, 330, 200), (2, 55, 560, 330), (3, 95, 680, 130)]
    rgb = scene(*[(cut_out(who, px), x, y) for who, px, x, y in group], size=(800, 450))
    places = [(x, y) for _, _, x, y in sorted(group, key=lambda face: -face[1])]
    assert_allclose(centres_px(estimate(rgb)), places, atol=15)
    assert_allclose(centres_px(estimate(rgb, max_faces=1)), places[:1], atol=15)


def test_an_oversized_box_around_a_small_face_does_not_end_the_search():
    class Exaggerates:
        name, views = "exaggerates", staticmethod(tile_pyramid)

        def detect(self, picture, view):
            region = [700, 300, 100, 0] if view.is_tile else [250, 300, 160, 0]
            return Detections(np.array([region], float), np.ones(1))

    rgb = scene((cut_out(0, 90), 250, 300), (cut_out(1, 110), 700, 300), size=(1000, 664))
    faces = estimate(rgb, detector=Exaggerates(), max_faces=1)
    assert_allclose(centres_px(faces), [(700, 300)], atol=15)


@still_and_video
@pytest.mark.parametrize("size", [(1, 1), (3, 900), (240, 320)])
def test_no_face_gives_an_empty_result(find, size):
    faces = find(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8))
    assert len(faces) == len(faces.yaw_deg) == 0
    assert faces.boxes_px.shape == (0, 4)


def test_threads_do_not_disturb_each_other(portrait):
    images = [portrait, portrait[:, ::-1]] * 3
    with ThreadPoolExecutor(3) as pool:
        together = [faces.yaw_deg[0] for faces in pool.map(estimate, images)]
    assert together == [estimate(image).yaw_deg[0] for image in images]


@pytest.mark.parametrize("options", [{"max_faces": 0}, {"relative_to": "floor"}, {"fov_deg": 200}])
def test_a_wrong_option_is_refused(options):
    with pytest.raises(UsageError):
        Tracker(**options)


class Says:
    """A landmarker that leaves each region where it is."""

    def __init__(self, presence, error_deg):
        self.presence, self.error_deg = presence, error_deg

    def find(self, picture, regions, thorough=False):
        ones = np.ones(len(regions))
        points_px = np.zeros((len(regions), IBUG_68.count, 2))
        error_deg = self.error_deg and self.error_deg * ones
        return Landmarks(IBUG_68, points_px, self.presence * ones, regions, error_deg=error_deg)


@pytest.mark.parametrize(
    ("score", "presence", "error_deg", "in_photo", "in_video"),
    [
        (0.2, 1.0, 10, True, True),
        (1.0, 0.4, 10, False, False),
        (0.9, 1.0, 35, False, False),
        (1.0, 0.6, 35, False, False),
        (0.97, 1.0, 35, True, False),
        (1.0, 1.0, 35, True, True),
        (0.2, 1.0, None, False, False),
        (0.5, 0.9, None, True, True),
    ],
)
def test_an_unclear_face_needs_more_evidence(score, presence, error_deg, in_photo, in_video):
    candidate = Detections(np.array([[50.0, 50, 40, 0]]), np.array([score]))
    for thorough, is_kept in (True, in_photo), (False, in_video):
        assert len(confirm(None, Says(presence, error_deg), candidate, thorough)) == is_kept
