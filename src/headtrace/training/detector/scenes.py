"""Putting scenes together on the device: grids of sprites of every size, in front of scenery.

Lengths are in pixels from a scene's centre.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from headtrace.training.detector.sprites import MARGIN, Sprites, draw_face_parts, draw_scenery
from headtrace.training.net.crops import Buffer
from headtrace.training.nn.augment import defocused, noisy_and_compressed, underexposed
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import constant, pixel_centres, sample, sampling_grid


class Grid(NamedTuple):
    density: float
    """The mean share of its cells that hold a sprite."""
    cell_px: int
    sprite_px: int
    least_px: float
    most_px: float
    """With `least_px`, the range of a face's side."""


GRIDS = (
    Grid(0.4, 96, 96, 40.0, 64.0),
    Grid(0.5, 64, 80, 26.0, 44.0),
    Grid(0.4, 48, 56, 17.0, 30.0),
    Grid(0.28, 32, 32, 11.0, 19.0),
    Grid(0.07, 24, 20, 5.0, 11.0),
)
"""From back to front. In scenes of one size each, it would learn to judge by the neighbours."""

MADE_PX, _SHOWN_PX = 192, 160
_SHOWINGS, _STOCK = 4, 200
_BATCH = 32
_FACE_SHARE, _ANY_TURN_SHARE = 0.7, 0.35
_SPECK_PX = 6.5
"""A face of this side does not show, and one of twice this shows fully."""
_HEAD_SIDES = 1.25
"""So much around a face stays in its cell."""
_PROBES = ((0, 0), (-0.2, -0.2), (0.2, -0.2), (-0.2, 0.2), (0.2, 0.2))
"""Where a face is tested for being in the picture, in its sides."""


class Scenes(NamedTuple):
    images: Tensor
    """(n, 1, side, side), from 0 to 1."""
    regions: Tensor
    """(n, k, 4): of every sprite that may be there."""
    visible: Tensor
    """(n, k): the share of each face that shows; 0 where there is none."""

    @classmethod
    def cat(cls, parts: list["Scenes"]) -> "Scenes":
        return cls(*map(torch.cat, zip(*parts, strict=True)))


class SceneMaker:
    def __init__(self, renders: Buffer, photos: Buffer, scenery: Tensor) -> None:
        self._photos, self._scenery = photos, scenery
        self.sprites = Sprites(renders, photos, scenery, [grid.sprite_px for grid in GRIDS])
        cluttered = map(self._cluttered, 2 * scenery.split(_BATCH))
        self._scenery = torch.cat([scenery, *cluttered])

    def _cluttered(self, scenery: Tensor) -> Tensor:
        """Strewn with things. Before plain scenery, any cut-out would pass for a head."""
        images = _restretched(draw_scenery(scenery, len(scenery), MADE_PX))
        for grid in GRIDS:
            layer = self._layer(len(images), grid, face_share=0).images
            grey, opacity = layer.roll(torch.randint(MADE_PX, (2,)).tolist(), (2, 3)).split(1, 1)
            images = images.lerp(_restretched(grey), opacity)
        return (255 * images).round().byte()

    @torch.no_grad()
    def draw(self, count: int) -> Scenes:
        images, layers = self._backgrounds(count), []
        inside = clear = _windows(images)
        for grid in reversed(GRIDS):
            layer, regions, is_face = self._layer(count, grid, _FACE_SHARE)
            is_large = (regions[..., 2] / _SPECK_PX - 1).clamp(0, 1)
            layers.append(Scenes(layer, regions, is_face * is_large * _probed(clear, regions)))
            clear = clear * (1 - layer[:, 1:])
        for each in reversed(layers):
            images = images.lerp(*each.images.split(1, 1))
        _, all_regions, visible = zip(*layers, strict=True)
        return Scenes(_filmed(images) * inside, torch.cat(all_regions, 1), torch.cat(visible, 1))

    def _backgrounds(self, count: int) -> Tensor:
        scenery = draw_scenery(self._scenery, count, MADE_PX)
        random = BatchRandom(scenery)
        scenery = _restretched(scenery).where(random.bernoulli(0.6), scenery)
        # Resampling has blurred it, and a face must not be known by being the sharper.
        soft = defocused(scenery, random.uniform(0.6, 1.2, 2) / MADE_PX)
        scenery = scenery.lerp(soft, random.uniform(-2.5, 0.5)).clamp(0, 1)
        parts = draw_face_parts(self._photos, self._photos.draw(count), MADE_PX, 1.2)
        scenery = parts.where(random.bernoulli(0.12), scenery)
        scenery = scenery.lerp(random.uniform(), random.uniform(-12, 1.3).clamp(0, 1))
        return scenery ** random.uniform(-2, 1.2).clamp(min=0).exp()

    def _layer(self, count: int, grid: Grid, face_share: float) -> Scenes:
        """Scenes of one grid's sprites alone, in grey and opacity."""
        cells, device = MADE_PX // grid.cell_px, self._scenery.device
        density = 2 * grid.density * torch.rand(count, 1, 1, 1, device=device)
        drawn, regions, is_face = self._cells(
            density.repeat_interleave(cells**2, 0), grid, face_share
        )
        layer = drawn.view(count, cells, cells, *drawn.shape[1:]).permute(0, 3, 1, 4, 2, 5)
        regions = regions.view(count, -1, 4)
        regions[..., :2] += pixel_centres(cells, device).view(-1, 2) * MADE_PX
        return Scenes(layer.reshape(count, 2, MADE_PX, MADE_PX), regions, is_face.view(count, -1))

    def _cells(self, density: Tensor, grid: Grid, face_share: float) -> Scenes:
        """Square cells, each with a sprite by its density."""
        random, places = BatchRandom(density), pixel_centres(grid.cell_px, density.device)
        pool, faces = self.sprites.at_size[grid.sprite_px], self.sprites.face_count
        is_face, is_there = random.bernoulli(face_share), random.uniform() < density
        rows = random.uniform(0, faces - 1).where(is_face, random.uniform(faces, len(pool) - 1))
        side_px = grid.least_px * (grid.most_px / grid.least_px) ** random.uniform()
        centre_px = random.uniform(-0.5, 0.5, 2) * (grid.cell_px - _HEAD_SIDES * side_px)
        is_any = random.bernoulli(_ANY_TURN_SHARE)
        turn = random.uniform(-torch.pi, torch.pi).where(is_any, random.normal(0.22))

        within = grid.cell_px * places - centre_px.view(-1, 1, 1, 2)
        inverse = torch.cat([0 * centre_px, 1 / (MARGIN * side_px), -turn], 1).flatten(1)
        stretch, mirror = random.normal(0.05), 1 - 2.0 * random.bernoulli(0.5)
        axes = torch.cat([stretch.exp() * mirror, (-stretch).exp()], 1).view(-1, 1, 1, 2)
        sprites = pool[rows.long().flatten()] / 255
        grey, opacity = sample(sprites, sampling_grid(inverse, within) * axes).split(1, 1)
        opacity = opacity * is_there * (16 * (0.5 - places.abs().amax(3))).clamp(max=1)
        regions = torch.cat([centre_px, side_px, turn], 1).flatten(1)
        return Scenes(torch.cat([_relit(grey), opacity], 1), regions, 1.0 * (is_face & is_there))


