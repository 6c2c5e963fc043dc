"""The eye network, and its losses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from headtrace.measures.eyes import HEAD_SIZES, LEAST_OPEN_FOR_GAZE
from headtrace.training.eyes.augment import INPUT_PX, draw_crops
from headtrace.training.eyes.examples import EXAMPLE
from headtrace.training.nn.layers import Layer
from headtrace.training.nn.loop import Trainer
from headtrace.training.nn.networks import Architecture, ConvNet, ScaledHead

LOSS_WEIGHTS = {"seen": 1.0, "openness": 5.0, "gaze": 16.0, "log_error": 0.2}

_BATCH = 256
_NECK, _HIDDEN = 32, 160
_START = {"seen": (1.5, 2.0), "openness": (0.8, 0.3), "gaze": (0.0, 0.2), "log_error": (-2.0, 0.5)}
_HEAD_NOISE_RAD = 0.04
_HEAD_GAIN = 24.0  # of their first weights, or two inputs among hundreds would be learned slowly
_HIDDEN_OPENNESS, _HIDDEN_WEIGHT = 0.9, 0.15


class EyeNet(ConvNet):
    """Three million multiplications. The head's swing joins the features in the hidden layer."""

    def __init__(self) -> None:
        heads = [
            ScaledHead(name, size, mean=_START[name][0], scale=_START[name][1])
            for name, size in HEAD_SIZES.items()
        ]
        super().__init__(Architecture(INPUT_PX, 1, 0.02, (16, 32), [], _NECK, _HIDDEN), heads)
        layers = [*self.layers[:2], Layer(32, 48, 3, 1), Layer(48, 32, 3, 1, relu=False, skip=2)]
        layers += [
            Layer(32, 64, 3, 2),
            Layer(64, 48, 3, 1),
            Layer(48, 64, 3, 1, relu=False, skip=2),
        ]
        self.layers = nn.ModuleList([*layers, Layer(64, _NECK, 1, 1)])
        self.hidden = nn.Linear((INPUT_PX // 8) ** 2 * _NECK + 2, _HIDDEN)
        with torch.no_grad():
            self.hidden.weight[:, -2:] *= _HEAD_GAIN

    def read(self, crops: Tensor, head: Tensor) -> dict[str, Tensor]:
        with torch.autocast("cpu", torch.bfloat16):
            features = self.features(crops.contiguous(memory_format=torch.channels_last))
        return self.readout.by_head(self.hidden(torch.cat([features.float(), head], 1)).relu())

    def _trunk(self) -> dict[str, Any]:
        return super()._trunk() | {"further_inputs": 2}


class EyeTrainer(Trainer):
    """Each set of examples comes with its share of a batch. `fillings` are images with no eye."""

    def __init__(
        self, network: EyeNet, sets: Sequence[tuple[np.ndarray, float]], fillings: np.ndarray
    ) -> None:
        self.eye_net = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        super().__init__(self.eye_net, LOSS_WEIGHTS)
        sets = [(rows, share) for rows, share in sets if len(rows) and share]
        joined = np.concatenate([rows for rows, _ in sets])
        self._columns = {name: torch.tensor(joined[name].copy()) for name in EXAMPLE.names or ()}
        chances = np.concatenate([np.full(len(rows), share / len(rows)) for rows, share in sets])
        self._cumulative = torch.tensor(np.cumsum(chances) / chances.sum())
        self._fillings = torch.tensor(fillings)

    def batch(self) -> tuple[Tensor, dict[str, Tensor]]:
        """The crops, and their labels."""
        rows = torch.searchsorted(self._cumulative[:-1], torch.rand(_BATCH, dtype=torch.float64))
        labels = {name: column[rows] for name, column in self._columns.items()}
        fillings = self._fillings[torch.randint(len(self._fillings), (_BATCH,))]
        crops, turn, spoiled = draw_crops(labels["image"][:, None] / 255, fillings[:, None] / 255)
        for name in ("head", "gaze"):
            turned = torch.view_as_complex(labels[name]) * torch.exp(-1j * turn)
            labels[name] = torch.view_as_real(turned)
        labels["head"] = labels["head"] + _HEAD_NOISE_RAD * torch.randn(_BATCH, 2)
        doubted = labels["seen"].masked_fill((spoiled > 0) & (labels["seen"] == 1), torch.nan)
        labels["seen"] = doubted.masked_fill(spoiled == 1, 0)
        return crops, labels

    def batch_losses(self) -> Tensor:
        crops, labels = self.batch()
        outputs = self.eye_net.read(crops, labels["head"])
        seen, is_hidden = labels["seen"], labels["seen"] == 0
        seen_losses = binary_cross_entropy_with_logits(
            outputs["seen"][:, 0], seen.nan_to_num(), reduction="none"
        )
        # A hidden eye is taught as open, so that one which passes for seen makes no blink.
        openness = labels["openness"].masked_fill(is_hidden, _HIDDEN_OPENNESS)
        openness_losses = smooth_l1_loss(
            outputs["openness"][:, 0], openness.nan_to_num(), reduction="none", beta=0.05
        ) * torch.where(is_hidden, _HIDDEN_WEIGHT, 1)

        has_gaze = ~(
            labels["gaze"][:, 0].isnan() | is_hidden | (openness < LEAST_OPEN_FOR_GAZE - 0.1)
        )
        errors = ((outputs["gaze"] - labels["gaze"].nan_to_num()).square().sum(1) + 1e-4).sqrt()
        log_error = outputs["log_error"][:, 0]
        # Crops that cannot tell the gaze count for less, though not as little as in a likelihood.
        trust = (-0.8 * (log_error.detach() + 2.3)).exp().clamp(max=2.5)
        terms = (
            (seen_losses, ~seen.isnan()),
            (openness_losses, ~openness.isnan()),
            (errors * trust, has_gaze),
            (errors.detach() / log_error.exp() + log_error, has_gaze),
        )
        return torch.stack(
            [(loss * known).sum() / known.sum().clamp(min=1) for loss, known in terms]
        )
