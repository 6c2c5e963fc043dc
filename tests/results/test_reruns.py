"""What becomes of a table that is already there."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from runs import clip, edit, files_in, rows_in

import headtrace
from headtrace.files import OutputError
from headtrace.results.lock import locked
from headtrace.results.saved import SavedTable

TABLES = pytest.mark.parametrize("table", ["out/t.csv", "out/t.parquet"])


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip("study/a.mp4", 2)
    clip("study/b.mp4", 3)


def aside(table, mark="earlier-1"):
    return Path(table).with_stem(f"{Path(table).stem}.{mark}")


def counts(table):
    return {Path(s).name: n for s, n in rows_in(table)["source"].value_counts().items()}


@pytest.mark.parametrize(
    ("output", "table"), [("t.csv", "t.csv"), ("t.parquet", "t.parquet"), ("out", "out/a.csv")]
)
def test_an_edited_table_is_never_replaced_and_force_sets_it_aside(cli, output, table):
    assert cli("track", "study", "-o", output).code == 0
    edit(table, "my_note")  # as long as the word that it replaces
    edited = Path(table).read_bytes()
    assert cli("track", "study", "-o", output).code == 0
    code, _, err = cli("track", "study", "-o", output, "--fov", 70, "-q")
    assert (code, len(err.splitlines())) == (1, 1)
    assert "edited" in err and "--force" in err
    assert Path(table).read_bytes() == edited
    code, _, err = cli("track", "study", "-o", output, "--force", "-q")
    assert (code, str(aside(table)) in err) == (0, True)
    assert aside(table).read_bytes() == edited
    assert SavedTable(Path(table)).is_intact
    assert headtrace.track_to_files("study", output, force=True).set_aside == []


def test_a_parquet_table_saved_again_by_pandas_counts_as_edited():
    headtrace.track_to_files("study", "t.parquet")
    pd.read_parquet("t.parquet")[1:].to_parquet("t.parquet")
    assert len(headtrace.track_to_files("study", "t.parquet").failures) == 1
    assert len(rows_in("t.parquet")) == 4


def test_an_edit_made_during_the_run_stays():
    headtrace.track_to_files("study", "t.csv")
    summary = headtrace.track_to_files(
        "study", "t.csv", fov_deg=70, on_progress=lambda _: edit("t.csv", "mine")
    )
    assert "t.new-1.csv" in str(summary.failures[0])
    assert "mine" in {*rows_in("t.csv")["status"]}
    assert SavedTable(Path("t.new-1.csv")).is_intact


def test_a_table_with_no_hash_is_set_aside():
    headtrace.track_to_files("study", "t.csv")
    record = json.loads(Path("t.json").read_text()) | {"headtrace": "0.1.0"}
    del record["table_sha256"]
    Path("t.json").write_text(json.dumps(record))
    edit("t.csv", "my_note")
    assert headtrace.track_to_files("study", "t.csv").set_aside == [aside("t.csv")]
    assert headtrace.read_pose_table(aside("t.csv")).attrs == record
    assert "my_note" in {*rows_in(aside("t.csv"))["status"]}


def test_other_commands_set_an_edited_table_aside():
    headtrace.track_to_files("study", "t.csv")
    for _ in range(2):
        headtrace.pose_from_table("t.csv", "again.csv", estimator="builtin")
    assert not aside("again.csv").exists()
    edit("again.csv", "mine")
    headtrace.pose_from_table("t.csv", "again.csv", estimator="builtin")
    assert "mine" in {*rows_in(aside("again.csv"))["status"]}


@pytest.mark.parametrize(
    ("first", "second"),
    [("t.csv", "t.csv"), ("out", "out"), ("out", "out/a.csv"), ("out/in/a.csv", "out/../out/in")],
)
def test_a_second_run_is_refused_while_the_first_goes_on(first, second):
    refusals = []

    def run_second(_):
        with pytest.raises(OutputError, match="another run is writing") as refusal:
            headtrace.track_to_files("study", second)
        refusals.append(refusal)

    assert headtrace.track_to_files("study/a.mp4", first, on_progress=run_second).failures == []
    assert refusals


def test_an_analysis_is_locked_too_and_counts_no_table_that_was_set_aside():
    def run_second(*_):
        with pytest.raises(OutputError, match="another run is writing"):
            headtrace.analyze("out", "findings")

    headtrace.track_to_files("study/b.mp4", "out")
    edit("out/b.csv", "mine")
    headtrace.track_to_files("study/b.mp4", "out", force=True)
    analysis = headtrace.analyze("out", "findings", on_progress=run_second)
    assert len(analysis.record["inputs"]) == 1
    assert any("b.earlier-1.csv" in note for note in analysis.notes)


def test_runs_on_other_inputs_may_share_a_folder():
    def run_second(_):
        headtrace.track_to_files("study/b.mp4", "out")

    headtrace.track_to_files("study/a.mp4", "out", on_progress=run_second)
    assert sorted(os.listdir("out")) == ["a.csv", "a.json", "b.csv", "b.json"]  # noqa: PTH208


def test_a_run_in_a_folder_above_is_seen():
    with locked([Path("out/p01/a.csv")], Path("out")), pytest.raises(OutputError):
        headtrace.track_to_files("study/a.mp4", "out/p01")


@TABLES
def test_the_rows_of_an_archived_video_stay_in_the_table(cli, table):
    shutil.copy2("study/a.mp4", "study/twin.mp4")
    headtrace.track_to_files("study", table)
    Path("study/twin.mp4").rename("archived.mp4")
    code, _, err = cli("track", "study", "-o", table)
    assert (code, "twin.mp4" in err) == (0, True)
    clip("study/c.mp4", 4)
    assert headtrace.track_to_files("study", table).frames == 4
    assert counts(table) == {"a.mp4": 2, "b.mp4": 3, "c.mp4": 4, "twin.mp4": 2}
    assert headtrace.track_to_files("study", table, fov_deg=70).set_aside == [aside(table)]
    assert "twin.mp4" in counts(aside(table)).keys() - counts(table).keys()


def test_a_video_that_moves_within_the_study_is_counted_once():
    headtrace.track_to_files("study", "t.csv")
    Path("study/done").mkdir()
    shutil.copy("study/a.mp4", "study/done")
    Path("study/a.mp4").unlink()
    assert headtrace.track_to_files("study", "t.csv").set_aside == []
    Path("study/b.mp4").rename("study/c.mp4")
    headtrace.track_to_files("study", "t.csv")
    assert counts("t.csv") == {"a.mp4": 2, "c.mp4": 3}


def test_a_name_that_is_used_again_gets_no_rows_of_its_earlier_input():
    headtrace.track_to_files("study/a.mp4", "t.csv")
    Path("study/a.mp4").unlink()
    headtrace.track_to_files("study/b.mp4", "t.csv")
    assert (counts("t.csv"), counts(aside("t.csv"))) == ({"b.mp4": 3}, {"a.mp4": 2})


@pytest.mark.parametrize(("output", "table"), [("t.csv", "t.csv"), ("out", "out/a.csv")])
def test_another_recording_under_an_old_name_does_not_cost_the_old_rows(output, table):
    headtrace.track_to_files("study", output)
    Path("study/a.mp4").touch()
    assert headtrace.track_to_files("study", output).set_aside == []
    clip("study/a.mp4", 5)
    assert headtrace.track_to_files("study", output).set_aside == [aside(table)]
    assert (counts(table)["a.mp4"], counts(aside(table))["a.mp4"]) == (5, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_odd_names_get_a_table_or_one_line(cli):
    clip("cafe.mp4").rename(os.fsdecode(b"study/caf\xe9.mp4"))
    assert cli("track", "study", "-o", "t.parquet").code == 0
    clip(f"study/{'x' * 246}.mp4")
    code, _, err = cli("track", "study", "-o", "out", "-q")
    assert (code, len(err.splitlines()), Path("out/b.csv").exists()) == (1, 1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="has POSIX permissions")
def test_a_private_table_stays_private():
    headtrace.track_to_files("study", "t.csv")
    Path("t.csv").chmod(0o600)
    headtrace.track_to_files("study", "t.csv", force=True)
    assert Path("t.csv").stat().st_mode & 0o777 == 0o600


KILLED_RUN = """
import os, sys, headtrace
def stop(progress):
    if progress.frames > 5:
        os._exit(9)
