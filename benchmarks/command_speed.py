"""Time the commands other than `track` and `train net`, on a small input and on a large one.

The large one is ten times what `CASES` calls usual. Each run is a process of its own, so start-up
counts, and from Python so does importing headtrace. The memory is that of all its processes.
After installing, let Numba compile first: run this once with `--large-through none`.
"""

import argparse
import re
import shutil
import subprocess
import sys
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import command_inputs as inputs
from clips import HEADTRACE, Cost, made, make_clip, make_photos
from process_tree import measure_tree


class Job(NamedTuple):
    """One piece of work, as the command's words and as a function's call."""

    words: list
    function: str
    arguments: dict

    def command(self, through: str) -> list:
        if through == "command":
            return [*HEADTRACE, *map(str, self.words)]
        named = {k: str(v) if isinstance(v, Path) else v for k, v in self.arguments.items()}
        call = f"headtrace.{self.function}(**{named})"
        if self.function == "serve_review":
            call = f"print({call}.url, flush=True); __import__('time').sleep(600)"
        return [sys.executable, "-c", f"import headtrace; {call}"]


class Jobs:
    """Each public method makes an input of some size, and gives the job on it."""

    def __init__(self, video: Path, work: Path) -> None:
        self._video, self._work, self.output = video, work, work / "output"

    def pose(self, rows: int, estimator: str) -> Job:
        table, output = self._tracked(rows), self.output / "poses.csv"
        words = ["pose", table, "-o", output, "--estimator", estimator, "--size", "640x360"]
        options = {"estimator": estimator, "size_px": (640, 360)}
        return Job(words, "pose_from_table", {"table": table, "output": output, **options})

    def analyze_tracked(self, rows: int) -> Job:
        return self._analyze(self._tracked(rows))

    def analyze_pair(self, minutes: int) -> Job:
        return self._analyze(self._study(1, minutes) / "poses")

    def analyze_study(self, recordings: int) -> Job:
        study = self._study(recordings, 10)
        tables = {name: study / f"{name}.csv" for name in ("people", "segments")}
        return self._analyze(study / "poses", **tables)

    def review(self, minutes: int) -> Job:
        poses = self._study(1, minutes) / "poses/pair000.csv"
        arguments = {"paths": poses, "output": self.output, "browser": False}
        return Job(["review", poses, "-o", self.output, "--no-browser"], "serve_review", arguments)

    def agree(self, recordings: int) -> Job:
        a, b = (self._study(recordings, 10) / f"coder-{name}.csv" for name in "ab")
        arguments = {"a": a, "b": b, "output": self.output}
        return Job(["agree", a, b, "-o", self.output], "agree", arguments)

    def check_photo(self, count: int) -> Job:
        photos, output = make_photos(self._video, 1200, count, self._work), self.output / "a.csv"
        arguments = {"inputs": photos, "output": output}
        return Job(["check-photo", photos, "-o", output], "check_photos", arguments)

    def benchmark(self, count: int) -> Job:
        photos = make_photos(self._video, 300, count, self._work)
        labels = made(photos.with_suffix(".csv"), inputs.write_labels, photos)
        arguments = {"data": labels, "output": self.output, "landmarkers": ["net"]}
        words = ["benchmark", labels, "-o", self.output, "--landmarker", "net"]
        return Job(words, "run_benchmark", arguments)

    def synth_clip(self, frames: int) -> Job:
        motion = made(self._work / f"motion-{frames}.csv", inputs.write_motion, frames)
        arguments = {"motion": motion, "video": self.output / "clip.mp4"}
        return Job(["synth", "clip", motion, "-o", arguments["video"]], "synth_clip", arguments)

    def train_hpfl(self, rows: int) -> Job:
        path, model = self._work / f"landmarks-{rows}.csv", self.output / "model.npz"
        table = made(path, inputs.write_landmarks, self._renders(), rows)
        arguments = {"data": table, "output": model}
        return Job(["train", "hpfl", table, "-o", model], "train_hpfl", arguments)

    def train_sdm(self, faces: int) -> Job:
        renders, model = self._renders(), self.output / "model.npz"
        settings = _Code(f"headtrace.SdmSettings(samples={faces})")
        words = ["train", "sdm", renders, "-o", model, "--samples", faces]
        return Job(words, "train_sdm", {"data": renders, "output": model, "settings": settings})

    def train_gestures(self, recordings: int) -> Job:
        study, model = self._study(recordings, 10), self.output / "model.npz"
        poses, events = study / "poses", study / "coder-a.csv"
        words = ["train", "gestures", poses, "--events", events, "-o", model]
        return Job(words, "train_gestures", {"poses": poses, "output": model, "events": events})

    def live(self, frames: int) -> Job:
        clip, output = make_clip(self._video, 360, frames, self._work), self.output / "poses.csv"
        return Job(["live", clip, "-o", output], "track_live", {"source": clip, "output": output})

    def _analyze(self, poses: Path, **tables: Path) -> Job:
        words = ["analyze", poses, "-o", self.output, *(f"--{k}={v}" for k, v in tables.items())]
        return Job(words, "analyze", {"tables": poses, "output": self.output, **tables})

    def _tracked(self, rows: int) -> Path:
        clip = make_clip(self._video, 360, 1500, self._work)
        return made(clip.with_name(f"{clip.stem}-{rows}.csv"), inputs.write_tracked, clip, rows)

    def _study(self, recordings: int, minutes: int) -> Path:
        folder = self._work / f"study-{recordings}x{minutes}min"
        return made(folder, inputs.write_study, recordings, minutes)

    def _renders(self) -> Path:
        return made(self._work / "renders", inputs.write_renders)


