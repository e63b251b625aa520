"""What a lab notebook needs: the student's functions, its settings, a cache and a log."""

import ast
import hashlib
import io
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from autograder.answers.answer import Answer
from autograder.answers.finding import read_answer
from autograder.answers.notebook import Notebook, code_cells
from autograder.answers.syntax import top_names
from autograder.cases import public
from autograder.cases.public import PublicChecks
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.marking.results import Status
from autograder.student.cells import answer_in_cells, shell
from autograder.student.keeping import protect_work
from autograder.student.manifest import Manifest
from autograder.student.places import is_unpacked_notebook
from autograder.student.selfcheck import SelfCheck

# JSON with `answers`, `out` and `settings`, by which `s2s lab` overrides the notebook's own.
ENVIRONMENT = "S2S_LAB"
BORROWED = "borrowed"


class LabBlocked(KitError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


class Lab:
    """Each setting is an attribute of `settings`, and each needed function one of `yours`."""

    def __init__(
        self,
        root: Path,
        name: str,
        settings: dict[str, Any],
        answers: Path | None = None,
        out: Path = Path("results"),
    ) -> None:
        for line in protect_work(root):
            print(line)
        self.name, self.out = name, out
        self.settings = SimpleNamespace(**settings)
        self.yours = SimpleNamespace()
        self._root, self._manifest = root, Manifest.read(root)
        self._answers: dict[str, Answer] = {}
        self._reported, self._latest = 0.0, ""
        if running := shell():
            running.events.register("post_run_cell", self._end_progress)
        if settings.get("quick"):
            print("This is a quick run, only to see that the lab works. Its scores mean nothing.")
        needs = self._manifest.labs[name]
        print(f"This lab uses your answers to: {', '.join(needs)}.")
        for exercise in needs:
            self._load(exercise, answers or root, nearby=answers is None)

    def _load(self, exercise: str, folder: Path, nearby: bool) -> None:
        if not (self._root / exercise / public.FILENAME).is_file():
            raise LabBlocked(
                f"{exercise} is not in this folder. Add its handout: python assignments update ZIP"
            )
        usable = []
        for answer in self._candidates(exercise, folder, nearby):
            check = SelfCheck(self._root, exercise, answer=answer)
            if check.result().status == Status.PASSED:
                break
            if _can_be_used(check):
                usable.append(check)
        else:
            where = self._graded_place(exercise, folder)
            if not usable:
                raise LabBlocked(
                    f"Finish {exercise} first: work in {where}. If you cannot, ask your "
                    f"instructor for a working file, and save it as {BORROWED}/{exercise}.py here."
                )
            check = usable[0]
            print(
                f"Your {exercise} does not pass its self-check, and the lab goes on with it. "
                "Results that depend on it may be wrong, and a cell may fail. Say so in your "
                f"answers, or work in {where}."
            )
        if Path(check.answer.filename).parent.name == BORROWED:
            print(f"Using the borrowed {exercise}. It earns no points, and is not handed in.")
        elif self._is_own_assignment(folder) and folder in Path(check.answer.filename).parents:
            print(
                f"Using the {exercise}.py in this lab's folder, which is not graded. "
                f"Copy your answer to {self._graded_place(exercise, folder)}."
            )
        module, self._answers[exercise] = check.module(), check.answer
        vars(self.yours).update({f: getattr(module, f) for f in top_names(check.checks.signatures)})

    def _is_own_assignment(self, folder: Path) -> bool:
        """Under nbgrader, a lab has a folder to itself, beside those of the other assignments."""
        is_notebook = is_unpacked_notebook(folder)
        return folder == self._root and folder.name != "assignments" and not is_notebook

    def _graded_place(self, exercise: str, folder: Path) -> str:
        """Where the student must write an answer for it to earn points."""
        home, file = self._assignment_of(exercise), f"{exercise}/{exercise}.py"
        if is_unpacked_notebook(self._root):
            return f"its cell in {home}.ipynb, and upload that notebook beside this one"
        if not self._is_own_assignment(folder):
            return str(folder / file)
        if (folder.parent / home / exercise).is_dir():
            return f"{home}/{file}"
        if (folder.parent / home / f"{home}.ipynb").is_file():
            return f"its cell in {home}/{home}.ipynb"
        return f"the assignment {home}, which you must fetch beside this one"

    def _assignment_of(self, exercise: str) -> str:
        return (self._manifest.assignment_of or {}).get(exercise, exercise)

    def _candidates(self, exercise: str, folder: Path, nearby: bool) -> Iterator[Answer]:
        """Under nbgrader, the answer is in another assignment's folder or notebook, next door."""
        file = f"{exercise}/{exercise}.py"
        paths = [folder / file]
        if self._is_own_assignment(folder):
            paths.insert(0, folder.parent / self._assignment_of(exercise) / file)
        if nearby and not is_unpacked_notebook(self._root):
            paths += sorted(folder.parent.glob(f"*/{file}"))
        for path in dict.fromkeys(paths):
            with suppress(KitError):
                yield read_answer(path, self._manifest.given)
        functions = PublicChecks.read(self._root / exercise).signatures
        if not nearby:
            return
        if found := answer_in_cells(self._root, exercise):
            yield Answer("the cells of this notebook", found.source)
        for path in (Path(f"{exercise}.py"), Path(BORROWED, f"{exercise}.py")):
            with suppress(KitError):
                yield Answer(str(path), read_text(path))
        next_door = (
            [] if is_unpacked_notebook(self._root) else sorted(folder.parent.glob("*/*.ipynb"))
        )
        for path in (*sorted(Path().glob("*.ipynb")), *next_door):
            with suppress(KitError):
                if found := Notebook(code_cells(read_text(path), path.name)).extract(
                    functions, exercise
                ):
                    yield Answer(path.name, found.source)

    def cached(self, label: str, make: Callable[[], Any], uses: Sequence[str], *inputs: Any) -> Any:
        """Tensors and plain data, made again only if something that `make` uses has changed."""
        import torch

        from autograder.student.recipe import recipe_digest

        given = [path for name in self._manifest.given for path in (self._root / name).glob("*.py")]
        answers = [self._answers[exercise] for exercise in uses]
        code = [read_text(path) for path in sorted(given)]
        code += [text for answer in answers for text in (answer.source, *answer.helpers.values())]
        recipe = recipe_digest([make, inputs], self._manifest.given)
        key = repr([[ast.dump(ast.parse(text)) for text in code], recipe])
        path = self.out / "cache" / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:12]}.pt"
        if not path.is_file():
            buffer = io.BytesIO()
            torch.save(make(), buffer)
            write_whole(path, buffer.getvalue())
            self._end_progress()
        return torch.load(path, map_location="cpu", weights_only=True)

    def progress(self, text: str) -> None:
        """Rewrite one line, at most once a second."""
        self._latest = text
        if time.monotonic() - self._reported > 1:
            self._reported = time.monotonic()
            print(f"\r{text:<70}", end="", flush=True)

    def _end_progress(self, *_: object) -> None:
        if self._latest:
            print(f"\r{self._latest:<70}\n", end="", flush=True)
        self._latest = ""

    def save(self, figure: Any, name: str) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.out / f"{name}.png", dpi=110, bbox_inches="tight")

    def log(self, what: str, **figures: float) -> None:
        """Print a result, and add it to results.jsonl with the settings that gave it."""
        self._end_progress()
        print(f"{what}: " + ", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in figures.items()))
        when = datetime.now().isoformat(timespec="seconds")
        entry = {"version": 1, "lab": self.name, "when": when, "what": what, **figures}
        self.out.mkdir(parents=True, exist_ok=True)
        with (self.out / "results.jsonl").open("a", encoding="utf-8") as log:
            print(json.dumps(entry | {"settings": vars(self.settings)}), file=log)


def _can_be_used(check: SelfCheck) -> bool:
    """Every function is written, and the file loads."""
    result = check.result()
    if result.status not in (Status.PARTIAL, Status.FAILED) or not all(
        c.started for c in result.rules
    ):
        return False
    return vars(check.module()).keys() >= {*top_names(check.checks.signatures)}


def open_lab(root: Path, name: str, settings: dict[str, Any]) -> Lab:
    if ENVIRONMENT not in os.environ:
        return Lab(root, name, settings)
    job = json.loads(os.environ[ENVIRONMENT])
    if unknown := job["settings"].keys() - settings.keys():
        raise LabBlocked(f"No setting is called {min(unknown)}. Known: {', '.join(settings)}.")
    return Lab(root, name, settings | job["settings"], Path(job["answers"]), Path(job["out"]))
