"""Keeping the totals, the feedback and the LMS sheet up to date with the decisions."""

import asyncio
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE


class Updater:
    """Repeats the folder's last run, in a process of its own, and one at a time."""

    def __init__(self, out: Path) -> None:
        self._out, self._lock = out, asyncio.Lock()
        self.problem = ""
        # The latest decision that a run has been tried for.
        self.tried = -1

    async def update(self, decision: int) -> None:
        async with self._lock:
            if decision <= self.tried:
                return
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "autograder.cli.regrade", self._out),
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=PIPE,
                start_new_session=True,  # Ctrl-C ends the server, and lets this finish
            )
            _, errors = await process.communicate()
            text = errors.decode(errors="replace")
            reason = text.rpartition("s2s: ")[2].strip()[-1000:] or "The run was ended."
            self.problem, self.tried = reason if process.returncode else "", decision
