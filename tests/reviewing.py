"""A real `s2s review` on loopback, and markers who use it in a browser or without one."""

import re
import subprocess
from contextlib import contextmanager
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from tests.support import S2S, wait_for

# These behave the same, and no known mistake or repair explains them.
ODD = """import math


def normalized_score(logp, length, alpha):
    penalty = math.cosh(alpha) + min(length, 7)
    shifted = logp - math.tanh(alpha)
    return shifted - penalty


def rerank(hypotheses, alpha):
    return sorted(hypotheses, key=lambda h: -normalized_score(h[1], len(h[0]), alpha))


def choose_alpha(nbest, references, alphas):
    def hits(alpha):
        return sum(rerank(own, alpha)[0][0] == right for own, right in zip(nbest, references))

    return max(alphas, key=hits)
"""
ODD_TOO = "# By Ada Secret\n" + ODD.replace("shifted - penalty", "shifted - abs(penalty)")
ODD_LATE = ODD.replace("penalty", "cost").replace("min(length, 7)", "min(7, length)")


class Server:
    def __init__(self, out, cwd):
        command = [*S2S, "review", "--out", str(out), "--no-browser"]
        self.process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True)
        lines = (re.search(r"http://\S+", line) for line in self.process.stdout)
        self.address = next(filter(None, lines))[0]
        self.base = self.address.partition("/?")[0]

    def stop(self):
        """It brings the files up to date first."""
        self.process.terminate()
        self.process.communicate(timeout=300)
        return self.process.returncode


@contextmanager
def serving(out, cwd):
    server = Server(out, cwd)
    try:
        yield server
    finally:
        if server.process.poll() is None:
            assert server.stop() == 0


def sign_in(page, server, name):
    page.goto(server.address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_selector("#progress")
    return page


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


class Marker:
    """Sends what a browser would."""

    def __init__(self, server, name=None):
        self._base = server.base
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        if name:
            self._opener.open(server.address)
            self.post("/marker", name=name)

    def send(self, path, data=None, **headers):
        try:
            reply = self._opener.open(Request(self._base + path, data, headers))
        except HTTPError as error:
            reply = error
        reply.text = reply.read().decode(errors="replace")
        return reply

    def get(self, path):
        reply = self.send(path)
        assert reply.status == 200, reply.text
        return reply.text

    def post(self, path, status=200, **fields):
        reply = self.send(path, urlencode(fields, doseq=True).encode(), Origin=self._base)
        assert reply.status == status, reply.text
        return reply.text

    def submit(self, path, status=200, **fields):
        """With the hidden fields of the item's page as it is now."""
        hidden = re.findall(r'name="(version|seen|member)" value="([^"]*)"', self.get(path))
        sent = {name: [value for key, value in hidden if key == name] for name, _ in hidden}
        return self.post(path, status, **sent | fields)

    def links(self, path, kind):
        return list(dict.fromkeys(re.findall(rf'href="(/{kind}[./][^"?]+)', self.get(path))))

    def wait_for_files(self):
        wait_for(lambda: "data-behind" not in self.get("/status"))
        assert "are up to date" in self.get("/status")
