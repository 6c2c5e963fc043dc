"""Our own detector: a small U-Net, which finds faces in grey, at any rotation.

It knows faces of up to 45 pixels, and sees a view beside copies of a half, a quarter and an eighth
of its size, so one call finds faces of any size. For each cell it gives a logit that a face's
centre is near, the offset to that centre in sides of the face, the logarithm of the side, and the
cosine and sine of the face's turn.
"""

import math
from pathlib import Path

import numpy as np

from headtrace.arrays import Floats, compiled_with_gil
from headtrace.assets.model_file import read_model, require
from headtrace.assets.trunk import check_trunk, load_trunk
from headtrace.detection.sightings import faces_of
from headtrace.detection.tiles import CLEAR_FACE_PX, INPUT_STEP_PX
from headtrace.faces import Detections, View
from headtrace.media.picture import Picture

KIND = "unet"
CELL_PX, OUTPUTS = 8, 6
TYPICAL_FACE_PX = 32.0
"""The side for which the network gives zero."""
BLACK_LEVEL = 0.03
"""It sees `log(grey + BLACK_LEVEL) + 1`, in which a face in shade looks as it does in the light."""

_LEVELS = 4


class UNet:
    def __init__(self, path: Path) -> None:
        model = read_model(path, KIND)
        with model.checking("network"):
            # It must work at every size, which two sizes show.
            for side_px in INPUT_STEP_PX, 2 * INPUT_STEP_PX:
                require(check_trunk(model, side_px, 1) == (side_px // CELL_PX, OUTPUTS))
            self._network = load_trunk(model, INPUT_STEP_PX, 1)

    def detect(self, picture: Picture, view: View, min_score: float) -> Detections:
        (width_px, height_px), side_px = view.input_px, max(view.input_px)
        left, top = (side_px - width_px) // 2, (side_px - height_px) // 2
        square = picture.crop_grey(view.region, side_px)
        sheet = _pyramid(square[top : top + height_px, left : left + width_px])
        np.maximum(sheet, 0, out=sheet)  # video has values below its own black
        cells = self._network.run_batch(np.log(sheet[None] + BLACK_LEVEL) + 1)[0][0]
        least_px = view.least_face_px * side_px / view.region.side_px
        sightings = _sightings(cells, math.log(min_score / (1 - min_score)), least_px)
        return faces_of(sightings, view.region, side_px)


def _pyramid(grey: Floats) -> Floats:
    """Half as wide again: the image, and on its right the smaller ones, from the top down."""
    (height, width, _), top = grey.shape, 0
    sheet = np.zeros((height, width * 3 // 2, 1), np.float32)
    sheet[:, :width] = grey
    for _ in range(1, _LEVELS):
        rows = grey[::2] + grey[1::2]
        grey = (rows[:, ::2] + rows[:, 1::2]) / 4
        sheet[top : (top := top + len(grey)), width : width + grey.shape[1]] = grey
    return sheet


@compiled_with_gil
def _sightings(cells: Floats, min_logit: float, least_px: float) -> Floats:
    """A row for each cell that sees a face, as `faces_of` takes them."""
    rows, columns, _ = cells.shape
    height, width = CELL_PX * rows, CELL_PX * columns * 2 // 3
    seen, count = np.empty((rows * columns, OUTPUTS)), 0
    for row in range(rows):
        for column in range(columns):
            logit, across, down, log_side, cos, sin = cells[row, column]
            if not logit > min_logit:
                continue
            side_px = TYPICAL_FACE_PX * np.exp(min(max(log_side, -3), 3))
            x = CELL_PX * (column + 0.5) + across * side_px
            y = CELL_PX * (row + 0.5) + down * side_px
            if x > width:  # in one of the smaller copies
                if side_px < CLEAR_FACE_PX:
                    continue
                x, y, side_px = 2 * (x - width), 2 * y, 2 * side_px
                for _ in range(2, _LEVELS):
                    if y > height:
                        x, y, side_px = 2 * x, 2 * (y - height), 2 * side_px
            seen[count, 0], seen[count, 3] = 1 / (1 + np.exp(-logit)), side_px
            seen[count, 1], seen[count, 2] = x - width / 2, y - height / 2
            seen[count, 4], seen[count, 5] = cos, sin
            count += x <= width and y <= height and side_px >= least_px
    return seen[:count]
