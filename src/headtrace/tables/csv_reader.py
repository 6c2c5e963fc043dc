"""Parsing delimited text, or an Excel sheet, whatever its separator and decimal mark."""

import csv
import io
import locale
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO

import pandas as pd

from headtrace.errors import InputError
from headtrace.files import AnyPath
from headtrace.tables.header import (
    Header,
    Recognise,
    check_cell_count,
    column_names,
    find_header,
    first_lines,
)
from headtrace.tables.numbers import MISSING, decimal_mark
from headtrace.tables.workbook import is_workbook, read_sheets
from headtrace.tables.writer import MARK_ON_FORMULA
from headtrace.text import encoding_of

TEXT_COLUMNS = ("source", "status", "subject", "expression", "label", "segment", "event")
"""Names stay as they are written: subject `007` is not the number 7."""

Thin = Callable[[pd.DataFrame, str], pd.DataFrame]
"""From some rows and their decimal mark, to what is kept of them."""

_SNIFFED_BYTES = 1 << 21
_FEW_CELLS, _CELLS_AT_ONCE = 20_000_000, 1_000_000
_FEW_COLUMNS = 50
_CODE_PAGES = (
    *("cp1251", "cp1253", "cp1256", "cp932", "cp949", "gb18030", "big5hkscs"),
    # A few words do not tell these from Windows-1252, so they count only where Excel saves them.
    *{locale.getencoding()} & {"cp874", "cp1250", "cp1254", "cp1255", "cp1257"},
)


def read_csv_or_excel(
    path: AnyPath, recognise: Recognise, skip: str, as_text: bool, thin: Thin
) -> tuple[pd.DataFrame, str]:
    """The table, and its decimal mark."""
    try:
        with _open_sheet(path, recognise) if is_workbook(path) else _open_text(path) as file:
            header = find_header(path, first_lines(file), recognise)
            names = column_names(path, header.cells)
            texts = names if as_text else TEXT_COLUMNS
            decimal = decimal_mark(
                cell
                for row in header.rows_below
                for name, cell in zip(names, row, strict=False)
                if name not in texts
            )
            _check_lines(path, file, len(names))
            file.seek(0)
            for _ in range(header.line):
                file.readline()
            # pandas only warns where it drops cells.
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                parts = pd.read_csv(
                    file,
                    sep=header.separator,
                    names=[*names, ""],  # room for a separator at the end of each line
                    index_col=False,
                    decimal="." if header.separator == "," else decimal,
                    dtype=dict.fromkeys(texts, object),
                    na_values={n: [""] if n in texts else MISSING for n in [*names, ""]},
                    keep_default_na=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    low_memory=False,
                    chunksize=_CELLS_AT_ONCE // len(names),
                )
                wanted = [name for name in names if not re.fullmatch(skip, name)]
                table = pd.concat([thin(_cleaned(path, p, header, wanted), decimal) for p in parts])
    except UnicodeError as error:
        cause = "is not text in any one encoding; save it as CSV UTF-8, or as .xlsx"
        raise InputError(path, cause) from error
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        cause = "a row has more cells than the header, or a quote is not closed"
        if where := re.search(r"(?:line|row) (\d+)", str(error)):
            cause += f", near line {int(where[1]) + header.line}"
        raise InputError(path, cause) from error
    spare = [name for name in table.filter(regex="^unnamed_") if table[name].isna().all()]
    return table.drop(columns=spare), decimal


def _cleaned(path: AnyPath, part: pd.DataFrame, header: Header, wanted: list[str]) -> pd.DataFrame:
    """Without empty rows, the headers of joined files, or spaces around text."""
    part.index = pd.Index(part.index + header.line + 1, name="line")
    if (line := part.pop("").first_valid_index()) is not None:
        raise InputError(path, f"line {line!s} has more cells than the header")
    for name in part.columns[[dtype.kind == "O" for dtype in part.dtypes]]:
        part[name] = _plain_text(part[name])
    cells = [cell.strip() for cell in header.cells[:2]]
    if (is_doubtful := part.iloc[:, 0].isna() | (part.iloc[:, 0] == cells[0])).any():
        doubtful = part[is_doubtful]
        is_spare = doubtful.isna().all(axis=1) | (doubtful.iloc[:, :2] == cells).all(axis=1)
        part = part.drop(index=doubtful.index[is_spare])
    kept = part.reindex(columns=wanted)
    # Each column is a block of its own, and pandas is slow with many. A copy joins them.
    return kept.copy() if len(wanted) > _FEW_COLUMNS else kept


def _plain_text(column: pd.Series) -> pd.Series:
    """A long column has few distinct cells, so each is cleaned once."""
    codes, distinct = column.factorize()
    text = pd.Series(distinct.astype(str)).str.strip()
    text = text.where(text != "").str.replace(MARK_ON_FORMULA, r"\1", regex=True)
    return text.reindex(codes).set_axis(column.index)


def _open_text(path: AnyPath) -> IO[str]:
    with Path(path).open("rb") as file:
        head = file.read(_SNIFFED_BYTES) + file.readline(1 << 20)  # ends on a whole character
    return Path(path).open(encoding=encoding_of(head, _CODE_PAGES))


def _open_sheet(path: AnyPath, recognise: Recognise) -> IO[str]:
    """The sheet that holds the table; a workbook often has others, with notes or totals."""
    sheets = {name: io.StringIO(text) for name, text in read_sheets(path).items()}
    names = [
        name
        for name, sheet in sheets.items()
        if any(recognise(row) > 1 for row in csv.reader(first_lines(sheet)))
    ] or list(sheets)
    if len(names) > 1:
        cause = f"the table could be on the sheet {names[0]!r} or on {names[1]!r}"
        raise InputError(path, f"{cause}; put it all on one sheet, and hide or remove the others")
    return sheets[names[0]] if names else io.StringIO()


def _check_lines(path: AnyPath, file: IO[str], columns: int) -> None:
    """Every line takes the memory of a whole row, however short it is."""
    size_bytes = file.seek(0, io.SEEK_END)
    file.seek(0)
    if size_bytes * columns > _FEW_CELLS:
        cells = columns * sum(text.count("\n") for text in iter(lambda: file.read(1 << 20), ""))
        check_cell_count(path, cells)
        if cells > max(_FEW_CELLS, 4 * size_bytes):
            raise InputError(path, "most of its lines are empty, or far shorter than the header")
