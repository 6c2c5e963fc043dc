"""Building a LiteRT graph of the convolutions, from the plain weights in a model file.

The file holds arrays and a list of layers, so training can go on from it, and the runtime's native
code never parses a graph that came from elsewhere.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from headtrace.arrays import Bytes, Floats

NORM_EPSILON = 1e-5
LEVELS, WEIGHT_LEVELS = 255, 127
"""In 8 bits: the steps between the ends of a map's range, and from zero to the largest weight."""
LEAST_WEIGHT = 1e-3
"""Neither that weight nor the end of a range counts as less, so that no step is zero."""

_Range = tuple[float, float] | None
_RELU = schema.ActivationFunctionType.RELU


def build_graph(
    input_px: int, channels: int, layers: Sequence[Mapping[str, Any]], weights: Mapping[str, Floats]
) -> Bytes:
    """Each layer has a `name`, `stride` and `relu`, and adds the map `skip` layers back, if any.

    With `upscale`, its channels are spread over squares of that side. A layer with a `ranges`
    array (2, 2) gives 8 bits: the lowest and highest value of its convolution, and of its sum.
    It computes in 8 bits if the layer before it gives them too.
    """
    graph = _Graph()
    maps = [graph.tensor((1, input_px, input_px, channels))]
    for layer in layers:
        made, summed = _ranges(weights, layer)
        x = maps[-1] if made else graph.converted(maps[-1], None)
        x = _convolve(graph, x, *_folded(weights, layer["name"]), layer, made)
        if (side := layer.get("upscale", 1)) > 1:
            _, rows, columns, depth = graph.shape(x)
            spread = graph.like(x, (1, rows * side, columns * side, depth // side**2))
            x = graph.apply("DEPTH_TO_SPACE", [x], spread, "DepthToSpace", blockSize=side)
        if layer["skip"]:
            earlier = graph.converted(maps[-layer["skip"]], summed)
            x = graph.apply("ADD", [earlier, x], graph.tensor(graph.shape(x), summed), "Add")
        maps.append(x)
    return graph.finish(maps[0], graph.converted(maps[-1], None))


class _Graph:
    """A graph under construction. Its methods take and return the indices of tensors."""

    def __init__(self) -> None:
        # Some releases of LiteRT type every list as optional, and others have no types.
        self._model: Any = schema.ModelT(version=3, buffers=[schema.BufferT()], operatorCodes=[])
        self._graph: Any = schema.SubGraphT(tensors=[], operators=[])

    def tensor(self, shape: tuple[int, ...], value_range: _Range = None) -> int:
        """Of floats, or of 8 bits over a range that includes zero."""
        if value_range is None:
            return self._add(schema.TensorT(list(shape)))
        low, high = value_range
        step = (high - low) / LEVELS
        scale = schema.QuantizationParametersT(scale=[step], zeroPoint=[round(-low / step) - 128])
        return self._add(schema.TensorT(list(shape), schema.TensorType.INT8, quantization=scale))

    def like(self, tensor: int, shape: tuple[int, ...]) -> int:
        other = self._graph.tensors[tensor]
        return self._add(schema.TensorT(list(shape), other.type, quantization=other.quantization))

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self._graph.tensors[tensor].shape)

    def step(self, tensor: int) -> float | None:
        scale = self._graph.tensors[tensor].quantization
        return scale and scale.scale[0]

    def converted(self, tensor: int, value_range: _Range) -> int:
        """In 8 bits if a range is given, else in floats. If it is so already, it stays as it is."""
        if (self.step(tensor) is None) == (value_range is None):
            return tensor
        name = "DEQUANTIZE" if value_range is None else "QUANTIZE"
        return self.apply(name, [tensor], self.tensor(self.shape(tensor), value_range))

    def constant(self, values: Any, dtype: str, steps: Floats | None = None, axis: int = 0) -> int:
        """With `steps`, in whole numbers of them: one step for each index along the axis."""
        buffers, scale = self._model.buffers, None
        if steps is not None:
            values = np.rint(values / steps.reshape(-1, *[1] * (values.ndim - 1 - axis)))
            zeros = np.zeros(len(steps), np.int64)
            scale = schema.QuantizationParametersT(
                scale=steps.astype(np.float32), zeroPoint=zeros, quantizedDimension=axis
            )
        array, kind = np.asarray(values).astype(dtype), getattr(schema.TensorType, dtype.upper())
        buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return self._add(
            schema.TensorT(list(array.shape), kind, len(buffers) - 1, quantization=scale)
        )

    def apply(
        self, name: str, inputs: list[int], output: int, kind: str = "", **options: Any
    ) -> int:
        code, codes = getattr(schema.BuiltinOperator, name), self._model.operatorCodes
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=1))
        operator = schema.OperatorT(len(codes) - 1, inputs, [output])
        if kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            operator.builtinOptions = getattr(schema, f"{kind}OptionsT")(**options)
        self._graph.operators.append(operator)
        return output

    def finish(self, image: int, output: int) -> Bytes:
        self._graph.inputs, self._graph.outputs = [image], [output]
        self._model.subgraphs = [self._graph]
        weights_bytes = sum(len(buffer.data) for buffer in self._model.buffers[1:])
        builder = flatbuffers.Builder(weights_bytes + (1 << 16))  # growing would copy them
        builder.Finish(self._model.Pack(builder), file_identifier=b"TFL3")
        return np.frombuffer(builder.Output(), np.uint8)

    def _add(self, tensor: Any) -> int:
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1


