"""Facial expression, as the weights of ARKit's blendshapes. Left and right are the person's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from headtrace.arrays import Floats
from headtrace.assets.convnet import ConvNet
from headtrace.assets.model_file import bundled_path, read_model
from headtrace.faces import Landmarks
from headtrace.geometry.regions import pixels_from_region, scaled
from headtrace.geometry.schemes import IBUG_68
from headtrace.measures.stateless import StatelessMeasure
from headtrace.media.picture import Picture, grey_crops

KIND = "expression"
# fmt: off
BLENDSHAPES = (
    "brow_down_left", "brow_down_right", "brow_inner_up", "brow_outer_up_left",
    "brow_outer_up_right", "eye_blink_left", "eye_blink_right", "eye_squint_left",
    "eye_squint_right", "eye_wide_left", "eye_wide_right", "jaw_open", "mouth_smile_left",
    "mouth_smile_right",
)
# fmt: on
"""Those of the network's channels that passed the checks in docs/expression.md."""
CROP = (0.0, -0.08, 1.02, 0.0)
"""The network's crop, as a square within the face's region: from the forehead to the chin."""
PARTS = {
    "brow_left": (22, 23, 24, 25),
    "brow_right": (21, 20, 19, 18),
    "eye_left": (43, 44, 46, 47),
    "eye_right": (38, 37, 41, 40),
    "mouth_left": (52, 53, 55, 56),
    "mouth_right": (50, 49, 59, 58),
}
"""The parts of a face that can be hidden one without another, and their iBUG points."""

_PART_POINTS = np.array(list(PARTS.values()))
_SEEN_AT = {"nose": "mouth", "jaw": "mouth", "cheek": "mouth"}


def parts_showing(channels: tuple[str, ...]) -> Floats:
    """(len(PARTS), len(channels)): 1 where that part is enough to read that channel."""
    showing = np.zeros((len(PARTS), len(channels)), np.float32)
    for column, channel in enumerate(channels):
        first, *middle, last = channel.split("_")
        sides = [last] if middle and last in ("left", "right") else ["left", "right"]
        for side in sides:
            showing[list(PARTS).index(f"{_SEEN_AT.get(first, first)}_{side}"), column] = 1
    return showing


class Expression(StatelessMeasure):
    name = KIND
    columns: tuple[str, ...] = BLENDSHAPES

    def __init__(self, path: Path | None = None) -> None:
        model = read_model(path or bundled_path(KIND), KIND)
        self.model_sha256 = model.sha256()
        with model.checking("list of channels"):
            channels = list(model.settings["training"]["channels"])
            self._outputs = np.array([channels.index(name) for name in self.columns])
        sizes = {"blendshapes": len(channels), "visibility": len(PARTS)}
        self._network = ConvNet(model, channels=1, head_sizes=sizes)
        self._showing = parts_showing(self.columns)

    def _read(self, pictures: Sequence[Picture], landmarks: Landmarks, regions: Floats) -> Floats:
        crops = scaled(regions, CROP[2])
        crops[:, :2] = pixels_from_region(np.array([[CROP[:2]]]), regions)[:, 0]
        logits = self._network.predict(grey_crops(pictures, crops, self._network.input_px))
        is_seen = logits["visibility"] > 0
        if landmarks.visibility is not None and landmarks.scheme == IBUG_68:
            is_seen &= landmarks.visibility[:, _PART_POINTS].mean(axis=2) > 0.5
        weights = 1 / (1 + np.exp(-logits["blendshapes"][:, self._outputs]))
        return np.where(is_seen @ self._showing > 0, weights, np.nan)
