"""First contact with the servers, with errors that say what is wrong and show no password."""

import re

import psycopg
import redis
import sqlalchemy as sa

from scalewright.errors import SetUpError
from scalewright_cli.stack.home import DATABASE_URL, REDIS_URL
from scalewright_db.connection import engine
from scalewright_db.settings import settings


def check_database() -> None:
    try:
        engine().connect().close()
    except sa.exc.ProgrammingError, psycopg.ProgrammingError:
        raise _malformed(DATABASE_URL, "postgresql://USER:PASSWORD@HOST/DATABASE") from None
    except sa.exc.DBAPIError as error:
        raise _unreachable(
            "The database", DATABASE_URL, settings().database_url, error.orig
        ) from None
    # A worker forks, and its children must not inherit the connection.
    engine().dispose()


def check_redis() -> None:
    url = settings().redis_url
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            client.ping()
    except ValueError, TypeError:
        raise _malformed(REDIS_URL, "redis://:PASSWORD@HOST:PORT/0") from None
    except redis.RedisError as error:
        raise _unreachable("Redis", REDIS_URL, url, error) from None


def migrate_database() -> None:
    from scalewright_db.migrating import upgrade

    try:
        upgrade()
    except sa.exc.DBAPIError as error:
        raise SetUpError(
            f"The database could not be migrated: {_first_line(error.orig)}. Its user must be able "
            "to create tables, and may need an administrator to run CREATE EXTENSION postgis."
        ) from None


def _malformed(variable: str, form: str) -> SetUpError:
    return SetUpError(f"{variable} cannot be read. Write it as {form}, percent-encoding each part.")


def _unreachable(server: str, variable: str, url: str, error: object) -> SetUpError:
    # Unescaped, these signs turn a piece of the password into the host that the error names.
    is_ambiguous = re.search(r"://.*[@/?#].*@", url)
    cause = (
        "a sign in its password may need percent-encoding" if is_ambiguous else _first_line(error)
    )
    return SetUpError(
        f"{server} cannot be reached: {cause}. Check {variable}, or start `scalewright up` first."
    )


def _first_line(error: object) -> str:
    return str(error).partition("\n")[0].rstrip(".")
