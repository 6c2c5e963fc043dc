"""The landmarker's heads, and the losses that train them.

Distances are not squared, so that wrong labels do little harm.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from headtrace.arrays import Floats
from headtrace.geometry.schemes import IBUG_68_MIRROR
from headtrace.landmarkers.net.decode import CROP_MARGIN, OPENNESS_POINTS, REGION_PER_RADIUS
from headtrace.training.net.labels import Labels, decode
from headtrace.training.nn.networks import Readout, ScaledHead
from headtrace.training.nn.sampling import constant

_MIRROR = IBUG_68_MIRROR.tolist()
_POINT_WEIGHTS = (0.5,) * 17 + (0.8,) * 10 + (1.0,) * 9 + (1.5,) * 12 + (1.1,) * 20
_OPENNESS_POINTS = tuple(map(tuple, OPENNESS_POINTS.tolist()))

HEADS = (
    # The head's x and y axes, not yet perpendicular.
    ScaledHead("axes", 6, mirror_signs=(1, -1, -1, -1, 1, 1), mean=(1, 0, 0, 0, 1, 0), scale=1 / 4),
    ScaledHead("centre", 2, mirror_signs=(-1, 1), scale=1 / 32),
    ScaledHead("log_scale", 1, scale=1 / 16),
    ScaledHead("log_error", 1, mean=-2, scale=1 / 4),  # of the rotation, in radians
    ScaledHead("presence", 1),  # a logit, as accessories and visibility are
    ScaledHead("openness", 3, mirror_order=(1, 0, 2), scale=1 / 4),  # left eye, right eye, mouth
    ScaledHead("accessories", 3),
    ScaledHead("visibility", 68, mirror_order=_MIRROR),
    ScaledHead("shape", 3 * 68, mirror_order=_MIRROR, mirror_signs=(-1, 1, 1), scale=1 / 128),
)


class Views(NamedTuple):
    """Which rows of a batch show a face again."""

    twins: int
    """The last so many rows are second views of the first."""
    spoiled: int
    """So many rows before those are spoiled views of the rows before them."""


class Batch:
    """Predictions beside their labels."""

    def __init__(self, predicted: Labels, labels: Labels, weights: Tensor, views: Views) -> None:
        self.predicted, self.weights, self.views = predicted, weights[:, None], views
        self.known = Labels(*(column.isfinite() for column in labels))
        self.truth = Labels(*(column.nan_to_num() for column in labels))
        self.has_rotation = self.known.rotation[:, 0, :1]
        self.error_rad = _angle_rad(predicted.rotation - self.truth.rotation)
        self.offsets = predicted.points - self.truth.points
        self.visible = self.truth.visible.where(self.known.visible, 1)

    def cross_entropy(self, logits: Tensor, label: str) -> Tensor:
        truth, known = (getattr(each, label).view_as(logits) for each in (self.truth, self.known))
        return binary_cross_entropy_with_logits(logits, truth, reduction="none") * known


def _points(_: Tensor, b: Batch) -> Tensor:
    weights = constant(_POINT_WEIGHTS, b.weights.device) * (0.3 + 0.7 * b.visible) * b.weights
    return _length(b.offsets[..., :2]) * b.known.points[..., 0] * weights


def _depth(_: Tensor, b: Batch) -> Tensor:
    return b.offsets[..., 2].abs() * b.known.points[..., 2] * b.weights


def _openness(openness: Tensor, b: Batch) -> Tensor:
    visible = b.visible[:, constant(_OPENNESS_POINTS, openness.device)].mean(2)
    return (openness - b.truth.openness).abs() * b.known.openness * visible * b.weights


def _error(log_error: Tensor, b: Batch) -> Tensor:
    """The negative log likelihood of the rotation's error, with the label's own error added."""
    error_rad = b.error_rad.detach().hypot(b.truth.error_rad[:, None])
    return (error_rad / log_error.exp() + log_error) * b.has_rotation


def _consistency(axes: Tensor, b: Batch) -> Tensor:
    """Two views of one face should have the same error, in head axes."""
    if (count := b.views.twins) == 0:
        return axes.new_zeros(1)
    errors = b.truth.rotation.mT @ b.predicted.rotation
    return _angle_rad(errors[:count] - errors[-count:]) * b.has_rotation[:count]


def _robustness(axes: Tensor, b: Batch) -> Tensor:
    """A spoiled view should have the error of the clear one, which is not drawn toward it."""
    if b.views.spoiled == 0:
        return axes.new_zeros(1)
    end = len(axes) - b.views.twins
    rows = slice(end - 2 * b.views.spoiled, end)
    clear, spoiled = (b.truth.rotation.mT @ b.predicted.rotation)[rows].chunk(2)
    clear, flip = clear.detach().clone(), constant((-1, 1, 1), axes.device)
    clear[1::2] *= flip * flip[:, None]  # as `augment.spoiled` mirrors them
    return _angle_rad(spoiled - clear) * b.has_rotation[rows].chunk(2)[0]


class Loss(NamedTuple):
    head: str
    weight: float
    terms: Callable[[Tensor, Batch], Tensor]
    """Takes that head's outputs. The loss is the mean of what it returns."""


LOSSES = {
    "rotation": Loss("axes", 10, lambda _, b: b.error_rad * b.has_rotation * b.weights),
    # Through the decoded points, these two also train the axes, the centre and the scale.
    "points": Loss("shape", 50, _points),
    "depth": Loss("shape", 10, _depth),
    "openness": Loss("openness", 1.5, _openness),
    "visible": Loss("visibility", 1, lambda x, b: b.cross_entropy(x, "visible") * b.weights),
    "accessories": Loss(
        "accessories", 1.5, lambda x, b: b.cross_entropy(x, "accessories") * b.weights
    ),
    "presence": Loss("presence", 1, lambda x, b: b.cross_entropy(x, "presence")),
    "error": Loss("log_error", 0.3, _error),
    "steadiness": Loss("axes", 6, _consistency),
    "robustness": Loss("axes", 4, _robustness),
}


def losses(outputs: Mapping[str, Tensor], labels: Labels, weights: Tensor, views: Views) -> Tensor:
    batch = Batch(decode(outputs), labels, weights, views)
    return torch.stack([loss.terms(outputs[loss.head], batch).mean() for loss in LOSSES.values()])


def set_mean_shape(readout: Readout, points: Floats) -> None:
    """Make an untrained network predict this face (68, 3), at the size that it has in a crop."""
    centred = points - points.mean(axis=0)
    radius = np.sqrt(np.square(centred).sum(axis=1).mean())
    in_crop = centred / (radius * REGION_PER_RADIUS * CROP_MARGIN)
    readout.mean[readout.slices["shape"]] = torch.from_numpy(in_crop.ravel())


def _angle_rad(differences: Tensor) -> Tensor:
    """(n, 1) from differences of rotation matrices; exact for small angles."""
    return _length(differences.flatten(1))[:, None] / 2**0.5


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-8).sqrt()
