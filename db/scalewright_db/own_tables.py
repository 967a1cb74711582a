"""The tables that one data set or network has to itself. No user's text is in their names."""

import sqlalchemy as sa


def named(parent: sa.Table, owner: object) -> sa.TableClause:
    columns = (sa.column(column.name, column.type) for column in parent.columns)
    return sa.table(f"{parent.name}_{owner}", *columns)


def create(connection: sa.Connection, table: sa.TableClause) -> None:
    connection.execute(sa.text(f"CREATE TABLE {table.name} (LIKE {_parent_of(table)})"))


def adopt(connection: sa.Connection, table: sa.TableClause) -> None:
    """Have it follow its parent in migrations. Others who do so wait for this transaction."""
    connection.execute(sa.text(f"ALTER TABLE {table.name} INHERIT {_parent_of(table)}"))


def index(connection: sa.Connection, table: sa.TableClause, column: str) -> None:
    method = "gist" if column == "geom" else "btree"
    connection.execute(sa.text(f'CREATE INDEX ON {table.name} USING {method} ("{column}")'))


def drop(connection: sa.Connection, table: sa.TableClause) -> None:
    connection.execute(sa.text(f"DROP TABLE IF EXISTS {table.name}"))


def _parent_of(table: sa.TableClause) -> str:
    return table.name.rpartition("_")[0]
