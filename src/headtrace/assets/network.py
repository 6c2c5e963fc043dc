"""Running a network on one core, through LiteRT."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from weakref import WeakSet

from ai_edge_litert.interpreter import Interpreter

from headtrace.arrays import Floats
from headtrace.assets.model_file import ModelFile
from headtrace.errors import InputError

_GREETING = b"INFO: Created TensorFlow Lite XNNPACK delegate"
_STANDARD_ERROR = threading.Lock()
_NETWORKS: WeakSet["Network"] = WeakSet()


def unload_networks() -> None:
    """Free the memory that it takes to run them. Each loads again when it is used."""
    for network in list(_NETWORKS):
        network.unload()


class Network:
    """The `graph` of a model file: one image in, flat arrays out. Threads may share one."""

    def __init__(self, model: ModelFile) -> None:
        try:
            self._graph = model.arrays["graph"].tobytes()
            self._idle = [_Runner(self._graph)]
        except (KeyError, RuntimeError, ValueError) as error:
            raise InputError(model.path, "the network in the model file is damaged") from error
        self.input_px = self._idle[0].input_px
        """The height of its input."""
        _NETWORKS.add(self)

    def unload(self) -> None:
        self._idle.clear()

    def __call__(self, image: Floats) -> list[Floats]:
        """Run on one float32 image of the graph's own shape: (height, width, channels)."""
        return [output.ravel() for output in self.run_batch(image[None])]

    def run_batch(self, images: Floats) -> list[Floats]:
        """For a graph that takes any number or size of images. A change costs a tenth of a ms."""
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = _Runner(self._graph)
        outputs = runner.run(images)
        self._idle.append(runner)
        return outputs


class _Runner:
    """For one thread at a time. It takes up to 10 MB, so another is made only when all are busy."""

    def __init__(self, graph: bytes) -> None:
        self._interpreter = Interpreter(model_content=graph, num_threads=1)
        with _without_greeting():
            self._interpreter.allocate_tensors()
        image = self._interpreter.get_input_details()[0]
        self.input_px = int(image["shape"][1])
        self._input, self._shape = image["index"], tuple(image["shape"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, images: Floats) -> list[Floats]:
        interpreter = self._interpreter
        if images.shape != self._shape:
            interpreter.resize_tensor_input(self._input, images.shape)
            interpreter.allocate_tensors()
            self._shape = images.shape
        interpreter.set_tensor(self._input, images)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in self._outputs]


@contextmanager
def _without_greeting() -> Iterator[None]:
    """Drop the line that LiteRT's C++ prints, which no setting turns off. All else gets through."""
    with _STANDARD_ERROR, ExitStack() as stack:
        try:
            held = stack.enter_context(tempfile.TemporaryFile())
            real = stack.enter_context(os.fdopen(os.dup(2), "wb"))
        except OSError:  # no standard error, or nowhere to hold it
            real = None
        if real is None:
            yield
            return
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            held.seek(0)
            real.writelines(line for line in held if not line.startswith(_GREETING))
