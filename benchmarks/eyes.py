"""How well the eyes are read: gaze, closed and narrow eyes, and blinks.

    python benchmarks/eyes.py [--pointing POINTING04] [--renders ICT] [--states FOLDER]
        [--fairface FAIRFACE] [--blinks SAMPLES] [--landmarker NAME]

FOLDER holds the folders eyes-closed, smile and no-smile; SAMPLES holds videos and openface.
Angles are against the sight line.
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import headtrace
import headtrace.analysis
from headtrace.geometry.camera import Camera
from headtrace.geometry.gaze import angles_from_axes, axes_from_angles, gaze_error_deg
from headtrace.geometry.rotations import as_yaw_pitch_roll_deg, from_yaw_pitch_roll_deg
from headtrace.media.photo import read_photo
from headtrace.synth.heads import load_head
from headtrace.synth.people import wardrobe
from headtrace.synth.people.expressions import EXPRESSIONS
from headtrace.synth.people.person import draw_person
from headtrace.synth.rendering.backdrop import backdrop
from headtrace.synth.rendering.lighting import STUDIO, draw_lighting
from headtrace.synth.rendering.render import Placement, render
from headtrace.training.fairface import is_held_out

GAZE, HEAD = ["gaze_yaw_deg", "gaze_pitch_deg"], ["yaw_deg", "pitch_deg"]
EYES = ["eye_open_left", "eye_open_right"]
CLOSED = 0.3
UNSEEN_SEED = 987_654


def read(tracker: headtrace.Tracker, images: Iterable) -> pd.DataFrame:
    """The largest face of each picture. `open` is the more open eye, as `analyze` takes it."""
    rows = []
    for image in images:
        faces = tracker.estimate(read_photo(image).picture if isinstance(image, Path) else image)
        row = [np.nan] * 6
        if faces:
            face = faces[0]
            row = [getattr(face, name) for name in GAZE + HEAD] + [*face.landmarks.eye_open]
        rows.append(row)
    table = pd.DataFrame(rows, columns=GAZE + HEAD + EYES, dtype=float)
    return table.assign(open=table[EYES].max(axis=1), found=table["yaw_deg"].notna())


def pointing(tracker: headtrace.Tracker, folder: Path) -> None:
    """Markers within 45 degrees across and 30 up, less each sitting's median offset."""
    dataset = headtrace.read_dataset(folder)
    markers_deg = as_yaw_pitch_roll_deg(dataset.rotations())[:, :2].round()
    is_down = (markers_deg[:, 1] == -60) & (np.abs(markers_deg[:, 0]) <= 30)
    down = read(tracker, [dataset.root / source for source in dataset.samples.sources[is_down]])
    print(f"Pointing'04, looking 60 degrees down: {shares(down).to_dict()}")
    rows = np.flatnonzero((np.abs(markers_deg) <= (45, 30)).all(axis=1))
    paths = [dataset.root / source for source in dataset.samples.sources[rows]]
    sittings = np.array([re.findall(r"\d{3}", path.name)[0] for path in paths])
    table, markers_deg = read(tracker, paths), markers_deg[rows]
    print(f"Pointing'04: {table[GAZE[0]].notna().sum()} of {len(table)} photos have a gaze")
    for name, columns in (("gaze", GAZE), ("head", HEAD)):
        offsets = table[columns] - markers_deg
        angles_deg = (table[columns] - offsets.groupby(sittings).transform("median")).to_numpy()
        errors_deg = gaze_error_deg(angles_deg, markers_deg)
        known = ~np.isnan(errors_deg)
        slopes = [np.polyfit(markers_deg[known, k], angles_deg[known, k], 1)[0] for k in (0, 1)]
        print(f"  {name}: {errors_deg[known].mean():.1f} deg, slopes {np.round(slopes, 2)}")


