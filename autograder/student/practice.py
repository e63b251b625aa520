"""`python assignments quiz`: questions on the student's own answer, each explained."""

import random
import textwrap
from pathlib import Path

from autograder.errors import KitError
from autograder.feedback.text import WIDTH
from autograder.quiz.choosing import LENGTH, choose
from autograder.quiz.question import LETTERS, Question, Wanted
from autograder.student.selfcheck import SelfCheck


def practise(root: Path, name: str) -> None:
    draw = random.Random()
    pool = SelfCheck(root, name).questions(Wanted(str(draw.random()), 3 * LENGTH))
    if not (questions := choose(pool, draw, is_on_paper=False)):
        raise KitError(f"Your {name} does not run far enough to ask about. Check it first.")
    print("This is practice, and nothing is recorded. Answer without running the code.")
    right, shown = 0, None
    for number, question in enumerate(questions, 1):
        if question.listing != shown:
            shown = question.listing
            print("\nYour code, with one line changed:" if shown.is_changed else "\nYour code:")
            print(*(f"{line or '':>4}  {text}" for line, text in shown.rows), sep="\n")
        print(f"\n{textwrap.fill(f'{number}. {question.text}', WIDTH)}")
        for letter, option in zip(LETTERS, question.options, strict=True):
            print(
                textwrap.fill(
                    option, WIDTH, initial_indent=f"  {letter}  ", subsequent_indent=" " * 5
                )
            )
        right += _is_answered_rightly(question)
    print(f"\n{right} of {len(questions)} right. Run it again for other questions.")


def _is_answered_rightly(question: Question) -> bool:
    try:
        while (typed := input("Your answer: ").strip().upper()) not in (*LETTERS, ""):
            print("Type A, B, C or D, or press Enter to pass.")
    except EOFError:
        typed = ""
    verdict = "Right." if typed == question.letter else f"It is {question.letter}."
    print(textwrap.fill(f"{verdict} {question.reason}", WIDTH))
    return typed == question.letter
