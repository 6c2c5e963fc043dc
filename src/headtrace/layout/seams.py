"""Seams: the edges of a picture that was pasted into a frame, and the rectangles that they close.

An edge in a scene is bent by the lens, a little askew, or hidden in part. A seam is a step between
the same two columns, or rows, of pixels all along its length, and nothing carries on across it.
"""

import numpy as np

from headtrace.arrays import Bools, Bytes, Floats, Ints, compiled, inlined
from headtrace.layout.scan import SCAN_LINES

MARGIN = 3
"""Pixels that a step needs on either side."""
MIN_STEP = 3
"""Grey levels."""
FAINT, FAIR, _FRAME_EDGE = 0.45, 0.65, 2.0
"""Grades of `evidence`."""

_CANDIDATES = 8
_PER_SEAM, _FLAT_BONUS = 0.02, 0.35
_MIN_LINES = 8
_MIN_SUPPORT = 0.1
_CORNER = 0.04
"""The share of a side, at each end, that a rounded corner may take."""
_FLAT = 4
"""Grey levels by which compression and noise may move a flat colour."""
_MAX_CORRELATION = 0.6


@compiled
def find_steps(lines: Bytes) -> Bools:
    """Where brightness changes more from the pixel before than it does nearby."""
    steps = np.zeros(lines.shape, np.bool_)
    changes = np.empty(lines.shape[1] - 1, np.int16)
    for i in range(len(lines)):
        line, out = lines[i], steps[i, MARGIN:]
        for x in range(len(changes)):
            changes[x] = abs(np.int16(line[x + 1]) - np.int16(line[x]))
        for x in range(len(changes) - 4):
            # Rescaling spreads a step over two changes, and a thin gutter has another close by.
            change, beside = changes[x + 2], max(changes[x + 1], changes[x + 3])
            nearby = min(changes[x], changes[x + 4])
            out[x] = (change >= MIN_STEP + 2 * nearby) & (4 * change >= 3 * beside)
    return steps


@inlined
def lines_between(start: float, stop: float, length: int) -> tuple[int, int]:
    """The range of the scan lines that cross a side, clear of its corners."""
    corner = _CORNER * (stop - start)
    first = int(np.ceil((start + corner) * SCAN_LINES / length - 0.5))
    last = int(np.floor((stop - corner) * SCAN_LINES / length - 0.5))
    return max(first, 0), min(last + 1, SCAN_LINES)


def closed_rectangles(
    lines: list[Bytes], steps: list[Bools], face: list[float]
) -> tuple[Ints, Floats]:
    """Those around a face (x, y, side): their left, top, right and bottom, and their strengths."""
    size, side = [axis.shape[1] for axis in lines], face[2]
    places = [
        _candidates(
            steps[a], face[a], side, lines_between(centre - side, centre + side, size[1 - a])
        )
        for a, centre in enumerate(face[1::-1])
    ]
    edges = [places[a][end] for end in (0, 1) for a in (0, 1)]
    tables = [
        _evidence_table(
            lines[i % 2], steps[i % 2], edges[i], i < 2, *places[1 - i % 2], size[1 - i % 2]
        )
        for i in range(4)
    ]
    return _close(tuple(edges), tuple(tables))


@compiled
def _close(places: tuple[Ints, ...], tables: tuple[Floats, ...]) -> tuple[Ints, Floats]:
    """A rectangle is as strong as its two weakest seams, of which only one may be faint."""
    (lefts, tops, rights, bottoms), (left, top, right, bottom) = places, tables
    most = len(lefts) * len(tops) * len(rights) * len(bottoms)
    edges, strengths, count = np.empty((most, 4), np.int64), np.empty(most), 0
    for i, j, k, m in np.ndindex(len(lefts), len(tops), len(rights), len(bottoms)):
        weakest, second, seams = _FRAME_EDGE, _FRAME_EDGE, 0
        for value in left[i, j, m], top[j, i, k], right[k, j, m], bottom[m, i, k]:
            side = float(value)
            weakest, second = min(weakest, side), min(second, max(weakest, side))
            seams += side < _FRAME_EDGE
        if seams and weakest >= FAINT and second >= FAIR:
            for n, edge in enumerate((lefts[i], tops[j], rights[k], bottoms[m])):
                edges[count, n] = edge
            strengths[count] = (2 * weakest + (second if seams > 1 else weakest)) / 3
            strengths[count] += _PER_SEAM * seams
            count += 1
    return edges[:count], strengths[:count]


@compiled
def _candidates(
    steps: Bools, centre: float, side: float, band: tuple[int, int]
) -> tuple[Ints, Ints]:
    """Before and after a face: the frame's edge, and the places where most lines have a step."""
    length = steps.shape[1]
    level, overall = np.zeros(length, np.uint8), np.zeros(length, np.uint8)
    for i in range(SCAN_LINES):
        line, is_level = steps[i], band[0] <= i < band[1]
        for x in range(length):
            overall[x] += line[x]
            level[x] += line[x] & is_level
    # The second term finds a seam that a dark shirt hides just under the face.
    support = np.empty(length)
    for x in range(length):
        support[x] = level[x] / max(band[1] - band[0], 1) + overall[x] / SCAN_LINES
    before = _strongest(support, 0, min(int(centre - side / 4), length), 0)
    return before, _strongest(support, max(int(centre + side / 4), 0), length, length)


