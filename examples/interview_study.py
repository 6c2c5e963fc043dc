"""Do people move and nod more during some questions than during others?

    python examples/interview_study.py VIDEOS QUESTIONS.csv RESULTS

QUESTIONS.csv has a row for each question in each video: source, label, start_s, end_s.
"""

import sys
from pathlib import Path

import headtrace

videos, questions, results = map(Path, sys.argv[1:])

# A second run tracks only the videos that are new.
tracked = headtrace.track_to_files(videos, results / "poses", max_faces=1)
for failure in tracked.failures:
    print(failure, file=sys.stderr)

study = headtrace.analyze(results / "poses", results, segments=questions).study
answers = study[(study["segment"] != "all") & (study["coverage"] >= 0.8)]

measures = ["rotation_rms_deg", "rotation_velocity_rms_deg_s", "nod_per_min"]
print(answers.groupby("segment")[measures].mean().round(1).to_string())
