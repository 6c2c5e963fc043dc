import numpy as np
import pytest
from heads import person, photograph
from scipy.ndimage import gaussian_filter

from headtrace import estimate
from headtrace.faces import Landmarks
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg
from headtrace.geometry.schemes import IBUG_68
from headtrace.landmarkers import load_landmarker
from headtrace.media.picture import Picture
from headtrace.tables.openface import USUAL_FILTER, confidence_of


def confidence(name, yaw_deg=0, spoil=lambda image, points_px: image):
    landmarker, seen = load_landmarker(name), photograph(person().figure({}), (yaw_deg, 0, 0))
    regions = estimate(seen.image, landmarker=name).landmarks.regions
    image = spoil(seen.image.copy(), seen.landmarks_px.astype(int))
    return confidence_of(landmarker.find(Picture.from_rgb(image), regions)).item()


def covered(image, points_px):
    (left, top), (right, bottom) = points_px.min(axis=0), points_px.max(axis=0)
    image[top:bottom, left : (left + right) // 2] = 90
    return image


def blurred(image, points_px):
    return gaussian_filter(image, 0.09 * np.ptp(points_px[:, 0]), axes=(0, 1))


def half_out(image, points_px):
    return image[:, : points_px[30, 0]].copy()


@pytest.mark.parametrize(
    ("name", "yaw_deg"), [("net", 0), ("net", 45), ("net", -85), ("facemesh", 0), ("sdm", 0)]
)
def test_a_clear_face_passes_the_usual_filter_however_it_is_turned(name, yaw_deg):
    assert USUAL_FILTER < confidence(name, yaw_deg) <= 1


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("net", covered), ("net", blurred), *((n, half_out) for n in ("net", "facemesh", "sdm"))],
)
def test_a_face_that_shows_badly_does_not(name, spoil):
    assert 0 <= confidence(name, spoil=spoil) < USUAL_FILTER


def test_it_falls_as_the_error_grows_and_is_never_above_presence():
    found = Landmarks(
        IBUG_68,
        np.zeros((4, 68, 2)),
        presence=np.full(4, 0.9),
        sight_rotations=from_yaw_pitch_roll_deg(np.zeros((4, 3))),
        error_deg=np.array([np.nan, 5, 15, 40]),
    )
    values = confidence_of(found)
    assert values[0] == 0.9
    assert (np.diff(values) < 0).all()
    assert confidence_of(found[:0]).shape == (0,)
