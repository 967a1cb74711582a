"""Fixtures that start the platform when a test first asks for it.

They rest on tests/stack.py. Named platform.py, that would shadow the standard library's module.
"""

import pytest


@pytest.fixture(scope="session")
def servers():
    """Migrated PostGIS, Redis and storage, which os.environ names from here on."""
    from scalewright_db.settings import settings
    from tests.stack import Servers

    with Servers() as servers, pytest.MonkeyPatch.context() as patch:
        for name, value in servers.environment.items():
            patch.setenv(name, value)
        settings.cache_clear()
        yield servers
    settings.cache_clear()


@pytest.fixture(scope="session")
def stack(servers):
    """`scalewright up` over `servers`. Its worker takes any job that is queued there."""
    from tests.stack import Stack

    with Stack(servers.environment) as stack:
        yield stack