class SceneStock:
    """Making a scene costs as much as learning from it, so each is shown a few times."""

    def __init__(self, maker: SceneMaker, batch: int) -> None:
        self._draw = partial(maker.draw, -(-batch // _SHOWINGS))
        self._kept = Scenes.cat([self._draw() for _ in range(_STOCK)])

    def draw(self) -> Scenes:
        """Fresh ones and kept ones, cropped, and half of them mirrored."""
        fresh, kept = self._draw(), self._kept
        rows = torch.rand_like(kept.visible[:, 0]).argsort()[: _SHOWINGS * len(fresh.images)]
        for column, new in zip(kept, fresh, strict=True):
            column[rows[: len(new)]] = new
        images, regions, visible = (column[rows] for column in kept)
        spare_px, device = MADE_PX - _SHOWN_PX, images.device
        corner_px = torch.randint(spare_px + 1, (2, 1), device=device)
        xs, ys = corner_px + torch.arange(_SHOWN_PX, device=device)
        images = images.index_select(2, ys).index_select(3, xs)
        regions[..., :2] += spare_px / 2 - corner_px[:, 0]
        visible = visible * _probed(torch.ones_like(images), regions)
        is_mirrored = BatchRandom(images).bernoulli(0.5)
        mirrored = regions * constant((-1, 1, 1, -1), device)
        images = images.flip(3).where(is_mirrored, images)
        return Scenes(images, mirrored.where(is_mirrored[:, 0], regions), visible)


def _windows(images: Tensor) -> Tensor:
    """1 between black bars. A picture seldom fills the input, and its small copies never do."""
    random = BatchRandom(images)
    noise = random.smooth_noise(MADE_PX, 8) - random.uniform(-3.7, 0)
    return (40 * noise[..., :1, :]).clamp(0, 1) * (40 * noise[..., -1:]).clamp(0, 1)


def _probed(clear: Tensor, regions: Tensor) -> Tensor:
    """(n, k): the mean of an image over each region. Beyond the image it is zero."""
    points = regions[:, :, None, :2] + regions[:, :, None, 2:3] * constant(_PROBES, clear.device)
    return sample(clear, points / clear.shape[-1]).mean(3)[:, 0]


def _restretched(images: Tensor) -> Tensor:
    """Each to a random level and contrast, as between a dark suit and a white shirt."""
    random, (deviation, mean) = BatchRandom(images), torch.std_mean(images, (2, 3), keepdim=True)
    gain = random.uniform(0.08, 0.3) / (deviation + 0.04)
    return (random.uniform(0.12, 0.62) + gain * (images - mean)).clamp(0.02, 1)


def _relit(grey: Tensor) -> Tensor:
    """Some in deep shade, and some lit from one side."""
    random = BatchRandom(grey)
    light = random.normal(0.12) - random.uniform(-9, 0.9).clamp(min=0)
    light = light + random.smooth_noise(grey.shape[-1], 3) * random.uniform(-0.3, 0.3).clamp(min=0)
    return (light + grey.clamp(min=1e-3).log() * random.normal(0.13).exp()).exp().clamp(max=1)


def _filmed(images: Tensor) -> Tensor:
    """Each at random: haze, blur or sharpening, darkness, noise and compression."""
    random = BatchRandom(images)
    images = (images.clamp(min=1e-3).log() * random.normal(0.18).exp()).exp()
    images = images.lerp(random.uniform(), random.uniform(-3, 0.5).clamp(min=0))
    soft = defocused(images, random.uniform(0.4, 1.0, 2) / images.shape[-1])
    images = images.lerp(soft, random.uniform(-1.2, 0.6)).clamp(0, 1)
    # Most pictures are shrunk for the network, which takes their noise away.
    images = noisy_and_compressed(images).where(random.bernoulli(0.25), images)
    gains = (random.uniform(-2.0, 0) * random.bernoulli(0.05) + random.normal(0.12)).exp()
    return underexposed(images, gains)
