"""Sharing a video's work among threads must change no result."""

import threading
from collections import Counter

import numpy as np
import pytest
from media_files import write_video
from pandas.testing import assert_frame_equal
from PIL import Image
from scenes import cut_out, scene

import headtrace
from headtrace.landmarkers import load_landmarker
from headtrace.threads import ThreadPool

FRAMES, JUMP = 40, 12


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Two heads that drift and roll, and once jump by a sixth of their size."""
    image = Image.fromarray(scene((cut_out(0, 90), 120, 135), (cut_out(1, 90), 330, 135)))
    shifts = [(0.5 * i + 15 * (i >= JUMP), 0) for i in range(FRAMES)]
    frames = [
        np.asarray(image.rotate(np.sin(i / 3), Image.Resampling.BICUBIC, translate=shift))
        for i, shift in enumerate(shifts)
    ]
    path = tmp_path_factory.mktemp("clips") / "a.mp4"
    return write_video(path, frames, times_s=np.arange(FRAMES) / 30)


class Watched:
    """A landmarker and a measure, neither of which says that it is thread-safe."""

    name, columns = "watched", ("order",)

    def __init__(self):
        self._inner = load_landmarker()
        self.scheme, self.threads = self._inner.scheme, set()
        self.searched, self.measured = [], []

    def find(self, picture, regions, thorough=False):
        self.threads.add(threading.current_thread())
        self.searched += [picture] * len(regions)
        return self._inner.find(picture, regions, thorough)

    def measure(self, picture, landmarks, cameras):
        self.threads.add(threading.current_thread())
        self.measured.append(picture)
        return np.full((len(cameras), 1), len(self.measured) - 1)


def use_helpers(count, monkeypatch):
    headtrace.threads.thread_pool()
    monkeypatch.setattr("headtrace.threads._LOCAL.pool", ThreadPool(count))


def test_the_table_does_not_depend_on_the_cores(clip, monkeypatch):
    use_helpers(0, monkeypatch)
    alone = headtrace.track(clip, expression=True)
    use_helpers(3, monkeypatch)
    assert_frame_equal(headtrace.track(clip, expression=True), alone, check_exact=True)


def test_a_file_gives_what_its_frames_give_one_at_a_time(clip):
    table, tracker = headtrace.track(clip, expression=True), headtrace.Tracker(expression=True)
    with headtrace.Video(clip) as video:
        live = headtrace.Faces.concatenate([tracker.update(f.picture, f.time_s) for f in video])
    assert len(table) == len(live) == 2 * FRAMES
    table = table.sort_values(["frame", "box_x"])
    live = live[np.lexsort((live.boxes_px[:, 0], np.arange(2 * FRAMES) // 2))]
    assert table["yaw_deg"].to_numpy() == pytest.approx(live.yaw_deg, abs=0.002)
    for name in live.measurements.dtype.names:
        expected = pytest.approx(live.measurements[name], abs=0.006, nan_ok=True)
        assert table[name].to_numpy(float, na_value=np.nan) == expected, name


def test_a_face_is_measured_again_only_where_it_has_jumped_off_its_crop(clip):
    watched = Watched()
    headtrace.track(clip, landmarker=watched, measures=[watched])
    passes = Counter(map(id, watched.searched))
    counts = [passes[id(picture)] for picture in watched.measured]
    assert counts[JUMP] == 4 and set(counts[1:JUMP] + counts[JUMP + 4 :]) == {2}


def test_methods_that_are_not_thread_safe_stay_on_the_callers_thread(clip, monkeypatch):
    use_helpers(3, monkeypatch)
    watched = Watched()
    table = headtrace.track(clip, landmarker=watched, measures=[watched])
    assert watched.threads == {threading.current_thread()}
    assert table["order"].tolist() == table["frame"].tolist()
