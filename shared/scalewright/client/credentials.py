"""Which platform to call, and with which key."""

import json
import os
from pathlib import Path

import platformdirs

from scalewright.errors import SetUpError


def local_credentials_path() -> Path:
    """Where `scalewright up` leaves its address and key."""
    home = os.environ.get("SCALEWRIGHT_HOME") or platformdirs.user_data_dir("scalewright")
    return Path(home, "client.json")


def find_credentials(url: str | None, key: str | None) -> tuple[str, str]:
    """Those given, or else those in the environment, or else the local stack's."""
    url = (url or os.environ.get("SCALEWRIGHT_URL", "")).strip().rstrip("/")
    key = (key or os.environ.get("SCALEWRIGHT_API_KEY", "")).strip()
    if not (url and key):
        local_url, local_key = _local_credentials()
        url = url or local_url
        # The local key is for the local stack alone.
        key = key or (local_key if url == local_url else "")
    if not url:
        raise SetUpError(
            "There is no platform to call. Start one with `scalewright up`, or set "
            "SCALEWRIGHT_URL and SCALEWRIGHT_API_KEY."
        )
    if not url.startswith(("http://", "https://")):
        raise SetUpError(f"{url} is not an address. Write it like https://maps.example.org.")
    if not (key and key.isascii() and key.isprintable()):
        raise SetUpError(f"There is no usable API key for {url}. Set SCALEWRIGHT_API_KEY.")
    return url, key


def _local_credentials() -> tuple[str, str]:
    try:
        stored = json.loads(local_credentials_path().read_bytes())
        return stored["url"].rstrip("/"), stored["key"]
    except (OSError, ValueError, KeyError):
        return "", ""
