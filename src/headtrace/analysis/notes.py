"""What a researcher should know about how the faces of a recording were analysed."""

from headtrace.analysis.events.driver import misses_closures
from headtrace.analysis.events.gestures import LEAST_KEPT_HZ
from headtrace.analysis.gestures.features import is_blank
from headtrace.analysis.recording import Recording
from headtrace.analysis.road import driver_notes
from headtrace.analysis.scene import Scene
from headtrace.analysis.settings import Settings
from headtrace.analysis.track import Track
from headtrace.text import listing

MAX_PAIRED_FACES = 6
_MOST_POOR = 0.25


def notes_on(scene: Scene, tracks: list[Track], settings: Settings) -> list[str]:
    recording, gestures = scene.recording, scene.gestures
    if not tracks:
        return _quality_notes(recording) or ["No face is seen."]

    def note(text: str, about: list[Track]) -> list[str]:
        return [f"{text}{f': face {_ids(about)}' * (len(about) < len(tracks))}."] * bool(about)

    keep_hz = min(track.motion.keep_hz for track in tracks)
    unzeroed = _ids([track for track in tracks if track.neutral_origin == "median"])
    notes = [
        *_quality_notes(recording),
        *note(
            "Repeated frames were left out, and freezes count as gaps",
            [t for t in tracks if t.sampling.frozen_s or t.sampling.repeats > len(t.frames) / 10],
        ),
        *note(
            f"At this frame rate, only movement up to {keep_hz:.2g} Hz is kept",
            [t for t in tracks if round(t.motion.keep_hz, 1) < round(settings.keep_hz, 1)],
        ),
        *note(
            f"Gestures need movement up to {LEAST_KEPT_HZ:g} Hz, and were not looked for",
            [track for track in tracks if track.motion.keep_hz < LEAST_KEPT_HZ],
        ),
    ]
    features = gestures.features if gestures else ()
    notes += note(
        "The gesture model learned from columns that this table lacks, and may do worse",
        [track for track in tracks if any(is_blank(name, track.frames) for name in features)],
    )
    for driver in (track for track in tracks if track.settings.driver):
        notes += driver_notes(driver.face_id, len(recording.low_quality), driver.motion, settings)
        if misses_closures(driver.frames):
            notes.append(
                "The driver's closed eyes mostly read as over 20% open, so perclos may be too "
                "low. See eyes_closed_s as well."
            )
    if pictures := [track for track in tracks if track.is_picture]:
        left_out = ", and left out of pairs and driver measures" * pictures[0].is_scenery
        notes += [f"Taken for a picture, as it never moves{left_out}: face {_ids(pictures)}."]
    if unzeroed and settings.neutral != "median":
        notes += [f"Not seen in the neutral interval, so zeroed at the median: face {unzeroed}."]
    if len(tracks) - len(pictures) > MAX_PAIRED_FACES:
        notes += [f"Only the {MAX_PAIRED_FACES} faces seen for longest are cross-correlated."]
    return notes


def _quality_notes(recording: Recording) -> list[str]:
    poor = [
        str(face_id)
        for face_id, left_out in recording.low_quality.items()
        if left_out > _MOST_POOR * (left_out + len(recording.faces.get(face_id, ())))
    ]
    note = (
        f"Over {_MOST_POOR:.0%} of the frames are of low quality, and count in no event or "
        f"measure: face {listing(poor)}. A face mask can do "
        "that. If the tracking looks right, drop the table's quality column."
    )
    return [note] * bool(poor)


def _ids(tracks: list[Track]) -> str:
    return ", ".join(str(track.face_id) for track in tracks)
