"""A real browser, to open the reports in."""

import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "\"'><script>document.title='run'</script><img src=x>$\\frac{$ {{7*7}} 地図"


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("There is no Chromium on the PATH.")
    with sync_playwright() as it, closing(it.chromium.launch(executable_path=program)) as browser:
        yield browser


def open_alone(page, report):
    """Fails if the report asks for anything else, holds a script, or makes the browser complain."""
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.as_uri())
    assert [it for it in requests if not it.startswith("data:")] == [report.as_uri()]
    assert messages == []
    assert page.locator("script, img[src=x]").count() == 0
