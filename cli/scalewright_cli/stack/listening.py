"""Ports and addresses."""

import errno
import socket

from scalewright.errors import SetUpError

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetUpError(
                f"Port {port} is in use. Stop what is listening there, or choose another --port."
            ) from None
        raise SetUpError(
            f"Cannot listen there: {error.strerror}. Choose another --host or --port."
        ) from None


def free_port() -> int:
    with listen(LOOPBACK, 0) as listener:
        return listener.getsockname()[1]


def address_of(listener: socket.socket) -> str:
    """The URL at which this machine reaches the listener."""
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
