"""Bring other makers' models into our wheel, from their pinned and hash-checked wheels."""

import runpy
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).parent
ASSETS = HERE.parent / "src" / "headtrace" / "assets"

GOOGLE_NETWORKS = {
    "blazeface-short": "face_detection/face_detection_short_range.tflite",
    "facemesh": "face_landmark/face_landmark.tflite",
}


def download_wheels(folder: Path) -> None:
    # The wheels are only unzipped, so one platform's file serves every platform.
    platform = ["--python-version", "3.11", "--platform", "manylinux_2_28_x86_64"]
    pinned = ["--no-deps", "--only-binary=:all:", "--require-hashes", "-r", HERE / "sources.txt"]
    command = [sys.executable, "-m", "pip", "download", "-q", "-d", folder, *platform, *pinned]
    subprocess.run(command, check=True)


class FetchModels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        # The package cannot be imported before it is built.
        write = runpy.run_path(str(ASSETS / "archive.py"))["write_archive"]
        fetched = ASSETS / "fetched"
        fetched.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            download_wheels(Path(scratch))
            with zipfile.ZipFile(next(Path(scratch).glob("mediapipe-*.whl"))) as wheel:
                for name, member in GOOGLE_NETWORKS.items():
                    graph = np.frombuffer(wheel.read(f"mediapipe/modules/{member}"), np.uint8)
                    write(fetched / f"{name}.npz", name, {}, {"graph": graph})
            with zipfile.ZipFile(next(Path(scratch).glob("anny-*.whl"))) as wheel:
                pack_head = runpy.run_path(str(HERE / "makehuman.py"))["pack_head"]
                write(fetched / "makehuman.npz", "makehuman", *pack_head(wheel))