headtrace.track_to_files("study", sys.argv[1], jobs=1, on_progress=stop)
"""


@TABLES
def test_after_a_kill_only_the_unfinished_videos_are_tracked(table):
    clip("study/c.mp4", 70)
    clip("study/d.mp4", 4)
    assert subprocess.run([sys.executable, "-c", KILLED_RUN, table], check=False).returncode == 9
    assert not Path(table).exists()
    assert headtrace.track_to_files("study", table).frames == 74
    assert counts(table) == {"a.mp4": 2, "b.mp4": 3, "c.mp4": 70, "d.mp4": 4}
    assert files_in("out") == files_in("out", "t.*")


def test_a_killed_runs_rows_do_not_stay_hidden_when_their_video_is_deleted():
    clip("study/c.mp4", 70)
    subprocess.run([sys.executable, "-c", KILLED_RUN, "out"], check=False)
    Path("study/c.mp4").unlink()
    headtrace.track_to_files("study", "out")
    assert files_in("out") == ["a.csv", "a.json", "b.csv", "b.json"]


@pytest.mark.parametrize("held", ["t.csv", "t.json", "t.parquet"])
def test_a_table_that_cannot_be_replaced_gets_a_new_one_beside_it(cli, monkeypatch, held):
    table = held.replace(".json", ".csv")
    headtrace.track_to_files("study/a.mp4", table)
    before, replace = Path(table).read_bytes(), Path.replace

    def as_windows_does(path, target):
        if Path(held) in (path, target):
            raise PermissionError(13, "Permission denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_windows_does)
        code, _, err = cli("track", "study", "-o", table, "-q")
    assert (code, len(err.splitlines()), str(aside(table, "new-1")) in err) == (1, 1, True)
    assert Path(table).read_bytes() == before
    assert counts(aside(table, "new-1")) == {"a.mp4": 2, "b.mp4": 3}
    assert SavedTable(Path(table)).is_intact and SavedTable(aside(table, "new-1")).is_intact
    assert not list(Path().glob(".*"))
    assert headtrace.track_to_files("study", table).frames == 0
    assert counts(table) == {"a.mp4": 2, "b.mp4": 3}
