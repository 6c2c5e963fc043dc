import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from motions import lost, poses, times, wave
from rustling.elan import ELAN
from rustling.textgrid import TextGrid

from headtrace import InputError, analyze
from headtrace.tables.reader import read_table

T = times(8)
TABLE = poses(T, yaw=wave(T, 14, 2, 5, 3), pitch=wave(T, 8, 3, 1, 3), noise_deg=0.1).round(6)


@pytest.fixture
def run(tmp_path, cli, monkeypatch):
    """Analyses a table, saved as poses.csv, into the folder out."""
    monkeypatch.chdir(tmp_path)

    def run(table, *options):
        table.to_csv("poses.csv", index=False)
        return cli("analyze", "poses.csv", "-o", "out", *options)

    return run


def eaf_tiers(path):
    (tiers,) = ELAN.from_files([str(path)]).tiers()
    return {
        name: [(a.start_time, a.end_time, a.value) for a in t.annotations]
        for name, t in tiers.items()
    }


def textgrid_tiers(path):
    (tiers,) = TextGrid.from_files([str(path)]).tiers()
    return {
        tier.name: [
            (round(i.xmin * 1000), round(i.xmax * 1000), i.text) for i in tier.intervals if i.text
        ]
        for tier in tiers
    }


def test_the_files_agree_with_python_and_with_independent_readers(run, tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"video")
    assert run(TABLE)[:2] == (0, "")
    expected = analyze(TABLE)
    for name in ("summary", "events"):
        written = read_table(f"out/{name}.csv").select_dtypes("number")
        np.testing.assert_array_equal(
            written, getattr(expected, name)[written.columns].astype(float)
        )
    nod, shake = (
        (round(e.start_s * 1000), round(e.end_s * 1000), e.event)
        for e in expected.events.itertuples()
    )
    tiers = {"face0_nod": [nod], "face0_shake": [shake], "face0_tilt": [], "face0_turn": []}
    assert eaf_tiers("out/events.eaf") == textgrid_tiers("out/events.TextGrid") == tiers
    assert 'RELATIVE_MEDIA_URL="../a.mp4"' in (tmp_path / "out/events.eaf").read_text()
    assert json.loads((tmp_path / "out/analysis.json").read_text())["settings"]["keep_hz"] == 6.5


def test_a_study_goes_on_past_a_bad_table_and_keeps_namesakes_apart(cli, tmp_path):
    for name in ("p1", "p2"):
        (tmp_path / name).mkdir()
        TABLE.assign(source='=1+1 "被试" <b>\x01.mp4').to_csv(
            tmp_path / name / "a.csv", index=False
        )
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    (tmp_path / "segments.csv").write_text("Source;Label;Start;End\np2/a;yes;0,5;2,5\n")
    for _ in range(2):  # the second run must not take the first one's results for poses
        code, _, err = cli(
            "analyze", tmp_path, "-o", tmp_path / "out", "--segments", tmp_path / "segments.csv"
        )
        assert code == 1
        assert err.count("headtrace: ") == 1 and "bad.csv: has no column" in err
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary["source"].nunique() == 2 and summary["source"].str.startswith("'=").all()
    assert summary["segment"].tolist() == ["all", "all", "yes"]
    assert summary["shake_count"].tolist() == [1, 1, 0]
    tiers = eaf_tiers(tmp_path / "out/events.eaf")
    assert len(tiers) == 8 and all("被试" in name for name in tiers)
    assert [*tiers.values()] == [*textgrid_tiers(tmp_path / "out/events.TextGrid").values()]
    assert [len(eaf_tiers(path)) for path in tmp_path.glob("out/recordings/*.eaf")] == [4, 4]


def test_an_edited_result_is_kept_and_a_stale_one_goes(run, tmp_path):
    assert run(TABLE, "--angles").code == run(TABLE).code == 0
    assert not (tmp_path / "out/angles.csv").exists()
    eaf = tmp_path / "out/events.eaf"
    eaf.write_text(edited := eaf.read_text().replace(">nod<", ">agrees<"))
    code, _, err = run(TABLE)
    assert code == 2 and "events.eaf has been edited" in err
    assert eaf.read_text() == edited
    assert run(TABLE, "--force").code == 0 and eaf.read_text() != edited


