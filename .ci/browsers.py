"""Check that every lesson works in Firefox and WebKit: its figures draw, a slider moves the first, and no script fails.

xvfb-run --auto-servernum python .ci/browsers.py .venv/bin/slopelab

It needs geckodriver and WebKitWebDriver on PATH. `.ci/run browsers` installs them, and runs it.
"""

import argparse
import base64
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from smoke import Page, free_port, require, started, wait_for

PATIENCE_SECONDS = 40
# WebDriver has no way to ask for a page's errors, so each browser is told to print its console.
FIREFOX = {"prefs": {"devtools.console.stdout.content": True}}
WEBKIT = {"args": ["--automation", "--enable-write-console-messages-to-stdout=true"]}
BROWSERS = {
    "firefox": ("geckodriver", {"moz:firefoxOptions": FIREFOX}),
    "webkit": ("WebKitWebDriver", {"webkitgtk:browserOptions": WEBKIT}),
}
PAGE_ERROR = re.compile(r"^(?:JavaScript error: http|.*CONSOLE (?:\w+ )?ERROR).*", re.MULTILINE)
# The last page is made to fail on purpose, which proves that its errors are noticed.
FAIL = """
    const helpers = new URL("../core/dom.js", document.querySelector("script[type=module]").src);
    import(helpers).then(({ one }) => setTimeout(one, 0, document, "deliberate-error", Element));
"""

FIGURES = "return [...document.querySelectorAll('[data-figure]')].filter((figure) => figure.offsetParent)"
DRAWN = """
    const figure = arguments[0];
    figure.scrollIntoView();
    const isIdle = document.querySelector("main").ariaBusy === "false";
    const marks = [...figure.querySelectorAll(".plot :is(.trace, .contour, .hm) :is(path, image)")];
    const hasMarks = marks.some((mark) => mark.getBoundingClientRect().width > 0);
    const hasCaption = figure.querySelector(".caption").textContent;
    return isIdle && hasMarks && hasCaption && JSON.stringify(figure.querySelector(".plot").data);
"""
SLIDER = "return [...document.querySelectorAll('.panel [type=range]')].find((slider) => slider.offsetParent)"


class Browser:
    """A WebDriver session, which is JSON over HTTP."""

    def __init__(self, port: int, capabilities: dict[str, Any]) -> None:
        self._port, self._path = port, "/session"
        session = self.send("POST", "", capabilities={"alwaysMatch": capabilities})
        self._path += f"/{session['sessionId']}"
        self.version = session["capabilities"]["browserVersion"]

    def send(self, method: str, command: str, **body: Any) -> Any:
        connection = HTTPConnection("127.0.0.1", self._port, timeout=2 * PATIENCE_SECONDS)
        connection.request(method, self._path + command, json.dumps(body) if method == "POST" else None)
        with connection.getresponse() as response:
            value = json.load(response)["value"]
        require(response.status == 200, f"{command or 'session'}: {value}")
        return value

    def run(self, script: str, *arguments: Any) -> Any:
        return self.send("POST", "/execute/sync", script=script, args=arguments)

    def drawing(self, figure: Any, problem: str, unlike: str = "") -> str:
        """Waits until the figure has drawn something other than `unlike`, and returns its traces."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (traces := self.run(DRAWN, figure)) or traces == unlike:
            require(time.monotonic() < deadline, problem)
            time.sleep(0.2)
        return str(traces)

    def drag_left(self, slider: Any) -> None:
        moves = [{"type": "pointerMove", "origin": slider, "x": x, "y": 0} for x in (0, -60)]
        actions = [moves[0], {"type": "pointerDown", "button": 0}, moves[1], {"type": "pointerUp", "button": 0}]
        self.send("POST", "/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])


@contextmanager
def opened(name: str) -> Iterator[Browser]:
    """Starts a browser. After closing it, this fails if a page has logged an error."""
    (command, capabilities), port = BROWSERS[name], free_port()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen([command, f"--port={port}"], stdout=log, stderr=log) as driver:
            browser = None
            try:
                wait_for(f"http://127.0.0.1:{port}/status", driver)
                browser = Browser(port, capabilities)
                browser.send("POST", "/window/rect", width=1270, height=1000)
                yield browser
            finally:
                try:
                    if browser:
                        browser.send("DELETE", "")
                finally:
                    driver.terminate()
                    log.seek(0)
                    errors = PAGE_ERROR.findall(log.read())
                    real = [error for error in errors if "deliberate-error" not in error]
                    require(not real, "\n".join([f"{name} logged errors:", *real]))
        require(errors, f"the console of {name} was not printed")


def check(name: str, lessons: dict[str, str], screenshots: Path | None) -> None:
    with opened(name) as browser:
        for lesson, url in lessons.items():
            browser.send("POST", "/url", url=url)
            figures = browser.run(FIGURES)
            for number, figure in enumerate(figures, 1):
                browser.drawing(figure, f"{name} did not draw figure {number} of {lesson}")
                if screenshots:
                    picture = base64.b64decode(browser.send("GET", "/screenshot"))
                    (screenshots / f"{name}-{lesson}-{number}.png").write_bytes(picture)
            before = browser.drawing(figures[0], f"{name} lost the first figure of {lesson}")
            browser.drag_left(browser.run(SLIDER))
            browser.drawing(figures[0], f"a slider did not move {lesson} in {name}", unlike=before)
            print(f"ok: {name} {browser.version} draws the {len(figures)} figures of {lesson}", flush=True)
        browser.run(FAIL)
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", type=Path, help="the slopelab command")
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER", help="keep a picture of each figure here")
    arguments = parser.parse_args()
    with started(arguments.command) as root, ThreadPoolExecutor() as threads:
        lessons = Page(root).lessons
        require(lessons, "the home page links no lessons")
        list(threads.map(lambda name: check(name, lessons, arguments.screenshots), BROWSERS))


if __name__ == "__main__":
    main()
