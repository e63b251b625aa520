"""The handout, used as a student uses it."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import CORE, edit, mistaken, reference, run, s2s, stub, wait_for, write

PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "handout"
    s2s("handout", "--out", folder, "--only", "core")
    return folder.with_suffix(".zip")


@pytest.fixture
def handout(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    return tmp_path / "handout"


def answer(handout, name, source):
    write(handout / "assignments" / name, {f"{name}.py": source})


def student(handout, *arguments, **options):
    return run(sys.executable, "assignments", *arguments, cwd=handout, **options)


def test_stubs_say_not_started_in_one_line_each(handout):
    output = run(*PYTEST, "assignments", cwd=handout, code=1).output
    assert len(re.findall(r"0/10 +not started", output)) == 5
    assert "Traceback" not in output and "NotImplementedError" not in output
    assert "Next: read assignments/masked_encode/README.md" in output


def test_references_pass_using_only_the_handouts_own_copy_of_the_kit(handout):
    for name in CORE:
        answer(handout, name, reference(name))
    check = "import autograder, sys\ndef test_it():\n    assert '_kit' in autograder.__file__\n"
    check += "    assert not {'pydantic', 'nbgrader', 'psutil', 'rich'} & set(sys.modules)\n"
    write(handout, {"assignments/bleu/test_zz.py": check})
    assert "All public checks pass" in run(*PYTEST, "assignments", cwd=handout).output
    run(*PYTEST, "test_length_norm.py", cwd=handout / "assignments" / "length_norm")


def test_each_broken_file_affects_only_its_own_exercise(handout):
    edit(handout / "assignments" / "course.json", '"call_seconds": 3.0', '"call_seconds": 1')
    answer(handout, "masked_encode", "def masked_encode(:\n")
    answer(handout, "scheduled_sampling", "name = input()\n" + reference("scheduled_sampling"))
    answer(
        handout,
        "beam_search",
        reference("beam_search").replace("raise ValueError", "while True: print"),
    )
    answer(
        handout, "length_norm", reference("length_norm").replace("logp / length", "nope / length")
    )
    answer(handout, "bleu", reference("bleu"))
    output = run(*PYTEST, "assignments", cwd=handout, code=1).output
    assert re.search(r"bleu .* 10/10 +done", output)
    assert re.search(r"beam_search .* 9/10 +fix: errors", output)
    for message in ("not valid Python", "keyboard input", "ran out of time", "NameError"):
        assert message in output
    frames = set(re.findall(r'File "(.*?)"', output))
    assert frames and frames <= {f"{name}.py" for name in CORE}


def in_formula(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return reference("length_norm").replace("    return logp /", f"{body}    return logp /")


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_a_loop_that_swallows_exceptions_runs_out_of_time(handout, flags):
    edit(handout / "assignments" / "course.json", '"call_seconds": 3.0', '"call_seconds": 0.4')
    loop = ["print('heard')", "while alpha == 3:", "    try: max(range(99))", "    except: pass"]
    answer(handout, "length_norm", in_formula(*loop))
    output = run(*PYTEST, *flags, "assignments/length_norm", cwd=handout, code=1).output
    assert "ran out of time" in output and "in normalized_score" in output
    assert re.search(r"length_norm .* 8/10", output) and (output.count("heard") > 20) == bool(flags)


@pytest.mark.parametrize(("line", "flags"), [("1 / 0", ["--pdb", "-x"]), ("breakpoint()", [])])
def test_the_debugger_opens_in_the_students_frame(handout, line, flags):
    answer(handout, "length_norm", in_formula("mine = 41", line))
    command = [*PYTEST, *flags, "assignments/length_norm"]
    output = run(*command, cwd=handout, code=None, input="p mine + 1\nq\n").output
    assert "(Pdb) 42" in output


def test_a_failure_is_diagnosed_and_its_snippet_reproduces_it(handout):
    answer(handout, "beam_search", mistaken("beam_search", "forgets_finished"))
    output = student(handout, "check", "beam_search", code=1).output
    for part in ("Rule:", "Diagnosis: forgets_finished", "First difference: the beam after round"):
        assert part in output
    snippet = re.search(r"(?s)import sys;.*?\nprint\(run\(.*?\)\)\n", output)[0]
    wrong = run(sys.executable, "-c", snippet, cwd=handout).stdout
    answer(handout, "beam_search", reference("beam_search"))
    assert (
        wrong.startswith("[([") and wrong != run(sys.executable, "-c", snippet, cwd=handout).stdout
    )


def test_a_class_example_loads_its_weights_from_the_handout(tmp_path):
    s2s("handout", "--only", "encoder_decoder", "--out", handout := tmp_path / "handout")
    slip = reference("encoder_decoder").replace("log_softmax(dim=2)", "softmax(dim=2)")
    answer(handout, "encoder_decoder", slip)
    output = student(handout, "check", "encoder_decoder", code=1).output
    snippet = re.search(r"(?s)import sys;.*?print\(run\(.*?\)\)\n", output)[0]
    assert "Blueprint" not in snippet and len(snippet) < 1000
    assert "tensor(" in run(sys.executable, "-c", snippet, cwd=handout).stdout


def test_an_unknown_mistake_gets_no_guess(handout):
    answer(
        handout,
        "length_norm",
        reference("length_norm").replace("logp / length", "1 + logp / length"),
    )
    output = student(handout, "check", "length_norm", code=1).output
    assert "does not match any mistake" in output and output.count("Diagnosis:") == 1


def test_hints_come_in_steps(handout):
    assert "hint bleu 2" in student(handout, "hint", "bleu").output
    assert "An outline" in student(handout, "hint", "bleu", "3").output
    assert "hints 1 to 3" in student(handout, "hint", "bleu", "4", code=2).output
    assert "No exercise is called" in student(handout, "hint", "blue", code=2).output


def test_reset_keeps_every_earlier_version(handout):
    for version in ("first", "second"):
        answer(handout, "bleu", version)
        student(handout, "reset", "bleu")
    folder = handout / "assignments" / "bleu"
    assert [path.read_text() for path in sorted(folder.glob("*.bak"))] == ["first", "second"]
    assert (folder / "bleu.py").read_text() == stub("bleu")


def test_pack_takes_helpers_and_warns(handout):
    folder = handout / "assignments"
    write(folder, {"bleu/bleu.py": "from tools import *", "bleu/tools.py": "x = 1"})
    answer(handout, "length_norm", "def rerank(:")
    (folder / "masked_encode" / "masked_encode.py").unlink()
    (folder / "beam_search" / "beam_search.py").rename(folder / "beam_search" / "Beam (1).py")
    output = student(handout, "pack").output
    for warning in ("masked_encode.py is missing", "Beam (1).py looks like it", "not valid Python"):
        assert warning in output
    packed = zipfile.ZipFile(handout / "submission.zip").namelist()
    assert {"bleu/tools.py", "beam_search/beam_search.py"} <= set(packed)


def test_watch_checks_again_on_a_save(handout):
    command = [sys.executable, "assignments", "watch", "length_norm"]
    log = handout / "watch.log"
    with log.open("w") as out, subprocess.Popen(command, cwd=handout, stdout=out) as watcher:
        try:
            wait_for(lambda: "not started" in log.read_text(), 120)
            answer(handout, "length_norm", reference("length_norm"))
            wait_for(lambda: "10/10" in log.read_text(), 120)
        finally:
            watcher.kill()


def test_a_new_handout_never_replaces_someones_work(archive):
    folder = archive.with_suffix("")
    answer(folder, "bleu", "my work")
    assert "would be lost" in s2s("handout", "--out", folder, "--only", "bleu", code=2).output
    assert (folder / "assignments" / "bleu" / "bleu.py").read_text() == "my work"
