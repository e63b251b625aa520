"""Folders and archives as plain lists of files. Nothing is unpacked to disk, no link followed."""

import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from autograder.errors import KitError
from autograder.files import decode

MB = 2**20
MAX_UNPACKED_MB = 100
MAX_ARCHIVE_MB = 1000  # most of one is never read
MAX_MODULE_MB = 1
MAX_NOTEBOOK_MB = 50
MAX_DOCUMENT_MB = 50
MAX_ENTRIES = 20_000
# zipfile cannot bound what LZMA unpacks to, but this little cannot grow past 120 MB.
MAX_LZMA_BYTES = 2**14
MAX_NESTING = 3
LINK = "is a link or a special file"
MODULE = re.compile(r"(?i)(.+?)(\.py)+(\.txt)?")
NOTEBOOK = re.compile(r"(?i).+\.ipynb(\.txt|\.json)?")

# What a written answer may come in, other than a notebook.
DOCUMENT = re.compile(r"(?i).+\.(pdf|docx?|odt|rtf|pages|tex|md|txt|html?|png|jpe?g|heic)")
_JUNK = {"__MACOSX", ".ipynb_checkpoints", "__pycache__", ".git", ".DS_Store", "Thumbs.db"}
_NOT_OWN_WORK = {
    ".venv",
    "venv",
    "site-packages",
    "node_modules",
    ".pytest_cache",
    "_kit",
    "borrowed",
}
_DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, gzip.BadGzipFile, EOFError, RuntimeError,
    ValueError, OverflowError, lzma.LZMAError,
)  # fmt: skip


class Refused(KitError):
    """A file that we will not open. It concerns one student alone."""


@dataclass(frozen=True, slots=True)
class File:
    """`load` is None for a folder. `order` is higher for a later upload.

    `time` is that of its own attempt, where a download holds several.
    """

    path: PurePosixPath
    size: int = 0
    load: Callable[[], bytes] | None = None
    fault: str = ""
    order: int = 0
    stream: Callable[[], IO[bytes]] | None = None
    time: datetime | None = None

    @property
    def limit_mb(self) -> int:
        """The most that would be read of it: 0 if it could not be an answer."""
        if NOTEBOOK.fullmatch(self.path.name):
            return MAX_NOTEBOOK_MB
        return MAX_MODULE_MB if MODULE.fullmatch(self.path.name) else 0

    def open(self) -> IO[bytes]:
        if self.stream and not self.fault and self.size <= MAX_ARCHIVE_MB * MB:
            try:
                return self.stream()
            except _DAMAGE:
                raise Refused(f"{self.path} is damaged or needs a password.") from None
        return io.BytesIO(self.read(MAX_ARCHIVE_MB))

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
    documents: list[File] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    room: int = MAX_UNPACKED_MB * MB
    archive_room: int = MAX_ARCHIVE_MB * MB
    streams: ExitStack = field(default_factory=ExitStack)

    def __del__(self) -> None:
        self.streams.close()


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
            parts = (*above, _printable(entry.name))
            if is_junk(parts):
                continue
            path = PurePosixPath(*parts)
            if entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, parts))
                yield File(path)
            elif entry.is_file(follow_symlinks=False):
                yield _on_disk(path, Path(entry.path), entry.stat().st_size)
            else:
                yield File(path, fault=LINK)


def single_file(path: Path) -> File:
    return _on_disk(PurePosixPath(_printable(path.name)), path, path.stat().st_size)


def _on_disk(path: PurePosixPath, location: Path, size: int) -> File:
    return File(path, size, location.read_bytes, stream=lambda: location.open("rb"))


