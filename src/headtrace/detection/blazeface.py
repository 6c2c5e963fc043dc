"""Google's two BlazeFace networks, each of which looks at one view of a picture."""

import hashlib
import math
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from headtrace.arrays import Bytes, Floats, compiled_with_gil, inlined, start_numba
from headtrace.assets.model_file import ModelFile, bundled_path, read_model
from headtrace.assets.network import Network
from headtrace.detection.tiles import tile_pyramid
from headtrace.errors import UsageError
from headtrace.faces import Detections, View
from headtrace.geometry.overlap import SAME_PLACE
from headtrace.geometry.regions import Region
from headtrace.media.picture import Picture

# For each network, its grids of anchors: a cell's side in pixels, and the anchors in a cell.
_GRIDS = {"blazeface-short": [(8, 2), (16, 6)], "blazeface-full": [(4, 1)]}

_WHOLE_PX, _CLOSE_UP_PX = (128, 128), (64, 64)

MIN_SCORE = 0.3
"""Low, because a landmarker confirms every candidate."""
_MIN_LOGIT = math.log(MIN_SCORE / (1 - MIN_SCORE))


class BlazeFace:
    """The short-range network for a square view, and the full-range one for tiles."""

    name = "blazeface"
    is_thread_safe = True
    tiles = staticmethod(tile_pyramid)

    @property
    def model_sha256(self) -> str:
        return _sha256()

    def detect(self, picture: Picture, view: View) -> Detections:
        name = "blazeface-short" if view.input_px is None else "blazeface-full"
        input_px = view.input_px or (_CLOSE_UP_PX if view.is_close_up else _WHOLE_PX)
        return _network(name, input_px).detect(picture, view.region)


def load(path: Path | None) -> BlazeFace:
    if path is not None:
        raise UsageError("the blazeface detector takes no model file")
    start_numba()
    return BlazeFace()


class _Network:
    def __init__(self, name: str, input_px: tuple[int, int]) -> None:
        model = _model(name)
        graph = _resized(model.arrays["graph"], *input_px)
        self._network = Network(replace(model, arrays={"graph": graph}))
        self._size_px = size_px = max(input_px)
        self._middle = tuple(
            slice((size_px - px) // 2, (size_px + px) // 2) for px in input_px[::-1]
        )
        self._anchors_px = np.concatenate([_anchors_px(input_px, *grid) for grid in _GRIDS[name]])

    def detect(self, picture: Picture, region: Region) -> Detections:
        """The faces in the middle of one region of the picture, best first."""
        square = np.array(region, float)
        image = picture.crop_rgb(square, self._size_px)[self._middle] * 2
        image -= 1
        offsets_px, logits = self._network(image)
        values = offsets_px.reshape(-1, 16), logits, self._anchors_px
        return Detections(*_decode(*values, square, self._size_px, SAME_PLACE))


_network = cache(_Network)
"""Each is loaded when it is first needed."""


@cache
def _model(name: str) -> ModelFile:
    return read_model(bundled_path(name), name)


@cache
def _sha256() -> str:
    both = b"".join(bundled_path(name).read_bytes() for name in _GRIDS)
    return hashlib.sha256(both).hexdigest()


def _resized(graph: Bytes, width_px: int, height_px: int) -> Bytes:
    """The same convolutions on an input of another size. The runtime works out the other shapes."""
    data = bytearray(graph)
    model = schema.Model.GetRootAs(data)
    net = model.Subgraphs(0)
    input_shape = net.Tensors(net.Inputs(0)).ShapeAsNumpy()
    usual_px, input_shape[1:3] = int(input_shape[1]), (height_px, width_px)
    for operator in map(net.Operators, range(net.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex()).DeprecatedBuiltinCode()
        if code in (schema.BuiltinOperator.RESIZE_BILINEAR, schema.BuiltinOperator.RESHAPE):
            if operator.InputsLength() < 2:  # these leave their length open already
                continue
            shape = (
                model.Buffers(net.Tensors(operator.Inputs(1)).Buffer()).DataAsNumpy().view("<i4")
            )
            if code == schema.BuiltinOperator.RESHAPE:
                shape[1] = -1
            else:
                shape[:] = shape * (height_px, width_px) // usual_px
    return np.frombuffer(data, np.uint8)


def _anchors_px(input_px: tuple[int, int], cell_px: int, per_cell: int) -> Floats:
    """From the input's centre."""
    steps = [np.arange(cell_px / 2, side_px, cell_px) - side_px / 2 for side_px in input_px]
    return np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2).repeat(per_cell, axis=0)


@compiled_with_gil
def _decode(
    offsets_px: Floats,
    logits: Floats,
    anchors_px: Floats,
    view: Floats,
    size_px: int,
    same_place: float,
) -> tuple[Floats, Floats]:
    """Regions and scores. The anchors that saw one face are averaged, which is steadier than
    keeping the best of them. Their values: the box's centre, its size, the two eyes, and more."""
    left, count = np.empty(len(logits), np.int64), 0
    for anchor in range(len(logits)):
        left[count] = anchor
        count += logits[anchor] > _MIN_LOGIT
    regions, scores, faces = np.empty((count, 4)), np.empty(count), 0
    step_px, cos, sin = view[2] / size_px, np.cos(view[3]), np.sin(view[3])
    while count:
        best = left[0]
        for i in range(count):
            best = left[i] if logits[left[i]] > logits[best] else best
        best_x, best_y, best_side = _box(offsets_px, anchors_px, best)
        x = y = side = across = down = total = 0.0
        waiting, count = count, 0
        for i in range(waiting):
            anchor = left[i]
            own_x, own_y, own_side = _box(offsets_px, anchors_px, anchor)
            reach, most = (own_side + best_side) / 2, min(own_side, best_side)
            shared = max(min(reach - abs(own_x - best_x), most), 0.0)
            shared *= max(min(reach - abs(own_y - best_y), most), 0.0)
            if anchor != best and shared <= same_place * (own_side**2 + best_side**2 - shared):
                left[count] = anchor
                count += 1
                continue
            score = 1 / (1 + np.exp(-np.float64(logits[anchor])))
            x, y, side = x + score * own_x, y + score * own_y, side + score * own_side
            across += score * (offsets_px[anchor, 6] - offsets_px[anchor, 4])
            down += score * (offsets_px[anchor, 7] - offsets_px[anchor, 5])
            total += score
        scale = step_px / total
        regions[faces, 0] = view[0] + scale * (cos * x - sin * y)
        regions[faces, 1] = view[1] + scale * (sin * x + cos * y)
        regions[faces, 2], regions[faces, 3] = scale * side, view[3] + np.arctan2(down, across)
        scores[faces] = 1 / (1 + np.exp(-np.float64(logits[best])))
        faces += 1
    return regions[:faces], scores[:faces]


@inlined
def _box(offsets_px: Floats, anchors_px: Floats, anchor: int) -> tuple[float, float, float]:
    x, y = (
        offsets_px[anchor, 0] + anchors_px[anchor, 0],
        offsets_px[anchor, 1] + anchors_px[anchor, 1],
    )
    return x, y, max((offsets_px[anchor, 2] + offsets_px[anchor, 3]) / 2, 1.0)
