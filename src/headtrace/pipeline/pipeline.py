"""The pipeline: the methods and the camera that a set of options names, loaded once."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from headtrace.assets.model_file import bundled_path
from headtrace.assets.registry import anchored, describe, is_named
from headtrace.detection import DETECTORS, load_detector
from headtrace.errors import UsageError
from headtrace.estimators import ESTIMATORS, load_estimator
from headtrace.faces import Landmarks, Measure, Poses, are_thread_safe
from headtrace.files import sha256_of
from headtrace.geometry.camera import Camera
from headtrace.landmarkers import LANDMARKERS, load_landmarker
from headtrace.measures import MEASURES
from headtrace.measures.expression import Expression
from headtrace.media.cameras import CameraChoice
from headtrace.media.picture import Picture
from headtrace.pipeline.options import Options
from headtrace.pipeline.poses import estimate_poses
from headtrace.tables.pose_table import PARTIAL_COLUMN, POSE_COLUMNS
from headtrace.tables.record import Record, versions
from headtrace.tracking.embedding import KIND, Embedder
from headtrace.tracking.stills import find_faces
from headtrace.tracking.tracker import FaceTracker
from headtrace.tracking.tracklet import Tracklet

AnyOptions = TypeVar("AnyOptions", bound=Options, covariant=True)

_REGISTRIES = {"detector": DETECTORS, "landmarker": LANDMARKERS, "estimator": ESTIMATORS}

bundled_embedder = cache(Embedder)
"""Loaded for the first video: photos need none."""
bundled_expression = cache(Expression)


class Pipeline(Generic[AnyOptions]):
    """Detector, landmarker, measures, estimator. Sent to a worker, it loads its models there."""

    def __init__(self, options: AnyOptions) -> None:
        self.options = o = options
        self.cameras = CameraChoice(o.fov_deg, o.focal_px, o.calibration, o.camera)
        self.landmarker = load_landmarker(o.landmarker)
        self.detector = load_detector(o.detector or getattr(self.landmarker, "detector", None))
        self.estimator = load_estimator(o.estimator, self.landmarker)
        asked = [bundled_expression()] if o.expression else []
        usual = [*(measure() for measure in MEASURES), *asked]
        _check_columns(usual, o.measures)
        self.measures = [*usual, *o.measures]
        self.asked_columns = [name for m in (*asked, *o.measures) for name in m.columns]
        """Of the measures that not every pipeline runs."""
        self.measure_columns = np.dtype(
            [(name, float) for m in self.measures for name in m.columns]
        )
        self.is_thread_safe = are_thread_safe(
            self.detector, self.landmarker, self.estimator, *self.measures
        )
        self.is_named = not o.measures and all(is_named(getattr(o, r)) for r in _REGISTRIES)
        """Whether it holds no object of the user's own, so that it can be built again."""

    @cached_property
    def record(self) -> Record:
        """All that decides its results, as a table's record has it."""
        options = {
            k: v for k, v in vars(self.options).items() if k not in (*_REGISTRIES, "measures")
        }
        if (path := self.options.calibration) is not None:
            options["calibration"] = {"file": Path(path).name, "sha256": sha256_of(path)}
        options["camera"] = self.options.camera and asdict(self.options.camera)
        methods = {role: describe(getattr(self, role)) for role in _REGISTRIES}
        methods["embedder"] = {"name": KIND, "model_sha256": sha256_of(bundled_path(KIND))}
        rest = {"measures": list(map(describe, self.measures)), "options": options}
        return dict(json.loads(json.dumps(versions() | methods | rest, default=float)))

    def find_faces(self, picture: Picture) -> Landmarks:
        """In a still, largest first."""
        return find_faces(picture, self.detector, self.landmarker, self.options.max_faces)

    def new_tracker(self, on_end: Callable[[Tracklet], None] = lambda _: None) -> FaceTracker:
        return FaceTracker(
            self.detector, self.landmarker, bundled_embedder(), self.options.max_faces, on_end
        )

    def poses(self, landmarks: Landmarks, camera: Camera) -> Poses:
        return estimate_poses(self.estimator, landmarks, camera, self.options.relative_to)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has another working folder, so paths are made absolute."""
        options = self.options
        methods: Any = {r: anchored(getattr(options, r), names) for r, names in _REGISTRIES.items()}
        calibration = options.calibration and Path(options.calibration).absolute()
        options = replace(options, **methods, calibration=calibration, measures=())
        return _in_worker, (options, _models_of(self))


def _check_columns(usual: Sequence[Measure], own: Sequence[Measure]) -> None:
    taken = {*POSE_COLUMNS, PARTIAL_COLUMN}
    taken.update(name for m in usual for name in m.columns)
    for measure in own:
        for name in measure.columns:
            if name in taken:
                raise UsageError(f"the measure {measure.name} has a column {name}, which is taken")
            taken.add(name)


def _in_worker(options: Options, models: str) -> Pipeline[Options]:
    return _loaded(options, models, threading.get_ident())


@lru_cache(maxsize=8)
def _loaded(options: Options, models: str, _thread: int) -> Pipeline[Options]:
    """A cluster's workers outlive a run, and a model file may change between two."""
    pipeline = Pipeline(options)
    if _models_of(pipeline) != models:
        raise UsageError("a worker has other models than those with which this run began")
    return pipeline


def _models_of(pipeline: Pipeline[Any]) -> str:
    return json.dumps([pipeline.record[key] for key in (*_REGISTRIES, "options")])
