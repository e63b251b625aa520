"""The labs through a real kernel, their corpus, and their written questions."""

import gzip
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbgrader.api import Gradebook

from tests.nbcourse import NbCourse
from tests.support import COURSE, ROOT, grade, linux_only, notebook, reference, s2s, write

from seq2seq.corpora import CorpusError, download_multi30k, read_corpus  # isort: skip

TEXTS = {
    f"{split}.{language}": text.encode()
    for split in ("train", "val", "test")
    for language, text in (("de", "Ein Bär.\nZwei\n"), ("en", "A bear.\nTwo\n"))
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("labs")


@pytest.mark.parametrize("name", COURSE.settings.labs)
@pytest.mark.slow
def test_a_lab_runs_in_quick_mode(out, name, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    output = s2s("lab", name, "--quick", "--out", out).output
    assert "scores mean nothing" in output
    assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "image/png" in (out / f"{name}.ipynb").read_text()
    assert json.loads((out / "results.jsonl").read_text().splitlines()[-1])["lab"] == name
    assert len(list(out.glob("cache/teacher-forced-*"))) <= 1  # the labs share it


def test_the_cache_notices_an_edit_to_the_notebooks_own_code(tmp_path):
    setup = "from pathlib import Path; from autograder.student.lab import Lab\n"
    places = f"Path({str(COURSE.assignments)!r}), 'padding', {{}}, Path({str(COURSE.solutions)!r})"
    cells = [f"{setup}lab = Lab({places})", "lr = 1"]
    ask = "print(lab.cached('m', lambda: print('made') or train(), []))"
    cells += ["def train(): return lr * 10", ask, ask, "lr = 2", ask, "def train(): return lr", ask]
    ran = nbformat.reads(notebook(*cells), 4)
    NotebookClient(ran, resources={"metadata": {"path": tmp_path}}).execute()
    said = [
        "".join(o.text for o in cell.outputs).split() for cell in ran.cells if cell.source == ask
    ]
    assert said == [["made", "10"], ["10"], ["made", "20"], ["made", "2"]]


def test_with_stubs_a_lab_says_what_to_finish(out):
    output = s2s("lab", "search", "--answers", "assignments", "--out", out, code=2).output
    assert "Finish teacher_forcing first" in output and "Traceback" not in output


@linux_only
@pytest.mark.slow
def test_written_questions_are_marked_in_nbgrader_and_count(tmp_path):
    nb = NbCourse(tmp_path, ROOT, "--only", "lab_padding")
    nb.nbgrader("generate_assignment", "lab_padding")
    released = nb.root / "release" / "lab_padding"
    notebook = nbformat.read(released / "lab_padding.ipynb", 4)
    assert "Rubric" not in nbformat.writes(notebook)

    # The student's finished answer is in another assignment's folder.
    write(
        released.parent / "basics",
        {"teacher_forcing/teacher_forcing.py": reference("teacher_forcing")},
    )
    client = NotebookClient(
        notebook, skip_cells_with_tag="", resources={"metadata": {"path": released}}
    )
    with pytest.raises(CellExecutionError, match="Finish greedy_decode first"):
        client.execute()

    next(cell for cell in notebook.cells if cell.id == "padding-drift").source = "The biases."
    nb.hand_in("a", "lab_padding", {"lab_padding.ipynb": nbformat.writes(notebook)})
    assert grade(nb.root, tmp_path / "out")["a"]["flags"] == ["1 written answer still to mark."]
    with Gradebook(f"sqlite:///{nb.root / 'gradebook.db'}") as book:
        place = ("padding-drift", "lab_padding", "lab_padding", "a")
        book.find_grade(*place).manual_score = 1.5
        book.find_comment(*place).manual_comment = "Say more."
        book.db.commit()
    student = grade(nb.root, tmp_path / "out")["a"]
    assert (student["total"], student["possible"], student["flags"]) == (1.5, 4, [])
    assert "Say more." in (tmp_path / "out" / "feedback" / "a.html").read_text()
    assert "The biases." in (nb.root / "autograded/a/lab_padding/lab_padding.ipynb").read_text()


def test_the_download_is_checked_against_its_sums(tmp_path):
    write(tmp_path / "site", {f"{name}.gz": gzip.compress(text) for name, text in TEXTS.items()})
    sums = {name: hashlib.sha256(text).hexdigest() for name, text in TEXTS.items()}
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        corpus = read_corpus(download_multi30k(tmp_path / "good", url, sums))
        for files, cause in (
            ({"val.en": "0"}, "wrong checksum"),
            ({"gone": "0"}, "Could not download"),
        ):
            with pytest.raises(CorpusError, match=cause):
                download_multi30k(tmp_path / "bad", url, files)
        server.shutdown()
    assert corpus.train[0] == (["ein", "bär", "."], ["a", "bear", "."])
    assert not any((tmp_path / "bad").iterdir())
    assert read_corpus(download_multi30k(tmp_path / "good", url, sums)) == corpus  # now offline


def test_own_files_are_read_as_saved_and_must_line_up(tmp_path):
    clean = read_corpus(write(tmp_path, TEXTS))
    assert read_corpus(write(tmp_path, {"val.de": "Ein Bär.\r\nZwei".encode("utf-16")})) == clean
    with pytest.raises(CorpusError, match="has 2 lines, but"):
        read_corpus(write(tmp_path, {"val.en": "one line"}))
