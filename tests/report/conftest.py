import browser
import pytest
from harness import need


@pytest.fixture(scope="package")
def driver():
    need("chromium", "chromedriver")
    with browser.started() as started:
        yield started


@pytest.fixture
def open_page(driver, empty):
    """Gives a function that opens the page which some words after `tau` write."""

    def open_it(*words, status=0):
        if words:
            empty.ask(*words, "--html", "page.html", status=status)
        driver.get("about:blank")
        driver.get((empty / "page.html").as_uri())
        return browser.Page(driver)

    yield open_it
    assert [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0
    browser.Page(driver).emulate()
