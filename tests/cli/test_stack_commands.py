"""The operator's commands, other than `up`."""

import os
import subprocess

import pytest

from scalewright_cli.stack.listening import LOOPBACK, listen
from scalewright_db import keys
from tests.stack import COMMAND, transaction, without_servers


@pytest.fixture
def operate(tmp_path):
    """Runs a command in an empty home, with no server named but in the keyword arguments."""

    def run(*arguments, **variables):
        named = {f"SCALEWRIGHT_{name.upper()}": value for name, value in variables.items()}
        environment = without_servers() | {"SCALEWRIGHT_HOME": str(tmp_path)} | named
        options = {"env": environment, "capture_output": True, "text": True, "timeout": 60}
        return subprocess.run([*COMMAND, *map(str, arguments)], check=False, **options)

    return run


def test_a_key_is_created_listed_and_revoked(operate, servers):
    url = servers.postgres.url
    creation = ("create", "--project", "survey", "--read-only", "--label", "Web map")
    secret = operate("keys", *creation, database_url=url).stdout.strip()
    with transaction(url) as connection:
        caller = keys.authenticate(connection, secret)
    assert (caller.project, caller.can_write) == ("survey", False)

    listing = operate("keys", "list", database_url=url).stdout
    [row] = [line.split(maxsplit=5) for line in listing.splitlines() if caller.key_id in line]
    assert row[1:3] + row[4:] == ["survey", "read-only", "-", "Web map"]
    assert secret not in listing

    assert operate("keys", "revoke", caller.key_id, database_url=url).returncode == 0
    with transaction(url) as connection:
        assert keys.authenticate(connection, secret) is None


def test_keys_wait_for_the_migrations(operate, servers):
    with transaction(servers.postgres.url) as connection:
        connection.connection.driver_connection.autocommit = True
        connection.exec_driver_sql("CREATE DATABASE unmigrated")
    url = servers.postgres.url.replace("@/scalewright", "@/unmigrated")
    assert "Run `scalewright migrate`" in operate("keys", "list", database_url=url).stderr
    assert operate("migrate", database_url=url).returncode == 0
    assert operate("keys", "list", database_url=url).stdout.split()[0] == "ID"


@pytest.mark.parametrize(
    ("command", "url", "cause"),
    [
        ("worker", "postgresql://me:hunter2@/maps?host={nowhere}", "No such file"),
        ("migrate", "postgresql://me:x@hunter2@/maps?host={nowhere}", "percent-encoding"),
        ("keys list", "postgresql://me:hunter2%zz@/maps?host={nowhere}", "cannot be read"),
        ("keys list", "", "scalewright up"),
    ],
)
def test_an_unreachable_database_is_explained(operate, tmp_path, command, url, cause):
    urls = {"database_url": url.format(nowhere=tmp_path), "redis_url": f"unix://{tmp_path}/none"}
    done = operate(*command.split(), **urls)
    [message] = done.stderr.splitlines()
    assert done.returncode == 2
    assert "SCALEWRIGHT_DATABASE_URL" in message
    assert cause in message
    assert "hunter2" not in message


def test_up_explains_an_unreachable_redis(operate, servers):
    password = (servers.redis.folder / "password").read_text()
    wrong = servers.redis.url.replace(password, "hunter2")
    with listen(LOOPBACK, 0) as listener:
        port = listener.getsockname()[1]
        assert f"Port {port} is in use" in operate("up", "--port", port).stderr
    done = operate("up", "--port", port, database_url=servers.postgres.url, redis_url=wrong)
    assert done.returncode == 2
    assert "Redis cannot be reached" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("serve", "maps"), "catalogue, generalisation"),
        (("up", "--home", f"{os.devnull}/home"), "Name a folder of your own"),
    ],
)
def test_a_mistake_gets_its_remedy(operate, arguments, remedy):
    done = operate(*arguments)
    assert done.returncode == 2
    assert remedy in done.stderr
