"""Drawing random crops: placed as a tracker or a detector would, or far off as negatives."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from headtrace.training.net.data.examples import IMAGE_PX, SILHOUETTE_PX, Examples
from headtrace.training.net.labels import (
    Labels,
    crop_regions,
    labels_to_crop,
    mirror_where,
    regions_of,
)
from headtrace.training.nn import sampling
from headtrace.training.nn.augment import in_channels, recoloured
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import as_floats, constant, moved, sample, sampling_grid

CROP_PX = 154

_NEGATIVE_SHARE = 0.06

_NEIGHBOURS = 24


class Buffer:
    """Examples on the device. Allocated whole, so it can fill while a CUDA graph draws from it."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        shape = (capacity, IMAGE_PX, IMAGE_PX, 3)
        self.images = torch.empty(shape, dtype=torch.uint8, device=device)
        self.silhouettes = self.images.new_empty((capacity, SILHOUETTE_PX, SILHOUETTE_PX))
        self.bounds = torch.empty((capacity, 4), device=device)
        self.regions = torch.empty((capacity, 4), device=device)
        self.labels = Labels.unknown(capacity, device)
        self.labels.error_rad.zero_()
        self.neighbours: Tensor | None = None
        """For each row, the rows with the nearest pose."""
        self._count = 0
        self._count_on_device = torch.zeros((), device=device)

    @classmethod
    def of(cls, examples: Examples, device: torch.device) -> "Buffer":
        buffer = cls(len(examples), device)
        buffer.add(examples)
        return buffer

    def __len__(self) -> int:
        return self._count

    def add(self, examples: Examples) -> None:
        rows = slice(self._count, self._count + len(examples))
        columns = vars(self) | self.labels._asdict()
        for name, values in vars(examples).items():
            columns[name][rows] = torch.from_numpy(values)
        labelled = regions_of(self.labels.rows(rows))
        self.regions[rows] = labelled.where(labelled.isfinite().all(1, True), self.regions[rows])
        self._count = rows.stop
        self.draw_from_first(rows.stop)

    def draw_from_first(self, count: int) -> None:
        self._count_on_device.fill_(count)

    def draw(self, count: int) -> Tensor:
        rows = torch.rand(count, device=self.images.device) * self._count_on_device
        return rows.minimum(self._count_on_device - 1).long()

    def find_neighbours(self, rotations: Tensor) -> None:
        toward_camera = rotations[:, 2]
        count = min(_NEIGHBOURS, len(self))
        closest = [
            (part @ toward_camera.T).topk(count).indices for part in toward_camera.split(999)
        ]
        self.neighbours = torch.cat(closest)


def draw_crops(
    buffer: Buffer, count: int, filler: Tensor | None = None, channels: int = 3
) -> tuple[Tensor, Labels]:
    """Crops and their labels. For photos, `filler` holds renders to fill what lies beyond them.

    Photos of a buffer with neighbours are warped and blended with them, to make new faces. That
    would falsify labels, so such a buffer must be unlabelled.
    """
    rows = buffer.draw(count)
    random, device = BatchRandom(rows), rows.device
    offsets, is_negative = _draw_offsets(random)
    # An off-axis face is a little stretched, which must not read as a turn.
    stretch = random.normal(0.02).flatten(1)
    stretch = torch.cat([stretch, -stretch], 1).exp()
    within = sampling.pixel_centres(CROP_PX, device) * stretch[:, None, None]
    if buffer.neighbours is not None:
        warp = random.smooth_noise(CROP_PX, 5, 2) * random.uniform(0, 0.022)
        within = within + warp.permute(0, 2, 3, 1)
    squares = moved(crop_regions(buffer.regions[rows]), offsets)
    grid = sampling_grid(squares, within)
    crops = sample(_pixels(buffer, rows, channels), grid)

    # Many photos end just beyond the face. Renders are cut alike, so that the edge is no cue.
    tight = random.uniform(0.24, 0.42, 4).flatten(1) * constant((-1, -1, 1, 1), device)
    bounds = tight.where(random.bernoulli(0.5 * (filler is None)).flatten(1), buffer.bounds[rows])
    inside = depth_inside(bounds[:, None, None], grid)[:, None]
    if buffer.neighbours is not None:
        crops = _blend_with_neighbours(buffer, rows, offsets, within, crops)
    is_black = random.bernoulli(0.35)
    beyond = sampling.backgrounds_from(crops if filler is None else filler) * ~is_black
    crops = beyond.lerp(crops, (inside * torch.where(is_black, 200, 30)).clamp(0, 1))

    labels = buffer.labels.rows(rows)
    in_photo = depth_inside(bounds[:, None], labels.points[..., :2]) > 0
    labels = labels_to_crop(labels._replace(visible=labels.visible * in_photo), squares)
    labels = labels._replace(points=labels.points / pad(stretch, (0, 1), value=1)[:, None])
    nothing = Labels.unknown(count, device)._replace(presence=torch.zeros(count, device=device))
    return mirror_where(crops, nothing.where(is_negative, labels), random.bernoulli(0.5).flatten())


