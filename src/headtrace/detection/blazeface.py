"""Google's short-range BlazeFace, which finds large faces that are about upright."""

from functools import cache

import numpy as np

from headtrace.assets.model_file import bundled_path, read_model
from headtrace.assets.network import Network
from headtrace.detection.sightings import faces_of
from headtrace.faces import Detections, View
from headtrace.media.picture import Picture

KIND = "blazeface-short"
SMALLEST_SHARE = 0.13
"""The smallest face that it finds reliably, over the side of the square that it sees."""

_INPUT_PX = 128
_GRIDS = ((8, 2), (16, 6))
"""Of anchors: a cell's side in pixels, and the anchors in a cell."""
_ROOM = 1.35
"""Around a face that fills the view."""
_MIN_SCORE = 0.3
_WELL_LIT, _MAX_GAIN = 0.6, 8.0
"""It misses faces in the dark, so a view whose brightest pixel is darker is brightened."""


class BlazeFace:
    def __init__(self) -> None:
        self._network, grids = Network(read_model(bundled_path(KIND), KIND)), []
        for cell_px, per_cell in _GRIDS:
            steps = np.arange(cell_px / 2, _INPUT_PX, cell_px) - _INPUT_PX / 2
            grids.append(np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2).repeat(per_cell, 0))
        self._anchors_px = np.concatenate(grids)

    def detect(self, picture: Picture, view: View) -> Detections:
        side_px = view.region.side_px * max(_ROOM * min(view.input_px) / max(view.input_px), 1)
        square = view.region._replace(side_px=side_px)
        rgb = picture.crop_rgb(square, _INPUT_PX)
        gain = 1 / np.clip(rgb.max() / _WELL_LIT, 1 / _MAX_GAIN, 1)
        offsets_px, logits = self._network(2 * gain * rgb - 1)
        rows = np.flatnonzero(logits > np.log(_MIN_SCORE / (1 - _MIN_SCORE)))
        # For each anchor: the box's centre, its size, the two eyes, and more.
        centres, sizes, first, second = offsets_px.reshape(-1, 8, 2)[rows, :4].swapaxes(0, 1)
        scores, sides = 1 / (1 + np.exp(-logits[rows])), sizes.mean(axis=1).clip(1)
        sightings = [scores, centres + self._anchors_px[rows], sides, second - first]
        return faces_of(np.column_stack(sightings), square, _INPUT_PX)


bundled = cache(BlazeFace)
"""It is loaded when it is first needed."""
