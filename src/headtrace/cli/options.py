"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from headtrace.errors import UsageError

Detector = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="What proposes faces: unet, blazeface or a model. Default: the landmarker's own.",
    ),
]
Landmarker = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="What finds the landmarks: net (the default), facemesh, sdm, sdm-parametric, sdm-3d, "
        "or a model.",
    ),
]
Estimator = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="What turns them into a pose: builtin, pinhole, orthographic, hpfl, or a model.",
    ),
]
Fov = Annotated[
    float | None, Option("--fov", metavar="DEG", help="The camera's horizontal field of view.")
]
FocalPx = Annotated[float | None, Option(metavar="F", help="The camera's focal length in pixels.")]
Calibration = Annotated[
    Path | None, Option(metavar="FILE", help="A calibration from OpenCV, ROS or Kalibr.")
]
Landmarks = Annotated[
    bool,
    Option("--landmarks", help="Add 68 landmarks and the 3D shape, which can identify people."),
]
Expression = Annotated[
    bool, Option("--expression", help="Add ARKit's blendshapes, such as mouth_smile_left.")
]
RelativeTo = Annotated[
    str,
    Option(
        metavar="camera|sight-line",
        help="Angles against the optical axis, or against the ray to the face.",
    ),
]
Layout = Annotated[
    str,
    Option(metavar="auto|single", help="auto gives each tile of a call its own camera."),
]
MaxFaces = Annotated[
    int | None, Option(metavar="N", help="Keep to the N most prominent faces. Default: all.")
]
TableOutput = Annotated[
    str, Option("--output", "-o", metavar="OUT", help="A .csv or .parquet name, or -.")
]
TableFps = Annotated[
    float | None,
    Option(metavar="N", help="The frame rate of a table whose times are all 0 or empty."),
]
EyeCorners = Annotated[
    tuple[int, int, int, int] | None,
    Option(metavar="R R L L", help="For a scheme of your own: the eyes' corners, from 0."),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="N", help="Worker processes. Default: one for each core."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only what went wrong.")]


def parse_size_px(size: str | None) -> tuple[int, int] | None:
    if size is None:
        return None
    if not (sides := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", size)):
        raise UsageError(f"the size must be like 640x480, not {size!r}")
    return int(sides[1]), int(sides[2])
