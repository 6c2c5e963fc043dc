"""The shell of every report: one self-contained HTML file."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
"""Okabe and Ito's, which stay apart for colour-blind readers."""

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_PLOT_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "headtrace",
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e4e4e4",
    "figure.constrained_layout.use": True,
}


def page(title: str, parts: Iterable[str], script: str = "") -> str:
    """`title` is text; `parts` are HTML, in which the caller has escaped all that users wrote."""
    style = files("headtrace.reports").joinpath("page.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<link rel="icon" href="data:,">',
            f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<main>",
            element("h1", title),
            *parts,
            "</main>",
            *([f"<script>\n{script}</script>"] if script else []),
            "</body>\n</html>\n",
        ]
    )


def report_page(title: str, parts: Iterable[str], record: object) -> str:
    """A `page` that ends with the record of its run."""
    details = folded_record("Versions, models and settings", record)
    return page(title, [*parts, element("h2", "How this was made"), details])


def element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>"


def bullets(texts: Iterable[object]) -> str:
    return f"<ul>{''.join(element('li', text) for text in texts)}</ul>"


def folded(title: str, html: str) -> str:
    return f"<details>{element('summary', title)}{html}</details>"


def folded_record(title: str, record: object) -> str:
    text = json.dumps(record, indent=1, default=str, ensure_ascii=False)
    return folded(title, element("pre", text))


def table(cells: pd.DataFrame) -> str:
    """Cells as they are given: format the numbers first."""
    rows: list[tuple[str, Iterable[object]]]
    rows = [("th", cells.columns), *(("td", row) for row in cells.itertuples(index=False))]
    lines = (f"<tr>{''.join(element(tag, cell) for cell in row)}</tr>" for tag, row in rows)
    return f'<div class="scrolls"><table>{"".join(lines)}</table></div>'


@contextmanager
def plotting(width_in: float, height_in: float) -> Iterator["Figure"]:
    """A figure in the reports' style. Draw it, and call `svg`, inside the block."""
    import matplotlib as mpl  # slow to import, and one recording's report has no plot
    from matplotlib.figure import Figure

    with mpl.rc_context(_PLOT_STYLE):
        yield Figure(figsize=(width_in, height_in))


def svg(figure: "Figure", description: str) -> str:
    return inline(as_svg(figure), description)


def as_svg(figure: "Figure") -> str:
    """The text of a file."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return "<svg" + text.getvalue().partition("<svg")[2]


def inline(drawing: str, description: str) -> str:
    label = escape(description)
    return f'<div class="plot" role="img" aria-label="{label}">{drawing}</div>'
