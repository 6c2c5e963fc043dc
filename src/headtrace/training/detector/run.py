"""Training the detector, from FairFace, ICT-FaceKit and scenery to a model file."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from PIL import Image, ImageOps

from headtrace.assets.model_file import bundled_path, check_model_output
from headtrace.errors import InputError
from headtrace.media.photo import read_photo
from headtrace.threads import core_count
from headtrace.training.detector.clutter import draw_clutter
from headtrace.training.detector.scenes import MADE_PX, SceneMaker, SceneStock
from headtrace.training.detector.trainer import DetectorNet, DetectorTrainer, logarithm
from headtrace.training.fairface import first_region
from headtrace.training.net.crops import Buffer
from headtrace.training.net.data import faces
from headtrace.training.net.data.examples import Examples, cached
from headtrace.training.net.data.renders import SHARD_SIZE, Renders
from headtrace.training.net.networks import Student
from headtrace.training.net.trainer import label_and_align
from headtrace.training.nn.eight_bit import to_eight_bits

_LEARNING_RATES = (3e-3, 2e-4)
"""In floats, then in 8 bits."""
_HOLD_OUT_ONE_IN = 8  # the photos that the landmarker has not seen either
_PHOTOS_IN_A_FILE = 200
_RENDERS_PER_CLUTTER = 20


def train_detector(
    photos: Path,
    ict: Path | None,
    backgrounds: Path,
    output: Path,
    work: Path,
    *,
    renders: int,
    steps: Sequence[int],
    batch: int,
    seed: int,
) -> None:
    """Examples and checkpoints go to `work`. The same call, made again, resumes there."""
    check_model_output(output)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(seed)
    source = Renders.within(work, ict, backgrounds, seed)
    real, rendered = _real_faces(photos, work, device), Buffer(renders + SHARD_SIZE, device)
    with closing(source.shards(renders, core_count())) as shards:
        for shard in shards:
            rendered.add(shard)
    scenery = _scenery(source.backgrounds, renders // _RENDERS_PER_CLUTTER).to(device)
    stock = SceneStock(SceneMaker(rendered, real, scenery), batch)

    network = DetectorNet().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    name = faces.fingerprint(source.folder.name, len(real), renders, batch)
    for stage, (count, rate) in enumerate(zip(steps, _LEARNING_RATES, strict=True)):
        if stage:
            to_eight_bits(network.layers, logarithm(stock.draw().images))
        network.mixed_precision, name = not stage, f"{name}-{count}"
        trainer = DetectorTrainer(network, stock)
        trainer.fit(count, rate, work / f"detector-{name}.pt", seed, on_step=lambda _: None)
    training = {"photos": len(real), "renders": renders, "steps": steps, "batch": batch}
    network.export(output, training | {"seed": seed})


def _real_faces(folder: Path, work: Path, device: torch.device) -> Buffer:
    """The landmarker labels them, so that the detector learns to give its regions."""
    paths = [p for p in faces.photos_in(folder) if not faces.is_held_out(p, _HOLD_OUT_ONE_IN)]
    parts = [paths[a : a + _PHOTOS_IN_A_FILE] for a in range(0, len(paths), _PHOTOS_IN_A_FILE)]
    calls = [(faces.cache_path(work, "filled", faces.digests(p)), _examples, p) for p in parts]
    examples = Examples.concatenate([Examples.blank(0), *cached(calls, core_count())])
    buffer = Buffer.of(examples, device)
    labels = label_and_align(Student.read(bundled_path("net")).to(device), buffer, passes=4)
    known = {key: getattr(labels, key).cpu().numpy() for key in ("rotation", "points", "visible")}
    examples = replace(examples, **known)[(labels.presence > 0.5).cpu().numpy()]
    if not examples:
        raise InputError(folder, "holds no photos that one face fills")
    return Buffer.of(examples, device)


def _examples(paths: Sequence[Path]) -> Examples:
    pictures = (read_photo(path).picture for path in paths)
    parts = [faces.example_around(each, first_region(each.width_px)[0])[0] for each in pictures]
    return Examples.concatenate(parts)


def _scenery(backgrounds: Sequence[Path], clutter: int) -> torch.Tensor:
    """uint8 (n, 1, side, side). The photos are repeated until they outnumber the drawings."""
    drawn = Parallel(core_count())(delayed(draw_clutter)(MADE_PX, i) for i in range(clutter))
    size = MADE_PX, MADE_PX
    photos = [np.asarray(ImageOps.fit(Image.open(p).convert("L"), size)) for p in backgrounds]
    return torch.from_numpy(np.stack(drawn + photos * (1 + clutter // len(photos))))[:, None]
