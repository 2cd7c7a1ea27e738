"""Open a report in a headless browser, and use it by real keys, wheel and touch."""

import json
import os
import re
import select
import shutil
import subprocess
from base64 import b64decode
from contextlib import contextmanager

import pytest

_PATIENCE = 120  # seconds
_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"

PHONE = 390
PICTURE = "one('#view').toDataURL()"
# Whatever cannot be read: text that is tiny or outside its chart, and cells that are cut off.
UNREADABLE = """[
  ...all("svg text").filter((text) => {
    const { a, b } = text.getScreenCTM(), size = parseFloat(getComputedStyle(text).fontSize);
    const own = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    const is_outside = own.left < chart.left - 2 || own.right > chart.right + 2;
    return own.width && (size * Math.hypot(a, b) < 9 || is_outside);
  }),
  ...all(".scroll, td, html").filter((box) => box.scrollWidth > box.clientWidth + 1),
].map((node) => node.textContent.slice(0, 50))"""


def numbers_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["sections"]


class Tab:
    """A tab, driven by Chromium's DevTools protocol over a pipe. ``errors`` are its scripts'."""

    def __init__(self, process, folder):
        self._process = process
        self._folder = folder
        self._unread = b""
        self._calls = 0
        self._session = {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def _next_message(self):
        pipe = self._process.stdout
        while b"\0" not in self._unread:
            assert select.select([pipe], [], [], _PATIENCE)[0], "Chromium does not answer"
            chunk = os.read(pipe.fileno(), 1 << 20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        self._events.append(json.loads(message))
        return self._events[-1]

    def call(self, method, **parameters):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._next_message()).get("id") != self._calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    @property
    def errors(self):
        return [each for each in self._events if each.get("method") == "Runtime.exceptionThrown"]

    def _load(self, method, **parameters):
        self._events.clear()
        self.call(method, **parameters)
        while not any(each.get("method") == "Page.loadEventFired" for each in self._events):
            self._next_message()
        self.settle()

    def open(self, page, width=1280, theme="light"):
        """Show a page. Under 500 pixels, the screen is a phone's."""
        is_phone = width < 500
        screen = {"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": is_phone}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        wishes = {"prefers-color-scheme": theme, "prefers-reduced-motion": "reduce"}
        features = [{"name": name, "value": value} for name, value in wishes.items()]
        self.call("Emulation.setEmulatedMedia", features=features)
        path = self._folder / f"{self._calls}.html"
        path.write_text(page, "utf-8")
        self._load("Page.navigate", url=path.as_uri())

    def back(self):
        history = self.call("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] - 1]
        self._load("Page.navigateToHistoryEntry", entryId=entry["id"])

    def read(self, expression):
        """Give the value of some JavaScript, in which ``one`` and ``all`` find elements."""
        helpers = (
            "one = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)]"
        )
        wrapped = f"{{ const {helpers}; {expression} }}"
        answer = self.call(
            "Runtime.evaluate", expression=wrapped, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        self.read(_TWO_FRAMES)

    def reach(self, selector):
        """Scroll to an element, and give its box on the screen."""
        element = f"one({json.dumps(selector)})"
        self.read(f"{element}.scrollIntoView({{block: 'center'}})")
        self.settle()
        return self.read(f"{element}.getBoundingClientRect().toJSON()")

    def click(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def tap(self, x, y):
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def wheel(self, x, y, distance, *, ctrl=False):
        turn = {"deltaX": 0, "deltaY": distance, "modifiers": 2 * ctrl}
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, **turn)
        self.settle()

    def press(self, key):
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key)
        self.settle()

    def pdf(self):
        return b64decode(self.call("Page.printToPDF")["data"])


@contextmanager
def chromium(folder):
    """Start the browser, and give a `Tab` of it."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser or os.name != "posix":
        pytest.skip("Chromium is not installed, or cannot be given a pipe")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--disable-back-forward-cache", "--disable-smooth-scrolling", "--disable-extensions"]
    flags += ["--remote-debugging-pipe", f"--user-data-dir={folder / 'user'}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    # Chromium listens on descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", browser, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process, folder)
        finally:
            process.terminate()


def seen_in_browser(page, script, folder):
    """Run a script after the page's own, and give the JSON that it leaves in the title."""
    with chromium(folder) as tab:
        tab.open(page.replace("</body>", script))
        return json.loads(tab.read("document.title"))
