"""Who drives, where the road is, and how far from it the driver looks."""

from typing import NamedTuple

import numpy as np
import scipy

from headtrace.analysis.frames import Frames
from headtrace.analysis.movement.motion import Motion
from headtrace.analysis.recording import Recording
from headtrace.analysis.settings import Settings
from headtrace.arrays import Bools, Floats
from headtrace.errors import InputError
from headtrace.geometry.gaze import angles_from_axes, axes_from_angles, gaze_error_deg
from headtrace.geometry.rotations import as_yaw_pitch_roll_deg, from_yaw_pitch_roll_deg

ROAD_WITHIN_DEG = 45.0
"""Of the camera. A driver who sleeps against the window for most of a drive must not move it."""

_STRAY_SHARE = 0.1
_SPREAD_DEG = 4.0
_LONGEST_BLINK_S = 0.5
_GRID_DEG = np.moveaxis(np.indices((181, 181)), 0, -1) - 90.0


class View(NamedTuple):
    road_deg: Floats
    """Yaw and pitch, as in the pose table."""
    off_deg: Floats
    """For each frame, yaw and pitch from the road: of the gaze, or else of the head."""
    head_off_deg: Floats


def choose_driver(recording: Recording, settings: Settings) -> int | None:
    """The face that is named; else the largest, pictures and passers-by aside."""
    faces, named = recording.faces, settings.driver_face
    if not (settings.driver and faces):
        return None
    if named is not None:
        if isinstance(named, str) or named not in faces:
            ids = ", ".join(map(str, [*faces][:10]))
            cause = f"has no face {named} to be the driver, only {ids}"
            raise InputError(recording.source, cause)
        return named
    people = [i for i in faces if i not in (recording.pictures or ())] or [*faces]
    seen_s = {face_id: faces[face_id].duration_s.sum() for face_id in people}
    least_s = _STRAY_SHARE * max(seen_s.values())

    def rank(face_id: int) -> tuple[float, ...]:
        column = faces[face_id].column
        sizes = np.fmax(column("box_w"), column("box_h")), -column("z_mm")
        medians = (float(np.nanmedian(s)) if np.isfinite(s).any() else -np.inf for s in sizes)
        return *medians, seen_s[face_id]

    return max((face_id for face_id in people if seen_s[face_id] >= least_s), key=rank)


def driver_notes(face_id: int, faces: int, motion: Motion, settings: Settings) -> list[str]:
    notes, view = [], view_of(motion, settings)
    if faces > 1 and settings.driver_face is None:
        notes.append(f"Face {face_id} is taken for the driver; --driver-face names another.")
    is_away = (np.abs(view.off_deg) > settings.away_deg).any(axis=1)
    if (share := np.average(is_away, weights=motion.frames.duration_s)) > 0.5:
        notes.append(
            "The road is taken to be at yaw {:z.0f}°, pitch {:z.0f}°, ".format(*view.road_deg)
            + f"but the driver mostly looks elsewhere ({share:.0%} of the time seen). "
            "If that is not where the road is, give it with --road."
        )
    return notes


def gaze_of(frames: Frames) -> Floats:
    """(n, 2). It lasts through a blink, which would else cut a glance of the eyes in two."""
    gaze_deg = np.stack([frames.column("gaze_yaw_deg"), frames.column("gaze_pitch_deg")], axis=-1)
    known = np.flatnonzero(~np.isnan(gaze_deg).any(axis=1))
    times_s = np.r_[-np.inf, frames.time_s[known], np.inf]
    after = np.searchsorted(times_s, frames.time_s, "right")
    is_kept = times_s[after] - times_s[after - 1] <= _LONGEST_BLINK_S
    is_kept[known] = True
    return np.vstack([[np.nan, np.nan], gaze_deg[known]])[np.where(is_kept, after - 1, 0)]


def view_of(motion: Motion, settings: Settings) -> View:
    weights_s, gaze_deg = motion.frames.duration_s, gaze_of(motion.frames)
    angles_deg = as_yaw_pitch_roll_deg(motion.neutral @ motion.frame_rotations)
    head_deg, has_gaze = angles_deg[:, :2], ~np.isnan(gaze_deg[:, :1])

    def near(road_deg: Floats, directions_deg: Floats) -> Floats:
        """Heads and eyes that face one road differ by some degrees, so each gets its own zero."""
        is_near = np.all(np.abs(_GRID_DEG - road_deg) <= settings.away_deg, axis=-1)
        return _densest(directions_deg, weights_s, is_near, road_deg)

    if settings.road_deg is not None:
        road_deg = head_zero_deg = gaze_zero_deg = np.array(settings.road_deg, float)
    elif settings.neutral not in ("median", "camera"):
        road_deg = head_zero_deg = as_yaw_pitch_roll_deg(motion.neutral)[:2]
        gaze_zero_deg = near(road_deg, gaze_deg)
    else:
        is_ahead = gaze_error_deg(_GRID_DEG, (0, 0)) <= ROAD_WITHIN_DEG
        looks_deg = np.where(has_gaze, gaze_deg, head_deg)
        road_deg = _densest(looks_deg, weights_s, is_ahead, np.zeros(2))
        head_zero_deg, gaze_zero_deg = near(road_deg, head_deg), near(road_deg, gaze_deg)
    # The roll of a head that faces the road tells which way is up under a tilted camera.
    apart_deg = gaze_error_deg(head_deg, head_zero_deg)
    roll_deg = np.median(angles_deg[apart_deg <= apart_deg.min() + 2 * _SPREAD_DEG, 2])

    def off(directions_deg: Floats, zero_deg: Floats) -> Floats:
        road = from_yaw_pitch_roll_deg([*zero_deg, roll_deg])
        return angles_from_axes(axes_from_angles(directions_deg) @ road)

    head_off_deg = off(head_deg, head_zero_deg)
    return View(
        road_deg, np.where(has_gaze, off(gaze_deg, gaze_zero_deg), head_off_deg), head_off_deg
    )


def _densest(
    angles_deg: Floats, weights_s: Floats, is_allowed: Bools, default_deg: Floats
) -> Floats:
    """The highest peak of the directions' density in the allowed cells of the grid."""
    is_known = ~np.isnan(angles_deg[:, 0])
    angles_deg, edges_deg = angles_deg[is_known], np.arange(-90.5, 91)
    time_s = np.histogramdd(angles_deg, (edges_deg, edges_deg), weights=weights_s[is_known])[0]
    density = scipy.ndimage.gaussian_filter(time_s.astype(float), _SPREAD_DEG)
    peaks = density * (is_allowed & (density == scipy.ndimage.maximum_filter(density, 3)))
    if not peaks.any():
        return default_deg
    apart_deg = gaze_error_deg(angles_deg, _GRID_DEG.reshape(-1, 2)[peaks.argmax()])
    return np.median(angles_deg[apart_deg <= apart_deg.min() + 2 * _SPREAD_DEG], axis=0)
