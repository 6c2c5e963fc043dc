from dataclasses import replace

import numpy as np
import pytest
from heads import person, photograph

from headtrace.assets.model_file import bundled_path, read_model, write_model
from headtrace.detection import load_detector
from headtrace.errors import InputError
from headtrace.geometry.rotations import geodesic_deg, mirrored
from headtrace.geometry.schemes import IBUG_68_MIRROR
from headtrace.landmarkers import load_landmarker
from headtrace.media.picture import Picture
from headtrace.synth.people import wardrobe
from headtrace.synth.people.anatomy import Hull, anatomy_of
from headtrace.synth.stream import animal_image
from headtrace.tracking.stills import find_faces


@pytest.fixture(scope="module")
def net():
    return load_landmarker("net")


def seen(net, figure, angles_deg=(10, 0, 0)):
    rendering = photograph(figure, angles_deg)
    found = find_faces(Picture.from_rgb(rendering.image), load_detector(net.detector), net)
    assert len(found) == 1
    return found, rendering


@pytest.mark.parametrize("yaw_deg", [0, 40, -80])
def test_points_and_their_visibility_are_those_of_the_head(net, yaw_deg):
    found, truth = seen(net, person().figure({}), (yaw_deg, 5, 0))
    off_px = np.linalg.norm(found.points_px[0] - truth.landmarks_px, axis=1)
    assert off_px.mean() < 0.035 * found.regions[0, 2]
    assert ((found.visibility[0] > 0.5) == truth.visible).mean() > 0.8


def test_a_thorough_look_at_a_mirror_image_gives_the_mirror_image(net):
    image = photograph(person().figure({"eyeBlinkLeft": 1}), (25, 10, 8)).image
    region = find_faces(Picture.from_rgb(image), load_detector(net.detector), net).regions
    flip, last_px = np.array([-1, 1, 1, -1]), image.shape[1] - 1
    first = net.find(Picture.from_rgb(image), region, thorough=True)
    second = net.find(Picture.from_rgb(image[:, ::-1]), region * flip + (last_px, 0, 0, 0), True)
    assert geodesic_deg(first.sight_rotations, mirrored(second.sight_rotations)) < 0.01
    across_px = last_px - second.points_px[:, IBUG_68_MIRROR, 0]
    assert first.points_px[..., 0] == pytest.approx(across_px, abs=0.01)
    assert first.eye_open == pytest.approx(second.eye_open[:, ::-1], abs=0.05)


def test_it_tells_what_is_worn(net):
    rng, figure = np.random.default_rng(0), person().figure({})
    hull = Hull.around(figure.mesh.vertices_mm[anatomy_of(person().model).skull])
    points_mm = figure.landmarks_mm / figure.size
    outfits = {
        (False, False, False): [],
        (True, False, False): [wardrobe.glasses(rng, points_mm, dark=False)],
        (True, True, False): [wardrobe.glasses(rng, points_mm, dark=True)],
        (False, False, True): [wardrobe.mask(rng, hull)],
    }
    for expected, things in outfits.items():
        found, _ = seen(net, figure.wearing(*things))
        assert tuple(found.accessories[0] > 0.5) == expected
        assert np.isnan(found.eye_open).all() == expected[1]
        assert np.isnan(found.mouth_open).all() == expected[2]


def test_an_animal_or_a_blank_is_no_face(net):
    rng, region = np.random.default_rng(123), np.array([[96.0, 96, 100, 0]])
    for image in [np.zeros((192, 192, 3), np.uint8), *(animal_image(rng, [], 192) for _ in "abc")]:
        found = net.find(Picture.from_rgb(image), region)
        assert found.presence < 0.5
        assert np.isfinite(found.regions).all()


def test_the_shipped_file_is_small():
    assert bundled_path("net").stat().st_size < 5_000_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: replace(m, settings={}),
        lambda m: replace(m, settings=m.settings | {"input_px": 100_000}),
        lambda m: replace(m, settings=m.settings | {"layers": m.settings["layers"][1:]}),
        lambda m: replace(m, arrays={k: v for k, v in m.arrays.items() if k != "hidden.bias"}),
        lambda m: replace(m, arrays=m.arrays | {"hidden.weight": np.zeros((448, 7))}),
    ],
)
def test_weights_that_do_not_make_a_network_are_named_as_damaged(tmp_path, damage):
    model = damage(read_model(bundled_path("net")))
    write_model(tmp_path / "mine.npz", "net", model.settings, model.arrays)
    with pytest.raises(InputError, match=r"mine\.npz.*damaged"):
        load_landmarker(tmp_path / "mine.npz")
