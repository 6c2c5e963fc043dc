"""Figures that go into the page, and each into an SVG file as well."""

import re
import textwrap
from typing import TYPE_CHECKING

from headtrace.reports.page import as_svg, inline
from headtrace.threads import ignoring_warnings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDER = "figures"

_UNWRITABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class Figures:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        """The text of each, by its name below the analysis's folder."""

    def add(self, name: str, figure: "Figure", description: str) -> str:
        """The figure as HTML."""
        stem = re.sub(r"[^\w-]+", "_", name)[:80]
        while (file := f"{FOLDER}/{stem}.svg") in self.files:
            stem += "_"
        # The viewer draws the text, so a letter that Matplotlib's font lacks does no harm.
        with ignoring_warnings():
            self.files[file] = as_svg(figure)
        return inline(self.files[file], description)


def short(text: object, width: int = 24, lines: int = 1) -> str:
    """A user's text, as it fits in a figure."""
    wrapped = textwrap.wrap(_UNWRITABLE.sub(" ", str(text)), width)
    return "\n".join(wrapped[:lines]) + "…" * (len(wrapped) > lines)
