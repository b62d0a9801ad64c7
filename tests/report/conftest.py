import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import adjudge

from support.browsers import launch_chromium, launch_firefox


def require(program):
    if shutil.which(program) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs `{program}` on the PATH")


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    require("firefox-esr")
    with launch_firefox(tmp_path_factory.mktemp("firefox")) as driven:
        yield driven


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return adjudge.demo(out=tmp_path_factory.mktemp("demo")).report


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything or asks for anything."""
    pages, complaints = [], []

    def open_report(path, **options):
        address = Path(path).resolve().as_uri()
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request",
            lambda request: request.url.startswith(address) or complaints.append(request.url),
        )
        page.goto(address)
        page.wait_for_selector("#filters" if page.query_selector("#items") else "h1")
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
