"""Opens a page in headless Chromium, and fails on any console message, error or extra request."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tools import find_tool

CHROMIUM_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@contextmanager
def launch_chromium():
    executable = find_tool("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS.split())
        yield browser
        browser.close()


@contextmanager
def open_page(browser, path, width=1100, **options):
    page, errors, requests = browser.new_page(viewport={"width": width, "height": 800}, **options), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert errors == []
    assert requests == [path.as_uri()]


def read_sort_keys(table, column):
    """Return the sort keys of the 1-based `column` of `table`, in display order."""
    cells = table.locator(f"tbody > tr:first-child > :nth-child({column})")
    return [cell.get_attribute("data-key") for cell in cells.all()]
