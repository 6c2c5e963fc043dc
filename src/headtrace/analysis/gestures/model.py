"""A trained detector: from a timeline to events and their confidence."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy

from headtrace.analysis.gestures.features import FEATURES, mirror_signs, network_inputs
from headtrace.analysis.gestures.network import DILATIONS, Network
from headtrace.analysis.gestures.timeline import RATE_HZ, STRIDE, Timeline
from headtrace.arrays import Floats, Ints
from headtrace.assets.model_file import bundled_path, read_model, require, write_model
from headtrace.files import AnyPath

KIND = "gestures"
MAX_LABELS, MAX_NETWORKS, MAX_WIDTH = 50, 10, 128
CUES = 3

Spans = Floats
"""(events, 2): starts and ends in seconds."""

_LEAST_SAMPLES, _SMOOTHING_STEPS = 4, 1.2


class Candidates(NamedTuple):
    """The runs of a timeline's samples in which one label is likely."""

    first: Ints
    last: Ints
    cues: Floats
    """(runs, `CUES`): the mean and the peak of the logit, and the logarithm of the duration."""

    def spans(self, line: Timeline) -> Spans:
        return np.stack([line.time_s[self.first], line.time_s[self.last]], axis=-1)


class Decoder(NamedTuple):
    """How one label's logits become events."""

    edge_logit: float
    """An event lasts while the logit is above this."""
    least_confidence: float
    bias: float
    weights: tuple[float, ...]
    """The logistic regression from a candidate's cues to its confidence."""

    def confidence(self, candidates: Candidates) -> Floats:
        return scipy.special.expit(candidates.cues @ self.weights + self.bias)


@dataclass(frozen=True)
class GestureModel:
    """What `train_gestures` makes, and `analyze` takes as `gestures`."""

    decoders: dict[str, Decoder]
    """By label, in the order of the networks' outputs."""
    features: tuple[str, ...]
    networks: list[Network] = field(repr=False)
    """Their logits are averaged."""
    training: dict[str, Any]
    """What it was trained on, and its scores in validation."""

    @property
    def labels(self) -> list[str]:
        return list(self.decoders)

    def logits(self, line: Timeline) -> Floats:
        inputs, signs = network_inputs(line, self.features), mirror_signs(self.features)
        return mean_logits(self.networks, inputs, signs if self.training["mirror"] else None)

    def describe(self) -> dict[str, Any]:
        """For the record of an analysis."""
        weights = b"".join(array.tobytes() for network in self.networks for array in network)
        return {"labels": self.labels, "weights_sha256": hashlib.sha256(weights).hexdigest()}

    def save(self, path: AnyPath) -> None:
        settings = {
            "decoders": {label: decoder._asdict() for label, decoder in self.decoders.items()},
            "features": self.features,
            "training": self.training,
        }
        stacked = map(np.stack, zip(*self.networks, strict=True))
        write_model(str(path), KIND, settings, dict(zip(Network._fields, stacked, strict=True)))

    @classmethod
    def load(cls, path: AnyPath) -> "GestureModel":
        file = read_model(str(path), KIND)
        with file.checking("detector of gestures"):
            decoders = {
                label: Decoder(**d | {"weights": tuple(d["weights"])})
                for label, d in file.settings["decoders"].items()
            }
            numbers = np.array([[*d[:3], *d.weights] for d in decoders.values()])
            require(numbers.shape[1] == 3 + CUES and (np.abs(numbers) < 1e6).all())
            require(len(decoders) <= MAX_LABELS and all(x.isprintable() and x for x in decoders))
            require(isinstance(file.settings["training"]["mirror"], bool))
            features = tuple(file.settings["features"])
            require(len(features) == len(FEATURES.keys() & features))
            sizes = range(1, MAX_NETWORKS + 1), len(mirror_signs(features)), range(1, MAX_WIDTH + 1)
            count, _, width = (stem := file.array("stem", *sizes)).shape
            arrays = (
                stem,
                file.array("kernels", count, len(DILATIONS), 3 * width, width),
                file.array("biases", count, len(DILATIONS) + 1, width),
                file.array("head", count, width, len(decoders)),
                file.array("head_bias", count, len(decoders)),
            )
            networks = [Network._make(a[i].astype("f4") for a in arrays) for i in range(count)]
            return cls(decoders, features, networks, dict(file.settings["training"]))


@cache
def shipped_model() -> GestureModel:
    return GestureModel.load(bundled_path(KIND))


def mean_logits(networks: list[Network], inputs: Floats, signs: Floats | None) -> Floats:
    """With `signs`, also over the mirror image, so that a mirrored video has the same events."""
    views = [inputs] if signs is None else [inputs, inputs * signs]
    total = sum(network.logits(view) for network in networks for view in views)
    return np.asarray(total) / (len(networks) * len(views))


def find_candidates(line: Timeline, logits: Floats, edge_logit: float) -> Candidates:
    """From one label's logit at each step."""
    places = (np.arange(len(line.time_s)) - (STRIDE - 1) / 2) / STRIDE
    logits = scipy.ndimage.gaussian_filter1d(logits, _SMOOTHING_STEPS)
    logits = np.interp(places, np.arange(len(logits)), logits)
    run = np.where(logits > edge_logit, line.sighting, -1)
    first = np.flatnonzero(np.diff(run, prepend=-2))
    lengths = np.diff(first, append=len(run))
    means, peaks = np.add.reduceat(logits, first) / lengths, np.maximum.reduceat(logits, first)
    cues = np.stack([means, peaks, np.log(lengths / RATE_HZ)], axis=-1)
    is_kept = (run[first] >= 0) & (lengths >= _LEAST_SAMPLES)
    return Candidates(first[is_kept], (first + lengths - 1)[is_kept], cues[is_kept])
