"""One training step of the landmarker: draw a batch, pseudo-label its photos, and augment it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import interpolate
from torch.optim.swa_utils import get_ema_multi_avg_fn

from headtrace.training.net.augment import as_video_frames, blinking, occluded, spoiled
from headtrace.training.net.crops import CROP_PX, Buffer, draw_crops, draw_pairs
from headtrace.training.net.heads import LOSSES, Views, losses
from headtrace.training.net.labels import Labels, crop_regions, decode, labels_from_crop, regions_of
from headtrace.training.net.recipe import Stage
from headtrace.training.nn.augment import in_channels, recoloured, relit_and_blurred
from headtrace.training.nn.loop import Trainer
from headtrace.training.nn.networks import Network
from headtrace.training.nn.sampling import as_floats, pixel_centres, sample, sampling_grid

_MAX_DISAGREEMENT = 0.12  # between rotation matrices: 5 degrees
_LARGE_BATCH = 128
_SPOILED_WEIGHT = 0.5
_LABELLING_BATCH = 32
_CONFIDENT_RAD = 0.06  # a pseudo-label with a larger expected error gets less weight


class Source(NamedTuple):
    buffer: Buffer
    per_batch: int


class FaceTrainer(Trainer):
    """With `mean_teacher`, the teacher is kept as a moving average of the network."""

    def __init__(
        self,
        network: Network,
        teacher: Network,
        stage: Stage,
        renders: Buffer,
        photos: Sequence[Source],
        pairs: Buffer | None = None,
        mean_teacher: bool = False,
    ) -> None:
        weights = {name: loss.weight for name, loss in LOSSES.items()}
        weights["steadiness"] *= stage.steadiness
        super().__init__(network, weights)
        # Small batches would only add noise to the statistics of batch normalisation.
        network.train(stage.renders + sum(source.per_batch for source in photos) >= _LARGE_BATCH)
        self.teacher = self.checkpointed["teacher"] = teacher.eval()
        self._stage, self._renders, self._photos, self._pairs = stage, renders, photos, pairs
        self._mean_teacher = mean_teacher
        self.pseudo_label_share = torch.ones((), device=self.device)

    def batch_losses(self) -> Tensor:
        frames, labels, weights = self.draw_batch()
        views = Views(self._stage.twins + self._stage.pairs, self._stage.spoiled)
        return losses(self.network(frames), labels, weights, views)

    def step(self) -> None:
        super().step()
        if self._mean_teacher:
            average = get_ema_multi_avg_fn(max(1 - 40 / self._stage.steps, 0))
            average([*self.teacher.parameters()], [*self.network.parameters()], None)

    @torch.no_grad()
    def draw_batch(self) -> tuple[Tensor, Labels, Tensor]:
        stage, channels = self._stage, max(self.network.channels, self.teacher.channels)
        crops, labels = draw_crops(self._renders, stage.renders, channels=channels)
        weights = torch.ones_like(labels.presence)
        if self._photos:
            drawn = [
                draw_crops(*source, _repeated(crops, source.per_batch), channels)
                for source in self._photos
            ]
            photos = torch.cat([photo for photo, _ in drawn])
            completed, confidence = self._completed(
                photos, Labels.cat([given for _, given in drawn])
            )
            if stage.blinks:
                photos, completed = blinking(photos, completed, stage.blinks)
            crops, labels = torch.cat([photos, crops]), Labels.cat([completed, labels])
            weights = torch.cat([confidence, weights])
        if channels == 3:
            crops = recoloured(crops, self.network.channels)
        crops, labels = occluded(crops, labels)
        crops = relit_and_blurred(crops)
        order = torch.rand_like(weights).argsort()
        if stage.spoiled:
            clear = order[-stage.spoiled :]
            order = torch.cat([order, len(crops) + torch.arange(len(clear), device=clear.device)])
            worse, known = spoiled(crops[clear], labels.rows(clear))
            crops, labels = torch.cat([crops, worse]), Labels.cat([labels, known])
            weights = torch.cat([weights, _SPOILED_WEIGHT * weights[clear]])
        rows = torch.cat([order, order[: stage.twins]])
        if self._pairs:
            paired, known = draw_pairs(self._pairs, stage.pairs, self.network.channels)
            firsts, seconds = (len(crops) + torch.arange(len(paired), device=rows.device)).chunk(2)
            rows = torch.cat([firsts, order, seconds, order[: stage.twins]])
            crops = torch.cat([crops, paired])
            labels, weights = Labels.cat([labels, known]), torch.cat([weights, known.presence])
        frames, labels = as_video_frames(crops[rows], labels.rows(rows), self.network.input_px)
        return frames, labels, weights[rows]

    def _completed(self, crops: Tensor, given: Labels) -> tuple[Labels, Tensor]:
        """The given labels with their gaps filled by the teacher, and a weight for each row."""
        predicted = _predict(self.teacher, crops)
        is_labelled = given.rotation[:, 0, 0].isfinite()
        confidence = (_CONFIDENT_RAD / predicted.error_rad).nan_to_num(1).clamp(0.3, 1)
        confidence = confidence.masked_fill(is_labelled, 1)
        unknown = Labels.unknown(len(crops), crops.device)
        predicted = predicted.where(torch.rand_like(confidence) < self.pseudo_label_share, unknown)
        # Depth and hidden points follow the teacher's rotation. Drop them if a label disagrees.
        disagreement = (predicted.rotation - given.rotation).norm(dim=(1, 2)).nan_to_num()
        agrees, is_hidden = disagreement < _MAX_DISAGREEMENT, predicted.visible < 0.5
        inferred = torch.stack([is_hidden, is_hidden, torch.ones_like(is_hidden)], 2)
        predicted = predicted._replace(
            points=predicted.points.masked_fill(inferred & ~agrees[:, None, None], torch.nan)
        )
        pairs = zip(given, predicted, strict=True)
        labels = Labels(*(known.where(known.isfinite(), filler) for known, filler in pairs))
        labels = labels._replace(error_rad=predicted.error_rad * ~is_labelled)
        return given.where(given.presence == 0, labels), confidence


@torch.no_grad()
@torch.compiler.set_stance("force_eager")  # other batch sizes would trigger recompilation
def label_and_align(teacher: Network, buffer: Buffer, passes: int = 3) -> Labels:
    """Label a whole buffer, and move its regions onto the faces that the teacher finds."""
    teacher.eval()
    within = pixel_centres(CROP_PX, buffer.images.device)
    parts = [Labels.unknown(0, buffer.images.device)]
    for start in range(0, len(buffer), _LABELLING_BATCH):
        rows = slice(start, start + _LABELLING_BATCH)
        images = in_channels(as_floats(buffer.images[rows]), teacher.channels)
        for _ in range(passes):
            squares = crop_regions(buffer.regions[rows])
            crops = sample(images, sampling_grid(squares, within))
            labels = labels_from_crop(_predict(teacher, crops), squares)
            found = labels.presence[:, None] > 0.1
            buffer.regions[rows] = regions_of(labels).where(found, buffer.regions[rows])
        parts.append(labels)
    return Labels.cat(parts)


def _predict(teacher: Network, crops: Tensor) -> Labels:
    crops = in_channels(crops, teacher.channels)
    if teacher.input_px != CROP_PX:
        crops = interpolate(crops, teacher.input_px, mode="bilinear")
    return decode(teacher(crops))


def _repeated(crops: Tensor, count: int) -> Tensor:
    return crops[torch.arange(count, device=crops.device) % len(crops)]
