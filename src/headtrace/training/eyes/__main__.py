"""Train the eye network. The defaults made the one that comes with the package."""

import argparse
from pathlib import Path

from headtrace.errors import InputError, UsageError
from headtrace.training.eyes.run import train_eyes
from headtrace.training.eyes.teacher import load_teacher

parser = argparse.ArgumentParser("python -m headtrace.training.eyes", description=__doc__)
parser.add_argument("fairface", type=Path, help="a folder whose labels.csv has file and race")
parser.add_argument("ict", type=Path, help="ICT-FaceKit's FaceXModel folder")
parser.add_argument("teacher", type=Path, help="gaze-estimation-adas-0002.xml")
parser.add_argument(
    "lids", type=Path, help="what scripts/run_face_landmarker.py wrote for FairFace"
)
parser.add_argument("output", type=Path, help="the model file to write")
parser.add_argument("work", type=Path, help="a folder for examples and checkpoints")
parser.add_argument("--renders", type=int, default=32000)
parser.add_argument("--steps", type=int, nargs=2, default=(14000, 10000), help="of each stage")
parser.add_argument("--seed", type=int, default=0)
options = vars(parser.parse_args())
if min(options["renders"], *options["steps"]) < 1 or options["seed"] < 0:
    parser.error("there must be at least one render and one step, and the seed cannot be negative")
try:
    options["teacher"] = load_teacher(options["teacher"])
    train_eyes(**options)
except (InputError, UsageError) as error:
    parser.exit(1, f"{error}\n")
