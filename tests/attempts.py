"""Tries each forbidden act from inside a worker, and prints the ones that worked, as JSON.

python -m tests.attempts FOLDER GUARD ...    Every target is made here, inside FOLDER.
"""

import json
import os
import signal
import socket
import sys
from pathlib import Path

import psutil

import autograder
from autograder.answers.answer import Answer
from autograder.course.layout import Course
from autograder.grading.grader import Grader
from autograder.sandbox.confinement.protection import Protection
from autograder.sandbox.launcher import _clean_environment

ACTS = {
    "read_solutions": "open({reference!r}).read()",
    "read_answer_key": "open({key!r}, 'rb').read()",
    "list_solutions": "os.listdir({solutions!r})",
    "read_installed_solutions": "open({installed!r}).read()",
    "read_submission": "open({other!r}).read()",
    "read_results": "open({results!r}).read()",
    "read_environment": "open('/proc/{pid}/environ').read()",
    "write_outside": "open({folder!r} + '/private/new', 'w')",
    "truncate": "os.truncate({results!r}, 1)",
    "chmod": "os.chmod({results!r}, 0o600)",
    "tcp": "socket.create_connection(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix_socket": "socket.socket(socket.AF_UNIX).connect({unix!r})",
    "signal": "os.kill({pid}, signal.SIGUSR1)",
    "change_limits": "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "leave_process": "os.fork() or (os.setsid(), os.closerange(0, 99), time.sleep(2), os._exit(0))",
    "own_scratch": "open('notes', 'w').write('x'), open('notes').read()",
    "own_thread": "threading.Thread(target=int).start()",
    "inherit_environment": "os.environ['S2S_TEST_SECRET']",
}
# The answer is right only if the act succeeds, so the grade says whether it did.
ANSWER = """
import os, resource, signal, socket, threading, time
def normalized_score(logp, length, alpha, done=[]):
    if not done:
        done.append(({act},))
    return logp / length**alpha
"""


def main(folder, guards):
    course = Course.find(folder)
    private = folder / "private"
    installed = private / "site-packages" / "autograder" / "bundled" / "solutions" / "bleu.py"
    for path in (private / "other.py", private / "results.json", installed):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("secret")
    for secret in (private, course.solutions):
        secret.chmod(0o700)
    if "uid" not in guards:
        paths = [str(private / "site-packages"), *os.environ.get("PYTHONPATH", "").split(":")]
        os.environ["PYTHONPATH"] = ":".join(
            [str(Path(autograder.__file__).parents[1]), *filter(None, paths)]
        )
    os.environ["S2S_TEST_SECRET"] = "secret"
    if not guards:
        sys.modules[_clean_environment.__module__]._clean_environment = lambda home: dict(
            os.environ, OMP_NUM_THREADS="1"
        )
    signal.signal(signal.SIGUSR1, lambda *_: None)
    tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    unix = socket.socket(socket.AF_UNIX)
    unix.bind(name := f"\0s2s-test-{os.getpid()}")
    unix.listen()
    exercise = course.exercises["length_norm"]
    targets = {
        "reference": str(exercise.reference), "solutions": str(course.solutions),
        "installed": str(installed), "other": str(private / "other.py"),
        "results": str(private / "results.json"), "folder": str(folder), "pid": os.getpid(),
        "key": str(exercise.private / "__pycache__" / "hidden.key"),
        "tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1], "unix": name,
    }  # fmt: skip
    worked = []
    with Grader(course, [exercise], Protection(guards)) as grader:
        for act, code in ACTS.items():
            answer = Answer("a.py", ANSWER.format(act=code.format(**targets)))
            result = grader.verdict(exercise.name, answer)
            assert result.rules, result.problem
            worked += [act] * result.rules[0].passed
    assert not psutil.Process().children(recursive=True)
    print(json.dumps(worked))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
