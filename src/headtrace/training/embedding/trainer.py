"""The student, and what it learns from the teacher: its vectors, and its last feature maps."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy, normalize

from headtrace.geometry.regions import region_from_pixels
from headtrace.tracking.embedding import KIND, SIZE
from headtrace.training.embedding.teacher import MAP_SHAPE, aligned_squares
from headtrace.training.embedding.views import INPUT_PX, draw_views
from headtrace.training.nn.layers import Layer
from headtrace.training.nn.loop import Trainer
from headtrace.training.nn.networks import Architecture, ConvNet, ScaledHead
from headtrace.training.nn.optimisers import adamw
from headtrace.training.nn.sampling import pixel_centres, sample, sampling_grid

LOSS_WEIGHTS = {"vector": 1.0, "contrast": 0.15, "map": 3.0}

_BATCH, _REAL_SHARE = 128, 0.25
_TEMPERATURE = 0.06
_MAP_WIDTH, _NECK = 80, 64


class Student(ConvNet):
    """Dense convolutions: a processor trains them three times as fast as depthwise ones."""

    def __init__(self) -> None:
        shape = Architecture(INPUT_PX, 3, 0.03, (16, 32), [], _NECK, 256)
        super().__init__(shape, [ScaledHead(KIND, SIZE)])
        layers = [*self.layers[:2], Layer(32, 48, 3, 1), Layer(48, _MAP_WIDTH, 3, 2)]
        layers += _residual_blocks(_MAP_WIDTH, 112, count=5)
        self.map_layer = len(layers) - 1
        """The last layer whose cells are about as large as those of the teacher's map."""
        layers += [Layer(_MAP_WIDTH, 144, 3, 2), *_residual_blocks(144, 176, count=1)]
        self.layers = nn.ModuleList([*layers, Layer(144, _NECK, 1, 1)])
        self.hidden = nn.Linear((INPUT_PX // 16) ** 2 * _NECK, shape.hidden)
        self.readout.reset_parameters()  # a vector of zeros has no direction to improve


def _residual_blocks(width: int, within: int, count: int) -> list[Layer]:
    pairs = [
        (Layer(width, within, 3, 1), Layer(within, width, 1, 1, relu=False, skip=2))
        for _ in range(count)
    ]
    return [layer for pair in pairs for layer in pair]


class Targets:
    """The teacher's vectors, less what the pose explains, along their main directions."""

    def __init__(self, shards: Sequence[np.ndarray]) -> None:
        vectors, facing = (
            torch.tensor(np.concatenate([shard[name] for shard in shards]))
            for name in ("vector", "facing")
        )
        vectors, terms = normalize(vectors), self._terms(facing)
        self._by_pose = torch.linalg.lstsq(terms, vectors, driver="gelsd").solution
        rest = vectors - terms @ self._by_pose
        self._directions = torch.linalg.eigh(rest.T @ rest).eigenvectors[:, -SIZE:]

    def __call__(self, vectors: Tensor, facing: Tensor) -> Tensor:
        return (normalize(vectors) - self._terms(facing) @ self._by_pose) @ self._directions

    @staticmethod
    def _terms(facing: Tensor) -> Tensor:
        x, y, _ = facing.T
        return torch.stack([x**0, x, y, x * x, y * y, x * y, x**4, y**3, x * x * y], 1)


class Distiller(Trainer):
    def __init__(self, real: Sequence[np.ndarray], blended: Sequence[np.ndarray]) -> None:
        self.student = Student().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        super().__init__(self.student, LOSS_WEIGHTS)
        self._real, self._blended = ([row for s in part for row in s] for part in (real, blended))
        self._targets = Targets(real)
        # Two sets of outputs: for a face as the teacher saw it, and for its mirror image.
        self._to_map = nn.Conv2d(_MAP_WIDTH, 2 * MAP_SHAPE[0], 1)
        self._optimisers.append(adamw([(list(self._to_map.parameters()), 1.0)]))
        self.checkpointed |= {"to-map": self._to_map, "to-map-optimiser": self._optimisers[-1]}

    def step(self) -> None:
        self._to_map.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            super().step()

    def batch_losses(self) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            crops, vectors, maps, is_known = self._batch()
        half, found = len(crops) // 2, []
        crops[half:], maps[half:], is_known[half:] = (
            x[half:].flip(3) for x in (crops, maps, is_known)
        )
        layer = self.student.layers[self.student.map_layer]
        with layer.register_forward_hook(lambda *call: found.append(call[-1])):
            features = self.student.features(crops.contiguous(memory_format=torch.channels_last))
        outputs = self.student.readout(self.student.hidden(features).relu()).float()
        plain, mirrored = self._to_map(found[0]).float().chunk(2, 1)
        errors = (torch.cat([plain[:half], mirrored[half:]]) - maps).square().mean(1, keepdim=True)
        vector_loss = 1 - cosine_similarity(outputs, vectors).mean()
        # Each output must also pick its own target out of the batch's.
        logits = normalize(outputs) @ normalize(vectors).T / _TEMPERATURE
        contrast = cross_entropy(logits.float(), torch.arange(len(logits)))
        return torch.stack([vector_loss, contrast, (errors * is_known).mean()])

    def _batch(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Crops, target vectors, and the teacher's maps as the crops frame them, where known."""
        real = round(_REAL_SHARE * _BATCH)
        rows = [self._real[i] for i in torch.randint(len(self._real), (real,)).tolist()]
        rows += [
            self._blended[i] for i in torch.randint(len(self._blended), (_BATCH - real,)).tolist()
        ]
        rows = [rows[i] for i in torch.randperm(_BATCH).tolist()]
        images, points, facing, vectors, maps = (
            torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0].dtype.names
        )
        crops, squares = draw_views(images, points)
        cells = sampling_grid(squares, pixel_centres(INPUT_PX // 8, self.device))
        within = region_from_pixels(cells.flatten(1, 2).numpy(), aligned_squares(points).numpy())
        cells = torch.from_numpy(within).view_as(cells)
        is_known = (cells.abs().amax(3) < 0.47)[:, None]
        return (
            crops,
            self._targets(vectors, facing),
            sample(maps.float(), cells, "border"),
            is_known,
        )
