"""Runs with real worker processes, which die, and runs that are stopped or killed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from media_files import colour_chart, cut_in_half, write_video
from PIL import Image
from runs import Trap, clip, files_in

import headtrace
from headtrace.batch import dispatch
from headtrace.tables.record import read_record

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trap(tmp_path_factory, monkeypatch):
    trap = Trap(tmp_path_factory.mktemp("trap"))
    monkeypatch.syspath_prepend(trap.folder)
    return trap


def test_workers_give_the_same_table_and_a_dead_one_costs_its_file_alone(cli, trap):
    cut_in_half(clip("study/a.mp4", 200))
    clip("study/b.mp4", 70)
    clip("study/c.mp4")
    Path("study/bad.mp4").touch()
    here = cli("track", "study", "-o", "out/1.csv", "--jobs", 1, "-q")
    trap.set("progress/1")
    code, _, err = cli("track", "study", "-o", "out/2.csv", "--jobs", 2, "-q")
    death = "headtrace: study/b.mp4: the worker that was tracking it died"
    assert (code, sorted(err.splitlines())) == (1, sorted([*here.err.splitlines(), death]))
    assert set(pd.read_csv("out/2.csv")["source"]) == {"study/a.mp4", "study/c.mp4"}
    assert cli("track", "study", "-o", "out/2.csv", "-q") == here
    assert Path("out/1.csv").read_text() == Path("out/2.csv").read_text()
    assert sorted(path.name for path in Path("out").iterdir()) == files_in("out", "?.*")


def test_workers_take_over_a_slow_run_and_try_a_dead_ones_photos_again(trap, monkeypatch):
    monkeypatch.setattr(dispatch.Meter, "left_s", property(lambda meter: 60 * meter._frames))
    monkeypatch.setattr(dispatch, "_TRIAL_S", 0)
    monkeypatch.setattr("headtrace.workers.pool.core_count", lambda: 2)
    monkeypatch.setattr(dispatch.Dispatch, "_groups", lambda d: [[0], [1, 2]][0 not in d._todo :])
    monkeypatch.setattr(dispatch, "PHOTOS_AHEAD", 0)
    names = [f"{number}.png" for number in range(3)]
    for name in names:
        Image.fromarray(colour_chart()).save(name)
    trap.set("2.png")
    assert headtrace.track(names)["source"].tolist() == names
    assert trap.has_sprung


def long_video(name):
    write_video("piece.ts", [colour_chart()] * 100)
    Path(name).write_bytes(Path("piece.ts").read_bytes() * 200)


def test_ctrl_c_keeps_a_file_that_finished_before_its_turn(monkeypatch):
    def stop(worker, number):
        while not any(number == 0 for number, *_ in worker.progress()):
            time.sleep(0.01)
        raise KeyboardInterrupt

    long_video("a.mp4")
    monkeypatch.setattr(dispatch.Worker, "end_progress", stop)
    with pytest.raises(KeyboardInterrupt):
        headtrace.track_to_files(["a.mp4", clip("b.mp4")], "out/t.csv", jobs=2)
    assert files_in("out") == ["t.partial.csv", "t.partial.json"]
    assert [e["status"] for e in read_record("out/t.partial.csv")["inputs"]] == ["partial", "ok"]
    summary = headtrace.track_to_files([clip("a.mp4", 5), "b.mp4"], "out/t.csv")
    assert (summary.frames, len(pd.read_csv("out/t.csv"))) == (5, 8)


STOPPED_RUN = """
import os, sys, headtrace

def stop(progress):
    if os.path.exists("out/a.csv") and progress.frames > 3:
        os.killpg(0, int(sys.argv[1])) if sys.argv[2] == "all" else os.kill(os.getpid(), 9)

headtrace.track_to_files(["a.mp4", "b.mp4"], "out", jobs=int(sys.argv[3]), on_progress=stop)
"""


@pytest.mark.parametrize(
    ("number", "whom", "jobs"),
    [(signal.SIGINT, "all", 2), (9, "parent", 1), (9, "parent", 2)],
    ids=["ctrl-c", "killed", "killed beside workers"],
)
def test_a_run_that_ends_half_way_leaves_no_half_table_that_looks_whole(number, whom, jobs):
    clip("a.mp4", 3)
    headtrace.track_to_files(clip("b.mp4", 5), "out")
    earlier = Path("out/b.csv").read_bytes()
    long_video("b.mp4")

    # The workers hold the pipe too, so this returns only when the last of them has gone.
    command = [sys.executable, "-c", STOPPED_RUN, str(int(number)), whom, str(jobs)]
    done = subprocess.run(command, stderr=subprocess.PIPE, start_new_session=True, timeout=300)
    assert done.returncode == -number
    assert Path("out/b.csv").read_bytes() == earlier
    assert [name for name in files_in("out", "*.csv") if "partial" not in name] == [
        "a.csv",
        "b.csv",
    ]
    if number == signal.SIGINT:
        assert done.stderr.count(b"Traceback") == 1
        assert not [name for name in os.listdir("out") if name.startswith(".")]  # noqa: PTH208
        entry = read_record("out/b.partial.csv")["inputs"][0]
        assert entry["status"] == "partial"
        assert 0 < entry["frames"] == len(pd.read_csv("out/b.partial.csv")) < 20_000

    clip("b.mp4", 7)
    summary = headtrace.track_to_files(["a.mp4", "b.mp4"], "out")
    assert (summary.up_to_date, summary.frames) == ([Path("out/a.csv")], 7)
    assert files_in("out", "*partial*") == []
