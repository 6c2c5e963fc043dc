"""Numbers as spreadsheets write them: decimal commas, grouped thousands, clock times."""

import re
from collections.abc import Iterable

import pandas as pd

from headtrace.errors import InputError
from headtrace.files import AnyPath

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-nan", "NULL", "null", "None", "-", "."]

_NUMBER = re.compile(r"[+\-\u2212]?[\d.,]*\d([eE][+-]?\d+)?", re.ASCII)
_EXPONENTIAL = r"[+-]?[0-9]+(?:\.[0-9]*)?[eE][+-]?[0-9]+"
_COULD_BE_THOUSANDS = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}([.,]\d{3})+")
_CLOCK = r"^(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)$"
_NOT_SECONDS = {
    r"\d+:\d+:\d+[:;]\d+": "ends in a count of frames, whose rate is not known",
    r"\d+ h \d+ min": "was taken by Excel for hours and minutes, as 1:02 is",
    r".*\d ?[ap]\.?m\.?": "is a time of day",
    r"\d+[-/.]\d\d?[-/.]\d+.*": "could be a date",
    r".*\d ?ms(ec)?": "is in milliseconds",
    r".*(:|[a-df-z]).*": "is not a time",
}


def looks_like_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def as_whole_numbers(column: pd.Series, path: AnyPath) -> pd.Series:
    known = column.dropna()
    if known.dtype.kind not in "fiu" or not ((known.abs() < 2**53) & (known % 1 == 0)).all():
        raise InputError(path, f"the column {column.name} must hold whole numbers")
    return column.astype("Int64")


def decimal_mark(cells: Iterable[str]) -> str:
    """A point or a comma, by the cells that leave no doubt; `1,234` counts only if none does."""
    certain: set[str] = set()
    ambiguous: set[str] = set()
    for cell in {*map(str.strip, cells)}:
        if looks_like_number(cell) and (marks := re.findall("[.,]", cell)):
            (ambiguous if _COULD_BE_THOUSANDS.fullmatch(cell) else certain).add(marks[-1])
    return "," if (certain or ambiguous) == {","} else "."


def as_numbers(column: pd.Series, decimal: str, path: AnyPath, is_required: bool) -> pd.Series:
    """A column of text as numbers. If it is not all numbers: as it was, or an error."""
    # A long table is read in parts, and some of them may have given numbers already.
    is_read = column.astype(object).map(type).isin([float, int])
    text = column.astype(str).str.strip().where(column.notna() & ~is_read)
    text = text.where(~text.isin(MISSING)).str.replace("\u2212", "-").str.removeprefix("'")
    grouping = "[, '\u00a0\u202f\u2019]" if decimal == "." else "[. '\u00a0\u202f\u2019]"
    grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+(?:[{decimal}]\d*)?"
    is_grouped = text.str.fullmatch(grouped, na=False)
    plain = text.mask(is_grouped, text.str.replace(grouping, "", regex=True))
    if decimal == ",":
        plain = plain.where(~plain.str.contains(".", regex=False, na=False)).str.replace(",", ".")
    if column.name == "success":
        plain = plain.str.lower().replace({"true": "1", "false": "0"})
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    failed = plain[numbers.isna() & plain.notna()].astype(str)  # pandas 2 fails on 1e999
    numbers = numbers.fillna(failed[failed.str.fullmatch(_EXPONENTIAL)].astype(float))
    unread = text[numbers.isna() & text.notna()]
    if unread.empty:
        return numbers.fillna(column[is_read].astype(float))
    if not is_required:
        return column.astype(str).where(column.notna())
    value = unread.iloc[0][:40]
    fault = "has the wrong decimal mark" if looks_like_number(value) else "is not a number"
    raise cell_error(unread, path, fault)


def as_seconds(column: pd.Series, decimal: str, path: AnyPath) -> pd.Series:
    """A column of text in which each time is seconds, m:ss or h:mm:ss, with any decimals."""
    fields = column.str.extract(_CLOCK, flags=re.ASCII).replace(",", ".", regex=True).astype(float)
    clock_s = (fields[0].fillna(0) * 3600 + fields[1] * 60 + fields[2]).round(9)
    rest = column.where(clock_s.isna() & ~column.isin(MISSING))
    rest = rest.str.replace(r"(?<=\d) ?s(ec)?$", "", regex=True)
    for form, fault in _NOT_SECONDS.items():
        if len(wrong := rest[rest.str.fullmatch(form, case=False, na=False)]):
            raise cell_error(wrong, path, f"{fault}; write 62.5, 1:02.5 or 0:01:02.5")
    return clock_s.fillna(as_numbers(rest, decimal, path, is_required=True))


def cell_error(wrong: pd.Series, path: AnyPath, fault: str) -> InputError:
    """An error that names the first of a column's `wrong` cells."""
    where, value = f"{wrong.index.name} {wrong.index[0]}", str(wrong.iloc[0])[:40]
    return InputError(path, f"{where}: {value!r} in column {wrong.name} {fault}")
