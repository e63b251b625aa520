"""What people have decided in `s2s review`, as a log that is only ever added to.

It has a file of its own, since results.sqlite can be made again and this cannot.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.errors import KitError

FILENAME = "decisions.sqlite"
VERSION = 1
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS decisions (
        id INTEGER PRIMARY KEY, time TEXT, marker TEXT, subject TEXT, version TEXT, body TEXT,
        replaces TEXT, undoes INTEGER
    );
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


@dataclass(frozen=True)
class Decision:
    """`subject` is what it is about, such as `group.bleu.3fa2`. It starts with its kind.

    `version` is a digest of the work that the marker saw. `replaces` has the ids of the marks that
    they saw too, and so overrule on purpose. Undoing is a decision of its own, which `undoes` one.
    """

    id: int
    time: str
    marker: str
    subject: str
    version: str = ""
    body: dict[str, Any] = field(default_factory=dict)
    replaces: Sequence[str] = ()
    undoes: int = 0

    @property
    def kind(self) -> str:
        return self.subject.partition(".")[0]


class Decisions:
    """The log in memory. Other processes may add to the file, and `catch_up` reads that."""

    def __init__(self, out: Path) -> None:
        self._path = out / FILENAME
        self.all: dict[int, Decision] = {}
        self.undone: set[int] = set()
        self.latest = 0
        self._by_subject: dict[str, list[Decision]] = {}
        self._subjects: dict[str, list[str]] = {}
        self.catch_up()

    def history(self, subject: str) -> list[Decision]:
        return self._by_subject.get(subject, [])

    def live(self, subject: str) -> list[Decision]:
        """Those that have not been undone, oldest first."""
        return [d for d in self.history(subject) if not d.undoes and d.id not in self.undone]

    def last(self, subject: str, version: str = "") -> Decision | None:
        return next((d for d in reversed(self.live(subject)) if d.version == version), None)

    def subjects(self, family: str) -> list[str]:
        """Such as the subjects of all the groups of one exercise, for `group.bleu`."""
        return self._subjects.get(family, [])

    def add(
        self,
        marker: str,
        subject: str,
        body: dict[str, Any],
        version: str = "",
        replaces: Sequence[str] = (),
        undoes: int = 0,
    ) -> Decision:
        """It is on the disk when this returns."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        row = time, marker, subject, version, json.dumps(body), json.dumps(replaces), undoes
        with self._connected() as connection:
            added = connection.execute("INSERT INTO decisions VALUES (NULL,?,?,?,?,?,?,?)", row)
        self.catch_up()
        return self.all[added.lastrowid or 0]

    def catch_up(self) -> None:
        if not self._path.exists():
            return
        with self._connected() as connection:
            query = "SELECT * FROM decisions WHERE id > ? ORDER BY id"
            rows = connection.execute(query, (self.latest,)).fetchall()
        for number, time, marker, subject, version, body, replaces, undoes in rows:
            parts = json.loads(body), json.loads(replaces), undoes
            self.all[number] = decision = Decision(number, time, marker, subject, version, *parts)
            if subject not in self._by_subject:
                self._subjects.setdefault(subject.rpartition(".")[0], []).append(subject)
            self._by_subject.setdefault(subject, []).append(decision)
            self.undone.add(undoes)
            self.latest = number

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, isolation_level=None)) as connection:
                [found] = connection.execute("PRAGMA user_version").fetchone()
                if found == 0:
                    connection.executescript(_SCHEMA)
                elif found != VERSION:
                    reads = f"this release reads {VERSION}"
                    raise KitError(f"{self._path} is in format {found}, and {reads}.")
                yield connection
        except sqlite3.Error as error:
            raise KitError(
                f"Cannot use {self._path}: {error}. It holds the marks that people gave, so do "
                "not delete it. Is the disk full, or the folder read-only?"
            ) from None
