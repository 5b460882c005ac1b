import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import Studio, cell_on_screen, chromium

PATIENCE = 120_000  # A first run compiles while the page waits.
GONE = re.compile("ERR_CONNECTION_(REFUSED|RESET)")  # From a server of its own, which a test may kill in mid-answer.
SHORT_HALL = "xxxxxxxxxx\nx........x\nx.p...0..x\nx........x\nx........x\nxxxxxxxxxx\n"
# Firefox's own "pageerror" also comes for the refusals that the page has dealt with.
LOG_UNHANDLED = """for (const type of ["error", "unhandledrejection"]) addEventListener(type, (event) =>
    setTimeout(() => event.defaultPrevented || console.error(`${event.message ?? event.reason}`)))"""
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="package")
def browser(playwright):
    with chromium(playwright) as running:
        yield running


@pytest.fixture(scope="package")
def studio(tmp_path_factory):
    with Studio(tmp_path_factory.mktemp("studio")) as running:
        yield running


class Tab:
    """A page, used with keys and mouse."""

    def __init__(self, page, studio):
        self.page, self.studio, self.errors = page, studio, []
        page.set_default_timeout(PATIENCE)
        studio.admit(page)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.add_init_script(LOG_UNHANDLED)
        page.on("request", lambda sent: sent.url.startswith(studio.address) or self.errors.append(sent.url))

    def open(self, name=None, content=None, **view):
        if content is not None:
            (self.studio.folder / name.partition("#")[0]).write_text(content, encoding="utf-8")
        self.page.goto(f"{self.studio.address}#{urlencode({'open': name, **view}) if name else ''}")
        return self

    def sees(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def push(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def type(self, label, text):
        """Key by key, over what the box holds."""
        self.page.get_by_label(label, exact=True).click(click_count=3)
        self.page.keyboard.type(text, delay=30)

    def hover(self, x, y):
        self.page.mouse.move(*cell_on_screen(self.page, x, y))

    def stroke(self, *cells, button="left"):
        self.hover(*cells[0])
        self.page.mouse.down(button=button)
        for cell in cells[1:]:
            self.hover(*cell)
        self.page.mouse.up(button=button)

    def drawn(self, what):
        """What the board says that it has drawn, such as its marks."""
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        return self.page.locator("#board").get_attribute(f"data-{what}")

    def drop(self, *paths):
        """Files from the disk, as a file manager drops them."""
        if self.page.context.browser.browser_type.name != "chromium":
            return self._drop_from_a_chooser(paths)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        browser = self.page.context.new_cdp_session(self.page)
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})

    def _drop_from_a_chooser(self, paths):
        """Firefox cannot be told to drag from outside. The files are real, and the page makes the event."""
        chooser = self.page.evaluate_handle(
            'document.body.appendChild(Object.assign(document.createElement("input"), {type: "file", multiple: true}))'
        )
        chooser.set_input_files(paths)
        chooser.evaluate("""(chooser) => {
            const dataTransfer = new DataTransfer();
            for (const file of chooser.files) dataTransfer.items.add(file);
            chooser.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
            chooser.remove();
        }""")

    def win_the_hall(self):
        self.press("p")
        self.sees("#live", "Arrows walk")
        self.page.keyboard.down("ArrowRight")
        self.sees("#live", "You won")
        self.page.keyboard.up("ArrowRight")

    def save_as(self, name):
        self.push("Save as…")
        self.page.get_by_label("Save as").fill(name)
        self.press("Enter")

    def saved(self, name):
        """Press Ctrl+S, and give the file's text."""
        self.press("Control+s")
        expect(self.page.locator("#title")).not_to_have_class("unsaved")
        self.sees("#toasts", f"Saved {name}")
        return (self.studio.folder / name).read_text(encoding="utf-8")


@pytest.fixture
def new_tab(browser, studio):
    """Any console error fails the test, and so does any request to another address."""
    context, tabs = browser.new_context(viewport={"width": 1280, "height": 720}), []

    def opened(at=studio):
        tabs.append(Tab(context.new_page(), at))
        return tabs[-1]

    yield opened
    context.close()
    assert [
        error for tab in tabs for error in tab.errors if not (tab.studio is not studio and GONE.search(error))
    ] == []


@pytest.fixture
def tab(new_tab):
    return new_tab()
