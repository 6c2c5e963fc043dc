"""The convolutional layers of which our trunks are made, as `assets.graph` runs them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from headtrace.assets.graph import LEAST_WEIGHT, LEVELS, WEIGHT_LEVELS

Blocks = Sequence[tuple[int, int, int, int]]
"""Inverted residual blocks: channels out, channels within, kernel, stride."""


class Layer(nn.Module):
    """`skip` is how many layers back the input lies that is added to this one's output.

    With `upscale`, each cell of the output becomes a square of that many.
    """

    ranges: nn.Parameter | None
    """In 8 bits (2, 2): the lowest and highest value of the convolution, and of the sum."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        stride: int,
        relu: bool = True,
        skip: int = 0,
        upscale: int = 1,
    ) -> None:
        super().__init__()
        groups = inputs if kernel > 1 and inputs == outputs else 1
        padding, outputs = (kernel - 1) // 2, outputs * upscale**2
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02)
        nn.init.constant_(self.norm.weight, 0.3 if skip else 1)
        self.stride, self.relu, self.skip, self.upscale = stride, relu, skip, upscale
        self.register_parameter("ranges", None)

    def forward(self, maps: list[Tensor]) -> Tensor:
        x, norm, ranges = maps[-1], self.norm, self.ranges
        if self.training and ranges is None:
            x = norm(self._convolved(x, self.conv.weight))
        else:  # with fixed statistics it folds into the convolution, which saves a pass each way
            assert norm.running_var is not None and norm.running_mean is not None
            gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
            kernel = self.conv.weight * gain[:, None, None, None]
            if ranges is not None and len(maps) > 1:  # the image itself is convolved in floats
                step = kernel.detach().abs().amax((1, 2, 3), True).clamp(min=LEAST_WEIGHT)
                kernel = _rounded(kernel / step * WEIGHT_LEVELS) * step / WEIGHT_LEVELS
            x = self._convolved(x, kernel, norm.bias - gain * norm.running_mean)
        x = x.relu() if self.relu else x
        if ranges is not None:
            x = self._quantised(x, ranges[0, 0] * (not self.relu), ranges[0, 1])
        if (side := self.upscale) > 1:
            x = x.unflatten(1, (side, side, -1)).permute(0, 4, 1, 5, 2, 3)
            x = x.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)
        if not self.skip:
            return x
        x = x + maps[-self.skip]
        return x if ranges is None else self._quantised(x, ranges[1, 0], ranges[1, 1])

    def _quantised(self, values: Tensor, low: Tensor, high: Tensor) -> Tensor:
        """Clipped and rounded to 8 bits. The range learns too (Esser et al., 2020)."""
        low = low.clamp(max=0)
        step = (high.clamp(min=LEAST_WEIGHT) - low) / LEVELS
        low = _rounded(low / step) * step
        values = values.clamp(max=low + LEVELS * step)
        values = values if self.relu and not self.skip else values.clamp(min=low)
        steps = (values / step).detach()
        return values.addcmul(steps.round() - steps, step)

    def _convolved(self, x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
        settings = self.stride, (kernel.shape[-1] - 1) // 2, 1, self.conv.groups
        if x.is_cuda or self.conv.groups == 1 or self.conv.kernel_size[0] <= 3:
            return conv2d(x, kernel, bias, *settings)
        # On a processor, this kind's gradient takes ten times as long in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return conv2d(x.float(), kernel, bias, *settings).to(x.dtype)


def _rounded(values: Tensor) -> Tensor:
    """The gradient passes as if nothing had been rounded."""
    return values + (values.round() - values).detach()


def inverted_residuals(width: int, blocks: Blocks) -> list[Layer]:
    """For an input of `width` channels."""
    layers = []
    for outputs, within, kernel, stride in blocks:
        skip = 3 * (stride == 1 and outputs == width)
        layers += [Layer(width, within, 1, 1), Layer(within, within, kernel, stride)]
        layers.append(Layer(within, outputs, 1, 1, relu=False, skip=skip))
        width = outputs
    return layers


def feature_maps(layers: Iterable[nn.Module], images: Tensor) -> list[Tensor]:
    """The images, then each layer's output."""
    maps = [images]
    for layer in layers:
        maps.append(layer(maps))
    return maps


def describe_layers(layers: Iterable[Any]) -> list[dict[str, Any]]:
    """The `layers` setting of a model file."""
    return [
        {"name": f"layers.{i}", "stride": layer.stride, "relu": layer.relu, "skip": layer.skip}
        | ({"upscale": layer.upscale} if layer.upscale > 1 else {})
        for i, layer in enumerate(layers)
    ]


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    """The arrays of a model file. Half precision is enough for the large ones."""
    return {
        name: values.cpu().numpy().astype(np.float16 if values.dim() > 1 else np.float32)
        for name, values in network.state_dict().items()
    }