def renders(tracker: headtrace.Tracker, ict: Path, people: int = 50) -> None:
    """Whole faces about 150 px wide, through the detector and the landmarker."""
    rng, camera = np.random.default_rng(UNSEEN_SEED), Camera.from_focal_px(800, 256, 288)
    truths, images = [], []
    for number in range(people):
        person = draw_person(rng, load_head(ict) if number % 2 else load_head())
        for kind in ("plain", "plain", "hard", "reading", "squint", "closed"):
            head_deg = rng.uniform(-1, 1, 3) * (30, 20, 10)
            in_head_deg = rng.uniform(-1, 1, 2) * (25, 15)
            actions = {"eyeBlink": float(kind == "closed")}
            if kind == "reading":
                head_deg[1], in_head_deg[1] = rng.uniform(-20, 0), rng.uniform(-40, -28)
            elif kind == "squint":
                actions = {**EXPRESSIONS["smile"], "eyeSquint": 1, "cheekSquint": 0.7}
            figure = person.figure(actions, tuple(in_head_deg))
            if kind == "hard":
                figure = figure.wearing(
                    wardrobe.glasses(rng, figure.landmarks_mm / figure.size, False)
                )
            rotation = from_yaw_pitch_roll_deg(head_deg)
            lighting = draw_lighting(rng) if kind == "hard" else STUDIO
            placement = Placement(rotation, np.array([0, 0, 800]))
            images.append(render(figure, placement, camera, backdrop(256, 288), lighting).image)
            truths.append((kind, *angles_from_axes(rotation @ axes_from_angles(in_head_deg))))
    table, truth = read(tracker, images), pd.DataFrame(truths, columns=["kind", *GAZE])
    table = table.assign(
        gaze_error=gaze_error_deg(table[GAZE], truth[GAZE]),
        head_error=gaze_error_deg(table[HEAD], truth[GAZE]),
        has_gaze=table[GAZE[0]].notna(),
        closed=table["open"] < CLOSED,
    )
    columns = ["gaze_error", "head_error", "has_gaze", "open", "closed"]
    print("Rendered people; 'hard' has glasses and any light")
    print(table.groupby(truth["kind"])[columns].mean().round(2))


def shares(table: pd.DataFrame) -> pd.Series:
    table = table[table["found"]]
    closed, empty = table["open"] < CLOSED, table["open"].isna()
    values = len(table), table["open"].median(), closed.mean(), empty.mean()
    return pd.Series(values, ["faces", "median", "closed", "empty"]).round(3)


def states(tracker: headtrace.Tracker, folder: Path) -> None:
    names = ("eyes-closed", "smile", "no-smile")
    tables = {name: read(tracker, sorted((folder / name).iterdir())) for name in names}
    print(pd.DataFrame({name: shares(table) for name, table in tables.items()}).T)
    # Not all of these look into the lens, so this is an upper bound, and a median.
    posed = tables["smile"].dropna(subset=GAZE)
    posed = posed[gaze_error_deg(posed[HEAD], (0, 0)) < 15]
    gaze_deg, head_deg = (np.median(gaze_error_deg(posed[c], (0, 0))) for c in (GAZE, HEAD))
    print(
        f"{len(posed)} frontal smiles, from the lens: gaze {gaze_deg:.1f}, head {head_deg:.1f} deg"
    )
    print(f"  median gaze: {posed[GAZE].median().round(1).tolist()}")


def fairface(tracker: headtrace.Tracker, folder: Path) -> None:
    """The tenth that was not trained on. Few of these eyes are closed, in any group."""
    labels = pd.read_csv(folder / "labels.csv")
    labels = labels[is_held_out(labels.index.to_numpy())].reset_index()
    table = read(tracker, [folder / file for file in labels["file"]])
    table = table[table["yaw_deg"].abs() < 45]
    for column in ("race", "gender"):
        print(table.groupby(labels[column]).apply(shares))


def blinks(tracker: headtrace.Tracker, folder: Path) -> None:
    """Against OpenFace's, in each video that has a table of the same name."""
    for video in sorted((folder / "videos").iterdir()):
        if (table := folder / "openface" / f"{video.stem}.csv").exists():
            poses = headtrace.track(video, landmarker=tracker.landmarker)
            ours, theirs = (
                headtrace.analysis.detect_events(each)
                .query("event == 'blink'")["start_s"]
                .to_numpy()
                for each in (poses, headtrace.read_pose_table(table))
            )
            shared = (np.abs(ours[:, None] - theirs) < 0.25).any(axis=0).sum()
            print(f"{video.name}: {len(ours)} blinks; OpenFace {len(theirs)}; in common {shared}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in (pointing, renders, states, fairface, blinks)}
    for name in parts:
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--landmarker")
    arguments = parser.parse_args()
    tracker = headtrace.Tracker(arguments.landmarker, relative_to="sight-line", max_faces=1)
    for name, part in parts.items():
        if path := getattr(arguments, name):
            part(tracker, path)


if __name__ == "__main__":
    main()
