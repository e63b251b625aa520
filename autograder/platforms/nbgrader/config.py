"""An nbgrader course's settings, as nbgrader itself finds them."""

import logging
from contextlib import chdir
from pathlib import Path
from typing import Any

from nbgrader.apps import NbGrader
from nbgrader.coursedir import CourseDirectory

from autograder.core.errors import KitError

CONFIG = "nbgrader_config.py"
_FOLDERS = ("source", "submitted", "autograded")
_SQLITE = "sqlite:///"


def load_config(root: Path) -> Any:
    app = NbGrader(log_level=logging.CRITICAL, raise_config_file_errors=True)
    try:
        with chdir(root):
            app.load_config_file()
    except Exception as error:
        raise KitError(f"The nbgrader settings for {root} do not load: {error!r}") from None
    return app.config


def gradebook_address(root: Path) -> tuple[str, str]:
    """The database's URL, and the course's id."""
    folders = CourseDirectory(config=load_config(root), root=str(root))
    if any(getattr(folders, f"{name}_directory") != name for name in _FOLDERS):
        raise KitError(f"nbgrader's settings rename a folder. We need: {', '.join(_FOLDERS)}.")
    url = folders.db_url
    if url.startswith(_SQLITE):
        if not (file := root / url.removeprefix(_SQLITE)).is_file():
            raise KitError(f"There is no gradebook at {file}. Run: nbgrader generate_assignment")
        url = f"{_SQLITE}{file}"
    return url, folders.course_id or "default_course"
