"""Train the face detector. The defaults made the one that comes with the package."""

import argparse
from pathlib import Path

from headtrace.errors import InputError, UsageError
from headtrace.training.detector.run import train_detector

parser = argparse.ArgumentParser("python -m headtrace.training.detector", description=__doc__)
parser.add_argument("photos", type=Path, help="a folder of square photos that one face fills")
parser.add_argument("backgrounds", type=Path, help="a folder of photos with no faces")
parser.add_argument("output", type=Path, help="the model file to write")
parser.add_argument("work", type=Path, help="a folder for examples and checkpoints")
parser.add_argument("--ict", type=Path, help="ICT-FaceKit's FaceXModel folder")
parser.add_argument("--renders", type=int, default=20000)
parser.add_argument("--steps", type=int, nargs=2, default=(32000, 400), help="floats, 8 bits")
parser.add_argument("--batch", type=int, default=20, help="scenes in a step")
parser.add_argument("--seed", type=int, default=0)
options = vars(parser.parse_args())
if min(options["renders"], options["batch"], *options["steps"]) < 1 or options["seed"] < 0:
    parser.error("renders, steps and the batch must be positive, and the seed cannot be negative")
try:
    train_detector(**options)
except (InputError, UsageError) as error:
    parser.exit(1, f"{error}\n")
