"""Turning a user's file into text, and their names into a message."""

from collections.abc import Collection

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def encoding_of(data: bytes, more: Collection[str] = ()) -> str:
    """Unicode, Windows-1252 or one of `more`. ASCII counts as UTF-8, as more text may follow."""
    if data.isascii() and b"\0" not in data:  # UTF-16 has zeros
        return "utf-8"
    import chardet  # slow to import

    candidates = (*_UNICODE, "cp1252", *more)
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=candidates)["encoding"]
    return found if found and found != "ascii" else "utf-8"


def listing(names: list[str]) -> str:
    """The first few, for a message."""
    return ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)
