"""Networks with named heads, and the plain convolutional one that `assets.convnet` runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from headtrace.assets.convnet import check_network
from headtrace.assets.heads import Head, head_slices
from headtrace.assets.model_file import ModelFile, write_model
from headtrace.errors import InputError
from headtrace.training.nn.layers import (
    Blocks,
    Layer,
    arrays_of,
    describe_layers,
    feature_maps,
    inverted_residuals,
)
from headtrace.training.nn.optimisers import muon_and_adamw


@dataclass(frozen=True)
class ScaledHead(Head):
    """Its output is `mean + scale * linear(features)`, so that all heads learn at one rate."""

    mean: float | Sequence[float] = 0.0
    scale: float = 1.0


class Readout(nn.Linear):
    """All heads in one linear layer. At first it gives their means."""

    mean: Tensor
    scale: Tensor

    def __init__(self, inputs: int, heads: Sequence[ScaledHead]) -> None:
        super().__init__(inputs, sum(head.size for head in heads))
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)
        self.heads, self.slices = heads, head_slices(heads)
        for name in ("mean", "scale"):
            values = [torch.tensor(getattr(head, name)).expand(head.size) for head in heads]
            self.register_buffer(name, torch.cat(values).float())

    def by_head(self, features: Tensor) -> dict[str, Tensor]:
        outputs = self(features) * self.scale + self.mean
        return {name: outputs[:, part] for name, part in self.slices.items()}


class Network(nn.Module):
    """From images (n, channels, input_px, input_px), 0 to 1, to each head's outputs (n, size)."""

    input_px: int
    channels: int
    hidden: nn.Linear
    readout: Readout
    mixed_precision = False
    """Whether the trunk runs in bfloat16 on a processor too, as it does on a GPU."""

    def features(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def optimisers(self) -> list[Optimizer]:
        return muon_and_adamw(self)

    def compile_features(self) -> None:
        self.features = torch.compile(self.features, dynamic=False)  # type: ignore[method-assign]

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        is_mixed = images.is_cuda or self.mixed_precision
        with torch.autocast(images.device.type, torch.bfloat16, is_mixed, cache_enabled=False):
            features = self.features(images)
        # Half precision in the last layers would show as jitter.
        return self.readout.by_head(self.hidden(features.float()).relu())


@dataclass(frozen=True)
class Architecture:
    input_px: int
    """A multiple of the product of the strides."""
    channels: int
    contrast_floor: float | None
    """Each image is standardised, with this added to its deviation in quadrature. None: not."""
    stem: tuple[int, int]
    """The channels of the first two layers, each of stride 2."""
    blocks: Blocks
    neck: int
    hidden: int


class ConvNet(Network):
    """Plain convolutions, which every processor runs well."""

    def __init__(self, shape: Architecture, heads: Sequence[ScaledHead]) -> None:
        super().__init__()
        self.input_px, self.channels = shape.input_px, shape.channels
        self.contrast_floor = shape.contrast_floor
        (first, width), blocks = shape.stem, shape.blocks
        layers = [Layer(shape.channels, first, 4, 2), Layer(first, width, 3, 2)]
        layers += inverted_residuals(width, blocks)
        layers.append(Layer(blocks[-1][0] if blocks else width, shape.neck, 1, 1))
        self.layers = nn.ModuleList(layers)
        side = shape.input_px // math.prod(layer.stride for layer in layers)
        self.hidden = nn.Linear(side**2 * shape.neck, shape.hidden)
        self.readout = Readout(shape.hidden, heads)

    def features(self, images: Tensor) -> Tensor:
        if self.contrast_floor is not None:
            centred = images - images.mean((1, 2, 3), keepdim=True)
            variance = centred.square().mean((1, 2, 3), keepdim=True)
            images = centred / (variance + self.contrast_floor**2).sqrt()
        return feature_maps(self.layers, images)[-1].permute(0, 2, 3, 1).flatten(1)

    def export(self, path: Path, kind: str, training: dict[str, Any]) -> None:
        """Write a model file. `training` says how it was made."""
        heads = [{f.name: getattr(h, f.name) for f in fields(Head)} for h in self.readout.heads]
        settings = self._trunk() | {"heads": heads, "training": training}
        write_model(path, kind, settings, arrays_of(self))

    def load(self, model: ModelFile) -> list[str]:
        """Take a file's trunk, and its heads by name. Returns those it lacks, left as they were."""
        with model.checking("network"):
            theirs = head_slices(check_network(model))
            state = {name: torch.tensor(array) for name, array in model.arrays.items()}
        ours = self.readout.slices
        try:
            if any(model.settings[key] != value for key, value in self._trunk().items()):
                raise ValueError("the trunks differ")
            for key, values in self.readout.state_dict(prefix="readout.").items():
                for name in ours.keys() & theirs.keys():
                    values[ours[name]] = state[key][theirs[name]].view_as(values[ours[name]])
                state[key] = values
            self.load_state_dict(state)
        except (RuntimeError, ValueError) as error:
            raise InputError(model.path, "holds a network of another shape") from error
        return [name for name in ours if name not in theirs]

    def _trunk(self) -> dict[str, Any]:
        inputs = {key: getattr(self, key) for key in ("input_px", "channels", "contrast_floor")}
        return inputs | {"layers": describe_layers(self.layers)}
