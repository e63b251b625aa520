"""Reading text as people save it, and writing files whole or not at all."""

import io
import json
import os
import sys
import uuid
from pathlib import Path
from typing import Any

from autograder.core.errors import KitError


def encoding_of(data: bytes, name: str) -> str:
    """A codec that reads these bytes, keeping any byte order mark as a character."""
    try:
        if "\0" not in data.decode("utf-8"):
            return "utf-8"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    matches = from_bytes(data)
    if (best := matches.best()) is None:
        raise KitError(f"{name} is not a text file. Save it as UTF-8 text.")
    if best.encoding == "utf_16":
        return "utf-16-le" if data.startswith(b"\xff") else "utf-16-be"
    # A few accents fit many code pages equally well. Windows' Western one is the likeliest.
    fitting = [m for m in matches if m.chaos <= best.chaos + 0.05 and not best.multi_byte_usage]
    western = any("cp1252" in match.could_be_from_charset for match in fitting)
    return "cp1252" if western else best.encoding


def decode_text(data: bytes, name: str) -> str:
    """Text with plain newlines, from any common encoding."""
    text = data.decode(encoding_of(data, name)).lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}.") from None


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """A JSON file of ours, which must be in the format that this release knows."""
    try:
        data = json.loads(read_text(path))
    except ValueError as error:
        raise KitError(f"{path} is damaged ({error}). Get a fresh copy.") from None
    found = data.get("version") if isinstance(data, dict) else None
    if found != version:
        raise KitError(f"{path} is in format {found}, and this release reads format {version}.")
    return dict(data)


def print_any_text() -> None:
    """A name or a hint must not crash a command whose terminal lacks one of its characters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
