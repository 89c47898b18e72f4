import pytest
from playwright.sync_api import expect, sync_playwright

from quality_pipeline.web.app import create_app
from quality_pipeline_tests.support import program
from quality_pipeline_tests.web.browser.browsing import PATIENCE_MS, serving, watched_page


# Playwright holds this thread's event loop, so it must stop before other packages' tests start.
@pytest.fixture(scope="package")
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(params=[1280, 390])
def width(request):
    return request.param


@pytest.fixture
def dashboard(bench):
    """The address of the workbench's dashboard."""
    with serving(create_app(bench.directory)) as address:
        yield address


@pytest.fixture
def page(chromium, dashboard, width):
    """A tab on the dashboard. `page.context.new_page()` opens a second one."""
    with watched_page(chromium, dashboard, width) as opened:
        yield opened
