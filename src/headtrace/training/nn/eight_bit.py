"""Turning a trained trunk into one that runs in 8 bits, ready to be trained further that way."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from headtrace.training.nn.layers import Layer, feature_maps

_PEAK = 4.0
"""What every channel is scaled to reach. Near this size, weights learn at their former rate."""
_CLIPPED_SHARE = 1e-4
_LEAST_SHARE = 0.1
"""Of the typical channel's peak. One that is nearly dead is not scaled up further than this."""


@torch.no_grad()
def to_eight_bits(layers: Sequence[Layer], images: Tensor) -> None:
    """Give ranges to all layers but the last, from what they make of some typical inputs."""
    for layer in layers:
        layer.eval()
    _equalise(layers, feature_maps(layers, images))
    maps = feature_maps(layers, images)
    for index, layer in enumerate(layers[:-1], 1):
        summed = maps[index]
        made = summed - maps[index - layer.skip] if layer.skip else summed
        ends = [(-_peaks(-each).max(), _peaks(each).max()) for each in (made, summed)]
        layer.ranges = nn.Parameter(torch.tensor(ends, device=images.device))


def _equalise(layers: Sequence[Layer], maps: list[Tensor]) -> None:
    """Scale the channels to one size, and the weights that read them back (Nagel et al., 2019).

    All channels of a map share one step, in which a faint one would be lost. Maps that are added
    to each other must be scaled alike.
    """
    streams = list(range(len(maps)))
    for index, layer in enumerate(layers, 1):
        streams[index] = streams[index - layer.skip]
    for stream in sorted(set(streams[1:-1])):
        members = [index for index, own in enumerate(streams) if own == stream]
        peaks = torch.stack([_peaks(maps[index].abs()) for index in members]).amax(0)
        gains = _PEAK / peaks.clamp(min=_LEAST_SHARE * peaks.mean() + 1e-6)
        for index in members:
            maker, reader = layers[index - 1], layers[index].conv
            maker.norm.weight.mul_(gains.repeat(maker.upscale**2))
            maker.norm.bias.mul_(gains.repeat(maker.upscale**2))
            reader.weight /= gains.view((-1, 1, 1, 1) if reader.groups > 1 else (-1, 1, 1))


def _peaks(values: Tensor) -> Tensor:
    """For each channel, the value that only a few exceed; at least zero."""
    channels = values.transpose(0, 1).flatten(1)
    return channels.topk(1 + int(_CLIPPED_SHARE * channels.shape[1])).values[:, -1].clamp(min=0)
