"""`s2s explain`: all that lies behind one student's grade, for the instructor's eyes."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.answers.answer import Answer
from autograder.authoring.handout import handout_files
from autograder.cases import public
from autograder.cases.case import Observation, Outcome, Trial
from autograder.cases.source import as_source
from autograder.classroom.identity import Directory
from autograder.classroom.store import open_store
from autograder.classroom.submission import Submission
from autograder.course.layout import LAB_PREFIX, Course
from autograder.errors import KitError
from autograder.feedback.arithmetic import arithmetic_text, shown
from autograder.feedback.causes import place_of
from autograder.feedback.explain import explanation
from autograder.feedback.inputs import in_brief
from autograder.feedback.standing import standing
from autograder.feedback.text import WIDTH, paragraph
from autograder.files import write_whole
from autograder.grading.digests import answer_digest
from autograder.grading.grader import Grader
from autograder.marking.results import Cause
from autograder.marking.scoring import describe
from autograder.reports.copies import Copies, exported_answer
from autograder.reports.folder import earlier_students
from autograder.reports.gradefiles import arithmetic_in
from autograder.reports.history import histories
from autograder.reports.pages import filenames
from autograder.sandbox.confinement.protection import required

RECENT_CHANGES = 3


class Appeal:
    def __init__(self, out: Path, typed: str, exercise: str | None, course: Path | None) -> None:
        if not (students := earlier_students(out)):
            raise KitError(
                f"{out} has no results. Name the folder that `s2s grade` wrote, with --out."
            )
        named = [
            k for k, record in students.items() if record["name"].casefold() == typed.casefold()
        ]
        found = Directory([Submission(student) for student in students]).find(typed)
        if not (student := found or (named[0] if len(named) == 1 else "")):
            raise KitError(f"Nobody in {out} has the id {typed!r}.")
        self._out, self._student, self._record = out, student, students[student]
        is_lab = bool(
            exercise and exercise.startswith(LAB_PREFIX) and self._record.get("questions")
        )
        if exercise and exercise not in self._record["exercises"] and not is_lab:
            raise KitError(
                f"{out} has no {exercise!r}. It has: {', '.join(self._record['exercises'])}."
            )
        with open_store(out) as store:
            self._history = histories(store).get(student, [])
            noted = Path(store.notes("run").get("course", "."))
        self._course = Course.find(Path(course or (noted if noted.is_dir() else ".")))
        self._names = [name for name in self._record["exercises"] if exercise in (None, name)]
        exports = Copies([], out, filenames(list(students)))
        self._answers: dict[str, Answer] = {}
        for name in (name for name in self._names if self._record["exercises"][name]["file"]):
            folder = exports.folder(name, student)
            answer = exported_answer(folder, name) if folder.is_dir() else None
            if not answer or answer_digest(answer) != self._record["exercises"][name].get("answer"):
                raise KitError(
                    f"{folder} does not hold the answer that counted. Run `s2s grade` again."
                )
            self._answers[name] = answer

    def summary(self) -> Iterator[str]:
        """One screen, from the stored results: a row for each exercise, or one in some detail."""
        yield from self._heading()
        if len(self._names) == 1:
            yield from self._exercise(self._names[0])
        yield from self._total()
        if self._history:
            yield from ["\n== The latest changes", *self._history[-RECENT_CHANGES:]]
        narrow = "Name an exercise for its causes and arithmetic. " if self._names[1:] else ""
        yield f"\n{narrow}--full adds the code, the failing hidden cases and every earlier change."

    def story(self, unconfined: bool) -> Iterator[str]:
        """Everything, which takes another run of each wrong answer."""
        yield from self._heading()
        failing = self._failing(unconfined)
        for name in self._names:
            yield from self._exercise(name)
            if name in self._answers:
                yield from self._evidence(name, failing.get(name))
        yield from self._total()
        yield from ["\n== Earlier changes", *self._history] if self._history else ()

    def _heading(self) -> Iterator[str]:
        record = self._record
        yield f"{self._student} {record['name']}".strip()
        yield from (*record["notes"], *(f"Needs a person: {flag}" for flag in record["flags"]))

    def _standing(self, name: str) -> str:
        own, by_hand = self._record["exercises"][name], name in self._record["overrides"]
        return standing(own["status"], own["points"], own["possible"], by_hand)

    def _total(self) -> Iterator[str]:
        record = self._record
        yield "\n== The total"
        for name, own in record["exercises"].items():
            causes = ", ".join(dict.fromkeys(describe(cause) for cause in _causes(own)))
            words = ": ".join(filter(None, [self._standing(name), causes]))
            row = _row(name, own["points"], own["possible"])
            room = max(WIDTH - len(row) - 2, 30)
            yield f"{row}  {textwrap.shorten(words, room, placeholder=' ...')}"
        for name, own in record.get("questions", {}).items():
            yield f"{_row(name, own['points'], own['possible'])}  {own['comment']}"
        late = ", ".join(
            f"{name}: {days} days" for name, days in record["days_late"].items() if days
        )
        if record["penalty"] or late:
            yield f"  {'late penalty':<24}{shown(-record['penalty']):>7}  {late}"
        for name, override in record["overrides"].items():
            by = f" of {override['by']:+g}" if override.get("by") is not None else ""
            points = shown(override["points"])
            yield f"  An override{by} sets {name} to {points}: {override['reason']}"
        yield _row("total", record["total"], record["possible"])

    def _failing(self, unconfined: bool) -> dict[str, list[Trial]]:
        wrong = [
            n
            for n in self._answers
            if self._record["exercises"][n]["status"] in ("partial", "failed")
        ]
        if not wrong:
            return {}
        protection = required([self._course.solutions, self._out], unconfined)
        found = {}
        with Grader(self._course, self._course.select(wrong), protection, [self._out]) as grader:
            for name in wrong:
                runner = grader.runner(name, self._answers[name])
                evidence = runner.run(grader.key(name).graded, detailed=True)
                found[name] = [trial for trial in evidence.trials if trial.failed]
        return found

    def _exercise(self, name: str) -> Iterator[str]:
        own = self._record["exercises"][name]
        yield f"\n== {name}: {self._standing(name)}"
        yield from filter(None, [own["problem"], *own["notes"]])
        if name not in self._answers:
            return
        yield f"The file that counted: {own['file']}"
        checks, code = self._course.select([name])[0].checks, self._answers[name].source.split("\n")
        for cause in _causes(own):
            where = f", {place_of(cause.lines, {}).lower()}" if cause.lines else ""
            yield paragraph(
                f"Cause{where}", f"{describe(cause)}. {explanation(checks, cause.name)}"
            )
            quoted = [code[line - 1].strip() for line in cause.lines if line <= len(code)]
            yield from (f"    {line}" for line in cause.change.splitlines() or quoted)
        if rows := arithmetic_in({"rule_points": self._course.exercises[name].rule_points} | own):
            yield from ["", *arithmetic_text(rows)]

    def _evidence(self, name: str, failing: list[Trial] | None) -> Iterator[str]:
        own, checks = self._record["exercises"][name], self._course.select([name])[0].checks
        yield ""
        for number, line in enumerate(self._answers[name].source.rstrip().split("\n"), 1):
            yield f"{'>' if number in own['lines'] else ' '}{number:>4}  {line}"
        for trial in failing or ():
            yield from _case(trial, trial.case.parameters(checks.signatures))
        lost = {rule for rule, passed in own["criteria"].items() if not passed}
        if failing is not None and not lost <= {trial.case.rule for trial in failing}:
            yield "\nA lost rule has no failing case now. The checks may have changed: grade again."

    def require_empty(self, folder: Path) -> None:
        if folder.is_file() or any(folder.glob("*")):
            raise KitError(f"{folder} is not empty. Name a new folder with --save.")
        if not self._answers:
            raise KitError(f"{self._student} has no answer to reproduce.")

    def save(self, folder: Path) -> None:
        """A handout with the student's answers, whose checks are the hidden cases."""
        from autograder.checks.plan import Planner

        exercises = self._course.select(list(self._answers))
        files = {
            k: v for k, v in handout_files(self._course, exercises).items() if "/labs/" not in k
        }
        for exercise in exercises:
            planner, answer = Planner(self._course, exercise), self._answers[exercise.name]
            plan = planner.plan(f"hidden/{self._course.settings.seed}", public=False)
            checks = replace(
                exercise.checks,
                cases=plan.cases,
                expected=plan.expected,
                symptoms=planner.symptoms(plan),
            )
            texts = {
                f"{helper.replace('.', '/')}.py": text for helper, text in answer.helpers.items()
            }
            texts |= {
                answer.filename: answer.source,
                public.FILENAME: public.as_json_lines(checks.as_data()),
            }
            files |= {
                f"assignments/{exercise.name}/{k}": text.encode() for k, text in texts.items()
            }
        for name, data in files.items():
            write_whole(folder / name, data)


