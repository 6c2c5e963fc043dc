"""Training the detector, and putting a trunk into 8 bits. These need PyTorch."""

import numpy as np
import pytest
from PIL import Image

from headtrace.assets.model_file import read_model
from headtrace.assets.trunk import load_trunk
from headtrace.detection import load_detector
from headtrace.detection.unet import CELL_PX, TYPICAL_FACE_PX

torch = pytest.importorskip("torch")

from headtrace.training.detector import run, scenes, sprites, trainer  # noqa: E402
from headtrace.training.net.data import renders  # noqa: E402
from headtrace.training.nn.eight_bit import to_eight_bits  # noqa: E402


def test_8_bits_keep_a_networks_answers_and_the_runtime_gives_them_too(tmp_path, portrait):
    torch.manual_seed(0)
    grey = torch.tensor(np.asarray(Image.fromarray(portrait).convert("L").resize((96, 64))) / 255)
    images = torch.stack([grey, grey.flip(0), grey.flip(1), 1 - grey])[:, None].float()
    network = trainer.DetectorNet()
    with torch.no_grad():
        for layer in network.layers:
            layer.norm.momentum = 1.0
            layer.norm.weight.mul_(torch.randn_like(layer.norm.weight).mul(0.5).exp())
            layer.norm.bias.add_(layer.norm.weight)
        network(images)
        floats = network.eval()(images)
        to_eight_bits(network.layers, trainer.logarithm(images))
        rounded = network(images)
    network.export(tmp_path / "m.npz", {})
    trunk = load_trunk(read_model(tmp_path / "m.npz"), 32, 1)
    (ran,) = trunk.run_batch(trainer.logarithm(images).permute(0, 2, 3, 1).numpy())
    spread = floats.std((0, 2, 3))
    for other in rounded, torch.tensor(ran).permute(0, 3, 1, 2):
        errors = (other - floats).square().mean((0, 2, 3)).sqrt() / spread
        assert errors.min() > 0.003 and errors.max() < 0.25


def test_outputs_that_tell_the_truth_have_no_loss_and_an_unseen_face_has():
    regions, visible = torch.tensor([[[11.0, -20, 40, 2], [-30, 30, 12, 0]]]), torch.ones(1, 2)
    steps = CELL_PX * (torch.arange(16.0) - 7.5)
    cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2)
    apart, nearest = (regions[0, :, :2] - cells[:, :, None]).norm(dim=3).min(2)
    x, y, side, turn = regions[0, nearest].unbind(2)
    outputs = [
        torch.where(apart < (0.2 * side).clamp(min=6), 20.0, -20.0),
        (x - cells[..., 0]) / side,
    ]
    outputs += [(y - cells[..., 1]) / side, (side / TYPICAL_FACE_PX).log(), turn.cos(), turn.sin()]
    outputs, image = torch.stack(outputs)[None], torch.zeros(1, 1, 128, 128)
    assert trainer.losses(outputs, scenes.Scenes(image, regions, visible)).max() < 0.01
    hidden = scenes.Scenes(image, regions, torch.tensor([[1.0, 0]]))
    assert trainer.losses(outputs, hidden)[0] > 10


@pytest.fixture(scope="module")
def trained(tmp_path_factory, portrait):
    """The model file, and what made its scenes."""
    folder, makers = tmp_path_factory.mktemp("detector"), []
    for name, rgb in ("photos", portrait), ("scenery", portrait[:20, :20]):
        (folder / name).mkdir()
        Image.fromarray(rgb).save(folder / name / "a.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renders, "SHARD_SIZE", 8)
        patch.setattr(scenes, "_STOCK", 4)
        patch.setattr(run, "core_count", lambda: 1)
        patch.setattr(
            run, "SceneMaker", lambda *a: makers.append(scenes.SceneMaker(*a)) or makers[0]
        )
        inputs = folder / "photos", None, folder / "scenery", folder / "m.npz", folder / "work"
        run.train_detector(*inputs, renders=8, steps=(1, 1), batch=1, seed=0)
    return folder / "m.npz", makers[0]


def test_training_writes_a_detector_in_8_bits(trained):
    assert load_detector(trained[0]).name == "unet"
    assert "layers.1.ranges" in read_model(trained[0]).arrays


def test_a_scenes_labels_follow_its_sprites(trained, monkeypatch):
    maker, drawn = trained[1], trained[1].sprites
    for px, pool in drawn.at_size.items():
        # A dark square, with a light band where a face's forehead would be.
        reach, middle = round(px / sprites.MARGIN / 2), px // 2
        pool[:] = 0
        pool[: drawn.face_count, 1, middle - reach : middle + reach] = 255
        pool[:, 1, :, : middle - reach] = pool[:, 1, :, middle + reach :] = 0
        pool[:, 0, :middle] = 255
    monkeypatch.setattr(scenes, "_filmed", lambda images: images)
    monkeypatch.setattr(scenes, "_STOCK", 4)
    torch.manual_seed(0)
    images, regions, visible = scenes.SceneStock(maker, 16).draw()
    shown, faces = (visible > 0.99).nonzero().T
    x, y, side, turn = regions[shown, faces].T
    up = 0.25 * side * torch.stack([turn.sin(), -turn.cos()])
    columns, rows = (torch.stack([x, y]) + 80 + torch.stack([up, -up])).long().transpose(0, 1)
    above, below = images[shown, 0, rows.clamp(0, 159), columns.clamp(0, 159)]
    assert len(shown) > 50 and (above > below + 0.15).float().mean() > 0.95
