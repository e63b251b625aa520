"""What the names of files and folders say about which copy of an answer is the latest."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

Version = tuple[int, ...]

WORK_SUFFIX = re.compile(r"(?i)\.(zip|tar|tar\.gz|tgz|rar|7z|ipynb|py|py\.txt)$")
ATTEMPT_WORDS = "v|ver|version|rev|revision|attempt|try|versuch|poging|intento|tentative"
DATE = r"20[0-9]{2}-[0-9]{2}-[0-9]{2}(?:[ T_-][0-9]{2}(?:[:._-]?[0-9]{2}){1,2})?"
_BACKUP_WORDS = "backups?|bak|old|orig|original|tmp"
_BACKUP_FILE = re.compile(rf"(?i)(?<![a-z])({_BACKUP_WORDS})(?![a-z])")
# A file named as a copy is often the one that was worked in, as in Colab.
_BACKUP_FOLDER = re.compile(rf"(?i)(?<![a-z])(copy|kopie|copie|copia|{_BACKUP_WORDS})(?![a-z])")
_REPEATED = re.compile(r"(.*?) ?\(([0-9]{1,3})\)")
_NUMBERED = [
    re.compile(rf"(.*?)({DATE})"),
    re.compile(r"()([0-9]{1,20})"),
    re.compile(
        rf"(?i)(.*?)(?<![a-z])(?:{ATTEMPT_WORDS}|(?:re)?submission|upload|draft)[ _.#-]*"
        r"([0-9]{1,6}(?:\.[0-9]{1,6})?)"
    ),
]


def plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def is_backup(path: PurePosixPath) -> bool:
    return bool(_BACKUP_FOLDER.search(str(path.parent)) or _BACKUP_FILE.search(path.name))


def without_repeat(name: str) -> tuple[str, int]:
    """A browser saves a second `work` as `work (1)`."""
    match = _REPEATED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def split_version(name: str, exercise: str = "") -> tuple[str, Version]:
    """`hw_v2 (1).zip` gives ("hw", (2, 1)). A name without a number is version 1."""
    stem, repeat = without_repeat(WORK_SUFFIX.sub("", name))
    for pattern in _NUMBERED:
        if match := pattern.fullmatch(stem):
            return plain(match[1]), (*map(int, re.findall("[0-9]+", match[2])), repeat)
    # After any other word, as in `week2`, a number need not count versions.
    if match := re.fullmatch(rf"{re.escape(plain(exercise))}([0-9]{{1,3}})", plain(stem)):
        return plain(exercise), (int(match[1]), repeat)
    return plain(stem), (1, repeat)


def superseded(paths: Sequence[PurePosixPath], exercise: str) -> set[PurePosixPath]:
    """Those with a later version beside them, or beside a folder that they are in."""
    latest: dict[tuple[tuple[str, ...], str], Version] = {}
    seen = []
    for path in paths:
        for depth, name in enumerate(path.parts):
            # The self-check runs this very file, so a number on another does not settle it.
            if path.parts[depth - 1 :] == (exercise, f"{exercise}.py"):
                continue
            stem, version = split_version(name, exercise)
            place = path.parts[:depth], stem
            latest[place] = max(latest.get(place, version), version)
            seen.append((path, place, version))
    return {path for path, place, version in seen if version < latest[place]}


def sortable(time: datetime | None) -> datetime:
    """For ordering times with and without a zone. An unknown one comes first."""
    return time.replace(tzinfo=time.tzinfo or UTC) if time else datetime.min.replace(tzinfo=UTC)
