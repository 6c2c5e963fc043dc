"""Training the network. These need PyTorch, which a user's install does not have."""

import numpy as np
import pytest
from PIL import Image

from headtrace.assets.model_file import bundled_path, read_model
from headtrace.errors import InputError
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg, geodesic_deg
from headtrace.landmarkers import load_landmarker
from headtrace.landmarkers.net.decode import CROP_MARGIN
from headtrace.media.picture import Picture
from headtrace.training.net.recipe import RECIPES, Stage, read_recipe
from headtrace.training.net.run import train_net

torch = pytest.importorskip("torch")

from headtrace.training.net import augment, crops, heads, networks  # noqa: E402
from headtrace.training.net.crops import Buffer  # noqa: E402
from headtrace.training.net.data import renders  # noqa: E402
from headtrace.training.net.data.examples import Examples  # noqa: E402
from headtrace.training.net.data.faces import load_real_faces  # noqa: E402
from headtrace.training.net.labels import Labels, decode, labels_from_crop, regions_of  # noqa: E402
from headtrace.training.net.networks import Student, Teacher  # noqa: E402
from headtrace.training.net.trainer import FaceTrainer  # noqa: E402
from headtrace.training.nn import loop, sampling  # noqa: E402
from headtrace.training.nn.layers import Layer  # noqa: E402

