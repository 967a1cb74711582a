"""Keys, model versions and files."""

import hashlib
import uuid
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from scalewright.errors import NotFoundError, StateError
from scalewright_db import keys, models, storage
from scalewright_db.connection import engine
from scalewright_db.settings import settings


@pytest.fixture
def connection(servers):
    """Whose work is rolled back."""
    with engine().connect() as connection:
        yield connection


def new_project(connection):
    key = keys.create(connection, uuid.uuid4().hex, can_write=True)
    return keys.authenticate(connection, key).project_id


def test_a_key_is_stored_as_its_hash_and_can_be_revoked(connection):
    secret = keys.create(connection, "survey", can_write=False)
    caller = keys.authenticate(connection, secret)
    assert (caller.project, caller.can_write) == ("survey", False)
    assert secret[-48:] not in str(connection.execute(sa.text("SELECT * FROM api_keys")).all())
    assert keys.authenticate(connection, secret[:-1]) is None
    keys.revoke(connection, caller.key_id)
    assert keys.authenticate(connection, secret) is None


def test_models_are_versioned_private_and_checked(connection, tmp_path):
    project, stranger, weights = new_project(connection), new_project(connection), tmp_path / "w"
    for content in (b"first", b"second"):
        weights.write_bytes(content)
        models.register(connection, project, "style", kind="operators", weights=weights, card={})
    first, second = models.listed(connection, project)
    assert (second.version, second.sha256) == (2, hashlib.sha256(b"second").hexdigest())
    with models.weights_of(connection, project, first.id) as path:
        assert path.read_bytes() == b"first"
        path.write_bytes(b"fir")
    with (
        pytest.raises(StateError, match="damaged"),
        models.weights_of(connection, project, first.id),
    ):
        pass
    found = [models.get(connection, project, it) for it in ("style", "style@1", first.id)]
    assert found == [second, first, first]
    assert models.listed(connection, stranger) == []
    with pytest.raises(NotFoundError), models.weights_of(connection, stranger, second.id):
        pass


@pytest.mark.usefixtures("servers")
def test_a_file_appears_whole_or_not_at_all_in_a_private_folder():
    folder = storage.uploads_of(uuid.uuid4())
    with pytest.raises(ZeroDivisionError), storage.writing(f"{folder}/0") as file:
        file.write(b"half") / 0
    path = Path(settings().storage_url, folder)
    assert not list(path.iterdir())
    assert path.stat().st_mode & 0o077 == 0
    with storage.writing(f"{folder}/0") as file:
        file.write(b"whole")
    assert storage.size_of(f"{folder}/0") == 5
    storage.remove(folder)
    assert storage.size_of(f"{folder}/0") is None


def test_a_summary_may_hold_numpys_floats_as_it_may_for_the_standard_library(servers):
    with engine().begin() as connection:
        stored = connection.scalar(sa.select(sa.cast({"gap_m": np.float64(0.1)}, sa.JSON)))
    assert stored == {"gap_m": 0.1}