class _Code(str):
    __repr__ = str.__str__


# The unit, the small size and the usual one. `live` keeps to its video's pace, so it has none.
CASES: dict[str, tuple[Callable[[Jobs, int], Job], str, int, int | None]] = {
    **{
        f"pose --estimator {name}": (partial(Jobs.pose, estimator=name), "rows", 300, 9000)
        for name in ("pinhole", "orthographic", "hpfl")
    },
    "analyze, with landmarks": (Jobs.analyze_tracked, "rows", 300, 9000),
    "analyze, a pair": (Jobs.analyze_pair, "minutes", 1, 12),
    "analyze, a study": (Jobs.analyze_study, "pairs of 10 minutes", 2, 10),
    "review, until it answers": (Jobs.review, "minutes of a pair", 1, 12),
    "agree": (Jobs.agree, "pairs of 10 minutes", 1, 10),
    "check-photo": (Jobs.check_photo, "photos of 2 megapixels", 1, 30),
    "benchmark": (Jobs.benchmark, "photos", 20, 1000),
    "synth clip": (Jobs.synth_clip, "frames", 2, 150),
    "train hpfl": (Jobs.train_hpfl, "rows", 300, 6000),
    "train sdm": (Jobs.train_sdm, "faces", 30, 100),
    "train gestures": (Jobs.train_gestures, "pairs of 10 minutes", 1, 2),
    "live": (Jobs.live, "frames", 2, None),
}


def _ask_for_the_recording(server: subprocess.Popen) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(f"{server.stdout.readline().decode().strip()}recordings/0").read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="one face throughout its first 75 frames")
    parser.add_argument("--only", metavar="PATTERN", default="", help="of the cases' names")
    parser.add_argument("--large-through", choices=("command", "python", "none"), default="command")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    jobs = Jobs(given.video, given.work)

    def run(job: Job, through: str) -> Cost:
        shutil.rmtree(jobs.output, ignore_errors=True)
        until = _ask_for_the_recording if job.function == "serve_review" else None
        return measure_tree(*job.command(through), until=until)

    print(f"`--help` takes {measure_tree(*HEADTRACE, '--help').wall_s:.2f} s.\n")
    print("| Command | Of | Small | s | From Python, s | Large | s | CPU, s | Peak MB |")
    print("|---|---" + "|--:" * 7 + "|")
    for name, (make, unit, small, usual) in CASES.items():
        if re.search(given.only, name):
            job = make(jobs, small)
            cells = [f"{run(job, through).wall_s:.2f}" for through in ("command", "python")]
            large = ["", "", "", ""]
            if usual and given.large_through != "none":
                wall_s, cpu_s, peak_mb = run(make(jobs, 10 * usual), given.large_through)
                large = [f"{10 * usual:,}", f"{wall_s:.1f}", f"{cpu_s:.1f}", f"{peak_mb:.0f}"]
            print("|", " | ".join([name, unit, str(small), *cells, *large]), "|", flush=True)


if __name__ == "__main__":
    main()
