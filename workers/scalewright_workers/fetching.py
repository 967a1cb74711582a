"""Fetching a file by URL, from none but the hosts that the operator has listed."""

import httpx

from scalewright.errors import InputError
from scalewright_db import storage
from scalewright_db.settings import settings

_PATIENCE_SECONDS = 60


def check_fetchable(href: str | httpx.URL) -> httpx.URL:
    try:
        url = httpx.URL(href)
    except httpx.InvalidURL, UnicodeError:
        raise InputError("The href is not a URL.") from None
    if url.scheme not in ("http", "https") or url.netloc.decode() not in settings().fetch_hosts:
        raise InputError(
            "The server does not fetch files from that address. Upload the file, or have the "
            "operator list the host in SCALEWRIGHT_FETCH_HOSTS."
        )
    return url


def fetch(href: str, key: str) -> None:
    """Copy the file into storage. The host of each redirection must be listed too."""
    hooks = {"request": [lambda request: check_fetchable(request.url)]}
    most_gb, size = settings().max_upload_gb, 0
    try:
        with (
            httpx.Client(event_hooks=hooks, timeout=_PATIENCE_SECONDS) as client,
            # Compressed in transit, a small chunk could unpack to more than memory holds.
            client.stream(
                "GET", href, follow_redirects=True, headers={"Accept-Encoding": "identity"}
            ) as response,
            storage.writing(key) as file,
        ):
            if not response.is_success:
                raise InputError(f"The file's host answered {response.status_code}.")
            for chunk in response.iter_raw():
                if (size := size + len(chunk)) > most_gb * 1e9:
                    raise InputError(f"The file is larger than the limit of {most_gb:g} GB.")
                file.write(chunk)
    except httpx.HTTPError as error:
        raise InputError(f"The file could not be fetched: {type(error).__name__}.") from None
