"""A course of one quick exercise and one lab, and work to hand in for it."""

import shutil

import nbformat

from autograder.authoring.labs import lab_notebook
from autograder.course.layout import Course
from tests.support import COURSE, ROOT, reference, write

NAME, FILE = "length_norm", "length_norm.py"
RIGHT = reference(NAME)
# On no list of mistakes, and one edit from right: 8 points.
TYPO = RIGHT.replace("return logp /", "return logq /")
LAB = """# %% [markdown]
# # Thinking

# %%
import sys
sys.path[:0] = [".", ".."]
from selfcheck import open_lab
print(open_lab("think").yours.normalized_score(-2.0, 4, 1))

# %% [markdown] question="why" points=2
# Why do longer outputs score lower?

# %% [markdown] question="alpha" points=3
# What does a large alpha do, and when would you want one?
"""
RUBRIC = "## why\nEach token adds $\\log p < 0$.\n## alpha\nIt favours length."


def set_up(root, top="", lab="", exercises=(NAME,)):
    """Writes course.toml again. `top` goes above its tables, and `lab` under [labs]."""
    text = f'version = 1\ntitle = "Small"\nseed = {COURSE.settings.seed}\n{top}\n'
    text += f'[labs]\nthink.needs = ["{NAME}"]\n{lab}\n'
    for name in exercises:
        weights = ", ".join(
            f"{k} = {v}" for k, v in COURSE.settings.exercises[name].criteria.items()
        )
        text += f'[exercises.{name}]\nassignment = "core"\ncriteria = {{ {weights} }}\n'
    return write(root, {"solutions/course.toml": text})


def small_course(root, exercises=(NAME,), **settings):
    def others(folder, names):
        return {*COURSE.exercises, "labs"} - {*exercises}

    for part in ("assignments", "solutions"):
        shutil.copytree(ROOT / part, root / part, ignore=others)
    write(root, {"assignments/labs/think.py": LAB, "solutions/labs/think.md": RUBRIC})
    return set_up(root, exercises=exercises, **settings)


def blank_lab(root):
    return lab_notebook(Course.find(root), "think")


def answered(notebook, *texts):
    """As text, with these in its answer cells."""
    notebook = nbformat.reads(nbformat.writes(notebook), 4)
    blanks = [cell for cell in notebook.cells if cell.source == "YOUR ANSWER HERE"]
    for cell, text in zip(blanks, texts, strict=False):
        cell.source = text
    return nbformat.writes(notebook)