def _printable(name: str) -> str:
    """Bytes that are not UTF-8 are spelt out, so that two names stay two."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _raise(error: OSError) -> bytes:
    raise error


def list_zip(source: Path | IO[bytes], name: str) -> list[File]:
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
        small = entry.compress_type == zipfile.ZIP_LZMA and entry.compress_size <= MAX_LZMA_BYTES
        if not small and entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            fault = "is compressed in an unusual way"
        load = None if filename.endswith(("/", "\\")) else partial(_unzip, archive, entry)
        member = _member(filename, entry.file_size, load, fault)
        files.append(replace(member, stream=partial(archive.open, entry)))
    return [file for file in files if file.path.parts and not is_junk(file.path.parts)]


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # the stated size may be a lie


def _list_tar(stream: IO[bytes], name: str) -> list[File]:
    """A tar can only be read in order, so what could be an answer is read as it goes by."""
    files, room, document_room = [], MAX_UNPACKED_MB * MB, MAX_DOCUMENT_MB * MB
    try:
        zipped = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        source: Any = gzip.GzipFile(fileobj=stream) if zipped else stream
        with tarfile.open(fileobj=source, mode="r:") as archive:
            for count, entry in enumerate(archive):
                if entry.offset_data + entry.size > MAX_ARCHIVE_MB * MB or count > 10 * MAX_ENTRIES:
                    raise Refused(f"{name} is larger than the limit of {MAX_ARCHIVE_MB} MB.")
                file = _member(entry.name, entry.size, bytes, "" if entry.isreg() else LINK)
                if entry.isdir() or is_junk(("", *file.path.parts)):
                    continue
                most = MAX_UNPACKED_MB if is_archive(entry.name) else file.limit_mb
                if entry.isreg() and 0 < entry.size <= most * MB:
                    if (room := room - entry.size) < 0:
                        raise Refused(_too_much(name))
                    source.seek(entry.offset_data)
                    file = replace(file, load=partial(bytes, source.read(entry.size)))
                elif entry.isreg() and not most and DOCUMENT.fullmatch(file.path.name):
                    if entry.size > document_room:
                        file = replace(file, fault="was not read, as its archive is too large")
                    else:
                        document_room -= entry.size
                        source.seek(entry.offset_data)
                        file = replace(file, load=partial(bytes, source.read(entry.size)))
                files.append(file)
    except _DAMAGE:
        raise Refused(f"{name} is not an archive that can be read. Use a zip.") from None
    return files


def _too_much(name: str) -> str:
    return f"{name} unpacks to more than the limit of {MAX_UNPACKED_MB} MB."


def _member(name: str, size: int, load: Callable[[], bytes] | None, fault: str) -> File:
    name = _printable(name.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/"):
        fault = "has a path that leads outside its archive"
    return File(PurePosixPath(name.lstrip("/")), size, load, fault)


def unpack(files: Sequence[File]) -> Unpacked:
    """The files that could be answers, helpers or written work, with archives opened."""
    result = Unpacked()
    _collect(files, result, 0)
    if not result.files and not result.refusals:  # then what was passed over may be the reason
        result.refusals = result.passed_over[:3]
    return result


def _collect(files: Sequence[File], result: Unpacked, nesting: int) -> None:
    for file in files:
        if is_junk(("", *file.path.parts)) or not (file.load or file.fault):
            continue
        if is_archive(file.path.name):
            try:
                _collect(_members(file, result, nesting), result, nesting + 1)
            except Refused as refusal:
                result.refusals.append(str(refusal))
        elif file.limit_mb:
            result.files.append(file)
        elif DOCUMENT.fullmatch(file.path.name):
            result.documents.append(file)
        elif file.fault:
            result.passed_over.append(f"{file.path} {file.fault}.")


def _members(file: File, result: Unpacked, nesting: int) -> list[File]:
    name = str(file.path)
    if nesting == MAX_NESTING:
        raise Refused(f"{name} is inside more than {MAX_NESTING - 1} other archives.")
    # An archive inside another has to be unpacked to be listed.
    if nesting and (file.size > result.archive_room):
        raise Refused(f"{name} is larger than the limit of {MAX_ARCHIVE_MB} MB.")
    if nesting:
        result.archive_room -= file.size
    try:
        stream = result.streams.enter_context(file.open())
        zipped = stream.read(2) == b"PK" or name.lower().endswith(".zip")
        stream.seek(0)
    except _DAMAGE:
        raise Refused(f"{name} is damaged or needs a password.") from None
    members = list_zip(stream, name) if zipped else _list_tar(stream, name)
    members = [member for member in members if not is_junk(("", *member.path.parts))]
    wanted = [m for m in members if m.limit_mb or is_archive(m.path.name)]
    # An empty entry costs something too, so that many small archives cannot add up for free.
    size = 512 * len(wanted) + sum(m.size for m in wanted if m.size <= m.limit_mb * MB)
    too_many = f"{name} holds more than the limit of {MAX_ENTRIES:,} files."
    if len(wanted) > MAX_ENTRIES or size > result.room:
        raise Refused(too_many if len(wanted) > MAX_ENTRIES else _too_much(name))
    result.room -= size
    if len(members) > MAX_ENTRIES:
        result.passed_over.append(too_many)
    if sum(member.size for member in members) > MAX_UNPACKED_MB * MB:
        result.passed_over.append(_too_much(name))
    return [replace(m, path=file.path / m.path, order=file.order, time=file.time) for m in members]
