"""Small HTTP servers on loopback."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append((dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(self.server.answers.pop(0) if self.server.answers else 204)
        self.end_headers()


@pytest.fixture
def webhook():
    """Its `calls` are (headers, body). Statuses put in `answers` are used up first."""
    with serving(Receiver) as server:
        server.calls, server.answers = [], []
        yield server
