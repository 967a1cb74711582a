"""Alembic's entry point. `migrating.upgrade` supplies the connection and its transaction."""

from alembic import context

from scalewright_db.migrating import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
