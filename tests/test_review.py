"""`s2s review`, through the real command and a real browser."""

import io
import re
import shutil
import tomllib

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from tests.nbcourse import keep_screenshot
from tests.reviewing import ODD, ODD_LATE, ODD_TOO, Marker, press, serving, sign_in
from tests.small_course import FILE, NAME, RIGHT, answered, blank_lab, small_course
from tests.support import (
    doubts,
    edit,
    grade,
    mistaken,
    notebook,
    results,
    rows,
    s2s,
    without_tags,
    write,
)

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran = 1"><circle r="9"/></svg>'
PEOPLE = {
    "1": "Søren O\u2019Brien",
    "2": "Two",
    "3": "Three",
    "4": "Four",
    "5": "<b id=injected>Five</b>",
    "6": "Six",
    "7": "Seven",
}
SHEET = "Student,ID,Section,core (9)\nPoints Possible,,,15\n" + "".join(
    f"{name},{number},A,\n" for number, name in PEOPLE.items()
)
RUBRIC = "## why\nLogs are negative.\n\nRubric: 1 for the sign. 1 for the sum.\n## alpha\nLength."


def a_pdf():
    figure, buffer = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, "Each token adds a negative term.")
    figure.savefig(buffer, format="pdf")
    return buffer.getvalue()


def regrade(root, source="class"):
    return grade(
        source, root / "out", "--only", "core", "--sheet", root / "out/roster.csv", cwd=root
    )


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    root = small_course(tmp_path_factory.mktemp("review") / "course", lab="think.counts = true")
    write(root, {"solutions/labs/think.md": RUBRIC, "out/roster.csv": SHEET})
    lab = blank_lab(root)
    files = {
        f"1/{FILE}": ODD,
        f"2/{FILE}": ODD_TOO,
        f"3/{FILE}": RIGHT,
        "3/think.ipynb": answered(lab, r"Since $\log p < 0$, the sum falls."),
        f"4/{FILE}": mistaken(NAME, "multiplies"),
        "4/think.ipynb": answered(lab, "They are negative."),
        f"5/{FILE}": f"# </pre>{SCRIPT}\ndef normalized_score(:",
        "5/think.ipynb": answered(lab, f"{SCRIPT}{SVG} [a](javascript:ran=1) $\\text{{{SCRIPT}}}$"),
        "5/figure.svg": SVG,
        "5/page.html": SCRIPT,
        "5/essay.pdf": a_pdf(),
        f"stranger/{FILE}": RIGHT,
    }
    write(root / "class", files)
    assert regrade(root)["1"]["exercises"][NAME]["unexplained"]
    return root


@pytest.fixture
def root(graded_once, tmp_path):
    """The run is on record by its paths, so each test puts a fresh copy in the same place."""
    shutil.copytree(graded_once, tmp_path / "as-it-was")
    yield graded_once
    shutil.rmtree(graded_once)
    shutil.move(tmp_path / "as-it-was", graded_once)


@pytest.fixture
def server(root):
    with serving(root / "out", root) as server:
        yield server


def points(root, student):
    return results(root / "out")[student]["exercises"][NAME]["points"]


def feedback(root, student):
    return without_tags((root / f"out/feedback/{student}.html").read_text())


def cells(root):
    return {row["ID"]: row["core (9)"] for row in rows(root / "out/filled-roster.csv")}


def files_follow(page):
    expect(page.locator("#status")).to_contain_text("are up to date", timeout=40_000)


def open_answer(page, question, who):
    page.goto(page.url.rsplit("/", 1)[0] + "/")
    page.locator("#queue tr", has_text=who).get_by_role("link", name=question).click()
    page.wait_for_selector("#mark")


