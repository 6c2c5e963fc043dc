import numpy as np
import pytest
from scenes import cut_out, scene

from headtrace import estimate
from headtrace.assets.model_file import bundled_path, read_model, write_model
from headtrace.detection import load_detector
from headtrace.detection.search import detect_all
from headtrace.errors import InputError
from headtrace.faces import View
from headtrace.geometry.regions import Region, as_list
from headtrace.media.picture import Picture

DETECTOR = load_detector()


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


def test_a_model_file_is_used_and_one_whose_layers_do_not_fit_is_refused(tmp_path, portrait):
    model, path = read_model(bundled_path("unet")), tmp_path / "own.npz"
    last = model.settings["layers"][-1]["name"]
    blind = model.arrays | {f"{last}.norm.bias": model.arrays[f"{last}.norm.bias"] - 99}
    write_model(path, model.kind, model.settings, blind)
    assert len(estimate(portrait, detector=path)) == 0

    write_model(path, model.kind, {"layers": model.settings["layers"][:-1]}, model.arrays)
    with pytest.raises(InputError, match=r"own\.npz.*damaged"):
        load_detector(path)
