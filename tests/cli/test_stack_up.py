"""`scalewright up`, with its embedded servers."""

import json
import os
import signal
import stat
import subprocess

import httpx
import psutil
import pytest

from scalewright_cli.stack.listening import LOOPBACK, free_port
from scalewright_cli.stack.process import is_alive
from tests.stack import COMMAND, SERVER_VARIABLES, Stack, Worker, family, wait_for


@pytest.fixture(scope="module")
def shared_stack():
    with Stack(workers=1) as stack:
        yield stack


@pytest.fixture
def local(shared_stack):
    """Started again if the last test has ended it."""
    shared_stack.start()
    return shared_stack


def beside(stack, *arguments):
    """Run a command as if in another terminal."""
    command = [*COMMAND, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(command, env=stack.environment, check=False, **options)


def end(stack, number):
    """Signal `up` alone, and return the processes that it had."""
    processes = family(stack.pid)
    os.kill(stack.pid, number)
    wait_for(lambda: not stack.is_running())
    return processes


def test_one_address_leads_to_every_service_and_wants_the_key(local):
    assert local.url in local.output()
    credentials = json.loads((local.home / "client.json").read_text())
    assert credentials == {"url": local.url, "key": local.key}
    assert local.get("/collections").status_code == 200
    assert local.get("/generalisation/readyz").status_code == 200
    assert local.get("/collections", key="wrong").status_code == 401


def test_a_huge_upload_with_no_key_is_refused(local):
    chunks = (bytes(2**20) for _ in range(200))
    response = httpx.post(f"{local.url}/datasets", content=chunks, timeout=30)
    assert response.status_code == 401


def test_only_loopback_is_open_and_no_secret_is_on_show(local):
    processes = family(local.pid)
    sockets = [each for process in processes for each in process.net_connections("inet")]
    assert {each.laddr.ip for each in sockets} == {LOOPBACK}

    for path in (local.home, *local.home.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    shown = [word for process in processes for word in process.cmdline()]
    shown += [log.read_text() for log in (local.home / "logs").iterdir()]
    for file in ("key", "postgres/password", "redis/password"):
        assert (local.home / file).read_text() not in "\n".join(shown)


def test_a_second_stack_cannot_share_the_home(local):
    done = beside(local, "up", "--port", free_port())
    assert done.returncode == 2
    assert f"already running from {local.home}, as process {local.pid}" in done.stderr
    assert (local.home / "client.json").exists()


def test_another_worker_finds_the_servers_through_the_home(local):
    unset = dict.fromkeys(SERVER_VARIABLES, "")
    with Worker(local.environment | unset, concurrency=1) as worker:
        processes = family(worker.pid)
    assert worker.exit_status == 0
    assert not any(map(is_alive, processes))


def test_parts_that_die_are_restarted(local):
    parts = [child for child in psutil.Process(local.pid).children() if child.name() != "sh"]
    processes = [process for part in parts for process in family(part.pid)]
    for part in parts:
        part.kill()
    assert local.get("/collections").status_code == 503

    wait_for(lambda: local.get("/collections").status_code == 200)
    wait_for(lambda: local.get("/generalisation/readyz").status_code == 200)
    wait_for(lambda: (local.home / "logs" / "worker.log").read_text().count("worker ready") == 2)
    for name in ("PostGIS", "Redis", "The worker", "The catalogue service"):
        assert f"{name} has stopped, and is being restarted" in local.output()
    assert not any(map(is_alive, processes))


def test_ctrl_c_leaves_the_data_and_no_process(local):
    key = local.key
    second = beside(local, "keys", "create", "--project", "kept").stdout.strip()
    assert not any(map(is_alive, end(local, signal.SIGINT)))
    assert local.exit_status == 0
    assert "Traceback" not in local.output()
    assert (local.home / "logs" / "postgres.log").read_text().endswith("system is shut down\n")
    assert not (local.home / "client.json").exists()
    assert "start `scalewright up` first" in beside(local, "keys", "list").stderr

    local.start()
    assert local.key == key
    assert local.get("/collections", key=second).status_code == 200


def test_it_starts_again_after_kill_9_and_replaces_a_revoked_key(local):
    key = local.key
    assert beside(local, "keys", "revoke", key.split("_")[1]).returncode == 0
    processes = end(local, signal.SIGKILL)

    local.start()
    assert not any(map(is_alive, processes))
    assert local.get("/collections").status_code == 200
    assert local.get("/collections", key=key).status_code == 401


@pytest.mark.parametrize(
    ("number", "log"), [(signal.SIGTERM, "postgres"), (signal.SIGHUP, "worker")]
)
def test_a_signal_during_start_up_leaves_no_process(number, log):
    stack = Stack(workers=1)
    stack.launch()
    wait_for((stack.home / "logs" / f"{log}.log").exists)
    assert not any(map(is_alive, end(stack, number)))
    assert stack.exit_status == 0
    assert "Traceback" not in stack.output()
    stack.stop()
