"""Who PostgreSQL runs as, given that it refuses to run as root."""

import grp
import os
import pwd
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scalewright.errors import SetUpError

# Neither Debian nor systemd hands these out, and a rootless container still maps them.
_SPARE_GROUPS = range(65520, 65532)


@contextmanager
def unprivileged(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the name by which a child can reach the folder, and the Popen options to start it.

    Root's child runs as `nobody`, and is handed the folder as an open descriptor. So the folders
    above stay closed, to the other processes of that account too. A group that none of those is in
    keeps them from tracing the child, or borrowing its descriptor.
    """
    if os.geteuid() != 0:
        yield str(folder), {}
        return
    user, group = _borrowed_ids()
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if folder.stat().st_uid != user:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, user, group, follow_symlinks=False)
        options = {"user": user, "group": group, "extra_groups": [], "pass_fds": [descriptor]}
        yield f"/proc/self/fd/{descriptor}", options
    finally:
        os.close(descriptor)


def _borrowed_ids() -> tuple[int, int]:
    users = {user.pw_name: user.pw_uid for user in pwd.getpwall()}
    groups = set(_SPARE_GROUPS) - {group.gr_gid for group in grp.getgrall()}
    if sys.platform != "linux" or "nobody" not in users or not groups:
        raise SetUpError(
            "PostgreSQL refuses to run as root, and this machine has no account to lend it. "
            "Run as an ordinary user, or set SCALEWRIGHT_DATABASE_URL."
        )
    return users["nobody"], min(groups)
