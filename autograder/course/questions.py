"""Questions that a person marks, and the ticks in their rubrics."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property

from autograder.course.exercise import RUBRIC, Exercise
from autograder.course.markdown import sections
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.files import read_text

BLANK = "YOUR ANSWER HERE"
_HEADING = re.compile(r"(?im)^## Written questions?[ \t]*$")
_QUESTION = re.compile(r"(?m)^- \*\*(\w+)\*\*(?: \((\d+\.?\d*) points?\))?: (.+(?:\n  +\S.*)*)")
_TICK = re.compile(r"(?:^|(?<=[.;])\s|\n\s*(?:[-*] )?)\s*(-?\d+(?:\.\d+)?) (?:points? )?for\s")


@dataclass(frozen=True)
class Tick:
    """A reason to add or take off points. One that is worth nothing is a reusable comment."""

    id: str
    text: str
    points: float


@dataclass(frozen=True)
class Question:
    """`name` is `<lab>-<question>` or `<exercise>-<question>`, and is also its cell's id."""

    assignment: str
    name: str
    points: float
    text: str
    rubric: str

    @property
    def variable(self) -> str:
        """The string in the stub that takes the answer, for a question on an exercise's page."""
        return f"answer_{self.name.replace('-', '_')}"

    @cached_property
    def ticks(self) -> list[Tick]:
        """From a paragraph such as "Rubric: 1 for the proof. 0.5 for an example."."""
        _, *parts = _TICK.split(re.sub(r"(?s)\A.*?(Rubric:\**|\Z)", "", self.rubric))
        texts = [" ".join(text.split()).rstrip(".;") for text in parts[1::2]]
        return [
            Tick(tick_id(text), text[:1].upper() + text[1:], float(points))
            for points, text in zip(parts[::2], texts, strict=True)
        ]


def tick_id(text: str) -> str:
    return hashlib.sha256(text.casefold().encode()).hexdigest()[:8]


def model_answers(rubric: str) -> dict[str, str]:
    """The first word of each heading names a question, and the rest of its section answers it."""
    named = (re.match(r"(\w+)(.*)", section, re.DOTALL) for section in sections(rubric))
    return {found[1]: found[2].strip() for found in named if found}


def page_questions(exercise: Exercise) -> list[Question]:
    """Those under "## Written questions" on the exercise's page."""
    _, *below = _HEADING.split(read_text(exercise.page))
    if not below:
        return []
    asked, rubric = _QUESTION.findall(below[0].partition("\n## ")[0]), exercise.private / RUBRIC
    if not asked or not all(points for _, points, _ in asked):
        raise KitError(
            f"{exercise.page}: each written question needs a line like "
            "'- **name** (2 points): the question'."
        )
    answers, questions = model_answers(read_text(rubric)) if rubric.is_file() else {}, []
    for name, points, text in asked:
        if name in exercise.rule_points or [other for other, _, _ in asked].count(name) > 1:
            raise KitError(f"{exercise.page}: the name {name} is used twice.")
        if name not in answers:
            raise KitError(f"{exercise.page}: {name} needs '## {name}' in {rubric}.")
        text = f"**Question ({plural(float(points), 'point')}).** {' '.join(text.split())}"
        question = f"{exercise.name}-{name}"
        questions.append(
            Question(exercise.assignment, question, float(points), text, answers[name])
        )
    return questions


def answer_blocks(exercise: Exercise) -> str:
    """What the stub ends with, so that a written answer goes wherever its code goes."""
    return "".join(
        f"\n\n# Answer the question `{question.name.rpartition('-')[2]}` between the quotes."
        f'\n{question.variable} = r"""\n{BLANK}\n"""\n'
        for question in page_questions(exercise)
    )
