"""How many questions the right answers in bench/answers give."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from autograder.answers.answer import Answer
from autograder.course.layout import Course
from autograder.grading.grader import Grader
from autograder.quiz.choosing import LENGTH, choose
from autograder.quiz.question import Question, Wanted
from autograder.sandbox.confinement.protection import available
from bench.accuracy import print_share, read_set


def run(course: Course) -> dict[str, list[Question]]:
    sources = {
        f"{key} ({name})": answer["source"]
        for name in ("tuning", "unseen")
        for key, answer in read_set(name).items()
        if answer["kind"] == "right"
    }

    def quiz(key: str) -> list[Question]:
        name = key.split("/")[0]
        runner = grader.runner(name, Answer(f"{name}.py", sources[key]))
        return choose(runner.questions(Wanted(key, 4 * LENGTH)), random.Random(key))

    with Grader(course, course.select(), available()) as grader, ThreadPoolExecutor(2) as pool:
        quizzes = dict(zip(sources, pool.map(quiz, sources), strict=True))
    print("Right answers that give three questions or more (target: 95% on each exercise)")
    for name in course.exercises:
        print_share(name, [len(q) >= 3 for key, q in quizzes.items() if key.startswith(f"{name}/")])
    questions = [question for own in quizzes.values() for question in own]
    print_share("six questions", [len(own) >= LENGTH for own in quizzes.values()])
    print(f"  kinds: {dict(Counter(str(q.kind) for q in questions))}")
    print(f"  right letters: {dict(sorted(Counter(q.letter for q in questions).items()))}")
    for what, pick in (("longest", max), ("shortest", min)):
        hits = [pick(q.options, key=len) == q.options[q.right] for q in questions]
        print_share(f"the {what} option is right", hits)
    return quizzes
