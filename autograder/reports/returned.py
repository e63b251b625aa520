"""A feedback page as another kind of file.

Canvas attaches feedback under the name of the student's own upload, so it must be of that kind.
"""

import io
import json
import re
import tarfile
from html.parser import HTMLParser

from autograder.files import zipped

# The kinds that a page can be turned into, those that keep most of it first.
SUFFIXES = (".html", ".htm", ".zip", ".tar", ".tar.gz", ".tgz", ".ipynb", ".txt", ".md", ".py")
_INNER_NAME = "feedback.html"
_HIDDEN = {"style", "script", "svg", "title"}
_BLOCKS = {"p", "div", "li", "tr", "br", "pre", "summary", "dt", "dd", "h1", "h2", "h3", "h4"}


def suffix_of(filename: str) -> str:
    """Empty if no page can be turned into such a file."""
    return next((suffix for suffix in SUFFIXES if filename.lower().endswith(suffix)), "")


def as_returned(filename: str, page: bytes) -> bytes:
    """The page, as the kind of file that `filename` names."""
    suffix = suffix_of(filename)
    if suffix == ".zip":
        return zipped({_INNER_NAME: page})
    if suffix in (".tar", ".tar.gz", ".tgz"):
        return _tar(page, compressed=suffix != ".tar")
    if suffix == ".ipynb":
        return _notebook(page.decode())
    if suffix == ".py":
        return "".join(f"# {line}".rstrip() + "\n" for line in _lines(page.decode())).encode()
    if suffix in (".txt", ".md"):
        return "\n".join(_lines(page.decode())).encode()
    return page


def _tar(page: bytes, compressed: bool) -> bytes:
    buffer, entry = io.BytesIO(), tarfile.TarInfo(_INNER_NAME)
    entry.size = len(page)
    with tarfile.open(fileobj=buffer, mode="w:gz" if compressed else "w") as archive:
        archive.addfile(entry, io.BytesIO(page))
    return buffer.getvalue()


def _notebook(page: str) -> bytes:
    """As text, since Jupyter strips the styles and pictures from HTML that it does not trust."""
    source = "".join(f"    {line}\n" for line in _lines(page))
    cell = {"cell_type": "markdown", "metadata": {}, "source": source}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode()


def _lines(page: str) -> list[str]:
    reader = _TextReader()
    reader.feed(page)
    text = re.sub(r"\n\s*\n", "\n\n", "".join(reader.pieces))
    return [line.rstrip() for line in text.strip().splitlines()]


class _TextReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden_by, self._in_code = "", False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN and not self._hidden_by:
            self._hidden_by = tag
        self._in_code = self._in_code or tag == "pre"
        if tag in _BLOCKS:
            self.pieces.append("\n\n" if tag.startswith("h") else "\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = ""
        elif tag == "pre":
            self._in_code = False
            self.pieces.append("\n")
        elif tag in ("td", "th"):
            self.pieces.append("  ")
        elif tag == "mark" and self._in_code:
            self.pieces.append("    <-- this line")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.pieces.append(data if self._in_code else re.sub(r"\s+", " ", data))
