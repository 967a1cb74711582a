"""The stack's own API key, and the file in which client commands find it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scalewright.client import local_credentials_path
from scalewright_cli.progress import tell
from scalewright_cli.stack.home import Home
from scalewright_cli.stack.private import write_private
from scalewright_db import keys
from scalewright_db.connection import engine


def local_key(home: Home) -> str:
    """The same at every start, unless it has been revoked."""
    kept = home.key_file.read_text().strip() if home.key_file.exists() else ""
    with engine().begin() as connection:
        if keys.authenticate(connection, kept):
            return kept
        secret = keys.create(connection, "default", can_write=True, label="scalewright up")
    write_private(home.key_file, secret)
    return secret


@contextmanager
def advertised(home: Home, url: str, key: str) -> Iterator[None]:
    """Withdrawn afterwards, so that no client sends the key to the port's next owner."""
    text = json.dumps({"url": url, "key": key})
    usual = local_credentials_path()
    paths = {usual, home.path / usual.name}
    try:
        for path in paths:
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_private(path, text)
            except OSError:
                tell(f"{path} cannot be written. Give clients SCALEWRIGHT_HOME={home.path}")
        yield
    finally:
        for path in paths:
            with suppress(OSError):
                if path.read_text() == text:
                    path.unlink()
