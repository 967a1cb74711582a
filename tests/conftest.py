"""Fixtures that start the platform when a test first asks for it.

They rest on tests/stack.py. Named platform.py, that would shadow the standard library's module.
"""

import pytest


@pytest.fixture(scope="session")
def servers():
    """Migrated PostGIS, Redis and storage, which os.environ names from here on."""
    from tests.stack import Servers, named_in_environment

    with Servers() as servers, named_in_environment(servers):
        yield servers


@pytest.fixture(scope="session")
def stack(servers):
    """`scalewright up` over `servers`. Its worker takes any job that is queued there."""
    from tests.stack import Stack

    with Stack(servers.environment) as stack:
        yield stack
