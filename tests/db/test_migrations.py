import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from scalewright.errors import SetUpError
from scalewright_db import migrating
from scalewright_db.connection import engine
from scalewright_db.tables import metadata

pytestmark = pytest.mark.usefixtures("servers")


def test_the_migrations_make_the_declared_tables():
    def is_declared(name, kind, _):
        return kind != "table" or name in metadata.tables

    migrating.upgrade()
    with engine().begin() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, metadata) == []
        assert migrating.is_current(connection)


def test_a_database_of_a_later_release_is_left_alone():
    def set_revision(revision):
        with engine().begin() as connection:
            before = connection.scalar(sa.text(f"SELECT * FROM {migrating.VERSION_TABLE}"))
            connection.execute(
                sa.text(f"UPDATE {migrating.VERSION_TABLE} SET version_num = '{revision}'")
            )
        return before

    current = set_revision("9999")
    try:
        with pytest.raises(SetUpError, match="later release"):
            migrating.upgrade()
    finally:
        set_revision(current)