def test_an_input_is_never_replaced(cli, tmp_path):
    TABLE.to_csv(tmp_path / "summary.csv", index=False)
    code, _, err = cli("analyze", tmp_path / "summary.csv", "-o", tmp_path, "--force")
    assert code == 2 and "is an input" in err


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE[:0], "has no rows"),
        (TABLE.assign(time_s=np.nan, source=[f"{i}.jpg" for i in TABLE["frame"]]), "only stills"),
        (TABLE.drop(columns="time_s"), "no time_s"),
        (TABLE.assign(time_s=1), "same time_s"),
        (TABLE.assign(time_s=T * 1e9), "in seconds?"),
        (pd.concat([TABLE, TABLE.assign(yaw_deg=30)]), "240 rows repeat a time_s"),
    ],
)
def test_a_table_that_cannot_be_analysed_gets_one_line(run, tmp_path, table, cause):
    code, _, err = run(table)
    assert code == 1 and err.count("\n") == 1
    assert "poses.csv" in err and cause in err
    assert not (tmp_path / "out").exists()


def test_a_video_with_no_face_has_no_coverage_and_no_measures(run):
    code, _, err = run(lost(TABLE, 0, 8), "--driver")
    assert code == 0 and "No face is seen" in err
    (row,) = pd.read_csv("out/summary.csv").to_dict("records")
    known = {name: value for name, value in row.items() if pd.notna(value)}
    assert known == {"source": "a.mp4", "segment": "all", "start_s": 0, "end_s": 8, "coverage": 0}
    assert pd.read_csv("out/events.csv").empty
    assert eaf_tiers("out/events.eaf") == textgrid_tiers("out/events.TextGrid") == {"events": []}


def test_unsorted_and_doubled_rows_and_stills_beside_them_change_nothing():
    still = TABLE[:1].assign(source="b.jpg", time_s=np.nan)
    messy = analyze(pd.concat([TABLE, TABLE[50:150], still]).sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(messy.summary, analyze(TABLE).summary)
    pd.testing.assert_frame_equal(messy.events, analyze(TABLE).events)
    assert [note.rsplit(": ", 1)[1] for note in messy.notes] == ["100.", "1."]


@pytest.mark.parametrize(
    "options",
    [
        "--neutral 5:1",
        "--neutral a:b",
        "--neutral rest",
        "--keep-hz 0",
        "--max-gap nan",
        "--road 1,2",
        "--driver --away 5",
        "--pair",
    ],
)
def test_a_wrong_option_exits_with_2(run, options):
    code, _, err = run(TABLE, *options.split())
    assert code == 2 and err.count("\n") == 1


ANGLE = st.floats(-180, 180) | st.just(np.nan)
STEP_S = st.sampled_from([0, 1e-6, 0.001, 1 / 30, 1 / 30, 0.2, 3, -1])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60)
@given(st.lists(st.tuples(STEP_S, st.integers(0, 1), ANGLE, ANGLE), min_size=1, max_size=40))
def test_any_table_gives_sane_results_or_a_message(tmp_path_factory, rows):
    steps_s, face_ids, yaw, pitch = np.array(rows).T
    table = poses(np.cumsum(steps_s), yaw, pitch, eye_open_left=pitch / 90).assign(face_id=face_ids)
    try:
        result = analyze(table, tmp_path_factory.mktemp("out"), driver=True)
    except InputError:
        return
    assert result.summary["coverage"].between(0, 1).all()
    assert (result.events["duration_s"] >= 0).all()
    assert not np.isinf(result.summary.select_dtypes("float")).any(axis=None)


def test_half_a_table_beside_the_whole_one_does_not_count_its_recording_twice(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    TABLE[:60].to_csv(tmp_path / "a.partial.csv", index=False)
    TABLE[:60].assign(source="b.mp4").to_csv(tmp_path / "b.partial.csv", index=False)
    assert analyze(tmp_path).quality["frames"].tolist() == [len(TABLE), 60]


def test_one_recording_is_reported_without_loading_numba_or_matplotlib(tmp_path):
    TABLE.to_csv(tmp_path / "poses.csv", index=False)
    script = """
import sys, headtrace, headtrace.media.video.container
headtrace.analyze("poses.csv", "out")
print(*{"numba", "matplotlib"} & {*sys.modules})
"""
    assert not subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
