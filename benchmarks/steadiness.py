"""Jitter on a still head, and what is left of a small, quick movement.

Each portrait is scaled to 360 pixels and filmed at 30 fps in H.264, under sensor noise. For jitter
it slides a few pixels; for gain it rolls by 2 degrees at 5 Hz. Angles are against the sight line,
which a sliding picture does not change.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import headtrace
from headtrace.geometry.rotations import from_yaw_pitch_roll_deg, geodesic_deg, nearest_rotation
from headtrace.media.video.writer import VideoWriter

SIZE_PX, FPS, FRAMES, NOISE = 360, 30, 120, 4
SLIDE_PX, ROLL_DEG, ROLL_HZ = 3, 2, 5
TIMES_S = np.arange(FRAMES) / FPS


def film(portrait: Path, path: Path, slide_px: float, roll_deg: float) -> Path:
    if path.exists():
        return path
    image = ImageOps.fit(Image.open(portrait).convert("RGB"), (SIZE_PX, SIZE_PX))
    rng = np.random.default_rng(0)
    with VideoWriter(path, FPS, crf=23, preset="medium") as writer:
        for phase in 2 * np.pi * TIMES_S:
            shift = slide_px * np.sin(0.5 * phase), slide_px * np.cos(0.3 * phase)
            turn_deg = -roll_deg * np.sin(ROLL_HZ * phase)
            frame = image.rotate(turn_deg, Image.Resampling.BICUBIC, translate=shift)
            noisy = np.asarray(frame) + rng.normal(0, NOISE, (SIZE_PX, SIZE_PX, 3))
            writer.write(noisy.clip(0, 255).astype(np.uint8))
    return path


def measure(portrait: Path, work: Path, **options: object) -> tuple[float, float, float]:
    """Jitter in degrees, gain, and lag in milliseconds."""

    def rotations(kind: str, slide_px: float, roll_deg: float) -> np.ndarray:
        clip = film(portrait, work / f"{portrait.stem}-{kind}.mp4", slide_px, roll_deg)
        table = headtrace.track(clip, relative_to="sight-line", max_faces=1, **options)
        return from_yaw_pitch_roll_deg(table[["yaw_deg", "pitch_deg", "roll_deg"]].to_numpy())

    still, rolling = rotations("slide", SLIDE_PX, 0), rotations("roll", 0, ROLL_DEG)
    jitter_deg = np.sqrt(np.mean(geodesic_deg(still, nearest_rotation(still.sum(axis=0))) ** 2))
    turns = rolling @ nearest_rotation(rolling.sum(axis=0)).T
    roll_deg = np.degrees(np.arctan2(turns[:, 1, 0], turns[:, 0, 0]))
    wave = 2j * np.mean(roll_deg * np.exp(-2j * np.pi * ROLL_HZ * TIMES_S)) / ROLL_DEG
    return jitter_deg, abs(wave), -1000 * np.angle(wave) / (2 * np.pi * ROLL_HZ)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portraits", type=Path, nargs="+")
    parser.add_argument("--landmarkers", nargs="+", default=["net", "facemesh"])
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    given = parser.parse_args()
    print("| Method | Jitter, median | Jitter, worst | Gain, median | Gain, worst | Lag, ms |")
    print("|---" * 6 + "|")
    for landmarker in given.landmarkers:
        results = [measure(path, given.work, landmarker=landmarker) for path in given.portraits]
        jitter, gain, lag_ms = np.transpose(results)
        print(
            f"| `{landmarker}` | {np.median(jitter):.3f}° | {jitter.max():.3f}° "
            f"| {np.median(gain):.2f} | {gain.min():.2f} | {np.median(lag_ms):.1f} |"
        )


if __name__ == "__main__":
    main()
