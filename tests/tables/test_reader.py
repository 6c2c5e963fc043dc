from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headtrace.errors import InputError
from headtrace.tables import csv_reader, reader
from headtrace.tables.pose_reader import read_pose_table
from headtrace.tables.reader import read_table

CLEAN = "source,subject,time_s,yaw_deg\na.mp4,007,0.125,-1.5\nNA,007,1234.5,\n"
SEMICOLONS = "source;subject;time_s;yaw_deg\na.mp4;007;0,125;-1,5\nNA;007;1234,5;\n"
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AGAIN = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.replace("0.125", '"0,125"')
    .replace("-1.5", '"-1,5"')
    .replace("1234.5", '"1234,5"'),
    "grouped thousands": SEMICOLONS.replace("1234,5", "1.234,5"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": f"{HEADER.upper()}\n{BODY}",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": f"Head study, wave 2\nExported,2024,,\n\n{CLEAN}",
    "separator hint": f"sep=;\n{SEMICOLONS}",
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "words for gaps": CLEAN.replace("1234.5,", "1234.5,#N/A").replace("-", "\u2212"),
    "joined files": CLEAN.replace("NA,", f"{HEADER}\nNA,"),
}


@pytest.fixture
def table_of(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize("cells_at_once", [6, 1000])
@pytest.mark.parametrize("variant", SAVED_AGAIN)
def test_a_table_reads_the_same_however_it_was_saved(table_of, monkeypatch, variant, cells_at_once):
    monkeypatch.setattr(csv_reader, "_CELLS_AT_ONCE", cells_at_once)
    expected = {"source": ["a.mp4", "NA"], "subject": ["007", "007"]}
    expected |= {"time_s": [0.125, 1234.5], "yaw_deg": [-1.5, np.nan]}
    pd.testing.assert_frame_equal(table_of(SAVED_AGAIN[variant]), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("x_0, X_0, Z_0", ["x_0", "X_0", "Z_0"]),
        ("confidence, X_0, Z_0", ["confidence", "X_0", "Z_0"]),
        ("Frame, X_0, Y_0", ["frame", "x_0", "y_0"]),
    ],
)
def test_letter_case_counts_only_where_openface_makes_it(table_of, header, names):
    assert list(table_of(f"{header}\n1, 2, 3\n")) == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Title\n{CLEAN}b.mp4,1,2,left\n", "line 5: 'left' in column yaw_deg is not a number"),
        (CLEAN.replace("-1.5", "-1,5"), "line 2 has more cells than the header"),
        (CLEAN.replace("-1.5", "-1,5,6,7"), "more cells than the header"),
        (CLEAN.replace("-1.5", '"-1,5"'), "line 2: '-1,5' .* wrong decimal mark"),
        (CLEAN.replace("time_s", "Yaw_deg"), "more than one column named yaw_deg"),
        (CLEAN.replace("yaw_deg", "yaw"), r"no column yaw_deg \(it has source,"),
        ("1,2\n3,4\n", "no header"),
        (bytes(range(256)), "not text"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(table_of, text, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        table_of(text, required=["yaw_deg"])


def test_a_video_in_place_of_its_table_is_sent_to_track(tmp_path):
    (video := tmp_path / "a.MP4").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=r"a\.MP4: is a video.*headtrace track"):
        read_pose_table(video)


def test_a_table_past_the_limit_is_refused(table_of, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="at most"):
        table_of(CLEAN)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*',;\t\n\n" -.10\0', "source", "yaw_deg", "x_0", "True"])))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("".join(pieces))
    with suppress(InputError):
        table = read_table(path)
        assert "yaw_deg" not in table or table["yaw_deg"].dtype.kind in "fi"


def test_openface_rows_become_ours_and_failed_ones_lose_their_numbers(tmp_path):
    (tmp_path / "of.csv").write_text(
        "frame, timestamp, confidence, success, pose_Rx, pose_Ry, pose_Rz\n"
        "1, 0.0, 0.98, 1, -0.2618, 0, 0\n2, 0.04, 0.1, 0, 0.5, 0.5, 0.5\n"
    )
    table = read_pose_table(tmp_path / "of.csv")
    assert table[["frame", "time_s", "status"]].values.tolist() == [
        [0, 0, "ok"],
        [1, 0.04, "no_face"],
    ]
    assert table["pitch_deg"].tolist() == pytest.approx([15, np.nan], abs=0.01, nan_ok=True)


def test_a_row_of_totals_is_not_taken_for_a_pose(tmp_path):
    rows = ["source,status,yaw_deg,pitch_deg,roll_deg", *["a.mp4,ok,1,2,3"] * 2, "Total,,2,4,6"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="data row 3 has no status"):
        read_pose_table(tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_landmarks_can_be_left_out(tmp_path, name):
    table = pd.DataFrame(1.0, [0], ["yaw_deg", "pitch_deg", "roll_deg", "x_0", "shape_z_9", "x_mm"])
    (table.to_csv if name == "t.csv" else table.to_parquet)(tmp_path / name, index=False)
    whole, lean = read_pose_table(tmp_path / name), read_pose_table(tmp_path / name, False)
    pd.testing.assert_frame_equal(lean, whole.drop(columns=["x_0", "shape_z_9"]))


def test_grouped_thousands_late_in_a_long_table_leave_the_earlier_numbers_alone(table_of):
    table = table_of("frame;time_s\n" + "0;0,5\n1;1,125\n" * 200_000 + "2;1.234,5\n")
    assert table["time_s"].unique().tolist() == [0.5, 1.125, 1234.5]


@pytest.mark.parametrize("label", ["x|<|<", "a;b;c", "a\tb\tc"])
@pytest.mark.parametrize("rows", [1, 3])
def test_another_separator_within_a_cell_stays_text(tmp_path, label, rows):
    (tmp_path / "t.csv").write_text("label,start_s\n" + f"{label},1\n" * rows)
    table = read_table(tmp_path / "t.csv")
    assert table.to_dict("list") == {"label": [label] * rows, "start_s": [1] * rows}
