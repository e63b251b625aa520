import os
import shutil
import threading

import pytest
from filelock import FileLock
from hypothesis import settings

from autograder.authoring.handout import library_names
from autograder.grading.key import AnswerKey, make_keys_at_once

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")
LONGEST = ("test_proof", "test_nbgrader", "test_released", "test_parity", "test_authoring")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core idles at the end."""
    items.sort(key=lambda item: not item.path.stem.startswith(LONGEST))


@pytest.fixture(scope="session", autouse=True)
def user_data(tmp_path_factory):
    """Self-checks keep copies of answers, which must not land in the developer's own home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder := tmp_path_factory.mktemp("user-data")))
        yield folder


def pytest_collection_finish(session):
    """The answer keys are made once, and every copy of the course takes them along."""
    if any(item.path.parent.name != "quick" for item in session.items):
        from tests.support import COURSE

        (cache := COURSE.solutions / "__pycache__").mkdir(exist_ok=True)
        with FileLock(cache / "keys.lock"):
            make_keys_at_once(COURSE, [exercise.name for exercise in COURSE.select(["core"])])
            library_names(COURSE)
            # Most tests grade this exercise, and a wrong answer needs these parts of its key.
            key = AnswerKey(COURSE, "length_norm", threading.RLock())
            for function in {case.function for case in key.fresh.cases}:
                key.mutants(function)


@pytest.fixture
def page():
    """A page in real Chromium."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if not found and not os.environ.get("S2S_CI"):
        pytest.skip("Chromium is not on PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=flags)
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.set_default_timeout(90_000)
        yield page
        browser.close()
