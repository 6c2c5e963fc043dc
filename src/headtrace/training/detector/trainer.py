"""The detector's network, and the losses that train it."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim import Optimizer

from headtrace.assets.model_file import write_model
from headtrace.detection.unet import BLACK_LEVEL, CELL_PX, KIND, OUTPUTS, TYPICAL_FACE_PX
from headtrace.training.detector.scenes import Scenes, SceneStock
from headtrace.training.nn.layers import (
    Layer,
    arrays_of,
    describe_layers,
    feature_maps,
    inverted_residuals,
)
from headtrace.training.nn.loop import Trainer
from headtrace.training.nn.optimisers import muon_and_adamw
from headtrace.training.nn.sampling import pixel_centres

# By the side of a cell. Each block: channels out, channels within, kernel, stride.
_BLOCKS_8 = ((24, 48, 3, 1), (48, 80, 3, 2), (48, 96, 3, 1), (48, 96, 3, 1))
_BLOCKS_16 = ((80, 160, 3, 2), (80, 192, 3, 1), (80, 192, 3, 1), (80, 192, 3, 1))

_LOSS_WEIGHTS = {"score": 1.0, "centre": 4.0, "side": 3.0, "turn": 1.5}
_SHOWN, _HIDDEN = 0.55, 0.15
"""A face that shows by a share between these is neither to be found nor to be missed."""


class DetectorNet(nn.Module):
    """Down to cells of 16 px, which see a whole head, and up again to cells of 8 px."""

    def __init__(self) -> None:
        super().__init__()
        layers = [Layer(1, 8, 4, 2), Layer(8, 24, 3, 2), *inverted_residuals(24, _BLOCKS_8)]
        fine = len(layers)
        layers += inverted_residuals(48, _BLOCKS_16)
        layers.append(Layer(80, 48, 1, 1, relu=False, skip=len(layers) + 1 - fine, upscale=2))
        layers += inverted_residuals(48, [(48, 96, 3, 1)])
        last = Layer(64, OUTPUTS, 1, 1, relu=False)
        last.norm.weight.data[:] = torch.tensor([2.0, 0.1, 0.1, 0.5, 0.5, 0.5])
        last.norm.bias.data[0] = -5  # few cells hold a face
        self.layers = nn.ModuleList([*layers, Layer(48, 64, 1, 1), last])
        self.mixed_precision = False

    def optimisers(self) -> list[Optimizer]:
        return muon_and_adamw(self)

    def forward(self, images: Tensor) -> Tensor:
        """(n, OUTPUTS, rows, columns), as `detection.unet` reads them."""
        device, is_mixed = images.device.type, self.mixed_precision
        with torch.autocast(device, torch.bfloat16, is_mixed, cache_enabled=False):
            maps = feature_maps(self.layers[:-1], logarithm(images))
        return self.layers[-1]([maps[-1].float()])

    def export(self, path: Path, training: dict[str, Any]) -> None:
        settings = {"layers": describe_layers(self.layers), "training": training}
        write_model(path, KIND, settings, arrays_of(self))


def logarithm(images: Tensor) -> Tensor:
    return (images + BLACK_LEVEL).log() + 1


class DetectorTrainer(Trainer):
    def __init__(self, network: DetectorNet, stock: SceneStock) -> None:
        super().__init__(network, _LOSS_WEIGHTS)
        self._stock = stock

    def batch_losses(self) -> Tensor:
        scenes = self._stock.draw()
        return losses(self.network(scenes.images), scenes)


def losses(outputs: Tensor, scenes: Scenes) -> Tensor:
    """The cells near a face's centre must find it, and those a little further out may."""
    cells_px = pixel_centres(outputs.shape[-1], outputs.device).view(1, -1, 2) * outputs.shape[-1]
    cells_px, outputs = cells_px * CELL_PX, outputs.flatten(2).mT
    regions, visible = scenes.regions, scenes.visible
    apart_px = (regions[:, None, :, :2] - cells_px[:, :, None]).norm(dim=3)
    reach = apart_px / (0.2 * regions[:, None, :, 2]).clamp(min=0.72 * CELL_PX)
    nearest, owner = reach.masked_fill(visible[:, None] < _HIDDEN, 99).min(2)
    is_positive = (nearest < 1) & (visible.gather(1, owner) > _SHOWN)
    counts = torch.zeros_like(visible).scatter_add(1, owner, 1.0 * is_positive).gather(1, owner)
    # A large face has many cells, and would outweigh all the small ones.
    weights = is_positive * counts.clamp(min=1) ** -0.6
    x, y, side_px, turn = regions.gather(1, owner[..., None].expand(-1, -1, 4)).unbind(2)
    offsets = (torch.stack([x, y], 2) - cells_px) / side_px[..., None]
    turned = _length(outputs[..., 4:] - torch.stack([turn.cos(), turn.sin()], 2))
    scores = binary_cross_entropy_with_logits(outputs[..., 0], 1.0 * is_positive, reduction="none")
    terms = (
        scores * (weights + (nearest > 1.6)),
        weights * _length(outputs[..., 1:3] - offsets),
        weights * (outputs[..., 3] - (side_px / TYPICAL_FACE_PX).log()).abs(),
        weights * turned * (0.5 + turned),  # unsquared, it would stay at "upright" for long
    )
    return torch.stack([term.sum() for term in terms]) / weights.sum().clamp(min=1)


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-6).sqrt()
