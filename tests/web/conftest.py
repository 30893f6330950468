import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails its test if anything goes wrong in the console, or more than the page is fetched."""
    faults = []
    page = browser.new_page()
    page.set_default_timeout(60_000)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda one: one.is_navigation_request() or faults.append(one.url))
    yield page
    page.close()
    assert not faults
