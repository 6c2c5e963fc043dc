"""Networks with named heads, and the plain convolutional one that `assets.convnet` runs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d
from torch.optim import Optimizer

from headtrace.assets.convnet import check_network
from headtrace.assets.heads import Head, head_slices
from headtrace.assets.model_file import ModelFile, write_model
from headtrace.errors import InputError
from headtrace.training.nn.optimisers import Muon, adamw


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
        """Muon for the trunk's dense matrices, and AdamW for the rest."""
        dense: list[Tensor] = []
        others: list[Tensor] = []
        for name, weight in self.named_parameters():
            is_dense = weight.dim() > 1 and weight.shape[1] > 1 and not name.startswith("readout")
            if weight.requires_grad:
                (dense if is_dense else others).append(weight)
        return [Muon(dense), adamw([(others, 1.0)])]

    def compile_features(self) -> None:
        self.features = torch.compile(self.features, dynamic=False)  # type: ignore[method-assign]

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        is_mixed = images.is_cuda or self.mixed_precision
        with torch.autocast(images.device.type, torch.bfloat16, is_mixed, cache_enabled=False):
            features = self.features(images)
        # Half precision in the last layers would show as jitter.
        return self.readout.by_head(self.hidden(features.float()).relu())


class Layer(nn.Module):
    """`skip` is how many layers back the input lies that is added to this one's output."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int, relu: bool = True, skip: int = 0
    ) -> None:
        super().__init__()
        groups = inputs if kernel > 1 and inputs == outputs else 1
        padding = (kernel - 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02)
        nn.init.constant_(self.norm.weight, 0.3 if skip else 1)
        self.stride, self.relu, self.skip = stride, relu, skip

    def forward(self, maps: list[Tensor]) -> Tensor:
        x, norm = maps[-1], self.norm
        if self.training:
            x = norm(self._convolved(x, self.conv.weight))
        else:  # with fixed statistics it folds into the convolution, which saves a pass each way
            assert norm.running_var is not None and norm.running_mean is not None
            gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
            kernel = self.conv.weight * gain[:, None, None, None]
            x = self._convolved(x, kernel, norm.bias - gain * norm.running_mean)
        x = x.relu() if self.relu else x
        return x + maps[-self.skip] if self.skip else x

    def _convolved(self, x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
        settings = self.stride, (kernel.shape[-1] - 1) // 2, 1, self.conv.groups
        if x.is_cuda or self.conv.groups == 1 or self.conv.kernel_size[0] <= 3:
            return conv2d(x, kernel, bias, *settings)
        # On a processor, this kind's gradient takes ten times as long in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return conv2d(x.float(), kernel, bias, *settings).to(x.dtype)


@dataclass(frozen=True)
class Architecture:
    input_px: int
    """A multiple of the product of the strides."""
    channels: int
    contrast_floor: float | None
    """Each image is standardised, with this added to its deviation in quadrature. None: not."""
    stem: tuple[int, int]
    """The channels of the first two layers, each of stride 2."""
    blocks: Sequence[tuple[int, int, int, int]]
    """Inverted residual blocks: channels out, channels within, kernel, stride."""
    neck: int
    hidden: int


class ConvNet(Network):
    """Plain convolutions, which every processor runs well."""

    def __init__(self, shape: Architecture, heads: Sequence[ScaledHead]) -> None:
        super().__init__()
        self.input_px, self.channels = shape.input_px, shape.channels
        self.contrast_floor = shape.contrast_floor
        (first, width), side = shape.stem, shape.input_px // 4
        layers = [Layer(shape.channels, first, 4, 2), Layer(first, width, 3, 2)]
        for outputs, within, kernel, stride in shape.blocks:
            skip = 3 * (stride == 1 and outputs == width)
            layers += [Layer(width, within, 1, 1), Layer(within, within, kernel, stride)]
            layers.append(Layer(within, outputs, 1, 1, relu=False, skip=skip))
            width, side = outputs, side // stride
        self.layers = nn.ModuleList([*layers, Layer(width, shape.neck, 1, 1)])
        self.hidden = nn.Linear(side**2 * shape.neck, shape.hidden)
        self.readout = Readout(shape.hidden, heads)

    def features(self, images: Tensor) -> Tensor:
        if self.contrast_floor is not None:
            centred = images - images.mean((1, 2, 3), keepdim=True)
            variance = centred.square().mean((1, 2, 3), keepdim=True)
            images = centred / (variance + self.contrast_floor**2).sqrt()
        maps = [images]
        for layer in self.layers:
            maps.append(layer(maps))
        return maps[-1].permute(0, 2, 3, 1).flatten(1)

    def export(self, path: Path, kind: str, training: dict[str, Any]) -> None:
        """Write a model file. `training` says how it was made."""
        arrays = {
            name: values.cpu().numpy().astype(np.float16 if values.dim() > 1 else np.float32)
            for name, values in self.state_dict().items()
        }
        heads = [{f.name: getattr(h, f.name) for f in fields(Head)} for h in self.readout.heads]
        write_model(path, kind, self._trunk() | {"heads": heads, "training": training}, arrays)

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
        layers = [
            {"name": f"layers.{i}", "stride": layer.stride, "relu": layer.relu, "skip": layer.skip}
            for i, layer in enumerate(self.layers)
        ]
        inputs = {key: getattr(self, key) for key in ("input_px", "channels", "contrast_floor")}
        return inputs | {"layers": layers}
