"""Starts the studio as its own process, and a browser to drive it. The studio's tests use this too."""

import re
import shutil
import subprocess
import sys

import httpx

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def _installed(*names):
    return next(filter(None, map(shutil.which, names)), None)


def chromium(playwright):
    """The system's Chromium or Chrome, or else Playwright's own."""
    path = _installed("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=[*_QUIET, "--enable-unsafe-swiftshader"])


def firefox(playwright):
    """The system's Firefox, or None."""
    path = _installed("firefox-esr", "firefox")
    return path and playwright.firefox.launch(channel="moz-firefox", executable_path=path)


class Studio:
    def __init__(self, folder, *options, precompile=False):
        self.folder, self.port = folder, 0
        self._options = options if precompile else (*options, "--no-precompile")
        self.start()

    def start(self):
        """After `kill`, it comes back on the same port."""
        command = ["-m", "levelscope", "studio", self.folder, "--no-browser", "--port", self.port, *self._options]
        self._process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True)
        self.pid = self._process.pid
        printed = re.search(r"(http://127.0.0.1:(\d+)/)\?token=([\w-]+)", self._process.stdout.readline())
        self.address, self.port, self.token = printed.groups()
        self.socket_address = f"ws://127.0.0.1:{self.port}/calls?token={self.token}"

    def admit(self, page):
        """Give the page's browser the cookie and the key, without opening the gallery."""
        answer = httpx.post(f"{self.address}key", params={"token": self.token}, trust_env=False)
        page.context.add_cookies(
            [{"name": name, "value": value, "url": self.address} for name, value in answer.cookies.items()]
        )
        page.context.add_init_script(
            f"if (location.port == {self.port}) localStorage['levelscope-key'] = {answer.text}"
        )

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def cell_on_screen(page, x, y):
    """The middle of one of the board's cells, once the board has been drawn as it now is."""
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    board = page.locator("#board")
    scale, left, top = map(float, board.get_attribute("data-layout").split(","))
    box = board.bounding_box()
    return box["x"] + left + (x + 0.5) * scale, box["y"] + top + (y + 0.5) * scale
