"""The runtime of our own networks, on small ones made here, and the migration of format 1."""

import gc
import json

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from headtrace.assets.convnet import ConvNet
from headtrace.assets.model_file import bundled_path, read_model, write_model
from headtrace.assets.network import unload_networks
from headtrace.errors import InputError
from headtrace.geometry.schemes import IBUG_68_MIRROR
from headtrace.landmarkers import load_landmarker

HEADS = [
    {"name": "embedding", "size": 3},
    {"name": "eyes", "size": 4, "mirror_order": [1, 0], "mirror_signs": [-1, 1]},
]


def small_network(channels, outputs):
    """A trunk that passes its 8 px image on unchanged, and random layers after it."""
    rng, ones = np.random.default_rng(0), np.ones(channels)
    arrays = {"first.conv.weight": np.eye(channels)[..., None, None]}
    arrays |= {"first.norm.weight": ones, "first.norm.running_var": ones - 1e-5}
    arrays |= {"first.norm.bias": 0 * ones, "first.norm.running_mean": 0 * ones}
    shapes = {"hidden.weight": (5, 64 * channels), "hidden.bias": 5, "readout.weight": (outputs, 5)}
    shapes |= {f"readout.{part}": outputs for part in ("bias", "mean", "scale")}
    arrays |= {name: rng.normal(size=shape) for name, shape in shapes.items()}
    layers = [{"name": "first", "stride": 1, "relu": False, "skip": 0}]
    return {"input_px": 8, "layers": layers}, arrays


def by_numpy(arrays, image):
    hidden = np.maximum(arrays["hidden.weight"] @ image.ravel() + arrays["hidden.bias"], 0)
    linear = arrays["readout.weight"] @ hidden + arrays["readout.bias"]
    return arrays["readout.mean"] + arrays["readout.scale"] * linear


def save_as_format_1(path, kind, settings, arrays):
    header = json.dumps({"format": 1, "kind": kind, "settings": settings}).encode()
    np.savez(path, header=np.frombuffer(header, np.uint8), **arrays)


def colour_model(path, heads=HEADS):
    settings, arrays = small_network(3, 7)
    settings |= {"channels": 3, "contrast_floor": None, "heads": heads}
    write_model(path, "toy", settings, arrays)
    return read_model(path)


def test_the_file_gives_the_input_the_heads_and_their_mirror_rules(tmp_path):
    model = colour_model(tmp_path / "m.npz")
    network = ConvNet(model, 3, {"eyes": 4})
    image = np.random.default_rng(1).random((8, 8, 3), np.float32)
    direct, flipped = by_numpy(model.arrays, image), by_numpy(model.arrays, image[:, ::-1])
    assert network.predict([image])["embedding"][0] == pytest.approx(direct[:3], abs=1e-3)
    averaged = (direct[3:] + flipped[[5, 6, 3, 4]] * (-1, 1, -1, 1)) / 2
    assert network.predict([image], mirror=True)["eyes"][0] == pytest.approx(averaged, abs=1e-3)
    assert network.predict([])["eyes"].shape == (0, 4)


def test_an_images_outputs_do_not_depend_on_the_others_in_its_batch(tmp_path):
    network = ConvNet(colour_model(tmp_path / "m.npz"), 3, {})
    images = np.random.default_rng(1).random((37, 8, 8, 3), np.float32)
    alone = [network.predict([image], mirror=True)["eyes"][0].tolist() for image in images]
    assert network.predict(images, mirror=True)["eyes"].tolist() == alone


@pytest.mark.parametrize("wanted", [{"gaze": 2}, {"eyes": 2}])
def test_a_head_that_is_needed_and_missing_is_named(tmp_path, wanted):
    with pytest.raises(InputError, match=rf"m\.npz.*no head '{next(iter(wanted))}' of size 2"):
        ConvNet(colour_model(tmp_path / "m.npz"), 3, wanted)


@pytest.mark.parametrize(
    "change",
    [{"size": 6}, {"name": "embedding"}, {"mirror_order": [1, 1]}, {"mirror_signs": [2]}],
    ids=str,
)
def test_heads_that_do_not_fit_are_refused(tmp_path, change):
    with pytest.raises(InputError, match="damaged"):
        ConvNet(colour_model(tmp_path / "m.npz", [HEADS[0], HEADS[1] | change]), 3, {})


def test_a_net_of_format_1_keeps_its_layout_and_normalisation(tmp_path):
    settings, arrays = small_network(1, 289)
    old = {k.replace("t.mean", "t.usual").replace("scale", "pace"): v for k, v in arrays.items()}
    save_as_format_1(tmp_path / "old.npz", "net", settings, old)
    assert load_landmarker(tmp_path / "old.npz").name == "net"

    image = np.random.default_rng(1).random((8, 8, 1), np.float32) / 10
    standard = (image - image.mean()) / np.hypot(image.std(), 0.03)
    direct, flipped = by_numpy(arrays, standard), by_numpy(arrays, standard[:, ::-1])
    network = ConvNet(read_model(tmp_path / "old.npz"), 1, {})
    starts = {"axes": 0, "centre": 6, "log_scale": 8, "log_error": 9, "presence": 10}
    starts |= {"openness": 11, "accessories": 14, "visibility": 17, "shape": 85}
    outputs = network.predict([image])
    for name, part in zip(starts, np.split(direct, list(starts.values())[1:]), strict=True):
        assert outputs[name][0] == pytest.approx(part, abs=1e-3)
    shape = direct[85:] + (flipped[85:].reshape(68, 3)[IBUG_68_MIRROR] * (-1, 1, 1)).ravel()
    assert network.predict([image], mirror=True)["shape"][0] == pytest.approx(shape / 2, abs=1e-3)


@pytest.mark.parametrize("name", ["hpfl-68", "sdm", "sdm-parametric", "sdm-3d", "shape-model"])
def test_other_kinds_of_format_1_read_unchanged(tmp_path, name):
    model = read_model(bundled_path(name))
    save_as_format_1(tmp_path / "old.npz", model.kind, model.settings, model.arrays)
    old = read_model(tmp_path / "old.npz")
    assert old.settings == model.settings
    np.testing.assert_equal(old.arrays, model.arrays)


def test_unloading_frees_the_interpreters_and_changes_no_output(tmp_path):
    network = ConvNet(colour_model(tmp_path / "m.npz"), 3, {})
    image = np.random.default_rng(1).random((8, 8, 3), np.float32)
    before = network.predict([image])["eyes"]
    unload_networks()
    assert not any(type(each) is Interpreter for each in gc.get_objects())
    assert np.array_equal(network.predict([image])["eyes"], before)
