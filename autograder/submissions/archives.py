"""Folders and archives as plain lists of files. Nothing is unpacked to disk, no link followed."""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from autograder.core.errors import KitError
from autograder.core.files import decode

MB = 2**20
MAX_UNPACKED_MB = 100
MAX_ENTRIES = 20_000
MAX_NESTING = 3
LINK = "is a link or a special file"

_JUNK = {"__MACOSX", ".ipynb_checkpoints", "__pycache__", ".git", ".DS_Store", "Thumbs.db"}
_NOT_OWN_WORK = {".venv", "venv", "site-packages", "node_modules", ".pytest_cache", "_kit"}
_DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, gzip.BadGzipFile, EOFError, RuntimeError,
    ValueError, OverflowError,
)  # fmt: skip


class Refused(KitError):
    """A file that we will not open. It concerns one student alone."""


@dataclass(frozen=True, slots=True)
class File:
    """`load` is None for a folder. `order` is higher for a later upload."""

    path: PurePosixPath
    size: int = 0
    load: Callable[[], bytes] | None = None
    fault: str = ""
    order: int = 0

    def read(self, limit_mb: float) -> bytes:
        if self.fault or not self.load:
            raise Refused(f"{self.path} {self.fault or 'is a folder'}.")
        if self.size > limit_mb * MB:
            raise Refused(f"{self.path} is larger than the limit of {limit_mb:g} MB.")
        try:
            return self.load()
        except _DAMAGE:
            raise Refused(f"{self.path} is damaged or needs a password.") from None

    def below(self, depth: int = 1) -> "File":
        return replace(self, path=PurePosixPath(*self.path.parts[depth:]))


@dataclass
class Unpacked:
    files: list[File] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    room: int = MAX_UNPACKED_MB * MB


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz", ".rar", ".7z"))


def is_junk(parts: Sequence[str]) -> bool:
    """The first part may be a student's id, which could be anything."""
    return any(p in _JUNK or p.startswith("._") for p in parts) or bool(
        _NOT_OWN_WORK & {*parts[1:]}
    )


def list_folder(folder: Path) -> Iterator[File]:
    pending: list[tuple[str, tuple[str, ...]]] = [(str(folder), ())]
    while pending:
        location, above = pending.pop()
        try:
            entries = sorted(os.scandir(location), key=lambda entry: entry.name)
        except OSError as error:
            if not above:
                raise
            # Our trouble and not the student's: reading it raises, which gives a grader error.
            yield File(PurePosixPath(*above, "unreadable.zip"), load=partial(_raise, error))
            continue
        for entry in entries:
            parts = (*above, entry.name.encode(errors="replace").decode())
            if is_junk(parts):
                continue
            path = PurePosixPath(*parts)
            if entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, parts))
                yield File(path)
            elif entry.is_file(follow_symlinks=False):
                yield File(path, entry.stat().st_size, partial(_read, entry.path))
            else:
                yield File(path, fault=LINK)


def single_file(path: Path) -> File:
    return File(PurePosixPath(path.name), path.stat().st_size, path.read_bytes)


def _read(location: str) -> bytes:
    with open(location, "rb") as stream:
        return stream.read()


def _raise(error: OSError) -> bytes:
    raise error


def list_zip(source: Path | io.BytesIO, name: str) -> list[File]:
    try:
        archive = zipfile.ZipFile(source)
    except _DAMAGE:
        raise Refused(f"{name} is not a zip that can be read.") from None
    files = []
    for entry in archive.infolist():
        filename = entry.filename
        if not (entry.flag_bits & 0x800 or filename.isascii()):
            # The format's own code page, unless the name is UTF-8 that macOS did not mark.
            filename = decode(filename.encode("cp437"), name, among=("utf-8", "cp437"))[0]
        fault = LINK if stat.S_ISLNK(entry.external_attr >> 16) else ""
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            fault = "is compressed in an unusual way"  # whose output zipfile cannot bound
        load = None if filename.endswith(("/", "\\")) else partial(_unzip, archive, entry)
        files.append(_member(filename, entry.file_size, load, fault))
    return [file for file in files if file.path.parts and not is_junk(file.path.parts)]


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # the stated size may be a lie


def _list_tar(data: bytes, name: str) -> list[File]:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_MB * MB + 1)
        if len(data) > MAX_UNPACKED_MB * MB:
            raise Refused(f"{name} unpacks to more than the limit of {MAX_UNPACKED_MB} MB.")
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            entries = [entry for entry, _ in zip(archive, range(MAX_ENTRIES + 1), strict=False)]
    except _DAMAGE:
        raise Refused(f"{name} is not an archive that can be read. Use a zip.") from None
    files = [
        _member(
            entry.name,
            entry.size,
            partial(_span, data, entry.offset_data, entry.size),
            "" if entry.isreg() else LINK,
        )
        for entry in entries
        if not entry.isdir()
    ]
    return [file for file in files if not is_junk(file.path.parts)]


def _span(data: bytes, start: int, size: int) -> bytes:
    return data[start : start + size]


def _member(name: str, size: int, load: Callable[[], bytes] | None, fault: str) -> File:
    name = name.replace("\\", "/").encode(errors="replace").decode()
    if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/"):
        fault = "has a path that leads outside its archive"
    return File(PurePosixPath(name.lstrip("/")), size, load, fault)


def unpack(files: Sequence[File]) -> Unpacked:
    """One student's files, with each archive replaced by what is in it, or refused whole."""
    result = Unpacked()
    for file in files:
        try:
            if file.fault:
                raise Refused(f"{file.path} {file.fault}.")
            if file.load:
                result.files += _opened(file, result, 0)
        except Refused as refusal:
            result.refusals.append(str(refusal))
    return result


def _opened(file: File, budget: Unpacked, nesting: int) -> list[File]:
    name = str(file.path)
    if not is_archive(name):
        return [file]
    if nesting == MAX_NESTING:
        raise Refused(f"{name} is inside more than {MAX_NESTING - 1} other archives.")
    data = file.read(MAX_UNPACKED_MB)
    zipped = data.startswith(b"PK") or name.lower().endswith(".zip")
    members = list_zip(io.BytesIO(data), name) if zipped else _list_tar(data, name)
    if len(members) > MAX_ENTRIES:
        raise Refused(f"{name} holds more than the limit of {MAX_ENTRIES:,} files.")
    if faulty := next((member for member in members if member.fault), None):
        raise Refused(f"{name} was not opened: {faulty.path} {faulty.fault}.")
    # An empty entry costs something too, so that many small archives cannot add up for free.
    size = sum(member.size + 512 for member in members)
    if size > budget.room:
        raise Refused(f"{name} unpacks to more than the limit of {MAX_UNPACKED_MB} MB.")
    budget.room -= size
    inside = [
        replace(member, path=file.path / member.path, order=file.order)
        for member in members
        if member.load and member.path.parts[0] not in _NOT_OWN_WORK
    ]
    return [found for member in inside for found in _opened(member, budget, nesting + 1)]
