"""Methods that propose faces in a picture, for a landmarker to confirm."""

from os import PathLike

from headtrace.assets.registry import load_method
from headtrace.faces import Detector

DETECTORS = {"unet": f"{__name__}.cascade", "blazeface": f"{__name__}.reframed"}
DEFAULT_DETECTOR = "blazeface"
"""For a landmarker that names no other in its attribute `detector`."""

DetectorChoice = str | PathLike[str] | Detector | None


def load_detector(choice: DetectorChoice = None) -> Detector:
    """From a name, a model file or `NAME:PATH`. The user's own object is returned as it is."""
    if choice is None or isinstance(choice, str | PathLike):
        return load_method(choice or DEFAULT_DETECTOR, DETECTORS, "detector")
    return choice
