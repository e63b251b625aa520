"""A small generated class, made from the references, the known mistakes and a mutant."""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from autograder.authoring.mutants import mutants
from autograder.checks.plan import Planner
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.markers import unmarked
from autograder.files import write_whole

PARTLY_RIGHT = 6


def write_example_class(course: Course, exercises: Sequence[Exercise], folder: Path) -> None:
    draw = random.Random(1)
    for index, exercise in enumerate(exercises):
        planner = Planner(course, exercise)
        right, stub = planner.source, exercise.checks.stub
        endless = stub.replace("raise NotImplementedError()", "while True: pass")
        answers = {"perfect": right, "blank": stub, "hanging": endless if index == 0 else right}
        # Few mistakes, so that some are shared, as in a class.
        common = draw.sample(planner.mistakes, min(2, len(planner.mistakes)))
        wrong = [next(mistake.sources(right)) for mistake in common]
        wrong = wrong or [text for _, text in islice(mutants(right, exercise.reference), 2)]
        options = [right, right, *wrong]
        for number in range(1, PARTLY_RIGHT + 1):
            certain = options[-1] if index == number % len(exercises) else None
            answers[f"partly_right_{number}"] = certain or draw.choice(options)
        # Likely to be on no list of mistakes, so that the search for the faulty line runs.
        made = mutants(right, exercise.reference) if index == 0 else ()
        slips = [text for name, text in made if name not in planner.equivalent_mutants]
        answers["one_slip"] = random.Random(1).choice(slips or [right])
        for student, source in answers.items():
            write_whole(folder / student / exercise.reference.name, unmarked(source))
