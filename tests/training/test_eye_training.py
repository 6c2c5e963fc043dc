"""Training the eye network, with stand-ins for the teachers. These need PyTorch."""

import numpy as np
import pandas as pd
import pytest
from heads import person, photograph
from PIL import Image

import headtrace
from headtrace.measures.eyes import Eyes
from headtrace.media.photo import read_photo

torch = pytest.importorskip("torch")

from headtrace.training.eyes import labels, trainer  # noqa: E402
from headtrace.training.eyes.lids import with_lids_lowered  # noqa: E402
from headtrace.training.eyes.photos import REAL_EYE  # noqa: E402
from headtrace.training.eyes.run import train_eyes  # noqa: E402


def test_the_recipe_gives_a_model_that_the_runtime_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_BATCH", 32)
    seen = photograph(person().figure({}))
    corner = np.round(seen.landmarks_px.mean(axis=0) - 45).astype(int)
    Image.fromarray(seen.image).crop(np.r_[corner, corner + 90].tolist()).save(tmp_path / "a.png")
    (tmp_path / "labels.csv").write_text("file,race\na.png,any\na.png,any")
    points_px, along = np.zeros((1, 478, 3)), np.linspace(0, 3, 9)
    for eye, edges in enumerate(
        [[[42, 43, 44, 45], [42, 47, 46, 45]], [[39, 38, 37, 36], [39, 40, 41, 36]]]
    ):
        for mesh_points, edge in zip(
            labels._LIDS[eye], seen.landmarks_px[edges,] - corner, strict=True
        ):
            points_px[0, mesh_points, :2] = np.transpose(
                [np.interp(along, range(4), a) for a in edge.T]
            )
    names = [name + side for name in ("eyeBlink", "mouthSmile") for side in ("Left", "Right")]
    lids, model = tmp_path / "lids.npz", tmp_path / "eyes.npz"
    np.savez(lids, files=["a.png"], names=names, points_px=points_px, blendshapes=np.zeros((1, 4)))

    def ahead(picture, face):
        return np.tile([0, 0, 1.0], (4, 1))

    train_eyes(tmp_path, "makehuman", ahead, lids, model, tmp_path, renders=2, steps=(2, 1), seed=0)
    picture = read_photo(tmp_path / "a.png").picture
    values = Eyes(model).measure(picture, headtrace.estimate(picture).landmarks, [])
    assert np.isfinite(values).all()


def test_a_lowered_lid_covers_the_eyeball_and_leaves_the_cheek(monkeypatch):
    monkeypatch.setattr("headtrace.training.eyes.lids._MADE_UP_SHARE", 0)  # such lashes hide more
    x = np.linspace(-0.25, 0.25, 9)
    lids = np.array([[np.c_[x, sign * 0.09 * (1 - (x / 0.25) ** 2)] for sign in (-1, 1)]] * 2)
    images = np.full((2, 56, 56), 150, np.uint8)
    images[:, 25:32, 24:32] = 255
    torch.manual_seed(0)
    half, shut = with_lids_lowered(images, lids, np.array([0.5, 1]))
    assert shut.max() < 200 < half[31, 28]
    assert half[25, 28] < 200
    assert (shut[42:] == 150).all()


@pytest.mark.parametrize(
    ("gap_mm", "blink", "ours", "pitch_deg", "expected"),
    [
        (8, 0.0, 1.0, 0, 1.0),
        (1.5, 0.7, 0.05, 0, 0.05),
        (3.5, 0.4, 0.05, 0, np.nan),  # heavy lashes
        (1.5, 0.7, 0.9, 0, np.nan),  # blur
        (1.5, 0.7, 0.05, -35, 0.6),  # a reader
        (np.nan, np.nan, 0.9, 0, 0.9),  # a profile
    ],
)
def test_lids_are_labelled_where_the_teachers_agree(gap_mm, blink, ours, pitch_deg, expected):
    eyes = np.zeros((1, 2), REAL_EYE)
    eyes["openness"], eyes["head"][..., 1], eyes["visibility"] = ours, np.radians(pitch_deg), 1
    teaching = labels.Teaching(None, np.full((1, 2), gap_mm), np.full((1, 2), blink), np.zeros(1))
    openness = labels.labelled(eyes, teaching, pd.Series(["any"]))["openness"]
    assert openness[0] == pytest.approx([expected] * 2, nan_ok=True)


def test_the_teachers_bias_is_found_from_those_who_look_into_the_lens():
    rng = np.random.default_rng(0)
    head = rng.normal(0, 0.3, (3000, 2))
    gaze = (head + rng.normal(0, 0.25, head.shape)) * (rng.random((3000, 1)) > 0.3)
    readings = 0.9 * gaze + 0.1 * head + (0.02, -0.04) + rng.normal(0, 0.05, head.shape)
    offset, leak, _ = labels._ridge(readings, head)
    assert offset == pytest.approx([0.02, -0.04], abs=0.01)
    assert leak == pytest.approx([0.1, 0.1], abs=0.02)
