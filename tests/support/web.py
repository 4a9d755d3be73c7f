"""HTTP servers in the test's own process: mocks, and proxies that count, delay or break requests."""

import contextlib
import http.client
import json
import random
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # with names in lower case
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    truncated: bool = False


def json_reply(content: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(content).encode(), {"content-type": "application/json"})


# None closes the connection without a word.
Responder = Callable[[Request], Reply | None]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    respond: Responder


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Any

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.respond(Request(self.command, self.path, headers, body))
        self.close_connection = reply is None or reply.truncated
        if reply is None:
            return
        self.send_response_only(reply.status)
        for name, value in ({"content-length": str(len(reply.body))} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.truncated else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _serve

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()


@contextlib.contextmanager
def serving(respond: Responder, tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Gives the server's URL."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond = respond
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forward(url: str, request: Request) -> Reply:
    """Passes a request on with its Host header, so that its signature holds."""
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request(request.method, request.target, request.body or None, request.headers)
        answer = connection.getresponse()
        headers = {name.lower(): value for name, value in answer.getheaders()}
        headers.pop("transfer-encoding", None)
        return Reply(answer.status, answer.read(), headers)


class FaultyProxy:
    """Breaks a share of the requests, each in the next of its ways."""

    WAYS = ("drop", "lose reply", "truncate", "delay", "429", "500", "503", "500 after")

    def __init__(self, url: str, share: float, seed: int) -> None:
        self.url = url
        self.share = share
        self.faults: list[str] = []
        self._random = random.Random(seed)
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Reply | None:
        with self._lock:
            way = self.WAYS[len(self.faults) % len(self.WAYS)] if self._random.random() < self.share else ""
            if way:
                self.faults.append(way)
        if way == "drop" or way.isdigit():
            return Reply(int(way)) if way.isdigit() else None
        time.sleep(0.2 if way == "delay" else 0)
        reply = forward(self.url, request)
        reply.truncated = way == "truncate"
        return {"lose reply": None, "500 after": Reply(500)}.get(way, reply)
