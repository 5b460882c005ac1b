"""The studio's server: the page, its WebSocket, and uploads."""

import mimetypes
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, WebSocket
from fastapi.staticfiles import StaticFiles

from levelscope.examples import PREFIX, example_path
from levelscope.features.projects import game_holding
from levelscope.features.subject import is_level
from levelscope.lenses.puzzle.registry import as_game
from levelscope.runtime.arguments import public
from levelscope.runtime.errors import InputError, naming, require_range, unknown
from levelscope.runtime.files import PathLike
from levelscope.runtime.options import PYTHON_ONLY, Command, Option
from levelscope.server import (  # noqa: F401  They register their remote functions.
    answers,
    corrections,
    drafts,
    drops,
    dungeon,
    evolutions,
    files,
    marking,
    precompile,
    projects,
    proposals,
    puzzle,
    scenery,
    settlements,
    tiles,
    verdicts,
    walks,
    world,
)
from levelscope.server.calls import Options, Tab, converse
from levelscope.server.guard import PAGE, Guard, Tokens
from levelscope.server.workspace import MAX_DOCUMENT_BYTES, Workspace

DEFAULT_PORT = 8765
# After each NumPy call, a click waits this long for the GIL while a review runs. Python's usual 5 ms adds up.
_SECONDS_IN_A_TURN = 0.0003
GRADIENT_SETTINGS = ("ask", "on", "off")


def create_app(workspace: Workspace, options: Options, port: int, tokens: Tokens) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, port=port, tokens=tokens)

    @app.post("/key")
    async def key() -> str:
        return tokens.key

    @app.websocket("/calls")
    async def calls(connection: WebSocket) -> None:
        await converse(connection, Tab(workspace, options))

    @app.put("/upload")
    async def upload(request: Request, name: str, folder: str = ".", replace: bool = False) -> dict[str, str]:
        try:
            content = bytearray()
            drops.require_size(None, name, int(request.headers.get("content-length", 0)))
            async for part in request.stream():
                content += part
                drops.require_size(None, name, len(content))
            return {"name": drops.store(Tab(workspace, options), folder, name, bytes(content), replace)}
        except InputError as error:
            return {"error": str(error)}

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text, which browsers refuse.
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def listen(port: int | None) -> socket.socket:
    """A loopback socket on `port`; by default the usual one, or any if that is taken."""
    if port is None:
        try:
            return listen(DEFAULT_PORT)
        except InputError:
            return listen(0)
    require_range("port", port, 0, 65535)
    with naming(f"port {port}"):
        listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        if os.name == "posix":  # A killed studio's port is free at once. On Windows this would share a live port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
        return listener


def serve(
    root: Path,
    opens: str | None,
    port: int | None,
    on_ready: Callable[[str], None],
    *,
    browser: bool,
    compiles: bool,
    options: Options,
) -> None:
    sys.setswitchinterval(_SECONDS_IN_A_TURN)
    with listen(port) as listener, precompile.in_background() if compiles else nullcontext():
        port = listener.getsockname()[1]
        tokens = Tokens(port)
        config = uvicorn.Config(
            create_app(Workspace(root), options, port, tokens),
            log_level="warning",
            lifespan="off",
            ws_max_size=4 * MAX_DOCUMENT_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        view = f"#{urlencode({'open': opens})}" if opens else ""
        on_ready(f"http://127.0.0.1:{port}/?token={tokens.printed}{view}")
        if browser:
            address = f"http://127.0.0.1:{port}/?token={tokens.for_launch}{view}"
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(config).run([listener])


@public
def studio(
    path: PathLike = ".",
    *,
    port: int | None = None,
    browser: bool = True,
    game: Annotated[str | None, Option(metavar="FILE.py")] = None,
    gradients: Annotated[str, Option(metavar="ask|on|off")] = "ask",
    log: bool = False,
    precompile: bool = True,
    on_ready: Annotated[Callable[[str], None], PYTHON_ONLY] = print,
) -> None:
    """Serve the studio on this machine, until interrupted.

    Args:
        path: A folder of levels, or one level, which opens at once in the folder that holds it.
        port: The port to listen on. By default it is 8765, or any free one.
        browser: Open the page in the browser.
        game: Your own puzzle game.
        gradients: Lock the puzzle editor's gradients on or off.
        log: Keep a local log of the puzzle editor's use.
        precompile: On a first run, compile for this machine in the background.
        on_ready: Is called with the studio's address, which holds its secret token.

    Raises:
        InputError: The path does not exist, or the port is taken.

    Example:
        >>> levelscope.studio("levels", browser=False)  # doctest: +SKIP
    """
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
        root, opens = target, None
        if target.is_file() or is_level(target):
            root = (game_holding(target) or target).parent  # A game's scene needs the rest of its project.
            opens = target.relative_to(root).as_posix()
    serve(root, opens, port, on_ready, browser=browser, compiles=precompile, options=Options(game, gradients, log))


def _say_address(address: str) -> None:
    print(f"The studio is at {address} (Ctrl-C stops it)", flush=True)


COMMANDS = [Command(studio, lambda _result: (), to_json=None, fixed={"on_ready": _say_address})]
