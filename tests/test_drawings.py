"""Pictures on the pages, and failures as drawings, in JupyterLab and in graded feedback."""

import nbformat
import pytest
from playwright.sync_api import expect

from autograder.authoring.notebooks import problem_cell
from autograder.course.layout import Course
from tests.nbcourse import NbCourse, keep_screenshot
from tests.support import ROOT, grade, mistaken, s2s, write

WRONG = {
    "masked_encode": mistaken("masked_encode", "reads_padding"),
    "beam_search": mistaken("beam_search", "forgets_finished"),
    "sampling": mistaken("sampling", "always_the_best"),
}
STUDENTS = {"masked_encode": "ann", "beam_search": "bo", "sampling": "cy"}


@pytest.mark.parametrize("exercise", Course.find(ROOT).select(), ids=lambda e: e.name)
def test_every_page_carries_its_picture_into_a_notebook(exercise):
    assert list(exercise.pictures()) == ["picture.png"]
    assert "](data:image/png;base64," in problem_cell(exercise, "the cell").source


@pytest.mark.slow
def test_jupyterlab_shows_each_picture_and_draws_each_failure(tmp_path, page):
    names = ["masked_encode", "beam_search"]
    s2s("handout", "--notebook", "--only", ",".join(names), "--out", given := tmp_path / "given")
    book = nbformat.read(given / "core.ipynb", 4)
    for name in names:
        answer = book.cells[[cell.source for cell in book.cells].index(f'check("{name}")') - 1]
        answer.source, answer.metadata.jupyter = WRONG[name], {"source_hidden": True}
    nbformat.write(book, given / "core.ipynb")
    page.set_viewport_size({"width": 1200, "height": 6000})  # cells out of sight are not drawn
    with NbCourse(tmp_path, ROOT, release=False).server(given) as address:
        page.goto(f"{address}/lab/tree/core.ipynb?token=test")
        page.wait_for_selector("text=| Idle")
        page.click(".lm-MenuBar-itemLabel:text-is('Run')")
        page.click(".lm-Menu-itemLabel:text-is('Run All Cells')")
        expect(page.locator(".jp-RenderedSVG img")).to_have_count(2, timeout=120_000)
        keep_screenshot(page, "jupyterlab-drawings")
        pictures = page.locator(".jp-RenderedMarkdown img").all()
        assert [picture.evaluate("p => p.naturalWidth > 0") for picture in pictures] == [True] * 2


@pytest.fixture(scope="module")
def feedback(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    write(folder / "class", {f"{STUDENTS[name]}/{name}.py": text for name, text in WRONG.items()})
    grade(folder / "class", folder / "out", "--only", ",".join(WRONG))
    return folder / "out" / "feedback"


@pytest.mark.parametrize(
    ("name", "label"), [("masked_encode", "[0]"), ("beam_search", "BOS"), ("sampling", "100%")]
)
def test_feedback_draws_the_right_result_beside_the_students(feedback, page, name, label):
    page.set_viewport_size({"width": 1000, "height": 1600})
    page.goto((feedback / f"{STUDENTS[name]}.html").as_uri())
    keep_screenshot(page, f"feedback-{name}")
    labels = page.locator("svg text").all_text_contents()
    assert {"Expected", "Yours", label} <= set(labels)
    expected, yours = page.locator("svg").first.locator("g").all()
    left, right = expected.bounding_box(), yours.bounding_box()
    assert min(left["width"], right["width"]) > 50 and left["x"] + left["width"] <= right["x"]
    assert (
        expected.locator("text").all_text_contents()[1:]
        != yours.locator("text").all_text_contents()[1:]
    )
    # What differs is green on the left and red on the right.
    colours = [
        [box.get_attribute("fill") for box in g.locator("rect").all()] for g in (expected, yours)
    ]
    assert ["#cdeed9" in own for own in colours] == [True, False]
    assert ["#ffd0cb" in own for own in colours] == [False, True]


def test_on_a_phone_a_picture_is_stacked_and_has_its_caption(feedback, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((feedback / "bo.html").as_uri())
    above, below = (g.bounding_box() for g in page.locator("svg:visible").first.locator("g").all())
    assert above["y"] + above["height"] <= below["y"] and below["x"] + below["width"] <= 360
    assert "token" in page.locator("figcaption").first.inner_text()