def _causes(own: dict[str, Any]) -> list[Cause]:
    return [Cause(c["name"], [], c["kind"], c["lines"], c["change"]) for c in own["causes"]]


def _row(label: str, points: float | None, possible: float) -> str:
    return f"  {label:<24}{shown(points) or '?':>7} of {shown(possible)}"


def _case(trial: Trial, names: list[str]) -> Iterator[str]:
    case, got = trial.case, trial.got
    watching = f", watching {case.watch}" if case.watch else ""
    call = f"{case.function}({', '.join(names[: len(case.args)])})"
    yield f"\nFailing hidden case of {case.rule}: {call}{watching}"
    lines = [
        f"{name} = {in_brief(value, case)}" for name, value in zip(names, case.args, strict=False)
    ]
    lines += [case.driver, case.assertion]
    lines += [f"expected: {_outcome(trial.expected)}", f"got:      {_outcome(got)}", got.traceback]
    if got.outcome == trial.expected.outcome == Outcome.RETURNED:
        lines.append(got.difference(trial.expected) or "")
    yield textwrap.indent("\n".join(filter(None, lines)), "    ")


def _outcome(seen: Observation) -> str:
    if seen.outcome == Outcome.RETURNED:
        return as_source(seen.value, digits=7)
    return str(seen.value) if seen.outcome == Outcome.BROKE_RULE else seen.describe()
