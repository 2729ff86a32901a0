"""A server whose ranks each work out a part of every answer. It runs in pods, and knows nothing of Grove.

    server.py LEADER_ADDRESS RANK SIZE

`GET /sum?below=N` on rank 0 adds up the numbers below N. A worker finds the leader by its DNS name, and the
leader then finds the worker by its own. As in vLLM and SGLang, a rank that restarts cannot join again.
"""

import json
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TextIO
from urllib.parse import parse_qsl, urlsplit
from urllib.request import urlopen

HTTP_PORT, RANK_PORT = 8000, 7000
LEADER, RANK, SIZE = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])

workers: dict[int, TextIO] = {}
workers_lock = threading.Lock()


def part(below: int) -> dict[str, Any]:
    total = sum(range(RANK, below, SIZE))
    return {"sum": total, "hostname": socket.gethostname(), "version": os.environ["VERSION"]}


def answer(below: int) -> dict[str, Any]:
    """Raises an error unless every worker has joined, and gives its part."""
    parts = [part(below)]
    with workers_lock:
        for rank in range(1, SIZE):
            print(below, file=workers[rank], flush=True)
            parts.append(json.loads(workers[rank].readline()))
    return {
        "sum": sum(each["sum"] for each in parts),
        "hostnames": [each["hostname"] for each in parts],
        "versions": sorted({each["version"] for each in parts}),
    }


def admit(rank: int, name: str) -> dict[str, Any]:
    with workers_lock:
        if rank in workers:
            raise ValueError(f"rank {rank} has joined before")
        connection = socket.create_connection((name, RANK_PORT), timeout=2)
        connection.settimeout(None)
        workers[rank] = connection.makefile("rw")
    print(f"rank {rank} joined from {name}", flush=True)
    return {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        try:
            joins = url.path == "/join"
            code, body = (
                200,
                admit(int(query["rank"]), query["name"]) if joins else answer(int(query["below"])),
            )
        except (OSError, KeyError, ValueError) as error:
            code, body = 503, {"error": repr(error)}
        content = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments: Any) -> None:
        pass


def lead() -> None:
    """Once it is told to stop, the leader serves the connections that are open until their clients close them."""
    with ThreadingHTTPServer(("", HTTP_PORT), Handler) as server:
        server.daemon_threads = False
        server.serve_forever()


def work() -> None:
    """Once it has joined, a worker stops only after its leader, whose last requests need it."""
    join = f"http://{LEADER}:{HTTP_PORT}/join?rank={RANK}&name={socket.getfqdn()}"
    with socket.create_server(("", RANK_PORT)) as listener:
        while not select.select([listener], [], [], 0.2)[0]:
            try:
                urlopen(join, timeout=2).close()
            except OSError as error:
                print(f"cannot join {LEADER} yet: {error}", flush=True)
        connection, _ = listener.accept()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with suppress(OSError):
        for line in connection.makefile():
            connection.sendall(json.dumps(part(int(line))).encode() + b"\n")
    stopping.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if RANK == 0:
        lead()
    else:
        work()
