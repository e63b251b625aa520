"""python -m bench [PART ...]: student, small, class, large, search, quiz, marking or tuning."""

import os
import sys
import tempfile
from pathlib import Path

from autograder.course.layout import Course
from bench import grading, marking, quiz, search, student

PARTS = ("student", "small", "class", "large", "search", "quiz", "marking")

parts = set(sys.argv[1:] or PARTS)
if not parts <= {*PARTS, "tuning"}:
    raise SystemExit(__doc__)
# nbgrader looks for `alembic` and its kernel on PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
course = Course.find(Path(__file__).parent)
with tempfile.TemporaryDirectory() as scratch:
    if "student" in parts:
        student.run(course, Path(scratch))
    if "small" in parts:
        grading.run_small(course, Path(scratch))
    if parts & {"class", "large"}:
        grading.run(course, Path(scratch), "large" in parts)
    if "search" in parts:
        search.run(course, Path(scratch))
    if "quiz" in parts:
        quiz.run(course)
    if parts & {"marking", "tuning"}:
        marking.run(course, Path(scratch), "tuning" if "tuning" in parts else "unseen")
