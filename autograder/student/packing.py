"""Making the zip to hand in, and checking it as the grader will find it."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from autograder.answers.answer import Answer
from autograder.answers.archives import single_file
from autograder.answers.finding import StudentFiles, read_answer
from autograder.answers.stamps import is_untouched
from autograder.answers.syntax import names_bound, parse, top_names, unwritten
from autograder.cases.public import PublicChecks
from autograder.feedback.wording import plural
from autograder.files import write_whole
from autograder.marking.results import ExerciseResult, Status
from autograder.student.manifest import Manifest, last_needs
from autograder.student.places import lab_documents
from autograder.student.progress import progress_lines
from autograder.student.selfcheck import SelfCheck


def pack(root: Path, names: Sequence[str], out: Path) -> None:
    """Zip the answers and their helper modules, warning of anything that would cost points."""
    given = Manifest.read(root).given
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            path = root / name / f"{name}.py"
            functions = list(PublicChecks.read(path.parent).signatures)
            others = _other_answer_files(path, functions)
            if not path.is_file():
                path = others[0] if others else path
                found = f" {path.name} looks like it, and is packed in its place." if others else ""
                print(f"Warning: {name}.py is missing.{found}")
                if not others:
                    continue
            answer = read_answer(path, given)
            if unused := [p.name for p in others if p != path and p.stem not in answer.helpers]:
                print(f"Warning: {unused[0]} is not packed; only {path.name} counts.")
            for warning in _warnings(answer, functions):
                print(f"Warning: {path.name} {warning}.")
            archive.writestr(f"{name}/{name}.py", answer.source)
            for helper, source in answer.helpers.items():
                archive.writestr(f"{name}/{helper.replace('.', '/')}.py", source)
        for lab in _worked_labs(root, names):
            archive.writestr(f"labs/{lab.name}", lab.read_bytes())
            print(f"Packed your lab, {lab.name}, as it was last saved.")
        for document in _documents(root, names):
            archive.writestr(f"labs/{document.name}", document.read_bytes())
            print(f"Packed {document.name}, from your labs folder.")
        count = len(archive.namelist())
    write_whole(out, buffer.getvalue())
    _check_zip(root, names, out)
    print(f"Wrote {out} with {plural(count, 'file')}. Hand in that zip.")


def _labs_of(manifest: Manifest, names: Sequence[str]) -> list[str]:
    homes = manifest.assignment_of or dict.fromkeys(manifest.exercises, "")
    return [lab for lab, needs in manifest.labs.items() if last_needs(needs, homes) <= {*names}]


def _worked_labs(root: Path, names: Sequence[str]) -> list[Path]:
    """The notebooks of the labs that go with these exercises, copies included."""
    found = []
    for lab in _labs_of(Manifest.read(root), names):
        paths = sorted((root / "labs").glob(f"*{lab}*.ipynb"))
        found += [path for path in paths if not is_untouched(path.read_bytes())]
    return list(dict.fromkeys(found))


def _documents(root: Path, names: Sequence[str]) -> list[Path]:
    """All but those that are named after another assignment's lab."""
    manifest, found = Manifest.read(root), []
    own = _labs_of(manifest, names)
    for path in lab_documents(root):
        named = {lab for lab in manifest.labs if lab in path.stem.lower()}
        if not named or named.intersection(own):
            found.append(path)
    return found


def _check_zip(root: Path, names: Sequence[str], archive: Path) -> None:
    manifest, results = Manifest.read(root), {}
    files = StudentFiles(
        [replace(single_file(archive), path=PurePosixPath("submission.zip"))],
        manifest.exercises,
        manifest.given,
    )
    for name in names:
        in_folder = SelfCheck(root, name)
        found = files.find(name, in_folder.checks.signatures)
        result = ExerciseResult(Status.MISSING)
        if found.answer:
            result = SelfCheck(root, name, answer=found.answer).result()
        results[name], own = (in_folder.checks, result), in_folder.result()
        if own.points(in_folder.checks.points) != result.points(in_folder.checks.points):
            print(f"Warning: {name} in the zip does not do as it does in your folder.")
        elif result.rules and result.status not in (Status.PASSED, Status.NOT_STARTED):
            print(f"Warning: {name} does not pass all its public checks.")
        for flag in (*found.flags, *(flag for flag in own.flags if flag not in result.flags)):
            print(f"Warning: {name}: {flag}")
    for refusal in files.refusals:
        print(f"Warning: the grader will not read this. {refusal}")
    print("What the grader will find in the zip, on the public checks:")
    print(*progress_lines(results, manifest, "", advise=False), sep="\n")


def _other_answer_files(path: Path, functions: Sequence[str]) -> list[Path]:
    """Other files in the folder that define one of the exercise's functions."""
    markers = [f"{w} {name}(".encode() for name in top_names(functions) for w in ("def", "class")]
    return [
        other
        for other in sorted(path.parent.glob("*.[pP][yY]*"))
        if other != path and other.is_file() and other.suffix != ".bak"
        if any(marker in other.read_bytes().replace(b"\0", b"") for marker in markers)
    ]


def _warnings(answer: Answer, functions: Sequence[str]) -> list[str]:
    try:
        tree = parse(answer.source)
    except SyntaxError as error:
        return [f"is not valid Python (line {error.lineno}: {error.msg}), and would earn nothing"]
    defined = {name for statement in tree.body for name in names_bound(statement)}
    lost = [] if "*" in defined else [name for name in top_names(functions) if name not in defined]
    return [f"does not define {name}" for name in lost] + [
        f"has {name} still to write" for name in unwritten(tree, functions)
    ]
