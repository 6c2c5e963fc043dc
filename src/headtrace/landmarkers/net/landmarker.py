"""Running the network on the regions of a picture."""

from pathlib import Path

import numpy as np

from headtrace.arrays import Floats
from headtrace.assets.convnet import ConvNet
from headtrace.assets.model_file import bundled_path, read_model
from headtrace.faces import Landmarks
from headtrace.geometry.schemes import IBUG_68
from headtrace.landmarkers.net.decode import CROP_MARGIN, HEAD_SIZES, decode
from headtrace.media.picture import Picture, grey_crops


class Net:
    name = "net"
    scheme = IBUG_68
    detector = "unet"
    has_pose = True
    is_thread_safe = True

    def __init__(self, path: Path | None = None) -> None:
        model = read_model(path or bundled_path("net"), "net")
        self.model_sha256 = model.sha256()
        self._network = ConvNet(model, channels=1, head_sizes=HEAD_SIZES)

    def find(self, picture: Picture, regions: Floats, thorough: bool = False) -> Landmarks:
        regions = np.ascontiguousarray(regions, float)
        images = grey_crops([picture] * len(regions), regions, self._network.input_px, CROP_MARGIN)
        return decode(self._network.predict(images, mirror=thorough), regions)
