"""A client of the platform's REST API. Geo libraries are imported only where they are used."""

from scalewright.client.client import Client
from scalewright.client.credentials import local_credentials_path
from scalewright.client.jobs import JobError

__all__ = ["Client", "JobError", "local_credentials_path"]
