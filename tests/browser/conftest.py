import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
expect.set_options(timeout=20_000)


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"BROWSER TESTS DID NOT RUN: {what}")


class Server:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-c", "from app.cli import main; main()", "--host", "127.0.0.1"]
        self.process = subprocess.Popen([*command, "--port", str(self.port)], stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/health"):
                return self
            time.sleep(0.1)
        raise RuntimeError("The server did not start")

    def stop(self):
        self.process.terminate()
        self.process.wait(20)


def running_server():
    server = Server().start()
    yield server
    server.stop()


server = pytest.fixture(running_server, scope="session", name="server")
own_server = pytest.fixture(running_server, name="own_server")


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("no Chromium on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="session")
def node_modules(pytestconfig):
    folder = pytestconfig.rootpath / "node_modules"
    if not folder.is_dir():
        missing("run `npm ci` for reveal.js and axe")
    return folder


@pytest.fixture
def open_page(browser, server):
    """Pages that fail their test on a console error or a request to another host."""
    contexts, faults = [], []

    def open_page(path, tolerates=(), **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, "locale": "en-GB", **options})
        contexts.append(context)
        page = context.new_page()

        def note_error(message):
            if message.type == "error" and not any(text in message.text for text in tolerates):
                faults.append(message.text)

        def note_request(request):
            if request.url.startswith("http") and urlsplit(request.url).hostname not in ("127.0.0.1", "localhost"):
                faults.append(request.url)

        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", note_request)
        page.goto(path if "://" in path else server.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


class Plot:
    """One figure in a page or a frame."""

    def __init__(self, page, name):
        self.section = page.locator(f"[data-figure={name}]")
        self.area = self.section.locator(".plot")
        self.caption = self.section.locator(".caption")
        self.section.scroll_into_view_if_needed()
        expect(self.area.locator(".main-svg").first).to_be_visible()

    def traces(self):
        return self.area.evaluate("plot => plot.data.filter(trace => trace.name)")

    def layout(self):
        return self.area.evaluate("plot => plot.layout")


@pytest.fixture
def plot():
    return Plot
