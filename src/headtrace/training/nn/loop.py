"""The training loop: a learning-rate schedule, a log of the losses, and checkpoints."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from headtrace.files import written_whole

_WARM_UP, _DECAY = 0.04, 0.8  # shares of the steps
_SAVE_EVERY_S = 120
_LOG_EVERY = 200
_STEPS_BEFORE_CAPTURE = 3


class Trainer:
    """A subclass supplies `batch_losses`. The network has `optimisers`, and is on its device."""

    def __init__(self, network: Any, loss_weights: Mapping[str, float]) -> None:
        self.network, self.device = network, next(network.parameters()).device
        self._loss_names = list(loss_weights)
        self._loss_weights = torch.tensor(list(loss_weights.values()), device=self.device)
        self.mean_losses = torch.zeros_like(self._loss_weights)
        self._optimisers = network.optimisers()
        self.checkpointed: dict[str, Any] = {"network": network}
        self.checkpointed |= {f"optimiser-{i}": each for i, each in enumerate(self._optimisers)}

    def batch_losses(self) -> Tensor:
        """Draw a batch, and give its unweighted losses in the order of `loss_weights`.

        On a GPU this is captured as a CUDA graph, so it may not move data to or from the CPU.
        """
        raise NotImplementedError

    def set_learning_rate(self, rate: float) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"].fill_(rate * group["lr_scale"])

    def step(self) -> None:
        losses = self.batch_losses()
        self.network.zero_grad()
        (losses * self._loss_weights).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        for optimiser in self._optimisers:
            optimiser.step()
        self.mean_losses.lerp_(losses.detach(), 0.05)

    def fit(
        self, steps: int, rate: float, checkpoint: Path, seed: int, on_step: Callable[[int], None]
    ) -> None:
        """Train, from the checkpoint if there is one. `on_step` is called before each step."""
        first = self._restore(checkpoint) if checkpoint.exists() else 0
        take_step = _CudaGraph(self.step) if self.device.type == "cuda" else self.step
        saved_s = time.monotonic()
        for step in range(first, steps):
            on_step(step)
            torch.manual_seed(seed * steps + step)  # so that a resumed run draws the same batches
            done, is_last = (step + 0.5) / steps, step + 1 == steps
            self.set_learning_rate(rate * min(done / _WARM_UP, 1, (1 - done) / _DECAY))
            take_step()
            if is_last or (step + 1) % _LOG_EVERY == 0:
                self._log(checkpoint.with_suffix(".csv"), step + 1)
            if is_last or time.monotonic() - saved_s > _SAVE_EVERY_S:
                state = {name: part.state_dict() for name, part in self.checkpointed.items()}
                with written_whole(checkpoint) as partial:
                    torch.save(state | {"step": step + 1}, partial)
                saved_s = time.monotonic()

    def _restore(self, path: Path) -> int:
        state = torch.load(path, self.device, weights_only=True)
        for name, part in self.checkpointed.items():
            part.load_state_dict(state[name])
        return int(state["step"])

    def _log(self, path: Path, step: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            if file.tell() == 0:
                print("step", *self._loss_names, sep=",", file=file)
            print(step, *(f"{loss:.4f}" for loss in self.mean_losses.tolist()), sep=",", file=file)


class _CudaGraph:
    """Replays a step as one CUDA graph: its thousands of kernels are too small to launch singly."""

    def __init__(self, step: Callable[[], None]) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _STEPS_BEFORE_CAPTURE:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.synchronize()
            return
        if self._calls == _STEPS_BEFORE_CAPTURE + 1:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step()
        self._graph.replay()
