"""The HTTPS server: its socket, and uvicorn's settings."""

import logging
import socket
import ssl

import uvicorn
from fastapi import FastAPI

# The API server keeps idle connections for 90 s. Closing first would race with its next request.
_KEEP_ALIVE_SECONDS = 120
_SHUTDOWN_SECONDS = 5


def listen(address: str | None, port: int) -> socket.socket:
    """Open a listening socket. Without an address, it listens on every interface, IPv4 and IPv6 alike."""
    if not address and socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    host = (address or "").strip("[]")
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def serve(app: FastAPI, listener: socket.socket, tls: ssl.SSLContext) -> None:
    """Serve until SIGTERM or SIGINT, finish the requests under way, then raise that signal again."""
    config = uvicorn.Config(
        app,
        ssl_context_factory=lambda _config, _default: tls,
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        # Below warnings, uvicorn only narrates its start and stop, which we report ourselves.
        log_level=max(logging.getLogger().level, logging.WARNING),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])
