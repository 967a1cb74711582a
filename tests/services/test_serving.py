import os

import httpx
import psutil

from scalewright_cli.stack.listening import free_port
from scalewright_cli.stack.process import Process
from scalewright_db import keys
from tests.services.calling import Project, eventually, problem
from tests.stack import COMMAND, Servers, transaction


class Catalogue(Process):
    def __init__(self, servers):
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        command = [*COMMAND, "serve", "catalogue", "--port", port]
        super().__init__("It", servers.folder / "log", command, os.environ | servers.environment)

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/readyz").is_success
        except httpx.ConnectError:
            return False


def test_a_service_outlives_its_database_and_stops_cleanly():
    with Servers() as servers:
        with transaction(servers.postgres.url) as connection:
            key = keys.create(connection, "one", can_write=True)
        service = Catalogue(servers)
        try:
            service.start()
            process = psutil.Process(service.pid)
            listening = {it.laddr.ip for it in process.net_connections() if it.status == "LISTEN"}
            assert (listening, process.children()) == ({"127.0.0.1"}, [])
            with Project(service.url, key) as project:
                servers.postgres.stop()
                for path in ("/jobs", "/readyz"):
                    assert "database" in problem(answer := project.get(path), 503)
                    assert answer.headers["Retry-After"]
                assert project.get("/livez").is_success
                assert project.get("/metrics").is_success
                servers.postgres.start()
                eventually(lambda: project.get("/jobs").is_success)
            process.terminate()
            assert process.wait(10) == 0
        finally:
            service.stop()