def test_a_group_is_marked_once_from_the_keyboard_and_can_be_undone(root, server, page):
    automatic = points(root, "1")
    assert not results(root / "out")["1"]["exercises"][NAME]["mistakes"]  # `rerank` is right
    sign_in(page, server, "Ann")
    stakes = [float(cell) for cell in page.locator("#queue td.number").all_inner_texts()]
    assert stakes == sorted(stakes, reverse=True) and len(stakes) > 5
    keep_screenshot(page, "review-queue")
    open_answer(page, "fails", "2 students")
    expect(page.locator("main")).to_contain_text("logp / length**alpha")
    expect(page.locator("main")).to_contain_text("The smallest failing case")
    press(page, "h")
    assert not re.search("Søren|Two", page.content().replace("Two ", ""))
    for key, text in (("p", "6.5"), ("c", "Divide by a power of the length.")):
        page.keyboard.press(key)
        page.keyboard.type(text)
        page.keyboard.press("Escape")
    line = next(n for n, x in enumerate(page.inner_text("#theirs").split("\n"), 1) if "tanh" in x)
    page.keyboard.press("l")
    page.keyboard.type(str(line))
    page.keyboard.press("Tab")
    page.keyboard.type("Nothing is subtracted.")
    page.keyboard.press("Escape")
    page.keyboard.press("]")
    expect(page.locator("main")).to_contain_text("Showing 2 of 2")
    keep_screenshot(page, "review-group")
    press(page, "Enter")
    files_follow(page)
    assert (cells(root)["1"], cells(root)["2"]) == ("6.5", "6.5")
    for student, line in (("1", 6), ("2", 7)):
        assert "Divide by a power of the length." in feedback(root, student)
        assert f"line {line}: Nothing is subtracted." in feedback(root, student)
        assert "Ann" not in feedback(root, student)

    write(root / "class", {f"6/{FILE}": ODD_LATE})
    assert regrade(root)["6"]["total"] == 6.5  # it joins the decision, with the server running
    press(page, "u")
    files_follow(page)
    assert points(root, "1") == automatic != 6.5
    expect(page.locator("h1")).to_contain_text("3 students")


def test_two_markers_at_once_make_a_dispute_that_is_settled_side_by_side(root, server, page):
    ann = sign_in(page, server, "Ann")
    bob = sign_in(page.context.browser.new_page(), server, "Bob")
    for marker in (ann, bob):
        open_answer(marker, "think-why", "Three")
    expect(bob.locator("main")).to_contain_text("Ann has this open too")
    ann.keyboard.press("1")
    press(ann, "Enter")
    bob.get_by_label("Points before ticks").fill("0.5")
    bob.get_by_label("Comment, which").fill("Too vague.")
    press(bob, "Control+Enter")
    assert [" ".join(c.split()) for c in bob.locator("#dispute .card").all_inner_texts()] == [
        "Ann 1 +1: The sign. Use this mark",
        "Bob 0.5 Too vague. Use this mark",
    ]
    keep_screenshot(bob, "review-dispute")
    files_follow(bob)
    assert results(root / "out")["3"]["status"] == "pending" and not cells(root)["3"]
    assert not re.search("vague|The sign", feedback(root, "3"))

    bob.get_by_role("button", name="Use this mark").first.click()
    open_answer(ann, "think-why", "Four")
    ann.keyboard.press("1")
    ann.keyboard.press("t")
    ann.get_by_label("Points of: The sign").fill("1.5")
    press(ann, "Enter")
    expect(ann.locator("#sum")).to_have_text("1.5")  # the tick is still chosen
    press(ann, "Enter")
    files_follow(ann)
    assert [results(root / "out")[s]["written"] for s in "34"] == [1.5, 1.5]
    assert cells(root)["3"] == "11.5" and "vague" not in feedback(root, "3")


