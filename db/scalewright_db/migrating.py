"""Bringing a database to the tables of this release."""

from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from scalewright import __version__
from scalewright.errors import SetUpError
from scalewright_db.connection import Lock, engine, hold

# Not Alembic's usual name, which another program in the same database may be using.
VERSION_TABLE = "scalewright_version"
_FOLDER = Path(__file__).with_name("migrations")


def upgrade(revision: str = "head") -> None:
    """Run the migrations that are due, all or none. Several processes may call it at once."""
    with engine().begin() as connection:
        hold(connection, Lock.MIGRATION)
        if _revision_of(connection) not in (None, *_revisions()):
            raise SetUpError(
                f"A later release than {__version__} has used this database. Upgrade Scalewright."
            )
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, revision)


def is_current(connection: sa.Connection) -> bool:
    """Whether every migration of this release has run. Later ones may have too."""
    return _revision_of(connection) not in (None, *_revisions()[1:])


def _revision_of(connection: sa.Connection) -> str | None:
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory(_FOLDER).walk_revisions()]
