"""The loudness of a video's sound, in the band of the voice."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from headtrace.arrays import Floats
from headtrace.errors import InputError
from headtrace.files import AnyPath

RATE_HZ = 25
SILENT_DB = -90.0

_SAMPLES_HZ = 8000
_STEP = _SAMPLES_HZ // RATE_HZ
_VOICE_HZ = (200, 3400)


class Loudness(NamedTuple):
    time_s: Floats
    level_db: Floats
    """Below full scale, `RATE_HZ` times a second."""


def read_loudness(path: AnyPath, delay_s: float) -> Loudness | None:
    """Times count from the first picture, which is shown `delay_s` after the file starts.

    None if the file has no sound, or only a blank or unreadable one.
    """
    import av.filter  # slow to import, and large

    from headtrace.media.video.container import open_container

    times_s, levels_db = [], []
    try:
        with open_container(path) as container:
            if not isinstance(stream := container.streams.best("audio"), av.AudioStream):
                return None
            zero_s = (container.start_time or 0) / av.time_base + delay_s
            graph = av.filter.Graph()
            graph.link_nodes(
                graph.add_abuffer(template=stream),
                # Filling holes in the sound keeps it in step with the pictures.
                graph.add("aresample", f"{_SAMPLES_HZ}:async=1"),
                graph.add("aformat", "sample_fmts=flt:channel_layouts=mono"),
                graph.add("asetnsamples", f"n={_STEP * RATE_HZ}:p=0"),
                graph.add("abuffersink"),
            ).configure()
            for frame in _filtered(graph, container.decode(stream)):
                levels_db.append(level_db := _level_db(frame.to_ndarray()[0]))
                times_s.append((frame.time or 0) + (np.arange(len(level_db)) + 0.5) / RATE_HZ)
    except (av.FFmpegError, InputError, ValueError):
        return None
    if not levels_db or not ((level_db := np.concatenate(levels_db)) > SILENT_DB).any():
        return None
    return Loudness(np.maximum.accumulate(np.concatenate(times_s)) - zero_s, level_db)


def _filtered(graph: Any, frames: Iterable[Any]) -> Iterator[Any]:
    for frame in chain(frames, [None]):
        graph.push(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                yield graph.pull()


def _level_db(samples: Floats) -> Floats:
    steps = np.nan_to_num(samples[: len(samples) // _STEP * _STEP]).reshape(-1, _STEP)
    low, high = (hz // RATE_HZ for hz in _VOICE_HZ)
    spectrum = np.fft.rfft(steps * np.hanning(_STEP))[:, low:high]
    power = (np.abs(spectrum).astype(float) ** 2).sum(axis=1) * 16 / (3 * _STEP**2)
    return 10 * np.log10(power.clip(10 ** (SILENT_DB / 10)))
