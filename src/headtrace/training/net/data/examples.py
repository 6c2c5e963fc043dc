"""Training examples as arrays: a square image round each face, and what is known of it."""

import warnings
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from headtrace.arrays import Bytes, Floats
from headtrace.faces import Rows
from headtrace.files import written_whole

IMAGE_PX, SILHOUETTE_PX = 192, 96
LOWER_FACE_POINTS = (33, 48, 51, 54, 57, 62, 66)
"""The lower face counts as covered when most of these are."""


@dataclass(frozen=True)
class Examples(Rows):
    """Lengths are in sides of the image, from its centre. The labels are those of `Labels`."""

    images: Bytes
    """(n, IMAGE_PX, IMAGE_PX, 3), upright."""
    silhouettes: Bytes
    """(n, SILHOUETTE_PX, SILHOUETTE_PX): 255 on a rendered figure, and 0 elsewhere."""
    bounds: Floats
    """(n, 4): left, top, right and bottom of the part that the photo filled."""
    regions: Floats
    """(n, 4): the face's region."""
    rotation: Floats
    points: Floats
    visible: Floats
    openness: Floats
    accessories: Floats
    presence: Floats

    @classmethod
    def blank(cls, count: int) -> "Examples":
        """To be filled in; every label is unknown."""
        shapes = [(4,), (4,), (3, 3), (68, 3), (68,), (3,), (3,), ()]
        return cls(
            np.zeros((count, IMAGE_PX, IMAGE_PX, 3), np.uint8),
            np.zeros((count, SILHOUETTE_PX, SILHOUETTE_PX), np.uint8),
            *(np.full((count, *shape), np.nan, np.float32) for shape in shapes),
        )


Call = tuple[Path, Callable[[Any], Examples], Any]
"""A cache file, and the function and argument that compute its examples."""


def cached(calls: Sequence[Call], jobs: int) -> Generator[Examples, None, None]:
    """Each call's examples, in order. Workers make the missing files ahead of their use."""
    paths = Parallel(jobs, return_as="generator", batch_size=1)(delayed(_make)(*c) for c in calls)
    try:
        for path in paths:
            with np.load(path, allow_pickle=False) as arrays:
                yield Examples(**arrays)
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of tasks left after Ctrl-C
            paths.close()


def _make(path: Path, function: Callable[[Any], Examples], argument: Any) -> Path:
    if not path.exists():
        examples = function(argument)
        with written_whole(path) as partial, partial.open("wb") as file:
            np.savez(file, **vars(examples))
    return path