def draw_pairs(buffer: Buffer, count: int, channels: int) -> tuple[Tensor, Labels]:
    """From a buffer of pairs: `count` first images, then their second ones under the same crops."""
    firsts = buffer.draw(count) // 2 * 2
    rows, random = torch.cat([firsts, firsts + 1]), BatchRandom(firsts)
    # Each is cropped by its own region, which moves with the jaw as it does in tracking.
    squares = moved(
        crop_regions(buffer.regions[rows]), random.jitter(0.02, 0.04, 0.05).repeat(2, 1)
    )
    grid = sampling_grid(squares, sampling.pixel_centres(CROP_PX, rows.device))
    crops = sample(in_channels(as_floats(buffer.images[rows]), channels), grid)
    labels = labels_to_crop(buffer.labels.rows(rows), squares)
    return mirror_where(crops, labels, random.bernoulli(0.5).flatten().repeat(2))


def _pixels(buffer: Buffer, rows: Tensor, channels: int) -> Tensor:
    """Where no network needs colour it goes at once, which saves two thirds of the work."""
    rgb = as_floats(buffer.images[rows])
    return rgb if channels == 3 else recoloured(rgb, channels)


def _draw_offsets(random: BatchRandom) -> tuple[Tensor, Tensor]:
    """Each crop's offset from its face, and whether that is so large that it counts as no face."""
    is_rough = random.bernoulli(0.3).flatten(1)
    offsets = random.jitter(0.09, 0.17, 0.35).where(is_rough, random.jitter(0.025, 0.045, 0.07))
    kind, angle = random.uniform().flatten(1), random.uniform(0, 2 * torch.pi).flatten(1)
    aside = torch.cat([angle.cos(), angle.sin()], 1) * random.uniform(0.58, 0.8).flatten(1)
    part = torch.cat([random.normal(0.2, 2), random.uniform(-1.7, -1.05)], 1).flatten(1)
    upside_down = pad(random.uniform(2.3, 4.0).flatten(1), (3, 0))
    far = pad(aside, (0, 2)).where(kind < 0.45, pad(part, (0, 1)).where(kind < 0.75, upside_down))
    is_negative = random.bernoulli(_NEGATIVE_SHARE).flatten(1)
    return (far + random.jitter(0.02, 0.1, 0.15)).where(is_negative, offsets), is_negative.flatten()


def _blend_with_neighbours(
    buffer: Buffer, rows: Tensor, offsets: Tensor, within: Tensor, crops: Tensor
) -> Tensor:
    assert buffer.neighbours is not None
    random = BatchRandom(rows)
    pick = torch.randint_like(rows, buffer.neighbours.shape[1])
    others = buffer.neighbours[rows, pick]
    other_squares = crop_regions(buffer.regions[others])
    # The shift was drawn in the first photo's axes.
    turn = (buffer.regions[others, 3] - buffer.regions[rows, 3])[:, None]
    x, y = offsets[:, :1], offsets[:, 1:2]
    shift = torch.cat([x * turn.cos() - y * turn.sin(), x * turn.sin() + y * turn.cos()], 1)
    grid = sampling_grid(moved(other_squares, torch.cat([shift, offsets[:, 2:]], 1)), within)
    other = sample(_pixels(buffer, others, crops.shape[1]), grid)
    inside = (30 * depth_inside(buffer.bounds[others][:, None, None], grid)).clamp(0, 1)[:, None]
    share = (0.4 + 0.6 * random.smooth_noise(CROP_PX, 3)).clamp(0, 1) * random.bernoulli(0.4)
    middle = slice(CROP_PX // 3, -CROP_PX // 3)
    tone, other_tone = (s[..., middle, middle].mean((2, 3), True) + 0.02 for s in (crops, other))
    return crops.lerp((other * (tone / other_tone)).clamp(0, 1), share * inside)


def depth_inside(bounds: Tensor, grid: Tensor) -> Tensor:
    return torch.minimum(grid - bounds[..., :2], bounds[..., 2:] - grid).amin(-1)
