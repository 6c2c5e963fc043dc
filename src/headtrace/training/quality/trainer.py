"""The network, and its batches: faces that are covered, blurred or darkened by a known amount."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from headtrace.geometry.schemes import IBUG_68_MIRROR
from headtrace.measures.quality import CROP_MARGIN, FACTORS, KIND
from headtrace.training.embedding.photos import MARGIN
from headtrace.training.nn.augment import defocused, noisy_and_compressed, underexposed
from headtrace.training.nn.layers import Layer
from headtrace.training.nn.loop import Trainer
from headtrace.training.nn.networks import Architecture, ConvNet, ScaledHead
from headtrace.training.nn.occluders import draw_occluders
from headtrace.training.nn.random import BatchRandom
from headtrace.training.nn.sampling import moved, pixel_centres, sample, sampling_grid
from headtrace.training.quality.examples import Examples

INPUT_PX = 64

# A factor is one half where the spoiling moves the pose by about 2 degrees: at this share of the
# points covered, this blur in sides of the face's region, and this share of the light.
_HALF_COVER, _HALF_BLUR, _HALF_LIGHT = 0.18, 0.031, 0.2
# The jaw, brows, nose, eyes and mouth: how many points each has, and its share of the face.
_PARTS = (17, 0.12), (10, 0.17), (9, 0.2), (12, 0.27), (20, 0.24)
_POINT_SHARES = torch.cat([torch.full((count,), share / count) for count, share in _PARTS])
_MASK_POINTS, _SKIN_POINTS = [*range(2, 15), 29, 30, 51, 57], [27, 28, 29, 31, 35]
_PHOTOS, _RENDERS = 100, 28


class QualityNet(ConvNet):
    """Two million multiplications. Telling which points are covered only helps it to learn."""

    def __init__(self) -> None:
        # The floor is high, so that a dim face stays faint when its crop is standardised.
        shape = Architecture(INPUT_PX, 1, 0.08, (8, 16), [], 32, 64)
        covered = ScaledHead("covered", 68, mirror_order=IBUG_68_MIRROR.tolist(), mean=-2)
        super().__init__(shape, [ScaledHead(KIND, len(FACTORS), mean=1.5), covered])
        layers = [*self.layers[:2], Layer(16, 32, 3, 2), Layer(32, 40, 3, 1), Layer(40, 56, 3, 2)]
        layers += [Layer(56, 48, 3, 1), Layer(48, shape.neck, 1, 1)]
        self.layers = nn.ModuleList(layers)
        self.hidden = nn.Linear((INPUT_PX // 16) ** 2 * shape.neck, shape.hidden)


class QualityTrainer(Trainer):
    def __init__(self, photos: Examples, renders: Examples) -> None:
        self.net = QualityNet().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        super().__init__(self.net, dict.fromkeys((*FACTORS, "covered"), 1.0) | {"uncovered": 2.0})
        self._sources = (photos, _PHOTOS), (renders, _RENDERS)

    def batch_losses(self) -> Tensor:
        parts = [some.rows(torch.randint(len(some.images), (n,))) for some, n in self._sources]
        images, factors, covered = spoiled(Examples.cat(parts))
        outputs = self.net(images)
        losses = binary_cross_entropy_with_logits(outputs[KIND], factors, reduction="none").mean(0)
        by_point = binary_cross_entropy_with_logits(outputs["covered"], covered)
        return torch.cat([losses, by_point[None]])


def spoiled(faces: Examples) -> tuple[Tensor, Tensor, Tensor]:
    """Crops, their `FACTORS` (n, 3), and how far each point is covered."""
    images, points, covered = _cropped(faces)
    random, count = BatchRandom(images), len(images)
    rows = _some(count, 0.08)
    images[rows], by_palm = _over_the_mouth(images[rows], points[rows])
    covered[rows] = covered[rows].maximum(by_palm)
    light = random.smooth_noise(INPUT_PX, 3) * random.uniform(-0.2, 0.3).clamp(min=0)
    images = (images * (light + random.normal(0.2)).exp()).clamp(1e-3, 1)
    images = images ** random.normal(0.15).exp()

    rows, opacity = _some(count, 0.4), torch.zeros_like(images)
    pixels, opacity[rows] = draw_occluders(images[rows])
    images[rows] = images[rows].lerp(pixels, opacity[rows])
    # Many photos end just beyond the face, on every side.
    left, top, right, bottom = random.uniform(0.34, 0.6, 4).split(1, 1)
    x, y = pixel_centres(INPUT_PX, images.device)[:, None].unbind(4)
    is_beyond = ((x < -left) | (x > right) | (y < -top) | (y > bottom)) & random.bernoulli(0.15)
    covered = covered.maximum(sample(opacity.maximum(is_beyond), points[:, None]).flatten(1))

    # A large face gives a crisper crop than the stored images do.
    rows = _some(count, 0.3)
    soft = defocused(images[rows], torch.full((1, 2, 1, 1), 1 / INPUT_PX))
    images[rows] = images[rows].lerp(soft, random.uniform(-1, 0)[rows])
    rows, sigmas = _some(count, 0.3), torch.zeros(count, 2, 1, 1)
    smear = random.uniform(0.01, 1, 2).where(random.bernoulli(0.35), 1)
    sigmas[rows] = (random.uniform(0, 0.28) ** 2 * smear / smear.amax(1, keepdim=True))[rows]
    images[rows] = defocused(images[rows], sigmas[rows] / CROP_MARGIN)
    rows, gains = _some(count, 0.2), torch.ones(count, 1, 1, 1)
    gains[rows] = random.uniform(-3.4, 0)[rows].exp()
    images[rows] = underexposed(images[rows], gains[rows])
    rows = _some(count, 0.5)
    images[rows] = noisy_and_compressed(images[rows])
    images = images.clamp(0, 1) * ~is_beyond

    # A smear along one axis, as of a quick movement, does half the harm of a blur along both.
    severities = (
        ((covered @ _POINT_SHARES) / _HALF_COVER) ** 2.5,
        (sigmas.mean(1).flatten() / _HALF_BLUR) ** 4,
        (_HALF_LIGHT / gains.flatten()) ** 3,
    )
    return images, 1 / (1 + torch.stack(severities, 1)), covered


def _over_the_mouth(images: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """With a palm or a face mask, which differ in tone alone; and the points that a palm covers.

    A mask moves with the head, so it is no fault.
    """
    random, angles = BatchRandom(images), torch.arange(16) * torch.pi / 8
    directions = torch.stack([angles.cos(), angles.sin()])
    reach = (points[:, _MASK_POINTS] @ directions).amax(1)[:, None, None]
    beyond = (pixel_centres(INPUT_PX, images.device) @ directions - reach).amax(3)[:, None]
    opacity = ((random.uniform(0, 0.04) - beyond) * INPUT_PX).clamp(0, 1)
    skin = sample(images, points[:, None, _SKIN_POINTS], "border").mean(3, keepdim=True)
    is_palm, is_pale = random.bernoulli(0.55), random.bernoulli(0.7) & (skin < 0.65)
    cloth = (skin + random.uniform(0.2, 0.5)).where(is_pale, skin * random.uniform(0.05, 0.45))
    tone = (skin * random.normal(0.12).exp()).where(is_palm, cloth.clamp(max=0.95))
    folds = 1 + random.smooth_noise(INPUT_PX, 9) * random.uniform(-0.06, 0.12).clamp(min=0)
    return images.lerp(tone * folds, opacity), sample(opacity * is_palm, points[:, None]).flatten(1)


def _some(count: int, share: float) -> Tensor:
    return torch.randperm(count)[: round(share * count)]


def _cropped(faces: Examples) -> tuple[Tensor, Tensor, Tensor]:
    """Placed as roughly as a landmarker places the region of a face that is hard to see."""
    random = BatchRandom(faces.images)
    offsets = random.jitter(0.04, 0.09, 0.12) * random.uniform(0.2, 1.6).flatten(1)
    squares = moved(torch.tensor([[0, 0, CROP_MARGIN / MARGIN, 0]]), offsets)
    grid = sampling_grid(squares, pixel_centres(INPUT_PX, squares.device))
    images = sample(faces.images / 255, grid, "border")
    x, y, side, turn = squares[:, None].unbind(2)
    across, down = (faces.points[..., 0] - x) / side, (faces.points[..., 1] - y) / side
    cos, sin = turn.cos(), turn.sin()
    points = torch.stack([cos * across + sin * down, cos * down - sin * across], 2)
    is_mirrored, order = random.bernoulli(0.5), IBUG_68_MIRROR.tolist()
    return (
        images.flip(3).where(is_mirrored, images),
        (points[:, order] * torch.tensor([-1, 1])).where(is_mirrored[:, 0], points),
        faces.covered[:, order].where(is_mirrored[:, 0, 0], faces.covered),
    )
