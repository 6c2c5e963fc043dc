import numpy as np
import pytest
from scenes import cut_out, scene

from headtrace import Tracker, estimate
from headtrace.assets.model_file import bundled_path, read_model, write_model
from headtrace.detection import load_detector
from headtrace.detection.search import detect_all
from headtrace.errors import InputError
from headtrace.faces import View
from headtrace.geometry.regions import Region, as_list
from headtrace.media.picture import Picture, Plane

DETECTOR = load_detector("unet")


@pytest.mark.parametrize("quarter_turns", range(4))
def test_it_gives_the_region_on_which_the_landmarker_settles(portrait, quarter_turns):
    rgb = np.rot90(portrait, quarter_turns)
    (settled,) = as_list(estimate(rgb).landmarks.regions)
    assert settled.change_to(as_list(detect_all(Picture.from_rgb(rgb), DETECTOR).regions)[0]) < 0.15


@pytest.mark.parametrize(("input_px", "turn_rad"), [((192, 96), 0), ((96, 160), 0), ((96, 96), 2)])
def test_a_view_of_another_shape_or_turn_shows_a_face_in_the_same_place(input_px, turn_rad):
    picture = Picture.from_rgb(scene((cut_out(0, 80), 200, 150), size=(400, 300)))

    def region(input_px, turn_rad):
        view = View(Region(215, 140, 2.0 * max(input_px), turn_rad), input_px)
        return as_list(DETECTOR.detect(picture, view).regions)[0]

    assert region((128, 128), 0).change_to(region(input_px, turn_rad)) < 0.2


def test_a_model_file_is_used_and_one_whose_layers_do_not_fit_is_refused(tmp_path):
    model, path = read_model(bundled_path("unet")), tmp_path / "own.npz"
    last = model.settings["layers"][-1]["name"]
    blind = model.arrays | {f"{last}.norm.bias": model.arrays[f"{last}.norm.bias"] - 99}
    write_model(path, model.kind, model.settings, blind)
    small = scene((cut_out(0, 50), 300, 200), size=(960, 540))  # too small for BlazeFace
    assert (len(estimate(small)), len(estimate(small, detector=path))) == (1, 0)

    write_model(path, model.kind, {"layers": model.settings["layers"][:-1]}, model.arrays)
    with pytest.raises(InputError, match=r"own\.npz.*damaged"):
        load_detector(path)


def test_values_below_a_videos_black_hide_no_face(portrait):
    luma = (16 + portrait[..., 1:2] * (219 / 255)).astype(np.uint8)
    luma[:, :40] = 0
    height, width, _ = luma.shape
    grey = np.full((1, 1), 1 / 219, np.float32)
    planes = (Plane(luma, width, 16, np.eye(2, 3)),)
    picture = Picture(width, height, planes, grey.repeat(3, 0), grey)
    with np.errstate(invalid="raise"):
        found = DETECTOR.detect(
            picture, View(Region(width / 2, height / 2, width, 0), is_tile=True)
        )
    assert found.scores[0] > 0.9


@pytest.mark.parametrize(("landmarker", "detector"), [("net", "unet"), ("sdm", "blazeface")])
def test_a_landmarker_gets_the_regions_that_it_learned_from(landmarker, detector):
    assert Tracker(landmarker).pipeline.record["detector"]["name"] == detector


def test_blazeface_is_as_sure_of_a_face_in_the_dark(portrait):
    lit, dark = (
        detect_all(Picture.from_rgb(rgb), load_detector("blazeface")).scores
        for rgb in (portrait, portrait // 12)
    )
    assert dark == pytest.approx(lit, abs=0.05)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_small_face_gets_blazefaces_box_any_way_up(quarter_turns):
    rgb = np.rot90(scene((cut_out(0, 50), 300, 200), size=(960, 540)), quarter_turns)
    (settled,) = as_list(estimate(rgb, landmarker="sdm").landmarks.regions)
    found = detect_all(Picture.from_rgb(rgb), load_detector("blazeface"))
    assert settled.change_to(as_list(found.regions)[0]) < 0.2