def _ranges(weights: Mapping[str, Floats], layer: Mapping[str, Any]) -> tuple[_Range, _Range]:
    if (ranges := weights.get(f"{layer['name']}.ranges")) is None:
        return None, None
    made, summed = [(min(low, 0), max(high, LEAST_WEIGHT)) for low, high in ranges.tolist()]
    return (0 if layer["relu"] else made[0], made[1]), summed


def _folded(weights: Mapping[str, Floats], name: str) -> tuple[Floats, Floats]:
    """A convolution with its batch normalisation folded in."""
    deviation = np.sqrt(weights[f"{name}.norm.running_var"] + NORM_EPSILON)
    gain = weights[f"{name}.norm.weight"] / deviation
    bias = weights[f"{name}.norm.bias"] - gain * weights[f"{name}.norm.running_mean"]
    return weights[f"{name}.conv.weight"] * gain[:, None, None, None], bias


def _convolve(
    graph: _Graph,
    x: int,
    kernel: Floats,
    bias: Floats,
    layer: Mapping[str, Any],
    value_range: _Range,
) -> int:
    _, side, _, channels = graph.shape(x)
    size, stride = kernel.shape[-1], layer["stride"]
    if pad := (size - 1) // 2:
        side += 2 * pad
        margins = graph.constant([(0, 0), (pad, pad), (pad, pad), (0, 0)], "int32")
        x = graph.apply("PAD", [x, margins], graph.like(x, (1, side, side, channels)), "Pad")
    options = {"padding": schema.Padding.VALID, "strideW": stride, "strideH": stride}
    options["fusedActivationFunction"] = _RELU * layer["relu"]
    name, kind, order = "CONV_2D", "Conv2D", (0, 2, 3, 1)
    if kernel.shape[1] != channels:
        name, kind, order = "DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 2, 3, 0)
        options["depthMultiplier"] = 1
    if (input_step := graph.step(x)) is None:
        constants = [graph.constant(each, "float32") for each in (kernel.transpose(order), bias)]
    else:
        steps = np.abs(kernel).max(axis=(1, 2, 3)).clip(LEAST_WEIGHT) / WEIGHT_LEVELS
        constants = [graph.constant(kernel.transpose(order), "int8", steps, order.index(0))]
        constants.append(graph.constant(bias, "int32", steps * input_step))
    side = (side - size) // stride + 1
    output = graph.tensor((1, side, side, len(bias)), value_range if input_step else None)
    return graph.converted(graph.apply(name, [x, *constants], output, kind, **options), value_range)
