"""The embedded PostGIS and Redis."""

import os
import pwd
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from scalewright.errors import SetUpError
from scalewright_cli.stack import programs
from scalewright_cli.stack.postgres import Postgres
from scalewright_cli.stack.process import is_alive
from scalewright_cli.stack.redis import Redis
from scalewright_cli.stack.supervising import rotate
from tests.stack import family, wait_for


@contextmanager
def running(folder):
    pair = (
        Postgres(folder / "postgres", folder / "1.log"),
        Redis(folder / "redis", folder / "2.log"),
    )
    try:
        for server in pair:
            server.start()
        yield pair
    finally:
        for server in pair:
            server.stop()


@pytest.fixture(scope="module")
def pair():
    """In a folder that is open to all, so that only their own defences count."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        with running(Path(folder)) as pair:
            yield pair


def ask(postgres, query):
    with psycopg.connect(postgres.url) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone() if cursor.description else None


def ask_redis(server, *command):
    with redis.Redis.from_url(server.url) as client:
        return client.execute_command(*command)


def test_postgis_projects_and_makes_tiles_without_the_network(pair):
    postgres, _ = pair
    ask(postgres, "CREATE EXTENSION postgis")
    [easting] = ask(postgres, "SELECT ST_X(ST_Transform(ST_Point(9, 50, 4326), 25832))")
    assert easting == pytest.approx(500_000)
    assert ask(postgres, "SELECT ST_AsMVT(t) FROM (SELECT ST_Point(1, 1) AS geom) t")[0]
    [version] = ask(postgres, "SELECT postgis_full_version()")
    # PostGIS reports this from 3.4 on.
    assert "NETWORK_ENABLED=OFF" in version or version.startswith('POSTGIS="3.3')
    expected = {"fsync": "on", "synchronous_commit": "on", "server_encoding": "UTF8", "jit": "off"}
    assert {name: ask(postgres, f"SHOW {name}")[0] for name in expected} == expected


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_data_outlasts_the_servers(pair, ending):
    postgres, broker = pair
    ask(postgres, f"CREATE TABLE after_{ending} AS SELECT 7")
    ask_redis(broker, "SET", ending, "7")
    for server in pair:
        processes = family(server.pid)
        getattr(server, ending)()
        assert not any(map(is_alive, processes))
        server.start()
    assert ask(postgres, f"TABLE after_{ending}") == (7,)
    assert ask_redis(broker, "GET", ending) == b"7"


def test_a_query_that_outlives_its_server_does_not_block_the_next(pair):
    postgres, _ = pair
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(ask, postgres, "DO $$ BEGIN LOOP END LOOP; END $$")
        active = "SELECT pid FROM pg_stat_activity WHERE query LIKE 'DO%'"
        wait_for(lambda: ask(postgres, active))
        psutil.Process(postgres.pid).kill()
        wait_for(lambda: not postgres.is_running())
        postgres.start()
        assert isinstance(endless.exception(10), psycopg.OperationalError)
    assert ask(postgres, "SELECT 1") == (1,)


def test_the_servers_end_with_the_process_that_started_them(tmp_path):
    code = (
        "import pathlib, sys; from tests.cli.test_stack_servers import running\n"
        "with running(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], cwd=root, **pipes) as parent:
        assert parent.stdout.readline()
        processes = family(parent.pid)
        parent.kill()
    assert len(processes) > 4
    wait_for(lambda: not any(map(is_alive, processes)))


def test_a_folder_may_be_too_deep_for_a_socket_and_oddly_named(tmp_path):
    with running(tmp_path / ("Töölö, 100% 'own' & " * 6)) as (postgres, broker):
        assert ask(postgres, "SELECT 1") == (1,)
        assert ask_redis(broker, "PING")
        socket_folder = Path(psycopg.conninfo.conninfo_to_dict(postgres.url)["host"])
    assert not socket_folder.parents[1].exists()


def test_the_servers_want_their_password_and_show_it_nowhere(pair):
    for server, refusal, question in (
        (pair[0], psycopg.OperationalError, psycopg.connect),
        (pair[1], redis.AuthenticationError, lambda url: redis.Redis.from_url(url).ping()),
    ):
        password = (server.folder / "password").read_text()
        with pytest.raises(refusal, match="password"):
            question(server.url.replace(password, "wrong"))
        assert password not in server.log.read_text() + " ".join(map(str, server.command))
        assert not psutil.Process(server.pid).net_connections("inet")


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as another user.")
@pytest.mark.parametrize("name", ["nobody", "daemon"])
def test_other_users_are_shut_out_even_with_the_password(pair, name):
    postgres, broker = pair
    user = pwd.getpwnam(name)
    account = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    for command in (
        [programs.postgres() / "psql", postgres.url, "--command=SELECT 1"],
        [programs.redis().with_name("redis-cli"), "-s", broker.folder / "redis.sock", "PING"],
        ["cat", postgres.folder / "db" / "data" / "pg_hba.conf"],
        ["cat", f"/proc/{postgres.pid}/cwd/pg_hba.conf"],
    ):
        options = {"cwd": "/", "env": {"PATH": os.defpath}, "capture_output": True, **account}
        done = subprocess.run(command, check=False, **options)
        assert done.returncode
        assert b"Permission denied" in done.stderr


def test_data_of_another_version_is_left_alone(tmp_path):
    data = tmp_path / "db" / "data"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("7\n")
    with pytest.raises(SetUpError, match=r"PostgreSQL 7 with PostGIS.*SCALEWRIGHT_DATABASE_URL"):
        Postgres(tmp_path, tmp_path / "log").start()
    assert (data / "PG_VERSION").exists()


def test_a_server_that_cannot_start_shows_its_log(tmp_path):
    broker = Redis(tmp_path, tmp_path / "log")
    (tmp_path / "appendonlydir").write_text("not a folder")
    with pytest.raises(SetUpError, match=r"(?s)Redis stopped while starting.*appendonlydir"):
        broker.start()
    broker.stop()


def test_a_long_log_is_set_aside_while_its_writer_carries_on(tmp_path):
    log = tmp_path / "part.log"
    with log.open("ab", buffering=0) as writer:
        for line in (b"first\n", b"second\n", b"third\n"):
            writer.write(line)
            rotate(log, longest_bytes=10)
    assert (log.read_text(), (tmp_path / "part.log.1").read_text()) == (
        "third\n",
        "first\nsecond\n",
    )
