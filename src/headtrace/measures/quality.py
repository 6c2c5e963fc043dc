"""How well a frame shows a face, by a small network that looks at the face's region alone."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.assets.convnet import ConvNet
from headtrace.assets.model_file import bundled_path, read_model
from headtrace.faces import Landmarks
from headtrace.files import sha256_of
from headtrace.measures.stateless import StatelessMeasure
from headtrace.media.picture import Picture, grey_crops

KIND = "quality"
FACTORS = ("uncovered", "sharp", "lit")
"""The network gives a logit for each. Quality is the product of their sigmoids."""
CROP_MARGIN = 1.2
"""The side of the network's crop over that of the face's region."""


class Quality(StatelessMeasure):
    """It keeps nothing from frame to frame, so movement cannot lower it, and photos have it too."""

    name = KIND
    columns: tuple[str, ...] = ("quality",)

    @property
    def model_sha256(self) -> str:
        return sha256_of(bundled_path(KIND))

    def _read(self, pictures: Sequence[Picture], landmarks: Landmarks, regions: Floats) -> Floats:
        network = _network()
        images = grey_crops(pictures, regions, network.input_px, CROP_MARGIN)
        return _product_of_sigmoids(network.predict(images)[KIND])


@cache
def _network() -> ConvNet:
    model = read_model(bundled_path(KIND), KIND)
    return ConvNet(model, channels=1, head_sizes={KIND: len(FACTORS)})


@compiled_with_gil
def _product_of_sigmoids(logits: Floats) -> Floats:
    products = np.ones((len(logits), 1))
    for face in range(len(logits)):
        for logit in logits[face]:
            products[face, 0] /= 1 + np.exp(-logit)
    return products
