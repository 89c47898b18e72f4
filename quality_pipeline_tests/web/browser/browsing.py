"""A dashboard on loopback, and a browser that notices what a person would."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import expect

PATIENCE_MS = 60_000

_CUT_OFF = """() => [
    ...(document.documentElement.scrollWidth > innerWidth ? ["the page"] : []),
    ...[...document.querySelectorAll("main .scroll")]
        .filter((region) => region.scrollWidth > region.clientWidth + 1)
        .map((region) => region.ariaLabel ?? region.textContent.slice(0, 40)),
]"""


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_page(chromium, address, width, **options):
    """A page in a new profile. A script's error, or a request to elsewhere, fails the test."""
    faults = []

    def note(message):
        # A refused form is an ordinary outcome, which the console also reports.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    size = {"width": width, "height": 800}
    with chromium.new_context(base_url=address, viewport=size, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", note)
        context.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        context.on("response", lambda reply: reply.status == 500 and faults.append(reply.url))
        yield context.new_page()
    assert faults == [], faults


def apart(work, *arguments):
    """Does work that needs an event loop, such as the LLM judge's: the browser holds this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()


def assert_fits(page):
    """Nothing runs off the screen, and no table hides a column."""
    assert page.evaluate(_CUT_OFF) == [], page.url


def expect_toast(page, text):
    expect(page.locator("#toast")).to_contain_text(text)
    expect(page.locator("[aria-busy]")).to_have_count(0)


def press(scope, name):
    scope.get_by_role("button", name=name).click()
