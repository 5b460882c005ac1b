"""The studio's response times, from the mouse to the page, in Chromium.

python dev.py bench studio
"""

import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import levelscope
from benchmarks.browser import Studio, cell_on_screen, chromium
from benchmarks.timing import DATA, print_header, print_machine, print_row

REPEATS = 15

# Resolves to the milliseconds from the next release of the mouse until each element shows its words.
_TIMER = """(wanted) => {
  window.timing = new Promise((resolve) => addEventListener("pointerup", () => {
    const start = performance.now(), times = {};
    const observer = new MutationObserver((changes) => {
      for (const [selector, words] of Object.entries(wanted)) {
        const element = document.querySelector(selector);
        const changed = changes.some(({ target }) => element.contains(target));
        if (changed && new RegExp(words).test(element.textContent)) times[selector] ??= performance.now() - start;
      }
      if (Object.keys(times).length === Object.keys(wanted).length) (observer.disconnect(), resolve(times));
    });
    observer.observe(document.body, { childList: true, subtree: true, characterData: true });
  }, { capture: true, once: true }));
}"""


def timed_click(page, where, wanted):
    page.mouse.move(*where)
    page.wait_for_timeout(100)
    page.evaluate(_TIMER, wanted)
    page.mouse.down()
    page.wait_for_timeout(40)
    page.mouse.up()
    return page.evaluate("window.timing")


def told(times):
    return f"{statistics.median(times):.0f} ms ({max(times):.0f})"


def puzzles(page, studio):
    print_header("Level", "Edit to length", "Edit to ground gradient", "Edit to fruit gradient")
    for number in (4, 20, 27):
        puzzle = levelscope.load_puzzle(DATA / f"snakebird/hog2/snakebirdPrimer_{number}.map")
        (studio.folder / f"{number}.snake").write_text(puzzle.text())
        lengths, gradients = [], {}
        for brush in ("ground", "fruit"):
            page.goto(f"{studio.address}#open={number}.snake&gradients=1&brush={brush}")
            page.wait_for_selector("text=in every cell")
            cells = levelscope.gradient(puzzle, brush).cells
            solvable = [(x, y) for y, row in enumerate(cells) for x, score in enumerate(row) if isinstance(score, int)]
            for cell in np.random.default_rng(0).choice(solvable, REPEATS).tolist():
                wanted = {"#verdict": "Solvable|Unsolvable", "#gradient-status": "Tried"}
                times = timed_click(page, cell_on_screen(page, *cell), wanted)
                lengths.append(times["#verdict"])
                gradients.setdefault(brush, []).append(times["#gradient-status"])
                page.keyboard.press("Control+z")
                page.wait_for_selector("#title:not(.unsaved)", state="attached")
                page.wait_for_selector("text=in every cell")
        print_row(f"Primer {number}", told(lengths), *map(told, gradients.values()))


def world(page, studio):
    shutil.copytree(DATA / "minecraft/voxelum/1.19.3", studio.folder / "world", copy_function=shutil.copyfile)
    page.goto(f"{studio.address}#open=world&mode=top")
    page.wait_for_selector("#object")
    times = []
    for where in np.random.default_rng(0).uniform((380, 150), (800, 560), (REPEATS, 2)).tolist():
        page.screenshot()  # Waits for the last frame, which the processor draws where there is no graphics card.
        times.append(timed_click(page, where, {"#viewpoint": "Eye at"})["#viewpoint"])
    print_row("A click in the 1.19.3 world to its isovist", told(times))


def live_play(page, studio):
    page.goto(f"{studio.address}#open=example:catacombs")
    page.wait_for_selector("#personas button")
    page.keyboard.press("p")
    page.wait_for_selector("#board[data-tick]:not([data-tick=''], [data-tick='0'])", state="attached")
    rate = page.evaluate("""async () => {
      const now = () => [+document.querySelector("#board").dataset.tick, performance.now()];
      const before = now();
      await new Promise((later) => setTimeout(later, 5000));
      const after = now();
      return 1000 * (after[0] - before[0]) / (after[1] - before[1]);
    }""")
    print_row("Live play", f"{rate:.1f} ticks a second")


def beside_a_huge_search(page, studio):
    room = ["#" * 22, "#@" + " " * 19 + "#", *["# $ $ $ $   . . . .  #", "#" + " " * 20 + "#"] * 4, "#" * 22]
    (studio.folder / "huge.xsb").write_text("\n".join(room) + "\n")
    busy = page.context.new_page()
    busy.goto(f"{studio.address}#open=huge.xsb&gradients=1")
    busy.wait_for_selector("#progress:has-text('earch')")
    page.bring_to_front()
    page.goto(f"{studio.address}#open=20.snake")
    page.wait_for_selector("text=Solvable in")
    times = [timed_click(page, cell_on_screen(page, 0, 0), {"#verdict": "olvable"})["#verdict"] for _ in range(6)]
    assert "Tried" not in busy.inner_text("#gradient-status")
    print_row("An edit to its length, beside a huge search in another tab", told(times))


def main():
    print_machine()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Studio(Path(folder)) as studio,
        sync_playwright() as playwright,
        chromium(playwright) as browser,
    ):
        page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
        page.set_default_timeout(120_000)
        studio.admit(page)
        puzzles(page, studio)
        print_header("Action", "Median (slowest)")
        for measure in (world, live_play, beside_a_huge_search):
            measure(page, studio)


if __name__ == "__main__":
    main()
