"""`s2s quiz`: a sheet of questions for each student, from the code that they handed in."""

import json
import math
import random
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from autograder.answers.answer import Answer
from autograder.answers.inlining import inlined
from autograder.classroom import quizzes
from autograder.classroom.decisions import Decisions
from autograder.classroom.local import default_jobs
from autograder.classroom.tables import read_table
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.grading.digests import answer_digest
from autograder.grading.grader import Grader
from autograder.quiz import given
from autograder.quiz.choosing import (
    LENGTH,
    choose,
    is_complete,
    still_wanted,
)
from autograder.quiz.question import LETTERS, Listing, Question, Wanted
from autograder.reports.copies import Copies, exported_answer
from autograder.reports.gradefiles import Cell, as_csv
from autograder.reports.pages import filenames, render
from autograder.sandbox.confinement.protection import Protection

# A column of a sheet at its full size of type, in characters and rows. They fit US Letter.
COLUMN_WIDTH, ROWS_ON_A_SHEET = 54, 110


@dataclass(frozen=True)
class Sheet:
    student: str
    name: str
    questions: list[Question]

    @property
    def sections(self) -> list[tuple[Listing, list[tuple[int, Question]]]]:
        numbered = enumerate(self.questions, 1)
        return [(code, list(own)) for code, own in groupby(numbered, lambda pair: pair[1].listing)]

    @property
    def has_given_code(self) -> bool:
        return any(question.listing.exercise == given.NAME for question in self.questions)

    @property
    def scale(self) -> float:
        """Of the type, so that a long quiz still fits on its one page."""
        texts = [f"    {text}" for code, _ in self.sections for _, text in code.rows]
        texts += [text for q in self.questions for text in (q.text, *q.options, " ")]
        rows = sum(math.ceil(len(text) / COLUMN_WIDTH) for text in texts) + 3 * len(self.sections)
        return round(min(1, (ROWS_ON_A_SHEET / rows) ** 0.6), 2)


def kinds_on_offer(grader: Grader) -> dict[str, set[str]]:
    """By exercise, the kinds of question that its reference gives. Most answers give the same."""

    def kinds(name: str) -> set[str]:
        source = read_text(grader.course.exercises[name].reference)
        # A worker that has held the reference must never make a student's sheet.
        runner = grader.runner(name, Answer(f"{name}.py", "")).repaired(source, holds_solution=True)
        return {question.kind for question in runner.questions(Wanted("", 4 * LENGTH))}

    return {exercise.name: kinds(exercise.name) for exercise in grader.exercises}


def quiz_for(
    grader: Grader, answers: Mapping[str, Answer], seed: str, on_offer: Mapping[str, set[str]]
) -> list[Question]:
    """Given code makes up the questions only where the student's own has too few."""
    draw, pool, chosen = random.Random(seed), list[Question](), list[Question]()

    def ask(name: str, wanted: Wanted) -> list[Question]:
        answer = replace(answers[name], source=inlined(answers[name]).source)
        pool.extend(grader.runner(name, answer).questions(wanted))
        return choose(pool, draw)

    # One function from a few exercises is usually enough. Failing that, all of them are studied.
    names = draw.sample(sorted(answers), len(answers))
    for name in names:
        wanted = still_wanted(chosen, seed)
        if len(chosen) < LENGTH or on_offer[name].intersection(wanted.kinds):
            chosen = ask(name, wanted)
    for name in names:
        if not is_complete(chosen):
            chosen = ask(name, Wanted(seed, 4 * LENGTH))
    if len(chosen) < LENGTH:
        runner = grader.runner(grader.exercises[0].name, given.ANSWER)
        more = choose(runner.questions(Wanted(seed, 4 * LENGTH), given.CHECKS), draw)
        chosen += more[: LENGTH - len(chosen)]
    return chosen


def make_sheets(
    course: Course, records: Mapping[str, Any], out: Path, protection: Protection
) -> list[Sheet]:
    """A student who has a quiz keeps it, since it may have been printed."""
    earlier, seed = quizzes.read_quizzes(out), course.settings.seed
    if earlier["seed"] not in (None, seed) and _has_letters(out):
        raise KitError(
            f"The course's seed has changed, and letters have been entered for the quiz in {out}. "
            f"Put the seed back to {earlier['seed']}, so that they keep their key."
        )
    kept = earlier["students"] if earlier["seed"] == seed else {}
    exports = Copies([], out, filenames(list(records)))
    exercises = course.select(list(next(iter(records.values()))["exercises"])) or course.select()

    def sheet(student: str) -> Sheet:
        record = records[student]
        others = [text for _, text in record.get("ids", ()) if text not in records]
        if known := next((kept[text] for text in (student, *others) if text in kept), None):
            return Sheet(student, record["name"], [Question.from_data(data) for data in known])
        answers = {
            name: _answer_that_counted(exports.folder(name, student), name, own)
            for name, own in record["exercises"].items()
            if own["status"] in ("passed", "partial", "failed")
        }
        questions = quiz_for(grader, answers, f"{seed} {student}", on_offer)
        return Sheet(student, record["name"], questions)

    with (
        Grader(course, exercises, protection, [out]) as grader,
        ThreadPoolExecutor(default_jobs()) as pool,
    ):
        on_offer = kinds_on_offer(grader)
        return list(pool.map(sheet, records))


def write_quiz(course: Course, sheets: Sequence[Sheet], out: Path) -> None:
    folder, seed = out / quizzes.FOLDER, course.settings.seed
    students = {sheet.student: [asdict(q) for q in sheet.questions] for sheet in sheets}
    stored = {"version": quizzes.VERSION, "seed": seed, "students": students}
    write_whole(folder / quizzes.FILENAME, json.dumps(stored))
    key: list[list[Cell]] = [["student", "question", "answer", "kind", "exercise", "line"]]
    key += [
        [sheet.student, number, q.letter, str(q.kind), q.listing.exercise, q.line]
        for sheet in sheets
        for number, q in enumerate(sheet.questions, 1)
    ]
    write_whole(folder / "key.csv", as_csv(key))
    for page in ("sheets", "reasons"):
        html = render(
            f"quiz_{page}.html", title=course.settings.title, sheets=sheets, LETTERS=LETTERS
        )
        write_whole(folder / f"{page}.html", f"<!doctype html>\n{html}")
    if not quizzes.letter_tables(out):
        blank: list[list[Cell]] = [[sheet.student, sheet.name, ""] for sheet in sheets]
        write_whole(
            folder / "letters.csv", "\ufeff" + as_csv([["student", "name", "letters"], *blank])
        )


def _answer_that_counted(folder: Path, name: str, own: Mapping[str, Any]) -> Answer:
    answer = exported_answer(folder, name) if (folder / f"{name}.py").is_file() else None
    if not answer or answer_digest(answer) != own.get("answer"):
        raise KitError(f"{folder} does not hold the answer that counted. Run `s2s grade` again.")
    return answer


def _has_letters(out: Path) -> bool:
    tables = (
        read_table(path, quizzes.COLUMNS, ["student letters"], [])
        for path in quizzes.letter_tables(out)
    )
    log = Decisions(out)
    return any(row["letters"] for rows in tables for row in rows) or any(
        map(log.live, log.subjects("quiz"))
    )