def test_a_decision_survives_a_killed_server_until_the_answer_changes(root, server, page):
    sign_in(page, server, "Ann")
    page.get_by_role("link", name="Students").click()
    page.keyboard.type("soren o'brien")
    press(page, "Enter")
    page.get_by_role("link", name="Søren").click()
    page.get_by_label(f"Change {NAME}").click()
    page.get_by_label("Points").first.fill("9")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")
    page.get_by_label("Reason").fill("Upheld on appeal.")
    press(page, "Control+Enter")
    server.process.kill()
    server.process.communicate()

    with serving(root / "out", root) as again:
        page.goto(again.address)  # the browser still knows the marker's name
        files_follow(page)
        assert cells(root)["1"] == "9" and points(root, "2") != 9
        page.goto(again.base + "/students?q=Søren")
        page.get_by_role("link", name="Søren").click()
        expect(page.locator("main")).to_contain_text("Ann gave 9")
        expect(page.locator("main")).to_contain_text("Changed by hand")
        keep_screenshot(page, "review-student")
        write(root / "class", {f"1/{FILE}": mistaken(NAME, "multiplies")})
        assert regrade(root)["1"]["exercises"][NAME]["points"] == points(root, "4")
        page.goto(again.base + "/")
        open_answer(page, NAME, "Søren")
        expect(page.locator("main")).to_contain_text("has changed since it was marked")


def test_only_a_request_with_the_token_from_its_own_pages_is_served(root, server, page):
    assert page.goto(server.base).status == 403 and "token" in page.content()
    stranger, ann = Marker(server), Marker(server, "Ann")
    [answer] = [a for a in ann.links("/", "written") if "/files/" in ann.get(a)][:1]
    for path in (
        "/",
        "/?token=wrong",
        "/review.js",
        "/nothing",
        answer,
        *ann.links(answer, "files"),
    ):
        assert stranger.send(path).status == 403
    assert ann.send("/", Host="elsewhere.example").status == 403
    for origin in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        assert ann.send(answer, b"points=1", **origin).status == 403
    for path in ("/files/../../results.json", "/files/..%2f..%2fresults.json", "/results.json"):
        assert ann.send(path).status == 404
    assert not (root / "out/decisions.sqlite").exists()
    assert "What needs a person" in ann.post("/marker", name="Ann", then="//elsewhere.example")


def test_nothing_of_a_students_runs_and_every_page_fits_a_phone(root, server, page):
    sign_in(page, server, SCRIPT[:40])
    marker = Marker(server, "Ann")
    items = marker.links("/", "(?:written|group|owner|copy|flags)")
    students = marker.links("/students", "student")
    files = {link for item in items for link in marker.links(item, "files")}
    assert sorted(name.rpartition(".")[2] for name in files) == ["pdf", "txt"]
    [pdf] = [name for name in files if name.endswith(".pdf")]
    assert "attachment" in marker.send(pdf).headers["Content-Disposition"]
    others = ["/", "/students", "/history", "/prices", *marker.links("/prices", "price")]
    others += marker.links(students[0], "(?:total|penalty|own)")
    page.set_viewport_size({"width": 390, "height": 800})
    seen, pictures = "", set()
    for path in (*items, *students, *others):
        assert page.goto(server.base + path).status == 200
        assert page.evaluate("[window.ran, document.querySelector('#injected')]") == [None, None]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        seen += page.inner_text("main")
        pictures |= {p.get_attribute("src")[-3:] for p in page.locator("img.document").all()}
    assert SCRIPT in seen and "<b id=injected>" in seen and pictures == {"png"}
    for path in (*files - {pdf}, *marker.links(students[4], "feedback")):
        page.goto(server.base + path)
        assert page.evaluate("window.ran") is None


def test_a_kept_decision_marks_a_fresh_class_with_no_person(root, server):
    ann = Marker(server, "Ann")
    [group] = [link for link in ann.links("/", "group") if "Showing 1 of 2" in ann.get(link)]
    kept = {"points": "6", "action": "keep", "name": "Own formula"}
    assert "write a comment" in ann.submit(group, 400, **kept)
    ann.submit(group, action="take out")
    ann.submit(group, comment="You made up a formula.", line="7", line_comment="Not this.", **kept)
    ann.wait_for_files()
    assert points(root, "2") == 6 and "line 7: Not this." in feedback(root, "2")
    assert (
        "made up" not in feedback(root, "1") and "1 of " in ann.get("/") and ann.links("/", "own")
    )
    assert "Secret" not in (root / f"solutions/{NAME}/kept_mistakes.toml").read_text()

    edit(root / "solutions/course.toml", "seed = ", "seed = 1")  # next year's cases
    write(root / "next-year", {f"a/{FILE}": ODD_LATE})
    fresh = grade("next-year", root / "next-out", "--only", NAME, cwd=root)["a"]
    assert (fresh["total"], doubts(fresh)) == (6, [])
    assert fresh["exercises"][NAME]["mistakes"] == ["own_formula"]
    assert "You made up a formula." in (root / "next-out/feedback/a.html").read_text()
    s2s("verify", cwd=root)


