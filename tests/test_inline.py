"""`s2s release --inline`: a notebook that is the whole assignment."""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.nbcourse import NbCourse
from tests.support import ROOT, grade, linux_only, mistaken, reference, stub

pytestmark = linux_only


@pytest.fixture(scope="module")
def nb(tmp_path_factory):
    nb = NbCourse(tmp_path_factory.mktemp("inline"), ROOT, "--only", "length_norm,bleu", "--inline")
    nb.nbgrader("generate_assignment", "core")
    return nb


def answered(nb):
    notebook = nbformat.read(nb.root / "release/core/core.ipynb", 4)
    cells = {cell.id: cell for cell in notebook.cells}
    assert cells["answer-bleu"].source == stub("bleu").rstrip()
    cells["answer-bleu"].source = mistaken("bleu", "length_tie")
    # A student's variables and working directory must not disturb the grade cells.
    cells["answer-length_norm"].source = (
        reference("length_norm") + "import os; os.chdir('..'); subprocess = print = 1"
    )
    return notebook, cells


@pytest.mark.slow
def test_it_works_alone_in_an_empty_folder(nb, tmp_path):
    assert [path.name for path in (nb.root / "release/core").iterdir()] == ["core.ipynb"]
    notebook, cells = answered(nb)
    cells["answer-length_norm"].source = reference("length_norm")
    notebook.cells.append(
        nbformat.v4.new_code_cell("import autograder; print(autograder.__file__)")
    )
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "10/10" in cells["check-length_norm"].outputs[0].text
    assert "Diagnosis: length_tie" in cells["check-bleu"].outputs[0].text
    assert "_kit" in notebook.cells[-1].outputs[0].text


def test_both_graders_read_the_answer_cells(nb):
    notebook, _ = answered(nb)
    notebook.cells.insert(
        2, nbformat.v4.new_code_cell("import selfcheck; selfcheck.find_kit(); import autograder")
    )
    nb.hand_in("a", "core", {"core.ipynb": nbformat.writes(notebook)})
    nb.nbgrader("autograde", "core")
    assert nb.exported() == {"a": 18.5}
    notebook.cells += notebook.cells[2:]  # duplicated ids would abort a stock batch
    nb.hand_in("b", "core", {"core (1).ipynb": nbformat.v4.writes(notebook)})
    assert {k: v["total"] for k, v in grade(nb.root, nb.folder / "out").items()} == {
        "a": 18.5,
        "b": 18.5,
    }
    nb.nbgrader("generate_feedback", "core")
    assert "Diagnosis: length tie" in (nb.root / "feedback/b/core/core.html").read_text()