CPU = torch.device("cpu")
RECIPE = """
[student]
steps = 4
learning_rate = 1e-3
renders = 6
labelled = 3
unlabelled = 3
twins = 2
pool = [20, 40]
blinks = 0.5
pairs = 2
spoiled = 2
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, portrait):
    """A recipe, a folder of plain photos, and the same photos with a table of labels."""
    folder = tmp_path_factory.mktemp("net")
    (folder / "recipe.toml").write_text(RECIPE)
    (folder / "photos").mkdir()
    Image.fromarray(portrait).save(folder / "photos" / "a.png")
    Image.fromarray(portrait[:, ::-1]).save(folder / "photos" / "b.png")
    rows = "source,yaw_deg,pitch_deg,roll_deg\nphotos/a.png,10,5,0\nphotos/b.png,-10,5,0\n"
    (folder / "truth.csv").write_text(rows)
    return folder


def train(folder, name, **options):
    options = {"recipe": folder / "recipe.toml", "work": folder / "work", "jobs": 1} | options
    counts = train_net([folder / "truth.csv", folder / "photos"], folder / name, **options)
    assert counts == {"labelled": 2, "photos": 2, "renders": 40}
    return Student.read(folder / name).eval()


def weights(network):
    return torch.cat([values.flatten() for values in network.parameters()])


@pytest.fixture(scope="module")
def trained(folder):
    return train(folder, "first.npz", device="cpu")


def test_the_exported_file_gives_what_the_trained_network_gives(folder, trained, portrait):
    picture, region = Picture.from_rgb(portrait), np.array([[200.0, 190, 150, 0.3]])
    found = load_landmarker(folder / "first.npz").find(picture, region)

    square = region * (1, 1, CROP_MARGIN, 1)
    crop = torch.tensor(picture.crop_grey(square[0], trained.input_px)).permute(2, 0, 1)[None]
    with torch.no_grad():
        labels = labels_from_crop(decode(trained(crop)), torch.tensor(square).float())
    assert geodesic_deg(found.sight_rotations, labels.rotation.numpy()) < 0.01
    assert found.points_px == pytest.approx(labels.points[..., :2].numpy(), abs=0.01)
    assert found.depth_px == pytest.approx(labels.points[..., 2].numpy(), abs=0.01)
    assert found.regions == pytest.approx(regions_of(labels).numpy(), abs=0.01)
    assert found.visibility == pytest.approx(labels.visible.numpy(), abs=1e-3)
    assert found.accessories == pytest.approx(labels.accessories.numpy(), abs=1e-3)


def test_a_stopped_run_ends_where_an_unbroken_one_does(folder, trained, monkeypatch):
    for checkpoint in (folder / "work").glob("*.pt"):
        checkpoint.unlink()
    monkeypatch.setattr(loop, "_SAVE_EVERY_S", -1)

    def stop(progress):
        if (progress.share or 0) > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(folder, "second.npz", on_progress=stop, device="cpu")
    assert not (folder / "second.npz").exists()

    steps = []
    resumed = train(folder, "second.npz", on_progress=steps.append, device="cpu")
    assert [step.share for step in steps if step.note == "student"] == [3 / 4]
    assert torch.equal(weights(resumed), weights(trained))


def test_training_goes_on_from_the_network_it_is_given(folder, trained):
    further = train(folder, "third.npz", start=folder / "first.npz", steps=2)
    assert 0 < (weights(further) - weights(trained)).abs().max() < 0.02


def test_a_share_of_the_starting_weights_is_kept(folder, trained):
    (recipe := folder / "mixed.toml").write_text(f"start_share = 0.25\n{RECIPE}")
    mixed, start = train(folder, "mixed.npz", recipe=recipe), Student.read(bundled_path("net"))
    moves = weights(trained) - weights(start), weights(mixed) - weights(start)
    assert (moves[0] @ moves[1] / (moves[0] @ moves[0])).item() == pytest.approx(0.75, abs=0.02)


def test_tuning_adds_a_head_that_the_file_lacks(folder, trained, portrait, monkeypatch):
    smile = heads.ScaledHead("smile", 1)
    monkeypatch.setattr(networks, "HEADS", (smile, *heads.HEADS))
    monkeypatch.setitem(heads.LOSSES, "smile", heads.Loss("smile", 1, lambda x, _: (x - 1).abs()))
    start, images = folder / "first.npz", torch.rand(2, 1, 128, 128)
    before, after = trained(images), Student.read(start).eval()(images)
    assert all(torch.allclose(before[name], after[name], atol=1e-5) for name in before)
    assert Student.read(start, as_teacher=True)(images)["smile"].isnan().all()

    assert (train(folder, "smile.npz", start=start, steps=2)(images)["smile"] > 0).all()
    picture, region = Picture.from_rgb(portrait), np.array([[200.0, 190, 150, 0.3]])
    old, new = (load_landmarker(p).find(picture, region) for p in (start, folder / "smile.npz"))
    assert geodesic_deg(old.sight_rotations, new.sight_rotations) < 10


def test_the_shipped_heads_are_those_that_training_writes(folder, trained):
    shipped, written = (read_model(path) for path in (bundled_path("net"), folder / "first.npz"))
    plain = {"mirror_order": [0], "mirror_signs": [1]}
    assert [plain | head for head in shipped.settings["heads"]] == written.settings["heads"]


def test_labels_of_a_set_are_turned_to_the_sight_line(folder, portrait, tmp_path):
    wide = np.pad(portrait, ((0, 0), (2 * portrait.shape[1], 0), (0, 0)))
    Image.fromarray(wide).save(tmp_path / "wide.png")
    table = tmp_path / "truth.csv"
    table.write_text("source,yaw_deg,pitch_deg,roll_deg,focal_px\nwide.png,0,0,0,900\n")
    (rotation,) = load_real_faces([table], 0, tmp_path, 1).labelled.rotation
    yaw_deg = -np.degrees(np.arctan(portrait.shape[1] / 900))
    assert geodesic_deg(rotation, from_yaw_pitch_roll_deg([yaw_deg, 0, 0])) < 5


def test_a_label_follows_its_pixels_through_every_crop():
    examples = Examples.blank(1)
    examples.images[0, 100:104, 110:114] = 255
    examples.points[0] = np.array([112 / 192 - 0.5, 102 / 192 - 0.5, 0])
    examples.bounds[0], examples.regions[0] = (-0.5, -0.5, 0.5, 0.5), (0, 0, 0.55, 0.4)
    examples.presence[0] = 1
    torch.manual_seed(0)
    pool = Buffer.of(examples, CPU)
    frames, labels = augment.as_video_frames(
        *crops.draw_crops(pool, 60, torch.zeros(60, 3, 154, 154)), 128
    )

    faces = labels.presence == 1
    bright = (frames[faces, 0] - 0.3).clamp(min=0)[..., None]
    spots = (bright * sampling.pixel_centres(128, CPU)).sum((1, 2)) / bright.sum((1, 2))
    assert faces.sum() > 40
    assert (spots - labels.points[faces, 0, :2]).abs().max() < 0.6 / 128


def test_rendered_points_agree_with_their_rotation_however_they_are_cropped(folder, trained):
    (path,) = (folder / "work").glob("renders-*/0.npz")
    pool = Buffer.of(Examples(**np.load(path)), CPU)
    torch.manual_seed(0)
    _, labels = crops.draw_crops(pool, 64)
    labels = labels.rows(labels.presence == 1)
    across = torch.nn.functional.normalize(labels.points[:, 45] - labels.points[:, 36])
    assert (across * labels.rotation[..., 0]).sum(1).min() > np.cos(np.radians(12))


def test_views_of_a_face_are_compared_in_the_axes_of_its_head(folder, trained):
    """A network that is always off by one turn about the head's own x axis is consistent."""
    renders, pairs = (
        Buffer.of(Examples(**np.load(next((folder / "work").glob(f"renders-*/{name}.npz")))), CPU)
        for name in ("0", "pairs-0")
    )
    stage = Stage(1, 1e-3, 12, 0, 0, twins=4, pool=(9, 9), pairs=6, spoiled=8)
    torch.manual_seed(0)
    _, labels, weights = FaceTrainer(trained, trained, stage, renders, [], pairs).draw_batch()

    def losses_when_off(error):
        predicted = labels._replace(rotation=error(labels.rotation.nan_to_num()))
        batch = heads.Batch(predicted, labels, weights, heads.Views(4 + 6, 8))
        return [heads.LOSSES[n].terms(weights, batch).max() for n in ("steadiness", "robustness")]

    nod, turn = torch.tensor(from_yaw_pitch_roll_deg([[0, 9, 0], [9, 0, 0]])).float()
    assert max(losses_when_off(lambda rotation: rotation @ nod)) < 1e-3
    assert losses_when_off(lambda rotation: nod @ rotation)[0] > 0.01
    # A constant error to one side is not, since the mirror image has it to the other.
    assert losses_when_off(lambda rotation: rotation @ turn)[1] > 0.1


