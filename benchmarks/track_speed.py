"""Time `headtrace track`, beside MediaPipe 0.10.21's FaceMesh where it does the same job.

Start-up, decoding and writing are included. The two take turns, and the median run counts.
"""

import argparse
import csv
import re
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from clips import HEADTRACE, Cost, made, make_clip, make_photos, measure

PEER = Path(__file__).with_name("mediapipe_facemesh.py")
LATENCY = Path(__file__).with_name("tracker_latency.py")
USUAL_FRAMES, USUAL_PHOTOS = 9000, 2000  # five minutes of video; a set such as AFLW2000


def peer_python(folder: Path) -> Path:
    """MediaPipe needs NumPy 1 and Python 3.12 or older, so it gets an environment of its own."""
    environment = folder / "mediapipe"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "-q", "mediapipe==0.10.21"], check=True)
        (environment / "ready").touch()
    return environment / "bin/python"


class Bench:
    """Each public method times one case, and returns the cells of its row."""

    def __init__(self, given: argparse.Namespace) -> None:
        self._video, self._work, self._share = given.video, given.work, given.share
        self._repeats = given.repeats
        self._peer = given.peer_python or peer_python(given.work)
        self._output = given.work / "output"

    def video(
        self, height_px: int, frames: int, *options: str, faces: int = 1, moving: bool = False
    ) -> list[str]:
        frames = self._scaled(frames)
        clip = make_clip(self._video, height_px, frames, self._work, faces, moving)
        return self._track(clip, frames, "frames", faces, options, not options)

    def videos(self, height_px: int, frames: int, count: int) -> list[str]:
        frames = self._scaled(frames)
        clip = make_clip(self._video, height_px, frames, self._work)
        folder = made(self._work / f"{clip.stem}-x{count}", _write_copies, clip, count)
        return self._track(folder, count * frames, "frames", 1, (), False)

    def photos(self, height_px: int, count: int, *options: str) -> list[str]:
        count = self._scaled(count)
        folder = make_photos(self._video, height_px, count, self._work)
        return self._track(folder, count, "photos", 1, options, True)

    def latency(self, height_px: int, frames: int) -> list[str]:
        frames = self._scaled(frames)
        clip = make_clip(self._video, height_px, frames, self._work)
        cells = []
        for command in [sys.executable, LATENCY, clip], [self._peer, PEER, clip, "1"]:
            printed = subprocess.run(command, check=True, capture_output=True).stdout
            marks = statistics.quantiles(map(float, printed.split()[1:]), n=100)
            cells.append(f"median {marks[49]:.1f} ms, 99% {marks[98]:.1f}")
        return [f"{frames:,} frames", *cells, "", "", ""]

    def _scaled(self, count: int) -> int:
        return max(round(count * self._share), 1)

    def _track(
        self, source: Path, count: int, unit: str, faces: int, options: tuple, with_peer: bool
    ) -> list[str]:
        table = self._output / "poses.csv"
        theirs = [[self._peer, PEER, source, str(faces)]] * with_peer
        costs = self._median(*theirs, [*HEADTRACE, "track", source, "-o", table, *options])
        found: Counter = Counter()
        with table.open() as file:
            for row in csv.DictReader(file):
                found[row["source"], row["frame"]] += row["status"] == "ok"
        right = list(found.values()).count(faces)
        # The other landmarkers lose a face more easily, and are timed with what that costs.
        if len(found) != count or right <= (0.5 if "--landmarker" in options else 0.9) * count:
            sys.exit(f"headtrace found {faces} faces in only {right} of {count} {unit}")
        return _cells(count, unit, *costs[::-1])

    def _median(self, *commands: list) -> list[Cost]:
        runs: list[list[Cost]] = []
        # Short commands are cheap to repeat, and the most disturbed by chance.
        while len(runs) < self._repeats or (len(runs) < 5 and max(runs[-1]).wall_s < 2):
            shutil.rmtree(self._output, ignore_errors=True)
            runs.append([measure(*command) for command in commands])
        return [sorted(costs)[len(runs) // 2] for costs in zip(*runs, strict=True)]


def _cells(count: int, unit: str, *costs: Cost) -> list[str]:
    times = [f"{c.wall_s:.2f} s" + f", {count / c.wall_s:,.0f}/s" * (count > 100) for c in costs]
    return [
        f"{count:,} {unit.removesuffix('s') if count == 1 else unit}",
        *(*times, "")[:2],
        f"{costs[1].wall_s / costs[0].wall_s:.2f}" if costs[1:] else "",
        " / ".join(f"{cost.cpu_s:.1f}" for cost in costs),
        " / ".join(f"{cost.peak_mb:.0f}" for cost in costs),
    ]


def _write_copies(folder: Path, clip: Path, count: int) -> None:
    folder.mkdir()
    for index in range(count):
        shutil.copy(clip, folder / f"{index}.mp4")


def cases(bench: Bench, landmarkers: list[str]) -> dict[str, Callable[[], list[str]]]:
    video = bench.video
    return {
        **{f"{h}p": partial(video, h, USUAL_FRAMES) for h in (360, 720, 1080)},
        "4K": partial(video, 2160, 600),
        **{f"moving background, {h}p": partial(video, h, 3000, moving=True) for h in (360, 1080)},
        "three faces, 720p": partial(video, 720, 1500, faces=3),
        "no face, 720p": partial(video, 720, 1500, faces=0),
        "one photo": partial(bench.photos, 300, 1),
        "small photos": partial(bench.photos, 300, USUAL_PHOTOS),
        "24-megapixel photos": partial(bench.photos, 4000, 20),
        "small photos, --max-faces 1": partial(bench.photos, 300, USUAL_PHOTOS, "--max-faces=1"),
        "24-megapixel photos, --max-faces 1": partial(bench.photos, 4000, 20, "--max-faces=1"),
        "Tracker.update, 720p": partial(bench.latency, 720, 600),
        "360p, short": partial(video, 360, 1500),
        "four videos, 1080p": partial(bench.videos, 1080, USUAL_FRAMES // 2, 4),
        "--landmarks, 360p": partial(video, 360, 1500, "--landmarks"),
        "--overlay, 360p": partial(video, 360, 1500, "--overlay"),
        "--overlay, 4K": partial(video, 2160, 150, "--overlay"),
        **{
            f"--landmarker {Path(name).name}, 360p": partial(video, 360, 1500, "--landmarker", name)
            for name in landmarkers
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="one face throughout its first 75 frames")
    parser.add_argument("--only", metavar="PATTERN", default="", help="of the cases' names")
    parser.add_argument("--share", type=float, default=1, help="of each input's usual length")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument(
        "--landmarkers", nargs="*", default=["facemesh", "sdm", "sdm-parametric", "sdm-3d"]
    )
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--peer-python", type=Path, help="a Python that has MediaPipe already")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bench, warm_up = Bench(given), make_clip(given.video, 360, 2, given.work)
    # The first runs compile.
    for options in [["--overlay"], *(["--landmarker", name] for name in given.landmarkers)]:
        measure(*HEADTRACE, "track", warm_up, "-o", given.work / "warm.csv", "--force", *options)
    print("| Case | Size | headtrace | MediaPipe | Ratio | CPU, s | Peak MB |")
    print("|---" * 7 + "|")
    for name, run in cases(bench, given.landmarkers).items():
        if re.search(given.only, name):
            print("|", " | ".join([name, *run()]), "|", flush=True)


if __name__ == "__main__":
    main()
