"""Reading review.sqlite, which `reports.review_index` writes."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from autograder.errors import KitError
from autograder.reports.pages import folded
from autograder.reports.review_index import FILENAME, ITEM, VERSION, Item


class Gone(KitError):
    """The last run has no such item or student."""


class Index:
    def __init__(self, out: Path) -> None:
        self._path = out.resolve() / FILENAME
        try:
            self._stamp = self._stamp_now()
            # From memory, the file is never held open, and the next run can replace it anywhere.
            self._connection = sqlite3.connect(":memory:")
            self._connection.deserialize(self._path.read_bytes())
            if self._rows("PRAGMA user_version") != [(VERSION,)]:
                raise sqlite3.DatabaseError
            self.about: dict[str, Any] = json.loads(self._rows("SELECT * FROM about")[0][0])
        except (FileNotFoundError, NotADirectoryError, sqlite3.DatabaseError, MemoryError):
            raise KitError(
                f"{out} has nothing to review from this release. Run `s2s grade` with this --out "
                "first. No mark that was given is lost by that."
            ) from None

    @property
    def is_outdated(self) -> bool:
        return self._path.exists() and self._stamp_now() != self._stamp

    def queued(self) -> list[Item]:
        return [
            ITEM.validate_json(row) for [row] in self._rows("SELECT item FROM items WHERE queued")
        ]

    def find(self, subject: str) -> Item | None:
        rows = self._rows("SELECT item FROM items WHERE subject = ?", subject)
        return ITEM.validate_json(rows[0][0]) if rows else None

    def item(self, subject: str) -> Item:
        return ITEM.validate_json(self._one("item FROM items WHERE subject", subject))

    def content(self, subject: str) -> dict[str, Any]:
        return json.loads(self._one("content FROM items WHERE subject", subject))

    def student(self, key: str) -> dict[str, Any]:
        return json.loads(self._one("content FROM students WHERE key", key))

    def label(self, key: str) -> str:
        rows = self._rows("SELECT label FROM students WHERE key = ?", key)
        return rows[0][0] if rows else "someone who is not in this run"

    def key_for(self, student: str) -> str | None:
        rows = self._rows("SELECT key FROM students WHERE id = ?", student)
        return rows[0][0] if rows else None

    def search(self, words: str, skip: int, most: int) -> list[str]:
        wanted = folded(words).replace(",", " ").split()
        tests = " AND ".join(["1", *["instr(words, ?)"] * len(wanted)])
        query = f"SELECT key FROM students WHERE {tests} ORDER BY id LIMIT ? OFFSET ?"
        return [key for [key] in self._rows(query, *wanted, most, skip)]

    def mistakes(self) -> list[tuple[str, str, int]]:
        """Each exercise's known mistakes that someone made, with how many did."""
        return self._rows(
            "SELECT exercise, name, count(*) FROM mistakes GROUP BY 1, 2 ORDER BY 3 DESC"
        )

    def answers_with(self, exercise: str, mistake: str) -> list[str]:
        query = "SELECT subject FROM mistakes WHERE exercise = ? AND name = ?"
        return [subject for [subject] in self._rows(query, exercise, mistake)]

    def _one(self, query: str, key: str) -> str:
        if not (rows := self._rows(f"SELECT {query} = ?", key)):
            raise Gone("The last run has no such item. It may have been settled or regraded.")
        return rows[0][0]

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def _stamp_now(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_ino, status.st_mtime_ns
