"""Drawn clutter, which stands in for the countless things that are not faces."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from headtrace.arrays import Bytes

_LETTERS = list(string.ascii_letters + string.digits + "    ")


def draw_clutter(size_px: int, seed: int) -> Bytes:
    """A grey square of shapes, lines and text of all sizes, each over the ones before."""
    rng, side = np.random.default_rng(seed), 2 * size_px
    image = Image.new("L", (side, side), int(rng.integers(256)))
    pen, kinds = ImageDraw.Draw(image), rng.dirichlet([0.5] * 5)
    level, spread = rng.uniform(30, 225), rng.uniform(20, 90)
    # Sizes fall off as in natural pictures, so that every scale is as busy as the next.
    sizes = rng.uniform(3, 16) / np.sqrt(rng.random(int(rng.uniform(4, 32) ** 2)) + 1e-3)
    for size in np.sort(sizes)[::-1]:
        tone, centre = int(np.clip(rng.normal(level, spread), 0, 255)), rng.uniform(0, side, 2)
        reach = size * rng.uniform(0.3, 1.2, 2)
        box = (*(centre - reach), *(centre + reach))
        points = (centre + rng.normal(0, size, (rng.integers(3, 7), 2))).ravel().tolist()
        match rng.choice(len(kinds), p=kinds):
            case 0:
                pen.ellipse(box, tone)
            case 1:
                pen.rectangle(box, tone)
            case 2:
                pen.polygon(points, tone)
            case 3:
                pen.line(points, tone, int(rng.uniform(1, 2 + size / 4)), "curve")
            case _ if rng.random() < 0.2:
                text = "".join(rng.choice(_LETTERS, rng.integers(1, 12)))
                pen.text(tuple(centre), text, tone, ImageFont.load_default(int(1.5 * size) + 6))
    return np.asarray(image.reduce(2))
