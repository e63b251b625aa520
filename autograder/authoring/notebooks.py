"""Notebooks that work alone, as on Colab: one for each assignment, and one for each lab."""

import base64
import mimetypes
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.answers.stamps import is_untouched, stamped
from autograder.authoring.handout import student_files
from autograder.authoring.kit import kit_requirements
from autograder.authoring.labs import KERNEL, lab_notebook
from autograder.authoring.leaks import require_no_leak
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.labs import STANDALONE_INTRO
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.markdown import with_smaller_headings
from autograder.errors import KitError
from autograder.files import read_text, write_whole, zipped
from autograder.student.places import UNPACKED_PREFIX

INTRO = """\
Run the next cell first. Write each answer in its cell, run that cell, and then run the self-check
below it.{hint} Hand in this notebook. Only imports,
definitions and constants are graded. The last definition of an exercise's function counts, with
your helpers as they are at its self-check, so cells below that are free for experiments."""
_UNPACK = """\
# Unpacks the given code and the public checks, so that this notebook works alone.
from __future__ import annotations  # as in grading, an annotation is never evaluated

import base64, importlib.util, io, subprocess, sys, tempfile, zipfile

_folder = tempfile.mkdtemp(prefix="{prefix}")
_kit = "{kit}"
zipfile.ZipFile(io.BytesIO(base64.b64decode(_kit))).extractall(_folder)
sys.path.insert(0, _folder)
_chardet = importlib.util.find_spec("chardet")
# Colab's chardet may be too old.
if not (_chardet and hasattr(importlib.import_module("chardet"), "EncodingEra")):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "{chardet}"], check=True)
    for _name in list(sys.modules):
        if _name.startswith("chardet"):
            del sys.modules[_name]
from selfcheck import check_cells as check, hint, validate"""


def unpacking_cell(files: dict[str, bytes]) -> Any:
    kit = base64.b64encode(
        zipped({k: v for k, v in files.items() if not k.endswith(".png")})
    ).decode()
    [chardet] = kit_requirements(["chardet"])
    cell = new_code_cell(_UNPACK.format(kit=kit, prefix=UNPACKED_PREFIX, chardet=chardet))
    cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")
    return cell


def problem_cell(exercise: Exercise, where: str) -> Any:
    """`where` is what the page should call the answer's file."""
    page = with_smaller_headings(read_text(exercise.page))
    for name, path in exercise.pictures().items():  # Colab shows no attachments
        kind, data = mimetypes.guess_type(name)[0], base64.b64encode(path.read_bytes()).decode()
        page = page.replace(f"]({name})", f"](data:{kind};base64,{data})")
    return new_markdown_cell(page.replace(f"`{exercise.name}.py`", where))


def write_notebooks(course: Course, only: Sequence[str], out: Path) -> list[Path]:
    exercises = course.select(only)
    planned = {
        name: _assignment(course, name, own) for name, own in by_assignment(exercises).items()
    }
    for lab in {**course.labs_completed_by(exercises), **course.select_labs(only)}:
        planned[LAB_PREFIX + lab] = _lab(course, lab)
    files = {}
    for name, cells in planned.items():
        notebook = new_notebook(cells=list(cells), metadata={"kernelspec": KERNEL})
        files[out / f"{name}.ipynb"] = stamped(notebook)
    require_no_leak(course, {str(path): data for path, data in files.items()})
    for path in files:
        if path.exists() and not is_untouched(path.read_bytes()):
            raise KitError(f"{path} would be lost. Move it, or name a new folder with --out.")
    for path, data in files.items():
        write_whole(path, data)
    return list(files)


def _setup_cell(course: Course, exercises: Sequence[Exercise]) -> Any:
    require_no_leak(course, files := student_files(course, exercises))
    return unpacking_cell(files)


def hint_sentence(exercises: Sequence[Exercise]) -> str:
    first = next((exercise.name for exercise in exercises if exercise.hints.is_file()), "")
    return first and f' For a hint, run `hint("{first}", 1)`, then 2 for more.'


def _assignment(course: Course, name: str, exercises: Sequence[Exercise]) -> Iterator[Any]:
    intro = INTRO.format(hint=hint_sentence(exercises))
    yield new_markdown_cell(f"# {course.settings.title}: {name}\n\n{intro}")
    yield _setup_cell(course, exercises)
    for exercise in exercises:
        yield problem_cell(exercise, "the cell below")
        yield new_code_cell(exercise.checks.stub.rstrip())
        yield new_code_cell(f'check("{exercise.name}")')


def _lab(course: Course, name: str) -> Iterator[Any]:
    needs = course.select_labs()[name]
    title, *rest = lab_notebook(course, name).cells
    yield from (title, new_markdown_cell(STANDALONE_INTRO.format(needs=", ".join(needs))))
    yield _setup_cell(course, course.select(needs) if needs else [])
    yield from (new_code_cell("# Paste your answers here, unless you have uploaded them."), *rest)
