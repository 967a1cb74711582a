"""Projects and their API keys. Only a key's hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from scalewright.errors import InputError, NotFoundError
from scalewright_db.tables import api_keys, projects


@dataclass(frozen=True)
class Caller:
    key_id: str
    project_id: int
    project: str
    can_write: bool


@dataclass(frozen=True)
class Key:
    id: str
    project: str
    can_write: bool
    label: str
    created_at: datetime
    revoked_at: datetime | None


def create(connection: sa.Connection, project: str, *, can_write: bool, label: str = "") -> str:
    """A new key, in the form sw_ID_SECRET. The project is made if it is new."""
    if not (project := project.strip()):
        raise InputError("A key belongs to a project. Give the project a name.")
    connection.execute(insert(projects).values(name=project).on_conflict_do_nothing())
    key_id = secrets.token_hex(6)
    secret = f"sw_{key_id}_{secrets.token_hex(24)}"
    connection.execute(
        api_keys.insert().values(
            id=key_id,
            project_id=sa.select(projects.c.id).where(projects.c.name == project).scalar_subquery(),
            digest=_digest(secret),
            can_write=can_write,
            label=label,
        )
    )
    return secret


_CALLER = (
    sa.select(api_keys.c.id, projects.c.id, projects.c.name, api_keys.c.can_write)
    .join_from(api_keys, projects)
    .where(api_keys.c.digest == sa.bindparam("digest"), api_keys.c.revoked_at.is_(None))
)


def authenticate(connection: sa.Connection, secret: str) -> Caller | None:
    row = connection.execute(_CALLER, {"digest": _digest(secret)}).first()
    return Caller(*row) if row else None


def listed(connection: sa.Connection) -> list[Key]:
    columns = api_keys.c["can_write", "label", "created_at", "revoked_at"]
    query = sa.select(api_keys.c.id, projects.c.name, *columns).join_from(api_keys, projects)
    return [Key(*row) for row in connection.execute(query.order_by(api_keys.c.created_at))]


def revoke(connection: sa.Connection, key_id: str) -> None:
    revoked_at = sa.func.coalesce(api_keys.c.revoked_at, sa.func.now())
    update = api_keys.update().where(api_keys.c.id == key_id).values(revoked_at=revoked_at)
    if not connection.execute(update).rowcount:
        raise NotFoundError("No key has that id. `scalewright keys list` shows the ids.")


def _digest(secret: str) -> bytes:
    # A key is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).digest()
