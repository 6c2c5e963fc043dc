"""Time and memory of the whole SyLaHP-protocol database, through the command.

python benchmarks/sylahp.py NEW_FOLDER [options of `headtrace synth sylahp`]
"""

import sys
from pathlib import Path

from clips import HEADTRACE
from process_tree import measure_tree


def main(folder: Path, *options: str) -> None:
    if folder.exists():
        sys.exit(f"{folder} exists, and a run that resumes is no timing")
    wall_s, cpu_s, peak_mb = measure_tree(*HEADTRACE, "synth", "sylahp", folder, *options)
    with (folder / "truth.csv").open("rb") as truth:
        frames = sum(1 for _ in truth) - 1
    videos = list(folder.glob("*/*.mp4"))
    print(f"{len(videos)} videos of {sum(v.stat().st_size for v in videos) / 1e6:.0f} MB")
    print(f"{frames} frames; truth.csv of {(folder / 'truth.csv').stat().st_size / 1e6:.0f} MB")
    print(f"{wall_s:.0f} s; {cpu_s:.0f} s of CPU, {1000 * cpu_s / frames:.1f} ms a frame")
    print(f"peak memory of all processes together: {peak_mb:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
