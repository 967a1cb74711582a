"""A client of the platform's REST API."""

from scalewright.client.credentials import local_credentials_path

__all__ = ["local_credentials_path"]
