"""`s2s review`: how much it leaves to decide, and how its pages scale."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from autograder.review.session import Session
from bench.measure import S2S, report

ROUNDS = 30
Ask = Callable[..., str]


def count_decisions(out: Path) -> None:
    queue = Session(out).queue
    groups = [item for item in queue.items.values() if item.kind == "group"]
    answers = sum(len(group.students) for group in groups)
    print(f"decisions on code: {queue.counts['code']}, for {answers} answers (target: 30 or fewer)")


def compare(small: Path, large: Path) -> None:
    """The two servers take turns. Saves come last, and so are timed while the files are updated."""
    with ExitStack() as stack:
        servers = [stack.enter_context(_serving(out)) for out in (small, large)]
        groups = [re.findall(r'href="(/group\.[^"?]+)', ask("/?heading=code")) for ask in servers]
        students = [re.findall(r'href="(/student/\w+)', ask("/students")) for ask in servers]
        actions: dict[str, Callable[[int, int], str]] = {
            "the queue": lambda side, turn: servers[side]("/"),
            "a group": lambda side, turn: servers[side](groups[side][turn % len(groups[side])]),
            "a student": lambda side, turn: servers[side](students[side][turn % 20]),
            "a search": lambda side, turn: servers[side](f"/students?q=s00{turn % 10}"),
            "a save, and the next page": lambda side, turn: servers[side](
                groups[side][turn % len(groups[side])], points=5, comment="Bench"
            ),
        }
        for what, action in actions.items():
            seconds: tuple[list[float], list[float]] = [], []
            for turn in range(ROUNDS):
                for side, own in enumerate(seconds):
                    started = time.perf_counter()
                    action(side, turn)
                    own.append(time.perf_counter() - started)
            few, many = (1000 * statistics.median(own) for own in seconds)
            report(f"review, {what}", f"{many:.1f} ms, against {few:.1f} ms", many / few, "2")


@contextmanager
def _serving(out: Path) -> Iterator[Ask]:
    command = [*S2S, "review", "--out", str(out), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = (re.search(r"(http://\S+:(\d+))/\?token=(\w+)", x) for x in process.stdout or ())
        base, port, token = next(filter(None, lines)).groups()
        headers = {"Cookie": f"s2s-token-{port}={token}; s2s-marker=bench", "Origin": base}
        opener = build_opener(ProxyHandler({}))

        def ask(path: str, **fields: object) -> str:
            data = urlencode(fields).encode() or None
            return str(opener.open(Request(base + path, data, headers)).read().decode())

        try:
            yield ask
        finally:
            for member in (server := psutil.Process(process.pid), *server.children()):
                member.kill()
