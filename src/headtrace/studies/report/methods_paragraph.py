"""A paragraph for a paper's methods section, which says what one analysis did."""

from headtrace.analysis.events import driver, expression, eyes, looks
from headtrace.analysis.gestures.one_way import ONE_WAY
from headtrace.analysis.recording import LEAST_QUALITY
from headtrace.analysis.road import ROAD_WITHIN_DEG
from headtrace.analysis.settings import Settings
from headtrace.studies.report.synchrony import synchrony_methods
from headtrace.studies.result import Analysis
from headtrace.tables.record import Record


def methods(analysis: Analysis, settings: Settings) -> str:
    trackers = " and ".join(dict.fromkeys(map(_tracker, analysis.record["inputs"])))
    detected, zero = _detected_kinds(analysis), _neutral(settings)
    sentences = [
        f"Head pose was estimated with {trackers} and analysed with headtrace "
        f"{analysis.record['headtrace']}. Rotations were expressed relative to {zero} "
        "and decomposed into yaw, pitch and roll, in that order. They were low-pass filtered "
        "without lag, on the frames' own timestamps, by a penalised spline that retains movement "
        f"up to {_kept(analysis, settings)}. Gaps longer than {settings.max_gap_s:g} s were not "
        "bridged, and single frames with an impossible acceleration were left out. "
        "RMS displacement was taken about the mean of each segment."
    ]
    if analysis.quality["repeated_frames"].any():
        sentences.append(
            "Frames that repeated the one before were left out, and freezes counted as gaps."
        )
    if analysis.quality["low_quality_frames"].any():
        sentences.append(f"Frames of a quality under {LEAST_QUALITY:g} were left out.")
    if detected & {"nod", "shake", "tilt", "turn"}:
        sentences.append(
            "Nods and shakes were detected by a temporal convolutional network trained on "
            "simulated head movement, and measured from the angles; turns and tilts also as "
            f"changes of yaw by {ONE_WAY['turn'][1]:g}° and of roll by {ONE_WAY['tilt'][1]:g}° "
            "or more."
        )
    if learned := analysis.record["gestures"]:
        sentences.append(
            f"A network trained on coded events (weights {learned['weights_sha256'][:8]}) was used "
            f"in place of any other method for: {', '.join(learned['labels'])}."
        )
    if "eyes_closed" in detected:
        sentences.append(
            f"The eyes counted as closed below {eyes.CLOSED_SHARE:.0%} of the person's usual "
            f"opening. Closures of {eyes.LONGEST_BLINK_S:g} s or more were told apart from blinks, "
            f"which were brief falls of the opening by at least {eyes.BLINK_DIP:.0%}, or by at "
            f"least {eyes.QUICK_BLINK_DIP:.0%} if over within {eyes.QUICK_BLINK_S:g} s."
        )
    elif "blink" in detected:
        sentences.append(
            f"Blinks were brief rises of OpenFace's AU45 to {eyes.BLINK_AU45:g} or more."
        )
    if len(analysis.synchrony):
        sentences.append(synchrony_methods(analysis, settings))
    if "speaking" in detected:
        is_heard = any(entry["sound"] for entry in analysis.record["inputs"])
        sentences.append(
            "Speaking was detected as the lips opening and closing at the pace of syllables"
            f"{', with a voice where the recording had sound' * is_heard}; all other time with "
            "visible lips counted as listening."
        )
    if detected & {"smile", "brow_raise"}:
        sentences.append(
            f"Smiles and raised brows were rises of their blendshapes by {expression.PEAK:.0%} of "
            "the way from the person's rest to 1."
        )
    if "look_at" in detected:
        sentences.append(
            f"A look was the gaze staying for {looks.LEAST_LOOK_S:g} s within a target's radius, "
            f"or within {looks.PERSON_RADIUS_DEG:g}° of the line to another head."
        )
    if coded := analysis.record["coded_kinds"]:
        sentences.append(f"Coded events took the place of detected ones for: {', '.join(coded)}.")
    if settings.driver:
        sentences.append(_driver(settings))
    return " ".join(sentences)


def _kept(analysis: Analysis, settings: Settings) -> str:
    kept_hz = analysis.quality["kept_hz"].dropna().tolist() or [settings.keep_hz]
    least, most = f"{min(kept_hz):.2g} Hz", f"{max(kept_hz):.2g} Hz"
    return most if least == most else f"{most}, or as little as {least} at lower frame rates"


def _detected_kinds(analysis: Analysis) -> set[str]:
    """Those that were looked for, less those that come from coders alone."""
    is_counted, events = analysis.summary.notna().any(), analysis.events
    only_coded = {*analysis.record["coded_kinds"]} - {*events["event"][events["coded"] == 0]}
    return {kind for kind in analysis.kinds if is_counted[f"{kind}_count"]} - only_coded


def _tracker(entry: Record) -> str:
    if not entry["headtrace"]:
        return entry["format"] or "[name the tracker: the table does not say]"
    parts = []
    for role in ("landmarker", "estimator"):
        if isinstance(method := entry[role], dict):
            digest = method.get("model_sha256")
            model = f", model {str(digest)[:8]}" if digest else ""
            parts.append(f"{role} {method.get('name')}{model}")
    return f"headtrace {entry['headtrace']}" + (f" ({'; '.join(parts)})" if parts else "")


def _neutral(settings: Settings) -> str:
    if not isinstance(settings.neutral, str):
        return "each person's median pose from {:g} to {:g} s".format(*settings.neutral)
    named = {"median": "each person's median pose", "camera": "the camera"}
    return named.get(settings.neutral, f"each person's median pose during “{settings.neutral}”")


def _driver(settings: Settings) -> str:
    road = "the neutral pose"
    if settings.road_deg is not None:
        road = "yaw {:g}°, pitch {:g}°".format(*settings.road_deg)
    elif settings.neutral in ("median", "camera"):
        road = f"the densest direction within {ROAD_WITHIN_DEG:g}° of the camera"
    yaw_deg, pitch_deg = settings.away_deg
    return (
        "The driver's gaze, or head direction where there was no gaze, counted as away from the "
        f"road ({road}) beyond {yaw_deg:g}° of yaw or {pitch_deg:g}° of pitch; so did the time in "
        f"which a head that had turned away was lost. Long glances lasted {driver.LONG_GLANCE_S:g} "
        f"s or more, and time sharing was {driver.SHARED_S:g} s of shorter glances within "
        f"{driver.SHARING_WINDOW_S:g} s, reset by {driver.SHARING_RESET_S:g} s on the road. "
        "PERCLOS was the share of the time with visible eyes in which the lids were at least "
        f"{1 - driver.PERCLOS_OPEN:.0%} closed, blinks included, and a yawn "
        f"was a wide-open mouth for {eyes.YAWN_S:g} s or more."
    )
