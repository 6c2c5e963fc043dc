"""The cut-outs that scenes are made of: heads, and other things with the same kinds of edge.

A sprite has two channels, grey and opacity. A face is upright in its middle, at a fixed size.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from headtrace.training.net.augment import occluded
from headtrace.training.net.crops import Buffer, depth_inside
from headtrace.training.net.labels import Labels, labels_to_crop
from headtrace.training.nn.augment import recoloured
from headtrace.training.nn.occluders import draw_occluders
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import as_floats, pixel_centres, sample, sampling_grid

MARGIN = 1.87
"""A sprite's side over that of its face's region."""

_SPRITE_PX = 96
_BATCH = 64
_USES_OF_A_PHOTO = 5
_LOOKALIKES = 32
_LEAST_SEEN = 0.3
"""Of a rendered face's points. With fewer, a hand or the hair hides it."""
_LEAST_VISIBLE = 0.6
"""Of the points that showed before something was put in front."""


class Sprites:
    """Each at several sizes, so that a small one is drawn without aliasing. Faces come first."""

    def __init__(
        self, renders: Buffer, photos: Buffer, scenery: Tensor, sizes_px: Sequence[int]
    ) -> None:
        """The photos must have labels. `scenery` is uint8 (n, 1, side, side), with no faces."""
        self._renders, self._photos, self._scenery = renders, photos, scenery
        is_face = renders.labels.presence[: len(renders)] > 0
        is_seen = renders.labels.visible[: len(renders)].mean(1) > _LEAST_SEEN
        self._heads, others = (is_face & is_seen).nonzero()[:, 0], (~is_face).nonzero()[:, 0]
        everyone = torch.arange(len(photos), device=others.device)
        kinds = (
            (self._rendered_faces, self._heads),
            (self._real_faces, everyone.repeat(_USES_OF_A_PHOTO)),
            (self._rendered_things, others.repeat(6)),
            (self._scrambled_faces, everyone.repeat(2)),
            (self._objects, everyone),
        )
        counts, end = [len(rows) for _, rows in kinds], 0
        self.face_count = sum(counts[:2])
        self.at_size = {px: scenery.new_empty(sum(counts), 2, px, px) for px in sizes_px}
        for sprites in (make(some) for make, rows in kinds for some in rows.split(_BATCH)):
            rows = slice(end, end := end + len(sprites))
            for px, pool in self.at_size.items():
                small = interpolate(sprites, px, mode="bicubic", antialias=True)
                pool[rows] = (255 * small.clamp(0, 1)).round()

    def _rendered_faces(self, rows: Tensor) -> Tensor:
        return _covered(*self._head(rows))

    def _head(self, rows: Tensor) -> tuple[Tensor, Tensor, Labels]:
        """Most are cut along their outline. The others keep some of their own background."""
        grey, inside, grid, labels = _aligned(self._renders, rows)
        silhouette = sample(self._renders.silhouettes[rows, None] / 255, grid)
        halo = _blob(grey) * BatchRandom(grey).bernoulli(0.2)
        return grey, silhouette.maximum(halo) * (12 * inside).clamp(0, 1), labels

    def _real_faces(self, rows: Tensor) -> Tensor:
        """The photos end at the hair, so most are set on a rendered head of the same pose."""
        grey, inside, _, labels = _aligned(self._photos, rows)
        random, poses = BatchRandom(grey), self._renders.labels.rotation[self._heads, 2]
        alike = (labels.rotation[:, 2] @ poses.T).topk(min(_LOOKALIKES, len(poses))).indices
        chosen = alike.gather(1, torch.randint_like(alike[:, :1], alike.shape[1]))[:, 0]
        body, outline, _ = self._head(self._heads[chosen])
        middle = slice(3 * _SPRITE_PX // 8, -3 * _SPRITE_PX // 8)
        tone, own = (each[..., middle, middle].mean((2, 3), True) + 0.02 for each in (grey, body))
        share = (inside * random.uniform(10, 50)).clamp(0, 1)
        is_bare = random.bernoulli(0.4)  # nothing but the face tells that it is one
        share = share * _blob(grey, 1 - 0.17 * is_bare).maximum(1.0 * random.bernoulli(0.1))
        outline = outline * ~is_bare
        opacity = share + (1 - share) * outline
        grey = (body * tone / own).clamp(0, 1).lerp(grey, share / opacity.clamp(min=1e-4))
        return _covered(grey, opacity, labels)

    def _rendered_things(self, rows: Tensor) -> Tensor:
        """Animals, backs of heads and empty scenes."""
        grey, inside, grid, _ = _aligned(self._renders, rows)
        silhouette = sample(self._renders.silhouettes[rows, None] / 255, grid)
        opacity = silhouette.where(silhouette.amax((2, 3), True) > 0, _blob(grey))
        return torch.cat([grey, opacity * (12 * inside).clamp(0, 1)], 1)

    def _scrambled_faces(self, rows: Tensor) -> Tensor:
        """Real skin, hair and cloth from the photos' rims, joined into something with no face."""
        parts = [draw_face_parts(self._photos, rows.roll(i), _SPRITE_PX, 0.3) for i in range(3)]
        random, grey = BatchRandom(rows), parts[0]
        for part in parts[1:]:
            grey = grey.lerp(part, (0.3 + 3 * random.smooth_noise(_SPRITE_PX, 4)).clamp(0, 1))
        outline = self._head(self._heads[torch.randint_like(rows, len(self._heads))])[1]
        return torch.cat([grey, outline.where(random.bernoulli(0.3), _blob(grey))], 1)

    def _objects(self, rows: Tensor) -> Tensor:
        """Hands, objects, and patches of scenery."""
        scenery = draw_scenery(self._scenery, len(rows), _SPRITE_PX)
        pixels, opacity = draw_occluders(scenery)
        is_patch, blob = BatchRandom(rows).bernoulli(0.55), _blob(scenery)
        return torch.cat([scenery.where(is_patch, pixels), blob.where(is_patch, opacity * blob)], 1)


def draw_scenery(scenery: Tensor, count: int, size_px: int) -> Tensor:
    """Random views of it, mirrored at its edges and now and then inverted."""
    images = scenery[torch.randint(len(scenery), (count,), device=scenery.device)] / 255
    random = BatchRandom(images)
    side = random.uniform(-0.35, 0.6).exp() * size_px / images.shape[-1]
    turn = random.uniform(0, 2 * torch.pi).where(random.bernoulli(0.5), random.normal(0.05))
    squares = torch.cat([random.uniform(-0.3, 0.3, 2), side, turn], 1).flatten(1)
    within = pixel_centres(size_px, images.device) * random.normal(0.2, 2).exp().view(-1, 1, 1, 2)
    views = sample(images, sampling_grid(squares, within), "reflection")
    return (1 - views).where(random.bernoulli(0.15), views)


def draw_face_parts(photos: Buffer, rows: Tensor, size_px: int, most: float) -> Tensor:
    """An eye, an ear, or a face too large to be sought: `most` of the image's side at most."""
    random, bounds = BatchRandom(rows), photos.bounds[rows]
    side = random.uniform(0.12, most).flatten(1)
    low, high = bounds[:, :2] + side / 2, bounds[:, 2:] - side / 2
    centre = low.lerp(high, random.uniform(-0.4, 1.4, 2).flatten(1).clamp(0, 1))
    squares = torch.cat([centre, side, random.uniform(0, 2 * torch.pi).flatten(1)], 1)
    grid = sampling_grid(squares, pixel_centres(size_px, rows.device))
    grid = grid.clamp(bounds[:, None, None, :2] + 0.01, bounds[:, None, None, 2:] - 0.01)
    return sample(recoloured(as_floats(photos.images[rows]), 1), grid)


def _aligned(buffer: Buffer, rows: Tensor) -> tuple[Tensor, Tensor, Tensor, Labels]:
    """Grey sprites, how far each pixel lies inside its image, their grids and their labels."""
    squares = buffer.regions[rows] * buffer.regions.new_tensor([1, 1, MARGIN, 1])
    grid = sampling_grid(squares, pixel_centres(_SPRITE_PX, rows.device))
    grey = avg_pool2d(recoloured(as_floats(buffer.images[rows]), 1), 2, 1)
    grey = sample(grey, grid, "border")
    # Many photos are dark or dull, and at 15 pixels those would teach that a smudge is a face.
    middle = slice(_SPRITE_PX // 4, -_SPRITE_PX // 4)
    brightest = grey[..., middle, middle].amax((2, 3), True)
    grey = (grey * (0.8 / (brightest + 0.02)).clamp(min=1) ** 0.7).clamp(max=1)
    inside = depth_inside(buffer.bounds[rows][:, None, None], grid)[:, None]
    return grey, inside, grid, labels_to_crop(buffer.labels.rows(rows), squares)


def _blob(images: Tensor, size: Tensor | float = 1.0) -> Tensor:
    """An opacity with a ragged outline, sharp or soft, that leaves a face whole."""
    random, size_px = BatchRandom(images), images.shape[-1]
    offsets = pixel_centres(size_px, images.device).permute(0, 3, 1, 2).abs()
    power = random.uniform(1.8, 3.5)
    reach = ((offsets / size / random.uniform(0.3, 0.46, 2)) ** power).sum(1, True) ** (1 / power)
    reach = reach + random.smooth_noise(size_px, 6) * random.uniform(0, 0.1)
    return (0.5 + (1 - reach) * random.uniform(0.9, 3).exp()).clamp(0, 1)


def _covered(grey: Tensor, opacity: Tensor, labels: Labels) -> Tensor:
    """Some behind a patch, a hand or an object, as long as enough of the face shows."""
    patched, hidden = occluded(grey, labels)
    pixels, cover = draw_occluders(grey)
    cover = cover * BatchRandom(grey).bernoulli(0.1)
    free = 1 - sample(cover, labels.points[:, None, :, :2]).flatten(1)
    shows = (hidden.visible * free).sum(1) > _LEAST_VISIBLE * labels.visible.sum(1)
    covered = torch.cat([patched.lerp(pixels, cover), opacity.maximum(cover * _blob(grey))], 1)
    return covered.where(shows[:, None, None, None], torch.cat([grey, opacity], 1))
