"""Optimisers whose learning rate is a tensor, so that a CUDA graph follows the schedule."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

_WEIGHT_DECAY = 0.05
_RANGE_RATE = 20.0  # the ranges of 8-bit maps are far larger than weights


class Muon(Optimizer):
    """Momentum, made nearly orthogonal (Jordan et al., 2024).

    PyTorch's own supports neither convolutions nor CUDA graphs.
    """

    def __init__(self, weights: Sequence[Tensor]) -> None:
        super().__init__(weights, {"lr": weights[0].new_zeros(()), "lr_scale": 1.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 0.05)
            matrix = weight.grad.lerp(momentum, 0.95).flatten(1)
            # Scaled to the size of Adam's steps, so that one learning rate serves both.
            update = _orthogonal(matrix).view(weight.shape) * (0.2 * max(matrix.shape) ** 0.5)
            weight -= group["lr"] * update.add(weight, alpha=_WEIGHT_DECAY)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    x = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def muon_and_adamw(network: nn.Module) -> list[Optimizer]:
    """Muon for the trunk's dense matrices, and AdamW for the rest."""
    dense: list[Tensor] = []
    others: list[Tensor] = []
    ranges: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_matrix = name.endswith("weight") and weight.dim() > 1 and weight.shape[1] > 1
        if name.endswith("ranges"):
            ranges.append(weight)
        elif weight.requires_grad:
            (dense if is_matrix and not name.startswith("readout") else others).append(weight)
    return [Muon(dense), adamw([(others, 1.0), *[(ranges, _RANGE_RATE)] * bool(ranges)])]


def adamw(scaled: Sequence[tuple[list[Tensor], float]]) -> Optimizer:
    """For groups of parameters, each with its multiple of the schedule's learning rate."""
    device = scaled[0][0][0].device
    groups = [
        {"params": weights, "lr_scale": scale, "lr": torch.zeros((), device=device)}
        for weights, scale in scaled
    ]
    on_gpu = device.type == "cuda"
    return AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=on_gpu, capturable=on_gpu)
