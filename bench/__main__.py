"""python -m bench [PART ...], where the parts are student, class, large and search."""

import os
import sys
import tempfile
from pathlib import Path

from autograder.course.layout import Course
from bench import grading, search, student

PARTS = ("student", "class", "large", "search")

parts = set(sys.argv[1:] or PARTS)
if not parts <= set(PARTS):
    raise SystemExit(__doc__)
# nbgrader looks for `alembic` and its kernel on PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
course = Course.find(Path(__file__).parent)
with tempfile.TemporaryDirectory() as scratch:
    if "student" in parts:
        student.run(course, Path(scratch))
    if parts & {"class", "large"}:
        grading.run(course, Path(scratch), "large" in parts)
    if "search" in parts:
        search.run(course, Path(scratch))
