"""The one reader of users' tables, which takes them as people and spreadsheets save them."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from headtrace.errors import InputError
from headtrace.files import AnyPath, check_input
from headtrace.media.discovery import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from headtrace.tables.csv_reader import TEXT_COLUMNS, Thin, read_csv_or_excel
from headtrace.tables.header import Recognise, plain_name
from headtrace.tables.numbers import as_numbers
from headtrace.tables.record import is_parquet

MAX_TABLE_BYTES = 4 << 30
_NUMBER_COLUMN = re.compile(
    r".*_(deg|s|px|mm)|(shape_)?[xyzXYZ]_\d+|box_[xywh]|pose_[tr][xyz]|eye_open_(left|right)"
    r"|mouth_open|frame|face_id|timestamp|confidence|success|gaze_(angle_[xy]|[01]_[xyz])|repeated"
)


def read_table(
    path: AnyPath,
    required: Collection[str] = (),
    skip: str = "",
    thin: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """Read a CSV, Excel or Parquet table that has the `required` columns.

    Column names come back in lower case with underscores for spaces, except OpenFace's `X_0`,
    `Y_0` and `Z_0`. Columns that our tables keep numbers in are numeric.
    Those that match the pattern `skip` are left out, and take no memory.
    `thin` is given the rows a part at a time, as they are read, and returns what to keep of them.
    """

    def thinned(part: pd.DataFrame, decimal: str) -> pd.DataFrame:
        return thin(_with_numbers(part, decimal, path)) if thin else part

    table, decimal = _read(
        path, lambda row: len({*map(plain_name, row)} & {*required}), skip, False, thinned
    )
    check_columns(table, required, path)
    return _with_numbers(table, decimal, path).reset_index(drop=True)


def _with_numbers(table: pd.DataFrame, decimal: str, path: AnyPath) -> pd.DataFrame:
    for name, dtype in table.dtypes.items():
        must_be_numbers = bool(_NUMBER_COLUMN.fullmatch(str(name)))
        if dtype.kind == "O" and (must_be_numbers or name not in TEXT_COLUMNS):
            table[name] = as_numbers(table[name], decimal, path, must_be_numbers)
    return table


def read_cells(path: AnyPath, recognise: Recognise) -> pd.DataFrame:
    """A table with its cells left as text, unless it is Parquet. The index is each row's line."""
    return _read(path, recognise, "", True, lambda part, _: part)[0]


def check_columns(table: pd.DataFrame, required: Collection[str], path: AnyPath) -> None:
    if missing := [name for name in required if name not in table]:
        found = ", ".join(table.columns[:8]) + (", ..." if len(table.columns) > 8 else "")
        raise InputError(path, f"has no column {', '.join(missing[:8])} (it has {found})")


def _read(
    path: AnyPath, recognise: Recognise, skip: str, as_text: bool, thin: Thin
) -> tuple[pd.DataFrame, str]:
    """The table, and its decimal mark."""
    if check_input(path) > MAX_TABLE_BYTES:
        raise InputError(path, f"a table may be at most {MAX_TABLE_BYTES >> 30} GB")
    if Path(path).suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES:
        raise InputError(path, "is a video or a photo, not a table; `headtrace track` makes one")
    if is_parquet(path):
        from headtrace.tables.parquet_reader import read_parquet  # PyArrow is slow to import

        return thin(read_parquet(path, skip, MAX_TABLE_BYTES), "."), "."
    return read_csv_or_excel(path, recognise, skip, as_text, thin)
