"""Who may ask the server for anything, and what a browser may do with the reply."""

import secrets
from typing import Any
from urllib.parse import urlencode, urlsplit

from tornado.web import Finish, HTTPError, RequestHandler

LOOPBACK = "127.0.0.1"
# A page elsewhere can point a name of its own at this address, but not one of these.
_HOSTS = (LOOPBACK, "localhost", "[::1]")
_OUR_PAGES = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# For a student's own file: no script, and an origin of its own.
THEIR_FILES = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_NO_TOKEN = "Open the whole address that `s2s review` printed, with its token."


class Guarded(RequestHandler):
    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _OUR_PAGES)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        request, token = self.request, self.settings["token"]
        if request.host_name not in _HOSTS:
            raise HTTPError(403, "This server answers only as 127.0.0.1 or localhost.")
        origin = request.headers.get("Origin")
        if origin is not None and origin != f"http://{request.host}":
            raise HTTPError(403, "That request came from another site.")
        in_address = self.get_query_argument("token", "")
        offered = in_address or self.get_cookie(self.settings["cookie"]) or ""
        if not secrets.compare_digest(offered.encode(), token.encode()):
            raise HTTPError(403, _NO_TOKEN)
        # A browser sends the cookie by itself, so a change must also say where it comes from.
        if request.method != "GET" and not (origin or in_address):
            raise HTTPError(403, "That request does not say which site it came from.")
        if in_address and request.method == "GET":
            self._trade_token_for_cookie(token)

    def _trade_token_for_cookie(self, token: str) -> None:
        """Then the token is in no address that gets copied or shown."""
        self.set_cookie(self.settings["cookie"], token, httponly=True, samesite="Lax")
        rest = {k: v for k, v in self.request.query_arguments.items() if k != "token"}
        self.redirect(local(f"{self.request.path}?{urlencode(rest, doseq=True)}".rstrip("?")))
        raise Finish

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", [None, None])[1]
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(getattr(error, "log_message", None) or self._reason)


def local(address: str) -> str:
    """The address if it is one of this server's, and else the queue's."""
    is_plain = address.isascii() and address.isprintable() and "\\" not in address
    is_ours = is_plain and address.startswith("/") and not address.startswith("//")
    return address if is_ours and not urlsplit(address).netloc else "/"
