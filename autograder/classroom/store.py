"""Results on disk, saved as they come, in SQLite."""

import json
import sqlite3
import sys
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from autograder.errors import KitError
from autograder.marking.results import ExerciseResult

FILENAME = "results.sqlite"
VERSION = 1
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE results (checks TEXT, answer TEXT, result TEXT, PRIMARY KEY (checks, answer));
    CREATE TABLE latest (
        student TEXT, exercise TEXT, checks TEXT, answer TEXT, PRIMARY KEY (student, exercise)
    );
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
# Added without a new version: a store that lacks it is simply one with nothing noted yet.
_NOTES = (
    "CREATE TABLE IF NOT EXISTS notes (topic TEXT, key TEXT, value TEXT, PRIMARY KEY (topic, key))"
)


# What releases before 1.2.0 called some fields of a result.
_RENAMED = {
    "criteria": "rules",
    "unlisted": "failure_group",
    "puzzling": "unexplained_work",
    "likeness": "fingerprint",
}
_RESULT = TypeAdapter(ExerciseResult)


class Store:
    """A result is keyed by the digests of the checks and of the answer. Safe across threads."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with _reporting(path):
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        # With exclusive locking, the write-ahead log also works on a network drive.
        for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
            self._run(f"PRAGMA {setting}")
        [(found,)] = self._run("PRAGMA user_version")
        if found == 0:
            with _reporting(path):
                self._connection.executescript(_SCHEMA)
        elif found != VERSION:
            raise KitError(f"{path} is in format {found}, and this release reads {VERSION}.")
        self._run(_NOTES)

    def get(self, checks: str, answer: str) -> ExerciseResult | None:
        return self._result("results WHERE checks = ? AND answer = ?", checks, answer)

    def put(self, checks: str, answer: str, result: ExerciseResult) -> None:
        data = _RESULT.dump_python(result)
        row = checks, answer, json.dumps(data | {"checksum": _checksum(data)})
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", *row)

    def notes(self, topic: str) -> dict[str, Any]:
        """What earlier runs into this folder have noted, such as which files they wrote."""
        found = {}
        for key, value in self._run(
            "SELECT key, CAST(value AS BLOB) FROM notes WHERE topic = ? ORDER BY rowid", topic
        ):
            with suppress(ValueError):
                found[key] = json.loads(value)
        return found

    def note(self, topic: str, entries: Mapping[str, object]) -> None:
        rows = [(topic, key, json.dumps(value)) for key, value in entries.items()]
        with self._lock, _reporting(self._path), self._connection:
            self._connection.execute("BEGIN")
            self._connection.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def latest(self, student: str, exercise: str, answer: str | None) -> ExerciseResult | None:
        """What this student was last given for this answer, whatever the checks were then.

        `answer` is None if their files cannot be read now.
        """
        joined = "latest JOIN results USING (checks, answer) WHERE student = ? AND exercise = ?"
        if answer is None:
            return self._result(joined, student, exercise)
        return self._result(f"{joined} AND answer = ?", student, exercise, answer)

    def set_latest(self, student: str, exercise: str, checks: str, answer: str) -> None:
        self._run(
            "INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT (student, exercise) DO UPDATE "
            "SET checks = excluded.checks, answer = excluded.answer "
            "WHERE checks != excluded.checks OR answer != excluded.answer",
            *(student, exercise, checks, answer),
        )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _result(self, source: str, *keys: str) -> ExerciseResult | None:
        """A damaged row is as good as none, so that answer is graded again."""
        rows = self._run(f"SELECT CAST(result AS BLOB) FROM {source}", *keys)
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            data = json.loads(rows[0][0])
            if data.pop("checksum", None) in (None, _checksum(data)):
                return _RESULT.validate_python(_renamed(data) if "criteria" in data else data)
        return None

    def _run(self, statement: str, *values: str) -> list[tuple[Any, ...]]:
        with self._lock, _reporting(self._path):
            return self._connection.execute(statement, values).fetchall()


def _renamed(data: Any) -> Any:
    if isinstance(data, dict):
        return {_RENAMED.get(name, name): _renamed(part) for name, part in data.items()}
    return [_renamed(part) for part in data] if isinstance(data, list) else data


def _checksum(data: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(data).encode())


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        full = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        advice = "Is the disk full?" if full else "It or its folder may be read-only, or in use."
        advice += " Finished work is kept, and the next run goes on from there."
        raise KitError(f"Cannot write {path}: {error}. {advice}") from None
    except sqlite3.DatabaseError as error:
        advice = "Move it away, and everything will be graded again."
        raise KitError(f"Cannot use {path}: {error}. {advice}") from None


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """The folder's store. Until the block ends, any other run on that folder waits."""
    folder.mkdir(parents=True, exist_ok=True)
    lock, path = FileLock(folder / ".lock"), folder / FILENAME
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another run is using {folder}. Waiting for it to end.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        with closing(Store(path)) as store:
            yield store
    finally:
        lock.release()
