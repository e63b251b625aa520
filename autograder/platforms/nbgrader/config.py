"""An nbgrader course's settings: reading them as nbgrader does, and writing our part of them."""

import logging
import re
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from nbgrader.apps import NbGrader
from nbgrader.coursedir import CourseDirectory

from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.platforms.nbgrader.link import Link

CONFIG, PLUGIN = "nbgrader_config.py", "s2s_nbgrader.py"
_FOLDERS = ("source", "submitted", "autograded")
_SQLITE = "sqlite:///"
_BEGIN, _END = "# BEGIN seq2seq-kit (rewritten by `s2s release`)", "# END seq2seq-kit"
_BLOCK = f"""\
{_BEGIN}
# The kit grades its own assignments, confined, and writes their feedback.
import os, runpy
c = get_config()  # noqa: F821
runpy.run_path(os.path.join(os.path.dirname(__file__), "{PLUGIN}"))["install"](c)
{_END}"""
_NEW_CONFIG = """\
c = get_config()  # noqa: F821
{course_id}# Set this to a folder that you and the students can write to.
# c.Exchange.root = "/srv/nbgrader/exchange"
"""


def load_config(root: Path) -> Any:
    app = NbGrader(log_level=logging.CRITICAL, raise_config_file_errors=True)
    try:
        with chdir(root):
            app.load_config_file()
    except Exception as error:
        raise KitError(f"The nbgrader settings for {root} do not load: {error!r}") from None
    return app.config


def course_folders(root: Path, config: Any) -> Any:
    folders = CourseDirectory(config=config, root=str(root.resolve()))
    if any(getattr(folders, f"{name}_directory") != name for name in _FOLDERS):
        raise KitError(f"nbgrader's settings rename a folder. We need: {', '.join(_FOLDERS)}.")
    if Path(folders.format_path("a", "b", "c")) != root.resolve() / "a" / "b" / "c":
        raise KitError(
            f"nbgrader's directory_structure is {folders.directory_structure}, and the kit "
            "needs the default. Remove that setting, or use a separate nbgrader course."
        )
    return folders


def gradebook_address(folders: Any) -> tuple[str, str]:
    """The database's URL, and the course's id."""
    url = folders.db_url
    if url.startswith(_SQLITE):
        if not (file := Path(folders.root, url.removeprefix(_SQLITE))).is_file():
            raise KitError(f"There is no gradebook at {file}. Run: nbgrader generate_assignment")
        url = f"{_SQLITE}{file}"
    return url, folders.course_id or "default_course"


def connect(root: Path, link: Link) -> None:
    """Write the link, the plugin and our block of the config. The rest of that stays as it is."""
    path = root / CONFIG
    if path.is_file():
        text = read_text(path)
    elif "course_id" in load_config(root).CourseDirectory:
        text = _NEW_CONFIG.format(course_id="")
    else:
        name = re.sub(r"[^\w-]", "_", root.resolve().name)
        text = _NEW_CONFIG.format(course_id=f"c.CourseDirectory.course_id = {name!r}\n")
    link.python = sys.executable
    link.write(root)
    write_whole(root / PLUGIN, Path(__file__).with_name("plugin.py").read_bytes())
    head, found, rest = text.partition(_BEGIN)
    tail = rest.partition(_END)[2] if found else "\n"
    if (whole := head.rstrip("\n") + "\n\n" + _BLOCK + tail) != text or not path.is_file():
        write_whole(path, whole)