def test_the_other_decisions_reach_the_files(root, server):
    ann, before = Marker(server, "Ann"), points(root, "4")
    [price] = [link for link in ann.links("/prices", "price") if "multiplies" in link]
    preview = ann.get(f"{price}?cost=0")
    assert "<b>1 of 1 student</b> would move" in preview and points(root, "4") == before < 10
    ann.post(price, cost="0", now=re.search(r'name="now" value="(.*?)"', preview)[1])
    [owner] = ann.links("/", "owner")
    assert "Nobody on the roster" in ann.submit(owner, 400, student="99")
    ann.submit(owner, student="7")
    [student] = ann.links("/students?q=two", "student")
    ann.submit(ann.links(student, "written")[0], points="2", comment="Answered in class.")
    [group] = [link for link in ann.links("/", "group") if "Showing 1 of 2" in ann.get(link)]
    assert "needs a mark of its own" in ann.submit(group, action="take out")
    assert "10 at most" in ann.submit(group, 400, points="11")
    ann.submit(group, points="1")
    [own] = ann.links("/", "own")
    ann.submit(own, points="7", comment="Nearly.")
    ann.wait_for_files()
    assert points(root, "4") == 10 and cells(root)["7"] == "10"
    assert results(root / "out")["2"]["written"] == 2
    assert sorted([points(root, "1"), points(root, "2")]) == [1, 7]
    assert not [flag for s in "12" for flag in doubts(results(root / "out")[s]) if NAME in flag]

    ann.post("/undo", decision="1")
    assert (
        "costs"
        not in tomllib.loads((root / "solutions/course.toml").read_text())["exercises"][NAME]
    )
    (root / "class").rename(root / "moved")
    ann.post("/undo", decision="2")
    assert server.stop() == 2  # it could not update the files, and says so
    assert regrade(root, "moved")["4"]["exercises"][NAME]["points"] == before


def test_a_page_carries_a_question_whose_answer_travels_with_the_code(root, tmp_path):
    page = root / f"assignments/{NAME}/README.md"
    page.write_text(page.read_text() + "\n## Written questions\n\n- **short** (2 points): Why?\n")
    assert "rubric.md" in s2s("build", cwd=root, code=2).output
    write(root, {f"solutions/{NAME}/rubric.md": "## short\nBecause.\n\nRubric: 2 for a reason."})
    s2s("build", cwd=root)
    blank = RIGHT + (root / f"assignments/{NAME}/{FILE}").read_text().rpartition("()\n")[2]
    filled = blank.replace("YOUR ANSWER HERE", r"Since $\log p < 0$.")
    files = {f"a/{FILE}": filled, f"b/{FILE}": blank, f"c/{FILE}": f"def (:\n{filled}"}
    write(root / "week", files | {"d/work.ipynb": notebook(filled)})
    students = grade("week", tmp_path / "out", "--only", NAME, cwd=root)
    assert [own["total"] for own in students.values()] == [None, 10, None, None]
    with serving(tmp_path / "out", root) as server:
        ann = Marker(server, "Ann")
        for link in ann.links("/", "written"):
            tick = re.search(r'name="tick" value="(\w+)"', ann.get(link))[1]
            assert "<math" in ann.get(link)
            ann.submit(link, tick=tick)
    assert [own["total"] for own in results(tmp_path / "out").values()] == [12, 10, 2, 12]
