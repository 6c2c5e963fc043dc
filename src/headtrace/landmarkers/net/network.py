"""Our network from end to end: a grey crop in, the output vector out."""

from dataclasses import replace

import numpy as np

from headtrace.arrays import Floats, brief
from headtrace.assets.model_file import ModelFile
from headtrace.assets.network import Network
from headtrace.landmarkers.net.checks import check_network
from headtrace.landmarkers.net.graph import build_graph
from headtrace.landmarkers.net.outputs import CONTRAST_FLOOR


class FaceNetwork:
    """LiteRT runs the convolutions. It is slow at the steps before and after them."""

    def __init__(self, model: ModelFile) -> None:
        with model.checking("network"):
            check_network(model)
            weights = {name: array.astype(np.float32) for name, array in model.arrays.items()}
            graph = build_graph(model.settings["input_px"], model.settings["layers"], weights)
            pace = weights["readout.pace"]
            self._hidden = weights["hidden.weight"].T.copy(), weights["hidden.bias"]
            self._readout = (
                (weights["readout.weight"].T * pace).copy(),
                weights["readout.bias"] * pace + weights["readout.usual"],
            )
        self._convolutions = Network(replace(model, arrays={"graph": graph}))
        self.input_px = self._convolutions.input_px

    def __call__(self, image: Floats) -> Floats:
        (features,) = self._convolutions(_standardised(image))
        return _connected(np.maximum(_connected(features, *self._hidden), 0), *self._readout)


@brief
def _standardised(image: Floats) -> Floats:
    pixels, result = image.ravel(), np.empty(image.shape, np.float32)
    total = squares = 0.0
    for i in range(len(pixels)):
        total += pixels[i]
        squares += np.float64(pixels[i]) ** 2
    mean, flat = total / len(pixels), result.ravel()
    gain = 1 / np.sqrt(squares / len(pixels) - mean**2 + CONTRAST_FLOOR**2)
    for i in range(len(pixels)):
        flat[i] = (pixels[i] - np.float32(mean)) * np.float32(gain)
    return result


@brief
def _connected(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    """The time goes to fetching weights, so those of the many inputs that are zero stay unread."""
    outputs = bias.copy()
    for row in range(len(inputs)):
        value = inputs[row]
        if value != 0:
            for i in range(len(outputs)):
                outputs[i] += value * weights[row, i]
    return outputs
