"""Running our own networks: a trunk of convolutions, one hidden layer, and named heads."""

import math
from collections.abc import Mapping, Sequence
from operator import index

import numpy as np

from headtrace.arrays import Floats, compiled, compiled_with_gil
from headtrace.assets.heads import Head, head_slices
from headtrace.assets.model_file import ModelFile, require
from headtrace.assets.trunk import WIDTHS, check_trunk, load_trunk
from headtrace.errors import InputError
from headtrace.threads import thread_pool

MAX_INPUT_PX = 512

_SMALL_PX, _SMALL_BATCH = 64, 16
"""A network this small takes its images in batches, to release the GIL once and not for each."""


class ConvNet:
    """LiteRT runs the trunk. The steps before and after it are quicker in Numba."""

    def __init__(
        self,
        model: ModelFile,
        channels: int,
        head_sizes: Mapping[str, int],
        further_inputs: int = 0,
    ) -> None:
        """The file must take images of `channels`, and have these heads. It may have others.

        `further_inputs` is how many numbers join the trunk's features in the hidden layer.
        """
        settings = model.settings
        with model.checking("network"):
            heads = check_network(model)
            require(settings["channels"] == channels)
            require(settings.get("further_inputs", 0) == further_inputs)
            self._trunk = load_trunk(model, settings["input_px"], channels)
            dense = [name for name in model.arrays if name.startswith(("hidden.", "readout."))]
            weights = {name: model.arrays[name].astype(np.float32) for name in dense}
            floor, scale = settings["contrast_floor"], weights["readout.scale"]
            self._variance_floor = None if floor is None else float(floor) ** 2
            self._hidden = weights["hidden.weight"].T.copy(), weights["hidden.bias"]
            self._readout = (
                (weights["readout.weight"].T * scale).copy(),
                weights["readout.bias"] * scale + weights["readout.mean"],
            )
            self._mirror_order, self._mirror_signs = _mirror_rule(heads)
        for name, size in head_sizes.items():
            if (name, size) not in [(head.name, head.size) for head in heads]:
                raise InputError(model.path, f"the network has no head {name!r} of size {size}")
        self._slices = head_slices(heads)
        self.input_px = self._trunk.input_px
        self._batch = _SMALL_BATCH if self.input_px <= _SMALL_PX else 1
        self._further_inputs = further_inputs

    def predict(
        self,
        images: Floats | Sequence[Floats],
        mirror: bool = False,
        further: Floats | None = None,
    ) -> dict[str, Floats]:
        """Each head's outputs (n, size), for float32 images (input_px, input_px, channels).

        Pixels go from 0 to 1. `mirror` averages with the output for the mirror image. A network
        with further inputs takes them as float32 (n, further_inputs), and has no mirror rule.
        """
        # The compiled loop checks no bounds.
        if (0 if further is None else further.shape[1]) != self._further_inputs:
            raise ValueError("the network takes another number of further inputs")
        count, stacked = len(images), np.asarray(images, np.float32)
        vectors, parts = np.empty((count, len(self._mirror_order))), math.ceil(count / self._batch)

        def run_part(part: int) -> None:
            rows = slice(count * part // parts, count * (part + 1) // parts)
            some = self._run(stacked[rows], None if further is None else further[rows])
            if mirror:
                mirrored = self._run(stacked[rows, :, ::-1], None)
                some = (some + mirrored[:, self._mirror_order] * self._mirror_signs) / 2
            vectors[rows] = some

        thread_pool().share(run_part, parts)
        return {name: np.ascontiguousarray(vectors[:, part]) for name, part in self._slices.items()}

    def _run(self, images: Floats, further: Floats | None) -> Floats:
        images = np.ascontiguousarray(images)
        if self._variance_floor is not None:
            images = _standardised(images, self._variance_floor)
        features = self._trunk.run_batch(images)[0].reshape(len(images), -1)
        if further is not None:
            features = np.concatenate((features, further), axis=1)
        return _read_out(features, *self._hidden, *self._readout)


def check_network(model: ModelFile) -> list[Head]:
    """The heads, if all layers fit each other, as native code assumes. For `ModelFile.checking`."""
    settings = model.settings
    side, channels = index(settings["input_px"]), index(settings["channels"])
    require(settings["contrast_floor"] is None or 1e-3 <= settings["contrast_floor"] <= 1)
    require(8 <= side <= MAX_INPUT_PX and channels in (1, 3))
    side, channels = check_trunk(model, side, channels)
    features = side * side * channels + index(settings.get("further_inputs", 0))
    hidden = len(model.array("hidden.weight", WIDTHS, features))
    model.array("hidden.bias", hidden)
    heads = [Head(**head) for head in settings["heads"]]
    require(len(head_slices(heads)) == len(heads) and all(index(h.size) in WIDTHS for h in heads))
    outputs = len(model.array("readout.weight", sum(head.size for head in heads), hidden))
    for part in ("bias", "mean", "scale"):
        model.array(f"readout.{part}", outputs)
    return heads


def _mirror_rule(heads: Sequence[Head]) -> tuple[np.ndarray, Floats]:
    """The heads' rules as one order and one row of signs, for the whole output vector."""
    orders, signs = [], []
    for head, part in zip(heads, head_slices(heads).values(), strict=True):
        groups = np.arange(part.start, part.stop).reshape(len(head.mirror_order), -1)
        require(sorted(map(index, head.mirror_order)) == list(range(len(groups))))
        require(set(head.mirror_signs) <= {-1, 1} and head.size % len(head.mirror_signs) == 0)
        orders.append(groups[np.array(head.mirror_order, int)].ravel())
        signs.append(np.resize(head.mirror_signs, head.size))
    return np.concatenate(orders), np.concatenate(signs, dtype=float)


@compiled_with_gil
def _standardised(images: Floats, variance_floor: float) -> Floats:
    results = np.empty(images.shape, np.float32)
    for row in range(len(images)):
        pixels, result = images[row].ravel(), results[row].ravel()
        total = squares = 0.0
        for i in range(len(pixels)):
            total += pixels[i]
            squares += np.float64(pixels[i]) ** 2
        mean = total / len(pixels)
        gain = 1 / np.sqrt(squares / len(pixels) - mean**2 + variance_floor)
        for i in range(len(pixels)):
            result[i] = (pixels[i] - np.float32(mean)) * np.float32(gain)
    return results


@compiled
def _read_out(
    features: Floats, hidden_weights: Floats, hidden_bias: Floats, weights: Floats, bias: Floats
) -> Floats:
    vectors = np.empty((len(features), len(bias)), np.float32)
    for row in range(len(features)):
        hidden = _dense(features[row], hidden_weights, hidden_bias)
        for i in range(len(hidden)):
            hidden[i] = max(hidden[i], np.float32(0))
        for i, value in enumerate(_dense(hidden, weights, bias)):
            vectors[row, i] = value
    return vectors


@compiled
def _dense(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    """A linear layer. It is bound by memory, so it skips the weights of inputs that are zero."""
    outputs = bias.copy()
    for row in range(len(inputs)):
        value = inputs[row]
        if value != 0:
            for i in range(len(outputs)):
                outputs[i] += value * weights[row, i]
    return outputs
