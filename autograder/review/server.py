"""Starting and stopping the server."""

import asyncio
import logging
import secrets
import signal
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError

from autograder.errors import KitError
from autograder.review import class_pages as pages
from autograder.review.access import LOOPBACK, Guarded
from autograder.review.item_pages import ItemPage
from autograder.review.session import Session

# Decisions that come this close together share one run.
UPDATE_SECONDS = 0.5
MAX_REQUEST_BYTES = 2**20


class Script(Guarded):
    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(Path(__file__).with_name("review.js").read_bytes())


class Nowhere(Guarded):
    def prepare(self) -> None:
        super().prepare()
        raise HTTPError(404)


_ROUTES: list[Any] = [
    ("/", pages.QueuePage),
    ("/review.js", Script),
    ("/next", pages.NextItem),
    ("/marker", pages.MarkerPage),
    ("/names", pages.Names),
    ("/undo", pages.Undo),
    ("/status", pages.Status),
    ("/history", pages.HistoryPage),
    ("/students", pages.StudentsPage),
    (r"/student/(\w+)", pages.StudentPage),
    (r"/feedback/(\w+)", pages.FeedbackPage),
    ("/prices", pages.PricesPage),
    (r"/price/(\w+)/([^/.]+)", pages.PricePage),
    (r"/(plots|files)/([0-9a-f-]+\.[a-z0-9]+)", pages.StudentsFile),
    (r"/([a-z]+\.[^/]+)", ItemPage),
]


async def serve(out: Path, open_browser: bool) -> None:
    session, token = Session(out), secrets.token_hex(24)
    session.course  # noqa: B018 (a course that has moved is reported now)
    sockets = bind_sockets(0, LOOPBACK)
    port = sockets[0].getsockname()[1]
    logging.getLogger("tornado.access").setLevel(logging.ERROR)  # it would print the token
    logging.getLogger("tornado.general").setLevel(logging.ERROR)
    # Browsers share cookies between ports, so each server has a cookie of its own.
    settings = {"session": session, "token": token, "cookie": f"s2s-token-{port}"}
    application = Application(_ROUTES, default_handler_class=Nowhere, **settings)  # type: ignore[arg-type]
    server = HTTPServer(application, max_body_size=MAX_REQUEST_BYTES)
    server.add_sockets(sockets)

    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    address = f"http://{LOOPBACK}:{port}/?token={token}"
    print(
        f"{len(session.queue.open)} to do in {out}. Open this address, and keep it from students:"
    )
    print(f"    {address}")
    print(f"From another machine, first run there: ssh -N -L {port}:{LOOPBACK}:{port} USER@HOST")
    print("Each decision is saved at once. Press Ctrl-C to stop.", flush=True)
    with tempfile.TemporaryDirectory() as private:
        if open_browser:
            _open(address, Path(private))
        while not stopping.is_set():
            await _update(session)
            await asyncio.sleep(UPDATE_SECONDS)
    server.stop()
    await _finish(session)


def _open(address: str, private: Path) -> None:
    """By way of a file, since anyone on the machine can read a browser's command line."""
    page = private / "open.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()


async def _update(session: Session) -> None:
    try:
        await session.update_files()
    except (KitError, OSError) as error:
        session.updater.problem = str(error)


async def _finish(session: Session) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    session.catch_up()
    if session.is_behind:
        print("Bringing the totals, the feedback and the sheet up to date.", flush=True)
        await session.update_files()
    if session.updater.problem:
        raise KitError(
            f"The decisions are saved, but the files are behind. {session.updater.problem}"
        )
    print(f"Stopped. The files in {session.out} have every decision.")
