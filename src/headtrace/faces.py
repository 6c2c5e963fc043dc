"""What the methods hand to each other, and the protocols that they follow.

Results are parallel arrays with a row for each face. A value that is not known is NaN; a field
that a method never gives is None.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from headtrace.arrays import Bools, Floats, Ints
from headtrace.geometry.camera import Camera
from headtrace.geometry.regions import Region, boxes_around
from headtrace.geometry.rotations import as_yaw_pitch_roll_deg
from headtrace.geometry.schemes import Scheme
from headtrace.threads import ThreadPool, thread_pool

if TYPE_CHECKING:  # it imports Numba, which work on tables does not need
    from headtrace.media.picture import Picture


@dataclass(frozen=True)
class Rows:
    """Selecting and joining, for a dataclass of parallel arrays."""

    def _columns(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if isinstance(v, (np.ndarray, Rows))}

    def __len__(self) -> int:
        return len(next(iter(self._columns().values())))

    def __getitem__(self, rows: int | slice | Ints | Bools | list[int]) -> Self:
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        joined = {}
        for name, column in parts[0]._columns().items():
            join: Any = column.concatenate if isinstance(column, Rows) else np.concatenate
            joined[name] = join([getattr(part, name) for part in parts])
        return replace(parts[0], **joined)


class View(NamedTuple):
    """A part of a picture for a detector to search."""

    region: Region
    input_px: tuple[int, int] = (128, 128)
    """The width and height that it is scaled to. The longer of them spans the region."""
    is_tile: bool = False
    """Whether it is only for small faces, because another view shows the large ones."""
    least_face_px: float = 0.0
    """Smaller faces are left to another view, which shows them better."""


@dataclass(frozen=True)
class Detections(Rows):
    regions: Floats
    """(n, 4): centre x, centre y and side in the picture's pixels, and the rotation in radians."""
    scores: Floats
    """(n,), from 0 to 1."""


@dataclass(frozen=True)
class Landmarks(Rows):
    scheme: Scheme
    points_px: Floats
    """(n, scheme.count, 2)."""
    presence: Floats | None = None
    """(n,): from 0 to 1, where 0.5 and above means that a face is there."""
    regions: Floats | None = None
    """(n, 4): where to look for each face next, as `Detections.regions`."""
    depth_px: Floats | None = None
    """(n, scheme.count): along the sight line, away from the camera, at the scale of the points."""
    sight_rotations: Floats | None = None
    """(n, 3, 3): the landmarker's own pose, against the sight line to the centre of `regions`."""
    error_deg: Floats | None = None
    """(n,): the error of `sight_rotations` is below this nine times in ten."""
    visibility: Floats | None = None
    """(n, scheme.count): the probability that each point can be seen."""
    eye_open: Floats | None = None
    """(n, 2): the left eye, then the right; 0 closed, about 1 fully open, NaN when hidden.

    In `Faces` it is the eye network's reading, whatever the landmarker gave.
    """
    mouth_open: Floats | None = None
    """(n,), likewise."""
    accessories: Floats | None = None
    """(n, 3): the probability of each of `ACCESSORIES`."""
    inside_share: Floats | None = None
    """(n,): the share of the points that lie in the picture, where `visibility` is not given."""


ACCESSORIES = ("glasses", "dark_glasses", "lower_face_covered")
EYE_COLUMNS = ("eye_open_left", "eye_open_right")
GAZE_COLUMNS = ("gaze_yaw_deg", "gaze_pitch_deg")


def share_inside(picture: "Picture", points_px: Floats) -> Floats:
    """For each face (n, k, 2), the share of its points that lie in the picture."""
    is_inside = (points_px >= 0) & (points_px < (picture.width_px, picture.height_px))
    return np.logical_and(is_inside[..., 0], is_inside[..., 1]).mean(axis=1)


