"""The report of a study, and its figures."""

import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from motions import lost, poses, restless, times
from scipy import stats

from headtrace import analyze
from headtrace.studies import measuring
from headtrace.studies.report.measures import mean_and_interval

T = times(40, 10)
GROUP = "<b>$x$ 患者"


def recording(number, size=1.0, noise_deg=0.05):
    """The host leads, and has id 0 and id 1 in turn."""
    host, guest = restless(T, number), size * restless(T - 0.5, number)
    faces = enumerate([host, guest][:: -1 if number % 2 else 1])
    return pd.concat(poses(T, yaw, 0, 0, noise_deg, f"r{number}.mp4", i) for i, yaw in faces)


def test_a_study_opens_with_what_to_check_and_names_the_role_that_leads(tmp_path):
    stray = poses(T[:8], source="r0.mp4", face_id=9)
    tables = [pd.concat([recording(0), stray]), recording(1, size=6), recording(2, noise_deg=0.5)]
    tables += [lost(recording(3), 0, 12)]
    rows = [(f"r{n}", i, f"p{n}{i}", ("host", "guest")[(n + i) % 2]) for n, i in np.ndindex(4, 2)]
    people = pd.DataFrame(rows, columns=["source", "face_id", "person", "role"]).assign(group=GROUP)
    files = analyze(tables, tmp_path, people=people).files
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    _, first, *_ = page.split("<h2>")
    found = {part[:6]: re.findall(r"<li>(\w+)", part) for part in first.split("<h3>")[1:]}
    del found["Notes "]
    assert first.startswith("What to check")
    assert found == {
        "Seen f": ["p30", "p31"],
        "Low qu": ["p20", "p21"],
        "Stray ": ["face9"],
        "Outlie": ["p10"],
    }
    assert "Led by guest</th><th>Led by host" in page and "<td>4</td><td>0</td><td>4</td>" in page
    assert GROUP not in page and html.escape(GROUP) in page
    figures = {path.stem: ElementTree.parse(path) for path in files if path.suffix == ".svg"}
    assert len(figures) == page.count('class="plot"') and "synchrony" in figures
    texts = [text.strip() for text in figures["rotation_rms_deg"].getroot().itertext()]
    assert f"{GROUP} (8)" in texts


@pytest.mark.parametrize(("seconds", "is_tested"), [(7, False), (12, True)])
def test_the_report_says_when_synchrony_has_no_test(tmp_path, seconds, is_tested):
    analyze(recording(0).query("time_s < @seconds"), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("go by p" in page, "could not be tested" in page) == (is_tested, not is_tested)


def test_the_methods_name_the_lowest_frequency_that_any_face_kept(tmp_path):
    rates = {"a": 30, "b": 14.4, "c": 14, "d": 12, "e": 10}
    tables = [poses(times(3, fps), noise_deg=0.1, source=name) for name, fps in rates.items()]
    notes = analyze(tables, tmp_path).notes
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "up to 6.5 Hz, or as little as 4.5 Hz" in page
    assert [note[0] for note in notes if "Hz is kept" in note] == ["c", "d", "e"]


def test_the_interval_is_students():
    values = np.array([1.0, 2, 4, 8])
    mean, half = mean_and_interval(values)
    assert (mean - half, mean + half) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_a_worker_gives_the_same_results_in_the_same_order(monkeypatch):
    tables = [recording(number) for number in range(4)]
    tables.insert(3, lost(recording(9), 0, 6))
    options = {"neutral": (0, 5), "skip_failures": True}
    alone = analyze(tables, **options)
    monkeypatch.setattr(measuring, "FRAMES_BEFORE_WORKER", 2 * len(T) + 1)
    monkeypatch.setattr(measuring, "core_count", lambda: 2)
    sent = []
    submit = measuring.LocalPool.submit
    monkeypatch.setattr(
        measuring.LocalPool, "submit", lambda *given: sent.append(submit(*given)) or sent[-1]
    )
    shared = analyze(tables, **options)
    assert len(sent) >= 2 and all(future.result() for future in sent)
    assert list(map(str, shared.failures)) == list(map(str, alone.failures)) != []
    assert shared.notes == alone.notes
    for name in ("summary", "study", "events", "synchrony", "synchrony_study"):
        pd.testing.assert_frame_equal(getattr(shared, name), getattr(alone, name))