def test_a_layer_gives_the_same_with_its_normalisation_folded_in():
    layer, maps = Layer(3, 5, 3, 2), [torch.randn(9, 3, 8, 8)]
    layer(maps)  # so that it has statistics
    expected = layer.eval().norm(layer.conv(maps[0])).relu()
    assert torch.allclose(layer(maps), expected, atol=1e-5)


def test_mirroring_labels_twice_changes_nothing():
    labels = Labels(*(torch.rand_like(column) for column in Labels.unknown(2)))
    assert all(map(torch.equal, labels.mirrored().mirrored(), labels))


@pytest.mark.parametrize("kind", [Student, Teacher])
def test_a_fresh_network_learns(kind, monkeypatch):
    monkeypatch.setattr(renders, "SHARD_SIZE", 7)
    pool = Buffer.of(renders.Renders(None, ["makehuman"], [], 0)._render(0)[4:], CPU)
    torch.manual_seed(0)
    network = kind()
    heads.set_mean_shape(network.readout, pool.labels.points[2].numpy())
    trainer = FaceTrainer(network, kind(), Stage(3, 3e-5, 3, 0, 0, 0, (3, 3)), pool, [])
    trainer.set_learning_rate(3e-5)
    totals = []
    for _ in range(3):
        torch.manual_seed(1)
        trainer.mean_losses.zero_()
        trainer.step()
        totals.append(float(trainer.mean_losses.sum()))
    assert totals[0] > totals[1] > totals[2]


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_recipes_that_come_with_the_package_read(path):
    assert read_recipe(path.stem) == read_recipe(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECIPE.replace("steps", "stops"), "stops"),
        (RECIPE.replace("steps = 4", "steps = 4.5"), "whole numbers"),
        (RECIPE.replace("[20, 40]", "[40, 20]"), "cannot shrink"),
        ("steps: 4", "not a training recipe"),
    ],
)
def test_a_wrong_recipe_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        read_recipe(tmp_path / "mine.toml")


def test_data_that_cannot_teach_is_refused_before_training(cli, tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "wall.png")
    outcome = cli("train", "net", tmp_path, "-o", tmp_path / "m.npz", "--jobs", 1)
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert "no face was found" in outcome.err

    (tmp_path / "labels.csv").write_text("source,yow_deg,pitch_deg\nwall.png,0,0\n")
    outcome = cli("train", "net", tmp_path, "-o", tmp_path / "m.npz")
    assert outcome.code == 1
    assert "labels.csv" in outcome.err and "yaw_deg" in outcome.err
