"""The convolutions of one of our networks: checking them in a model file, and loading them."""

from dataclasses import replace
from operator import index

import numpy as np

from headtrace.assets.graph import build_graph
from headtrace.assets.model_file import ModelFile, require
from headtrace.assets.network import Network

MAX_WEIGHTS = 50_000_000
WIDTHS = range(1, 8193)

_MAX_ACTIVATIONS = 50_000_000
_KERNEL_SIDES = range(1, 16)


def check_trunk(model: ModelFile, side: int, channels: int) -> tuple[int, int]:
    """The side and channels of the output, if all layers fit each other, as native code assumes.

    For `ModelFile.checking`.
    """
    layers, maps = model.settings["layers"], [(side, channels)]
    require(len({layer["name"] for layer in layers}) == len(layers))
    require(sum(array.size for array in model.arrays.values()) <= MAX_WEIGHTS)
    for layer in layers:
        name, stride, skip = layer["name"], index(layer["stride"]), index(layer["skip"])
        kernel = model.array(f"{name}.conv.weight", WIDTHS, WIDTHS, *[_KERNEL_SIDES] * 2)
        count, taken, size, _ = kernel.shape
        require(kernel.shape[3] == size and (taken == channels or (taken, count) == (1, channels)))
        for part in ("weight", "bias", "running_mean", "running_var"):
            model.array(f"{name}.norm.{part}", count)
        if f"{name}.ranges" in model.arrays:
            model.array(f"{name}.ranges", 2, 2)
        upscale = index(layer.get("upscale", 1))
        require(stride in (1, 2, 3, 4) and type(layer["relu"]) is bool and skip >= 0)
        require(upscale in (1, 2) and count % upscale**2 == 0)
        side = upscale * ((side + (size - 1) // 2 * 2 - size) // stride + 1)
        channels = count // upscale**2
        require(side > 0 and (skip == 0 or maps[-skip] == (side, channels)))
        maps.append((side, channels))
    require(sum(side * side * channels for side, channels in maps) <= _MAX_ACTIVATIONS)
    return side, channels


def load_trunk(model: ModelFile, input_px: int, channels: int) -> Network:
    """Of a file that has been checked."""
    weights = {name: array.astype(np.float32) for name, array in model.arrays.items()}
    graph = build_graph(input_px, channels, model.settings["layers"], weights)
    return Network(replace(model, arrays={"graph": graph}))
