"""The batched beam search against a loop over single hypotheses."""

import runpy
import time
from pathlib import Path

import torch

from autograder.course.layout import Course
from autograder.student.lab import Lab
from bench.measure import report

WIDTH = 5


def run(course: Course, scratch: Path) -> None:
    course.make_importable()
    from seq2seq.dates import date_task
    from seq2seq.training import MAX_LEN, trained

    settings = {"quick": False, "device": "cpu", "seed": 6050}
    lab = Lab(course.assignments, "length", settings, answers=course.solutions, out=scratch)
    model = trained(lab, date_task())
    beam_search = runpy.run_path(str(course.exercises["beam_search"].reference))["beam_search"]
    with torch.no_grad():
        state = model.start([source for source, _ in model.task.test])
        alone = [tuple(part[row : row + 1] for part in state) for row in range(len(state[0]))]
        started = time.perf_counter()
        slow = [beam_search(model.step, own, WIDTH, MAX_LEN) for own in alone]
        middle = time.perf_counter()
        fast = lab.yours.batched_beam(model.step, state, WIDTH, MAX_LEN)
        loop, batched = middle - started, time.perf_counter() - middle
    same = sum([t for t, _ in a] == [t for t, _ in b] for a, b in zip(slow, fast, strict=True))
    figures = f"{batched:.3f} s against {loop:.2f} s, {same} of {len(slow)} beams the same"
    report("batched_beam", figures, loop / batched, "20 or more")
