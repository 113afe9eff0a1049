import shutil

import pytest

QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    found = [*filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))]
    if not found:
        pytest.skip("Chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=found[0], args=flags)


@pytest.fixture
def page(browser):
    """A page that fails its test if it logs an error or asks for anything from a network."""
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or faults.append(sent))
    yield page
    page.close()
    assert not faults
