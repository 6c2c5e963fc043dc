"""The tables on which `command_speed.py` times the commands.

The imports are in the functions, which `made` runs in another process.
"""

from pathlib import Path

FPS = 30
CONDITIONS = ("warm-up", "agree", "disagree", "agree")


def write_tracked(path: Path, clip: Path, rows: int) -> None:
    """The clip's rows, with all the landmark columns, over and over."""
    import numpy as np

    import headtrace
    from headtrace.tables.writer import write_table

    table, frame = headtrace.track(clip, landmarks=True), np.arange(rows)
    table = table.iloc[frame % len(table)].assign(frame=frame, time_s=(frame / FPS).round(6))
    write_table(table, path)


def write_labels(path: Path, photos: Path) -> None:
    """The angles are made up: only the time counts."""
    lines = (f"{photos.name}/{p.name},{int(p.stem) % 40},0,0\n" for p in sorted(photos.iterdir()))
    path.write_text("source,yaw_deg,pitch_deg,roll_deg\n" + "".join(lines))


def write_renders(folder: Path) -> None:
    import headtrace

    headtrace.synth_sylahp(partial := folder.with_suffix(".partial"), subjects=6, expressions=1)
    partial.rename(folder)


def write_landmarks(path: Path, renders: Path, rows: int) -> None:
    """The renders' angles and points, the points with a pixel of noise."""
    import numpy as np
    import pandas as pd

    from headtrace.tables.writer import write_table

    truth = pd.read_csv(renders / "truth.csv").sample(rows, replace=True, random_state=0)
    points_px = truth.filter(regex=r"^[xy]_\d+$")
    points_px = (points_px + np.random.default_rng(0).normal(size=points_px.shape)).round(2)
    labels = truth[["subject", "yaw_deg", "pitch_deg", "roll_deg"]]
    write_table(dict(labels.items()) | dict(points_px.items()), path)


def write_motion(path: Path, frames: int) -> None:
    import numpy as np
    from scripted_motion import ANGLES, draw_script

    motion = draw_script(np.random.default_rng(0), frames / FPS + 5, FPS).motion
    motion[["time_s", *ANGLES]].head(frames).to_csv(path, index=False)


def write_study(folder: Path, recordings: int, minutes: int) -> None:
    """Conversations in `poses/`, with their people, their segments, and two coders' events."""
    import numpy as np
    import pandas as pd

    partial, names = folder.with_suffix(".partial"), [f"pair{n:03}" for n in range(recordings)]
    events = pd.concat(
        _write_conversation(partial / "poses" / f"{name}.csv", minutes, seed)
        for seed, name in enumerate(names)
    )
    events.to_csv(partial / "coder-a.csv", index=False)
    events[["start_s", "end_s"]] += np.random.default_rng(0).normal(0, 0.1, (len(events), 1))
    events.sample(frac=0.9, random_state=0).to_csv(partial / "coder-b.csv", index=False)
    edges_s = np.linspace(0, minutes * 60, len(CONDITIONS) + 1)
    segments = pd.DataFrame({"label": CONDITIONS, "start_s": edges_s[:-1], "end_s": edges_s[1:]})
    segments.to_csv(partial / "segments.csv", index=False)
    rows = [
        (name, seat, f"{name}-{seat}", ("control", "patient")[number % 2])
        for number, name in enumerate(names)
        for seat in ("left", "right")
    ]
    people = pd.DataFrame(rows, columns=["source", "face_id", "person", "group"])
    people.to_csv(partial / "people.csv", index=False)
    partial.rename(folder)


def _write_conversation(path: Path, minutes: int, seed: int):
    """Two people who face each other, with the columns that `track` writes. Gives their events."""
    import numpy as np
    import pandas as pd
    from scripted_motion import ANGLES, draw_script

    from headtrace.tables.pose_table import POSE_COLUMNS
    from headtrace.tables.writer import write_table

    rng, frame, parts, events = np.random.default_rng(seed), np.arange(minutes * 60 * FPS), [], []
    for face_id, side in enumerate((-1, 1)):
        who = {"source": f"{path.stem}.mp4", "face_id": face_id}
        script = draw_script(rng, min(minutes, 10) * 60, FPS)  # a longer one is slow to draw
        motion = script.motion.iloc[frame % len(script.motion)]
        part = pd.DataFrame(rng.normal(200, 1, (len(frame), len(POSE_COLUMNS))), None, POSE_COLUMNS)
        part[ANGLES] = motion[ANGLES].to_numpy() + rng.normal(0, 0.25, (len(frame), 3))
        part["x_mm"] = 400 * side - 1.6 * part["yaw_deg"]  # a head turns about its neck
        part["y_mm"] = -1.6 * part["pitch_deg"]
        part["yaw_deg"] += 60 * side
        part["eye_open_left"] = part["eye_open_right"] = 1 - motion["blink"].to_numpy()
        part = part.assign(gaze_yaw_deg=part["yaw_deg"] * 1.3, gaze_pitch_deg=part["pitch_deg"])
        part = part.assign(z_mm=1500.0, box_x=600.0 + 400 * side, error_deg=5.0)
        part = part.assign(mouth_open=0.4 * motion["speech"].to_numpy()).round(3)
        part = part.assign(**who, frame=frame, time_s=(frame / FPS).round(6), status="ok")
        lost = rng.integers(len(frame), size=(2 * minutes, 1)) + np.arange(20)
        parts.append(part.assign(quality=0.95, repeated=0)[~np.isin(frame, lost)])
        events.append(script.gestures[["event", "start_s", "end_s"]].assign(**who))
    write_table(pd.concat(parts).sort_values("frame", kind="stable"), path)
    return pd.concat(events)
