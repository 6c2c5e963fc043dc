"""The augmentations that change a face's labels along with its pixels."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from headtrace.training.net.data.examples import LOWER_FACE_POINTS
from headtrace.training.net.labels import Labels, labels_to_crop, mirror_where
from headtrace.training.nn import sampling
from headtrace.training.nn.augment import defocused, noisy_and_compressed, underexposed
from headtrace.training.nn.occluders import draw_occluders
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import constant, moved, pixel_centres, sample, sampling_grid

# The left eye, then the right: its corners, its upper lid and its lower lid.
_EYES = (((42, 45), (43, 44), (47, 46)), ((36, 39), (37, 38), (41, 40)))
_WINK_SHARE = 0.25  # of eyes stay open while the other closes


def blinking(crops: Tensor, labels: Labels, share: float) -> tuple[Tensor, Labels]:
    """Close some eyes, which photos seldom show, by stretching the skin above the lashes."""
    random, size_px, device = BatchRandom(crops), crops.shape[-1], crops.device
    is_known = labels.openness[:, 0].isfinite() & labels.points[:, 36:48, :2].isfinite().all((1, 2))
    closure = random.uniform(0.3, 2.5).clamp(max=1) * random.bernoulli(share)
    closures = (closure * (random.uniform(channels=2) > _WINK_SHARE)).flatten(1) * is_known[:, None]
    down = normalize(labels.rotation[:, :2, 1].nan_to_num(1))
    axes = torch.stack([torch.stack([down[:, 1], -down[:, 0]], 1), down], 2)
    within = pixel_centres(size_px, device)
    along, below = (within.flatten(1, 2) @ axes).unbind(2)
    lashes, skin = random.uniform(0.15, 0.4).flatten(1), random.uniform(0.5, 1.1).flatten(1)

    pull, points = torch.zeros_like(below), labels.points.clone()
    for eye, closure in zip(_EYES, closures.split(1, 1), strict=True):
        corners, upper, lower = (
            points[:, constant(eye, device), :2].nan_to_num() @ axes[:, None]
        ).unbind(1)
        middle, half = corners.mean(1, keepdim=True), corners.diff(dim=1) / 2
        across = (along - middle[..., 0]) / (1.15 * half[..., 0].abs() + 0.005)
        arch = 1.15 * (1 - across**2).clamp(min=0)
        line = middle[..., 1] + across.clamp(-1, 1) * half[..., 1]
        top, bottom = (lid[..., 1].mean(1, keepdim=True) - middle[..., 1] for lid in (upper, lower))
        gap = (bottom - top).clamp(min=0.01)
        fall = 1.1 * closure * gap * arch
        past_edge = below - (line + top * arch + fall)
        stretch = (1 + (past_edge + lashes * gap) / (skin * gap + fall)).clamp(0, 1)
        pull = pull + fall * stretch * (0.5 - past_edge * size_px).clamp(0, 1)
        uppers, lowers = (constant(lid, device) for lid in eye[1:])
        points[:, uppers] += closure[..., None] * (points[:, lowers] - points[:, uppers])
    grid = within - pull.view(-1, size_px, size_px, 1) * down[:, None, None]
    openness = torch.cat([labels.openness[:, :2] * (1 - closures), labels.openness[:, 2:]], 1)
    return sample(crops, grid, "border"), labels._replace(points=points, openness=openness)


def occluded(crops: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    """Cover some crops with a patch: anywhere, across the eyes, or over the lower face."""
    random, size_px = BatchRandom(crops), crops.shape[-1]
    points, kind = labels.points[..., :2].nan_to_num(), random.uniform()
    eyes, mouth = (
        points[:, part].mean(1)[..., None, None] for part in (slice(36, 48), slice(48, 68))
    )
    on_mouth, on_eyes = kind < 0.25, kind > 0.87
    centre = mouth.where(on_mouth, eyes.where(on_eyes, random.uniform(-0.45, 0.45, 2)))
    centre = centre + random.normal(0.015, 2) + pad(0.05 * on_mouth, (0, 0, 0, 0, 1, 0))
    height = random.uniform(0.16, 0.24).where(on_mouth, random.uniform(0.06, 0.11))
    band = torch.cat([random.uniform(0.26, 0.5), height], 1)
    radii = band.where(on_mouth | on_eyes, random.uniform(0.04, 0.26, 2))
    turn = random.normal(1) * torch.where(on_mouth | on_eyes, 0.08, 1)
    x, y = (pixel_centres(size_px, crops.device).permute(0, 3, 1, 2) - centre).split(1, 1)
    x, y = (x * turn.cos() + y * turn.sin()).abs(), (y * turn.cos() - x * turn.sin()).abs()
    x, y = x / radii[:, :1], y / radii[:, 1:]
    reach = x.hypot(y).lerp(x.maximum(y), random.uniform(0, 1.5).clamp(max=1))
    reach = reach + random.smooth_noise(size_px, 6) * random.uniform(-0.1, 0.15).clamp(min=0)
    cover = (25 * (1 - reach)).clamp(0, 1) * random.bernoulli(0.16)

    plain = random.uniform(-0.1, 1.05) + random.normal(0.06, crops.shape[1])
    patch = sampling.backgrounds_from(crops)
    patch = patch.lerp(plain.clamp(0, 1), random.uniform(0, 1.6).clamp(max=1))
    return crops.lerp(patch, cover), _behind(labels, cover)


def spoiled(crops: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    """Put each crop behind a hand or an object, out of focus or in the dark. Mirror every other."""
    random = BatchRandom(crops)
    kind = random.uniform()
    pixels, opacity = draw_occluders(crops)
    opacity = opacity * (kind < 0.6)
    smear = random.uniform(0, 1, 2).where(random.bernoulli(0.3), 1)
    sigmas = random.uniform(0.006, 0.035) * smear * ((kind > 0.55) & (kind < 0.85))
    gains = (random.uniform(-2.6, -0.5) * (kind > 0.8)).exp()
    crops = underexposed(defocused(crops.lerp(pixels, opacity), sigmas), gains)
    # To call these faces would teach that a smudge is one.
    presence = labels.presence.masked_fill(labels.presence > 0, torch.nan)
    labels = _behind(labels, opacity)._replace(presence=presence)
    return mirror_where(crops, labels, torch.arange(len(crops), device=crops.device) % 2 == 1)


def _behind(labels: Labels, cover: Tensor) -> Labels:
    hidden = sample(cover, labels.points[:, None, :, :2].nan_to_num()).flatten(1)
    lower = hidden[:, constant(LOWER_FACE_POINTS, cover.device)].mean(1, keepdim=True)
    eyes_hidden = hidden[:, 36:48].mean(1, keepdim=True) > 0.4
    glasses = labels.accessories[:, :2].masked_fill(eyes_hidden, torch.nan)
    covered = labels.accessories[:, 2:].maximum((4 * lower - 1.5).clamp(0, 1))
    return labels._replace(
        visible=labels.visible * (1 - hidden), accessories=torch.cat([glasses, covered], 1)
    )


def as_video_frames(crops: Tensor, labels: Labels, size_px: int) -> tuple[Tensor, Labels]:
    """Resize each crop to the input size, with slight jitter, noise and compression."""
    random = BatchRandom(crops)
    whole = constant((0.0, 0.0, 1.0, 0.0), crops.device).expand(len(crops), 4)
    squares = moved(whole, random.jitter(0.012, 0.015, 0.02))
    grid = sampling_grid(squares, pixel_centres(size_px, crops.device))
    frames = sample(crops, grid, "border")
    return noisy_and_compressed(frames), labels_to_crop(labels, squares)