@dataclass(frozen=True)
class Poses(Rows):
    rotations: Floats
    """(n, 3, 3): from head axes to camera axes."""
    positions_mm: Floats
    """(n, 3): the point between the eyes, in camera axes."""
    shapes_mm: Floats | None = None
    """(n, 68, 3): the iBUG points in head axes, from the point between the eyes."""
    error_deg: Floats | None = None


@dataclass(frozen=True)
class Faces(Rows):
    """The faces in one picture: what `estimate` and `Tracker.update` return. May be empty.

    `faces[0]`, or a loop, gives one face, whose values lack the first axis.
    """

    face_id: Ints
    landmarks: Landmarks
    poses: Poses
    measurements: np.ndarray | None = None
    """(n,), with a field for each column of each measure: `measurements["mouth_open"]`."""

    @property
    def yaw_deg(self) -> Floats:
        return as_yaw_pitch_roll_deg(self.poses.rotations)[..., 0]

    @property
    def pitch_deg(self) -> Floats:
        return as_yaw_pitch_roll_deg(self.poses.rotations)[..., 1]

    @property
    def roll_deg(self) -> Floats:
        return as_yaw_pitch_roll_deg(self.poses.rotations)[..., 2]

    @property
    def gaze_yaw_deg(self) -> Floats:
        """With the signs and the reference of the head's angles; NaN if no open eye is seen."""
        return self._measured("gaze_yaw_deg")

    @property
    def gaze_pitch_deg(self) -> Floats:
        return self._measured("gaze_pitch_deg")

    def _measured(self, column: str) -> Floats:
        if self.measurements is None or column not in (self.measurements.dtype.names or ()):
            return np.full(np.shape(self.face_id), np.nan)
        return self.measurements[column]

    @property
    def boxes_px(self) -> Floats:
        """(n, 4): left, top, width and height."""
        return boxes_around(self.landmarks.points_px)

    def __bool__(self) -> bool:
        return self.face_id.size > 0

    def __repr__(self) -> str:
        angles = (f"{n}={getattr(self, n).round(1)}" for n in ("yaw_deg", "pitch_deg", "roll_deg"))
        return f"Faces(face_id={self.face_id}, {', '.join(angles)})"


def are_thread_safe(*methods: object) -> bool:
    return all(getattr(method, "is_thread_safe", False) for method in methods)


def pool_for(*methods: object) -> ThreadPool:
    """The threads that may call these methods: only the caller's, unless all are thread-safe."""
    return thread_pool() if are_thread_safe(*methods) else ThreadPool(0)


class Detector(Protocol):
    """Proposes faces, for a landmarker to confirm. `is_thread_safe` allows concurrent calls."""

    name: str

    def detect(self, picture: "Picture", view: View) -> Detections:
        """The faces in the view, best first."""
        ...

    def views(self, size_px: tuple[int, int], smallest_face_px: float) -> list[View]:
        """The whole of a picture of this size, then any further views that small faces need."""
        ...


class Landmarker(Protocol):
    """Finds landmarks in the given regions of a picture.

    One that sets `is_thread_safe = True` may be given several frames or photos at once.
    """

    name: str
    scheme: Scheme

    def find(self, picture: "Picture", regions: Floats, thorough: bool = False) -> Landmarks:
        """A row for each region, with `presence` and `regions` set, even where no face is.

        `thorough` allows further passes, for a still that will be seen only once.
        """
        ...


class Estimator(Protocol):
    """Turns landmarks into poses, row for row. It keeps no state, so batches may be any size.

    One that sets `is_thread_safe = True` may be given several batches at once.
    """

    name: str

    def estimate(self, landmarks: Landmarks, camera: Camera) -> Poses: ...


class Measure(Protocol):
    """Reads further columns of the pose table off each face.

    Each recording or photo gets a shallow copy, which sees the frames in order.
    `is_thread_safe = True` allows several copies to be called at once.
    """

    name: str
    columns: tuple[str, ...]

    def measure(self, picture: "Picture", landmarks: Landmarks, cameras: list[Camera]) -> Floats:
        """(n, len(columns)) for the faces in one picture, which may be none; NaN if not known."""
        ...
