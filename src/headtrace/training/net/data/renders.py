"""Rendering the training images in worker processes, while training goes on."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headtrace.synth import stream
from headtrace.synth.heads import DEFAULT_HEAD, load_head
from headtrace.training.net.data.examples import (
    IMAGE_PX,
    LOWER_FACE_POINTS,
    SILHOUETTE_PX,
    Examples,
    cached,
)
from headtrace.training.net.data.faces import digests, fingerprint, photos_in

SHARD_SIZE = 96
"""Images in one file."""

_NO_FACES = (
    stream.draw_background,
    stream.draw_background,
    stream.animal_image,
    stream.animal_image,
)
_AWAY_SHARE = 0.03


@dataclass(frozen=True)
class Renders:
    folder: Path
    heads: Sequence[str]
    backgrounds: Sequence[Path]
    seed: int

    @classmethod
    def within(cls, work: Path, ict: Path | None, backgrounds: Path | None, seed: int) -> "Renders":
        """Kept in a folder of `work` that is named after all that they depend on."""
        # The scanned head is the more lifelike, and gets the larger share.
        heads = [DEFAULT_HEAD, *[str(ict)] * 3] if ict else [DEFAULT_HEAD]
        photos = photos_in(backgrounds) if backgrounds else []
        key = fingerprint([load_head(head).name for head in heads], digests(photos), seed)
        return cls(work / f"renders-{key}", heads, photos, seed)

    def shards(self, count: int, jobs: int) -> Generator[Examples, None, None]:
        """At least `count` images: the same for one seed, whatever the number of workers."""
        calls = [
            (self.folder / f"{i}.npz", self._render, i) for i in range(-(-count // SHARD_SIZE))
        ]
        return cached(calls, jobs)

    def pairs(self, count: int, jobs: int) -> Examples:
        """About `count` pairs of consecutive images, each of one person in one scene."""
        shards = range(-(-2 * count // SHARD_SIZE))
        calls = [(self.folder / f"pairs-{i}.npz", self._render_pairs, i) for i in shards]
        return Examples.concatenate([Examples.blank(0), *cached(calls, jobs)])

    def _render_pairs(self, shard: int) -> Examples:
        examples, heads = _empty_shard(), [load_head(head) for head in self.heads]
        images = stream.expression_pairs(heads, self.backgrounds, IMAGE_PX, [self.seed, shard, 2])
        for row in range(SHARD_SIZE):
            _fill(examples, row, next(images))
        return examples

    def _render(self, shard: int) -> Examples:
        examples = _empty_shard()
        rng = np.random.default_rng([self.seed, shard, 1])
        for row, draw in enumerate(_NO_FACES):
            examples.images[row] = draw(rng, self.backgrounds, IMAGE_PX)
        heads = [load_head(head) for head in self.heads]
        images = stream.training_images(
            heads, self.backgrounds, IMAGE_PX, [self.seed, shard], _AWAY_SHARE
        )
        for row in range(len(_NO_FACES), SHARD_SIZE):
            _fill(examples, row, next(images))
        return examples


def _empty_shard() -> Examples:
    examples = Examples.blank(SHARD_SIZE)
    examples.bounds[:], examples.regions[:] = (-0.5, -0.5, 0.5, 0.5), (0, 0, 0.53, 0)
    examples.presence[:] = 0
    return examples


def _fill(examples: Examples, row: int, render: stream.TrainingImage) -> None:
    examples.images[row] = render.image
    blocks = render.silhouette.reshape(SILHOUETTE_PX, -1, SILHOUETTE_PX, IMAGE_PX // SILHOUETTE_PX)
    examples.silhouettes[row] = 255 * blocks.mean(axis=(1, 3))
    if abs(np.arctan2(render.rotation[0, 2], render.rotation[2, 2])) > np.radians(110):
        return
    depth_mm = render.landmarks_mm[:, 2] - render.landmarks_mm[:, 2].mean()
    across = (render.landmarks_px + 0.5) / IMAGE_PX - 0.5
    examples.points[row] = np.column_stack([across, depth_mm / stream.FIELD_MM])
    examples.rotation[row], examples.visible[row] = render.rotation, render.visible
    examples.openness[row] = *render.eye_open, render.mouth_open
    examples.accessories[row] = (
        bool(render.things & {"glasses", "dark_glasses"}),
        "dark_glasses" in render.things,
        "mask" in render.things or render.covered[LOWER_FACE_POINTS,].mean() > 0.5,
    )
    examples.presence[row] = 1
