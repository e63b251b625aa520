"""Results on disk, saved as they come, in SQLite."""

import json
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.core.errors import KitError
from autograder.core.results import ExerciseResult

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

    def get(self, checks: str, answer: str) -> ExerciseResult | None:
        return self._result("results WHERE checks = ? AND answer = ?", checks, answer)

    def put(self, checks: str, answer: str, result: ExerciseResult) -> None:
        row = checks, answer, json.dumps(asdict(result))
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", *row)

    def latest(self, student: str, exercise: str) -> ExerciseResult | None:
        """What this student was last given, whatever the answer and the checks were then."""
        joined = "latest JOIN results USING (checks, answer) WHERE student = ? AND exercise = ?"
        return self._result(joined, student, exercise)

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
        rows = self._run(f"SELECT result FROM {source}", *keys)
        return ExerciseResult.from_data(json.loads(str(rows[0][0]))) if rows else None

    def _run(self, statement: str, *values: str) -> list[tuple[object, ...]]:
        with self._lock, _reporting(self._path):
            return self._connection.execute(statement, values).fetchall()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        advice = "Is the disk full? Finished work is kept, and the next run goes on from there."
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
