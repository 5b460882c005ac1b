"""The studio."""

import threading
import webbrowser
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from levelscope.examples import PREFIX, example_path
from levelscope.runtime.errors import naming, unknown
from levelscope.runtime.files import PathLike

GRADIENT_SETTINGS = ("ask", "on", "off")


def studio(
    path: PathLike = ".",
    *,
    port: int | None = None,
    browser: bool = True,
    game: str | None = None,
    gradients: str = "ask",
    log: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve the studio on this machine until interrupted. `on_ready` gets its address.

    `path` is a folder of levels, or one level, which opens at once in the folder that holds it. `game` is your own
    puzzle game, as FILE.py. `gradients` locks the puzzle editor's gradients `on` or `off`. `log` records its use.
    """
    from levelscope.formats.levels import is_level
    from levelscope.lenses.puzzle.opening import as_game

    if gradients not in GRADIENT_SETTINGS:
        raise unknown("setting for gradients", gradients, GRADIENT_SETTINGS)
    if game:
        as_game(game)
    target = example_path(path).resolve()
    with naming(path):
        target.stat()
    opens: str | None
    if str(path).startswith(PREFIX):
        root, opens = Path.cwd(), str(path)
    else:
        root, opens = (target.parent, target.name) if target.is_file() or is_level(target) else (target, None)

    def announce(address: str) -> None:
        on_ready(address)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    # The server is a front over these calls, so it is loaded by name and only here.
    import_module("levelscope.server.app").serve(root, opens, port, announce, game=game, gradients=gradients, log=log)
