"""Running one service in this process."""

import signal
import sys
from pkgutil import resolve_name

import uvicorn

from scalewright_services.routes import SERVICES
from scalewright_workers import logs

# Longer than a proxy keeps an idle connection, so that it never sends into one that is closing.
_KEEP_ALIVE_SECONDS = 120
_SECONDS_TO_FINISH = 5


def serve(name: str, *, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve until SIGTERM or SIGINT. For more capacity, run more of these."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    service = resolve_name(SERVICES[name])
    logs.configure()
    uvicorn.run(
        service.to_asgi(),
        host=host,
        port=port,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
