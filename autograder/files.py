"""Reading text as people save it, and writing files whole or not at all."""

import io
import json
import os
import re
import sys
import uuid
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from autograder.errors import KitError


def decode(data: bytes, name: str, among: Sequence[str] | None = None) -> tuple[str, str]:
    """The text, and the codec that gave it. This is the only place where bytes become text."""
    import chardet

    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, include_encodings=among, max_bytes=len(data) + 1)
    try:
        return data.decode(encoding := found["encoding"] or "utf-8"), encoding.lower()
    except UnicodeError:
        raise KitError(f"{name} is not a text file. Save it as UTF-8 text.") from None


def decode_text(data: bytes, name: str) -> str:
    """The text of a file in any common encoding, with plain newlines. `name` is for errors.

    Example:
        lines = decode_text(path.read_bytes(), path.name).splitlines()
    """
    return re.sub(r"\r\n?", "\n", decode(data, name)[0].lstrip("\ufeff"))


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}.") from None


def read_versioned(
    path: Path,
    version: int,
    oldest: int | None = None,
    each_object: Callable[[dict[str, Any]], Any] | None = None,
) -> dict[str, Any]:
    """The rest of a JSON file of ours, whose version must be one that this release knows."""
    try:
        data = json.loads(path.read_bytes(), object_hook=each_object)
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise KitError(f"{path} is damaged ({error}). Get a fresh copy.") from None
    found = data.get("version") if isinstance(data, dict) else None
    if found not in range(oldest or version, version + 1):
        raise KitError(f"{path} is in format {found}, and this release reads format {version}.")
    return {key: value for key, value in data.items() if key != "version"}


def print_any_text() -> None:
    """A name or a hint must not crash a command whose terminal lacks one of its characters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def replacing(path: Path, *, owner_only: bool = False) -> Iterator[BinaryIO]:
    """A file to write to, which replaces `path` in one step when the block ends.

    A crash or a full disk leaves the old file. With `owner_only`, nobody else can read the new
    one, even while it is being written.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(
            draft, "xb", opener=partial(os.open, mode=0o600 if owner_only else 0o666)
        ) as file:
            yield file
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes, *, owner_only: bool = False) -> None:
    """Replace a file in one step, as `replacing` does."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with replacing(path, owner_only=owner_only) as file:
        file.write(data)


def zipped(files: dict[str, bytes], executable: Sequence[str] = ()) -> bytes:
    """The same bytes for the same files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if path in executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
