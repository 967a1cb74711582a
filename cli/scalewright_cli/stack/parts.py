"""Scalewright's own processes, each started by the command that a deployment would use."""

import http.client
import sys
from contextlib import closing
from pathlib import Path

from scalewright_cli.stack.listening import LOOPBACK, free_port
from scalewright_cli.stack.process import Process

# Without -P, a file in the current folder could stand in for a module.
PYTHON = (sys.executable, "-P")
SCALEWRIGHT = (*PYTHON, "-m", "scalewright_cli")


class Worker(Process):
    def __init__(self, log: Path, concurrency: int | None) -> None:
        options = ("--concurrency", concurrency) if concurrency else ()
        super().__init__("The worker", log, [*SCALEWRIGHT, "worker", *options])

    def is_ready(self) -> bool:
        return "worker ready" in self.output()


class Service(Process):
    def __init__(self, service: str, log: Path) -> None:
        super().__init__(f"The {service} service", log)
        self._service = service
        self.port = 0  # to which nothing can connect

    def launch(self) -> None:
        # Chosen afresh, since another program may have taken the last one.
        self.port = free_port()
        place = ("--host", LOOPBACK, "--port", self.port)
        self.command = [*SCALEWRIGHT, "serve", self._service, *place]
        super().launch()

    def is_ready(self) -> bool:
        try:
            with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=5)) as connection:
                connection.request("GET", "/readyz")
                return connection.getresponse().status == 200
        except OSError, http.client.HTTPException:
            return False


class Compiler(Process):
    """Compiles the engine once, where the worker and the services would do so side by side."""

    def __init__(self, log: Path) -> None:
        code = "from scalewright_workers.worker import warm_up; warm_up()"
        super().__init__("The engine's compiler", log, [*PYTHON, "-c", code])

    def is_ready(self) -> bool:
        return self.exit_status == 0