@compiled
def _strongest(support: Floats, start: int, stop: int, frame_edge: int) -> Ints:
    places = np.full(_CANDIDATES + 1, frame_edge)
    for count in range(1, _CANDIDATES + 1):
        best = 0.35
        for x in range(start, stop):
            if support[x] > best:
                best, places[count] = support[x], x
        if places[count] == frame_edge:
            return places[:count]
        support[places[count]] = 0
    return places


@compiled
def _evidence_table(
    lines: Bytes, steps: Bools, places: Ints, is_start: bool, starts: Ints, stops: Ints, length: int
) -> Floats:
    """For each place, from each start to each stop."""
    table = np.full((len(places), len(starts), len(stops)), _FRAME_EDGE)
    spans = np.empty((len(starts), len(stops), 2), np.int64)
    for j in range(len(starts)):
        for k in range(len(stops)):
            spans[j, k, 0], spans[j, k, 1] = lines_between(
                float(starts[j]), float(stops[k]), length
            )
    for i in range(1, len(places)):
        _weigh_spans(lines, steps, places[i], is_start, spans, table[i])
    return table


def evidence(lines: Bytes, steps: Bools, at: int, is_start: bool) -> float:
    """That a picture starts, or stops, here: the share of the lines that have a step.

    It is more if what lies beyond is flat: a dark room shows few steps against a dark gutter.
    """
    result = np.empty((1, 1))
    _weigh_spans(lines, steps, at, is_start, np.array([[[0, len(lines)]]]), result)
    return float(result[0, 0])


@compiled
def _weigh_spans(
    lines: Bytes, steps: Bools, at: int, is_start: bool, spans: Ints, results: Floats
) -> None:
    """The `evidence` of each span of lines, from sums over all the lines before each."""
    # There are at most 128 lines, so a byte can count those that are darker than each level.
    sums, darker = np.zeros((len(lines) + 1, 4)), np.zeros((len(lines) + 1, 257), np.uint8)
    for i in range(len(lines)):
        last = max(i - 1, 0)
        before = float(lines[i, at - 2]) - float(lines[last, at - 2])
        after = float(lines[i, at + 1]) - float(lines[last, at + 1])
        sums[i + 1, 0], sums[i + 1, 1] = sums[i, 0] + steps[i, at], sums[i, 1] + before * after
        sums[i + 1, 2], sums[i + 1, 3] = sums[i, 2] + before**2, sums[i, 3] + after**2
        beyond, earlier, counts = lines[i, at - 2 if is_start else at + 1], darker[i], darker[i + 1]
        for level in range(257):
            counts[level] = earlier[level] + (beyond < level)
    for j in range(spans.shape[0]):
        for k in range(spans.shape[1]):
            first, end = spans[j, k, 0], spans[j, k, 1]
            results[j, k], count = 0, end - first
            if count < _MIN_LINES:
                continue
            support, median = (sums[end, 0] - sums[first, 0]) / count, 0
            for bit in range(7, -1, -1):
                level = median + (1 << bit)
                median = (
                    level if 2 * (darker[end, level] - darker[first, level]) < count else median
                )
            low, high = max(median - _FLAT, 0), min(median + _FLAT + 1, 256)
            flat = darker[end, high] - darker[first, high] - (darker[end, low] - darker[first, low])
            flatness = min(max((flat / count - 0.65) / 0.2, 0.0), 1.0)
            if support < _MIN_SUPPORT or support + _FLAT_BONUS * flatness < FAINT:
                continue
            # The changes along the two sides agree across the edge of a shadow or a JPEG block.
            both = sums[end, 1] - sums[first + 1, 1] + 1e-9
            squares = sums[end, 2] - sums[first + 1, 2] + 1e-9
            squares *= sums[end, 3] - sums[first + 1, 3] + 1e-9
            if both / np.sqrt(squares) < _MAX_CORRELATION:
                results[j, k] = support + _FLAT_BONUS * flatness
            else:  # the scene carries on, unless a seam's own ringing is all that there is
                is_ringing = support >= FAIR and flatness == 1
                results[j, k] = support + _FLAT_BONUS if is_ringing else support / 2


@compiled
def flat_share(values: Bytes) -> float:
    """The share of the values that are one colour, if that is most of them: near the median."""
    counts = np.zeros(256, np.int32)
    for value in values:
        counts[value] += 1
    median, below = 0, counts[0]
    while 2 * below < len(values):
        median += 1
        below += counts[median]
    return float(counts[max(median - _FLAT, 0) : median + _FLAT + 1].sum() / max(len(values), 1))
