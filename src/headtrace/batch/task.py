"""The unit of work, in this process or in a worker: one video or photo, and how it went."""

from dataclasses import dataclass, field
from pathlib import Path

from headtrace.errors import InputError
from headtrace.geometry.camera import Camera
from headtrace.layout import Tile
from headtrace.results.parts import Part
from headtrace.tables.record import Record
from headtrace.tables.writer import Columns


@dataclass(frozen=True)
class Task:
    source: str
    overlay: Path | None = None
    among_videos: bool = False
    among_others: bool = False
    """Whether its table also holds videos, and any other input; OpenFace's layout follows these."""
    core_share: float = 1.0
    part: Part | None = None
    """Where a video's rows are committed, unless they go straight to the caller."""
    working_folder: Path | None = None
    """That of the run, for a worker that has another."""

    @property
    def path(self) -> str:
        return str(self.working_folder / self.source) if self.working_folder else self.source


@dataclass
class Outcome:
    """How it went with one input. With an error, the frames that it counts are a partial result."""

    source: str
    rows: int = 0
    frames: int = 0
    frames_with_face: int = 0
    size_px: tuple[int, int] | None = None
    camera: Camera | None = None
    tiles: dict[Tile, Camera] = field(default_factory=dict)
    """Empty unless a face was seen in a part of the frame that has a camera of its own."""
    pictures: list[int] = field(default_factory=list)
    start_s: float | None = None
    fingerprint: str | None = None
    fps: float | None = None
    """The rate that was given, for an input with no clock of its own."""
    error: InputError | None = None
    columns: Columns | None = None
    """A photo's rows, which are too few to be worth a part of their own."""

    def entry(self, is_stopped: bool = False) -> Record:
        """The input's entry in a record."""
        cause = "tracking was stopped" if is_stopped else self.error and self.error.cause
        return {
            "source": self.source,
            "status": "ok" if cause is None else "partial" if self.frames else "failed",
            "error": cause,
            "rows": self.rows,
            "frames": self.frames,
            "frames_with_face": self.frames_with_face,
            "fingerprint": self.fingerprint,
            "size_px": self.size_px,
            "start_s": self.start_s,
            "given_fps": self.fps,
            "camera": self.camera and dict(vars(self.camera)),
            "tiles": [t._asdict() | {"camera": dict(vars(c))} for t, c in self.tiles.items()],
            "pictures": self.pictures,
        }
