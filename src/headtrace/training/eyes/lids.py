"""Closing real eyes. FairFace has few that are shut, so the lids of open ones are drawn down."""

import numpy as np
import torch
from torch import Tensor

from headtrace.arrays import Floats
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import pixel_centres, sample

_SIDE_MM = 59.0
_MADE_UP_SHARE = 0.3


def with_lids_lowered(images: np.ndarray, lids: Floats, closure: Floats) -> np.ndarray:
    """Patches in which the upper lid has come down by the share `closure` of the gap.

    `lids` (n, 2, points, 2) are the upper and the lower edge, in sides of the patch from its
    centre. The lid's edge and its lashes move as they are, over the eyeball, which stays; the skin
    above them is stretched, and its crease smoothed away.
    """
    patches = torch.tensor(images)[:, None] / 255
    random, share = BatchRandom(patches), torch.tensor(closure).float().view(-1, 1, 1, 1)
    x, y = pixel_centres(patches.shape[-1], patches.device)[None].unbind(4)
    upper, lower = _heights(lids, x[0, 0, 0].numpy()).split(1, 1)
    gap = (lower - upper).clamp(min=0)
    within = gap / (gap.amax(3, keepdim=True) + 1e-6)  # 0 at the corners, 1 in the middle

    def mm(low: float, high: float) -> Tensor:
        return random.uniform(low, high) / _SIDE_MM

    def at(rows: Tensor) -> Tensor:
        return sample(patches, torch.stack(torch.broadcast_tensors(x, rows), 4)[:, 0], "border")

    edge = upper + share * (gap + mm(-0.3, 1.2) * within.sqrt())
    lashes, top = mm(0.8, 2.4), upper - mm(4, 7)
    stretch = (upper - lashes - top) / (edge - lashes - top)
    source = torch.where(y > edge - lashes, y - edge + upper, top + (y - top) * stretch)
    lid = at(source.where(y > top, y))
    skin = at(lower + mm(4, 9)).lerp(at(upper - mm(3, 6)), random.uniform(0, 0.6))
    skin = torch.nn.functional.avg_pool2d(skin, (1, 7), 1, (0, 3), count_include_pad=False)
    bulge = (torch.pi * ((y - top) / (edge - lashes / 2 - top)).clamp(0, 1)).sin().clamp(min=0)
    smoothing = bulge**0.7 * within.sqrt() * share * random.uniform(0.4, 1.2).clamp(max=1)
    is_made_up = random.bernoulli(_MADE_UP_SHARE)
    tone = random.uniform(0.5, 1.5).where(is_made_up, random.uniform(0.8, 1.25))
    lid = lid.lerp(skin * tone, smoothing)
    closed = lid.lerp(patches, ((y - edge) * _SIDE_MM / 1.2 + 0.3).clamp(0, 1))
    # Lowered lashes hang in front of the lid's edge, and cast a shadow.
    length = mm(1.5, 4.5).where(is_made_up, mm(0.7, 3))
    past = (y - edge - length * random.uniform(0, 0.6)) / length
    tufts = 1 + 0.5 * random.uniform() * torch.randn(len(patches), 1, 1, patches.shape[-1])
    fringe = (-((past * tufts.where(past > 0, 1)) ** 2)).exp() * within.sqrt()
    darkness = random.uniform(0.6, 1.5).where(is_made_up, random.uniform(0.1, 0.75))
    closed = closed * (1 - (fringe * share * darkness).clamp(max=0.9))
    return (255 * closed[:, 0].clamp(0, 1)).round().byte().numpy()


def _heights(lids: Floats, columns: Floats) -> Tensor:
    """(n, 2, 1, columns). Beyond the corners the two edges are one."""
    ordered = np.take_along_axis(lids, lids[..., :1].argsort(axis=2), axis=2)
    heights = [[np.interp(columns, *edge.T) for edge in eye] for eye in ordered]
    return torch.tensor(np.array(heights), dtype=torch.float32).view(-1, 2, 1, len(columns))
