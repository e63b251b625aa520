"""Where a student's things are, in each of the forms that the exercises come in."""

import os
from pathlib import Path

UNPACKED_PREFIX = "s2s-notebook-"
_DOCUMENTS = (
    ".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".txt", ".md", ".tex", ".html", ".htm",
    ".png", ".jpg", ".jpeg", ".heic",
)  # fmt: skip


def is_unpacked_notebook(root: Path) -> bool:
    """A notebook that works alone unpacks the kit among other programs' temporary folders."""
    return root.name.startswith(UNPACKED_PREFIX)


def lab_documents(root: Path) -> list[Path]:
    """What a student has put beside the labs for a marker to read. Word's own files begin `~`."""
    return [
        path
        for path in sorted(root.glob("labs/*"))
        if path.suffix.lower() in _DOCUMENTS and path.name[0] not in ".~" and path.is_file()
    ]


def shown_path(folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder)).as_posix()
    except ValueError:  # another drive
        return str(folder)
