"""Uses each lens on a shipped example, so that its kernels are compiled and cached. `precompile` runs this."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import levelscope
from levelscope.server import world
from levelscope.server.calls import Options, Tab
from levelscope.server.workspace import Workspace


def _puzzle(name: str) -> None:
    levelscope.review(name, jobs=1)
    levelscope.solve(name, max_states=10, jobs=1)  # A search that stops at its limit has kernels of its own.


def _dungeons() -> None:
    levelscope.playtest("example:cellar", "arousal rises")
    levelscope.review("example:cellar", jobs=1)


def _worlds() -> None:
    for name in ("example:keep", "example:village"):
        tab = Tab(Workspace(Path.cwd()), Options())
        world.open(tab, name)
        world.warm(tab)
        levelscope.review(name, jobs=1)
    levelscope.isovist("example:village", jobs=1)
    levelscope.explore("example:keep", runs=1, jobs=1)


STEPS: dict[str, Callable[[], None]] = {
    "Snakebird": lambda: _puzzle("example:crate"),
    "Sokoban": lambda: _puzzle("example:warehouse#1"),
    "dungeons": _dungeons,
    "worlds": _worlds,
    "PuzzleScript": lambda: _puzzle("example:lanterns#1"),
}


def _end_with_the_studio() -> None:
    """The pipe closes even if the studio is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_studio, daemon=True).start()
    for number, (name, step) in enumerate(STEPS.items(), 1):
        print(f"{name}, {number} of {len(STEPS)}", flush=True)
        step()


if __name__ == "__main__":
    main()
