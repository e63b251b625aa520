"""The class report in a browser. The answers here are read, and not run."""

from tests.nbcourse import keep_screenshot
from tests.test_identity import FILE, graded

NAMES = {"s00": "S\u00f8ren O\u2019Brien", "s41": "Last Low"}


def test_the_report_names_the_lowest_and_keeps_its_search_and_order(tmp_path, page):
    students = [f"s{number:02}" for number in range(45)]
    roster = "id,name\n" + "".join(f"{s},{NAMES.get(s, 'Some One')}\n" for s in students)
    for usual in "45":
        files = {f"{s}/{FILE}": "1" if s == "s41" else usual for s in students}
        graded(tmp_path, files, roster=roster)
    page.goto((tmp_path / "out/report.html").as_uri())
    page.set_viewport_size({"width": 420, "height": 800})
    assert page.get_by_role("link", name="Last Low").first.bounding_box()["y"] < 800
    assert page.get_by_text("What to reteach").bounding_box()["y"] < 1600  # under 44 changes
    keep_screenshot(page, "report")

    def shown():
        return [
            row.get_attribute("data-id") for row in page.locator("#students tbody tr:visible").all()
        ]

    page.get_by_role("button", name="total").click()
    assert shown()[0] == "s41"
    page.locator(".wide").evaluate("table => table.scrollTo(300, 500)")
    box = page.locator(".wide").bounding_box()
    assert abs(page.locator("th").first.bounding_box()["y"] - box["y"]) < 3
    assert abs(page.locator("#students td").first.bounding_box()["x"] - box["x"]) < 3
    page.fill("#search", "nobody at all")
    assert not shown() and page.get_by_text("No student matches").is_visible()
    for typed in ("O'Brien", "s\u00f8ren", "soren"):
        page.fill("#search", typed)
        assert shown() == ["s00"]
    page.locator("#students a:visible").click()
    page.go_back()
    assert shown() == ["s00"]
