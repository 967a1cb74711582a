"""HTTP with patience: a request is sent again while the platform is busy or restarting."""

import math
import random
import time
from collections.abc import Callable
from typing import Any

import httpx

from scalewright import __version__, errors

_ERRORS: dict[int, type[errors.ScalewrightError]] = {
    **dict.fromkeys((400, 413, 422), errors.InputError),
    404: errors.NotFoundError,
    409: errors.StateError,
    429: errors.OverloadError,
}
_PASSING = (429, 502, 503, 504)
# A server keeps a download waiting for up to four minutes while it writes the file.
_TIMEOUT = httpx.Timeout(300, connect=10)
_LONG_WAIT_SECONDS = 200  # a refusal after this long means that it is still writing
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# An address that has never answered is more likely wrong than restarting.
_FIRST_CONTACT_SECONDS = 2.0


class Transport:
    def __init__(self, url: str, key: str, patience: float) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise errors.SetUpError(f"{url} is not an address: {error}.") from None
        self.is_local = address.host in _LOOPBACK
        self.http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}", "User-Agent": f"scalewright/{__version__}"},
            timeout=_TIMEOUT,
            # Loading certificates takes longer than a small request, and plain HTTP needs none.
            verify=address.scheme == "https",
            trust_env=not self.is_local,
        )
        self._url, self._patience, self._has_answered = url, patience, False

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        """The request must be safe to repeat."""
        return self.retrying(lambda: self.checked(self.http.request(method, path, **options)))

    def checked(self, response: httpx.Response) -> httpx.Response:
        self._has_answered = True
        if not response.is_success:
            response.read()
            response.raise_for_status()
        is_download = response.headers.get("Content-Disposition", "").startswith("attachment")
        if response.headers.get("Content-Type", "").startswith("text/") and not is_download:
            raise _stranger(response)
        return response

    def retrying[T](self, attempt: Callable[[], T]) -> T:
        """Patience counts from the first failure."""
        first_failure, pause = math.inf, 0.1
        while True:
            began = time.monotonic()
            try:
                return attempt()
            except httpx.HTTPStatusError as error:
                if time.monotonic() - began > _LONG_WAIT_SECONDS:
                    first_failure = math.inf
                failure = _error_of(error.response)
                if error.response.status_code not in _PASSING:
                    raise failure from None
            except httpx.TransportError as error:
                failure = errors.SetUpError(
                    f"Cannot reach {self._url}: {str(error) or type(error).__name__}. Check the "
                    "address, and that the platform is running."
                )
            first_failure = min(first_failure, time.monotonic())
            patience = self._patience if self._has_answered else _FIRST_CONTACT_SECONDS
            if time.monotonic() + pause - first_failure > min(patience, self._patience):
                raise failure
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, 2)


def plain(text: object) -> str:
    """A server's text, without the characters that steer a terminal."""
    return "".join(it if it.isprintable() else repr(it)[1:-1] for it in str(text))


def _error_of(response: httpx.Response) -> errors.ScalewrightError:
    try:
        detail = plain(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return _stranger(response)
    return _ERRORS.get(response.status_code, errors.SetUpError)(detail)


def _stranger(response: httpx.Response) -> errors.SetUpError:
    return errors.SetUpError(
        f"{response.url.host} answered {response.status_code}, and not as Scalewright does. "
        "Check the address."
    )
