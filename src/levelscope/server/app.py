"""The studio's server: the page, its WebSocket, and uploads."""

import mimetypes
import os
import socket
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, WebSocket
from fastapi.staticfiles import StaticFiles

from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import write_atomically
from levelscope.server import dungeon, files, puzzle, walks, world  # noqa: F401  They register their remote functions.
from levelscope.server.calls import Options, Tab, converse
from levelscope.server.guard import OwnPageOnly
from levelscope.server.workspace import MAX_DOCUMENT_BYTES, Workspace

DEFAULT_PORT = 8765


def create_app(workspace: Workspace, options: Options, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(OwnPageOnly, port=port)

    @app.websocket("/calls")
    async def calls(connection: WebSocket) -> None:
        await converse(connection, Tab(workspace, options))

    @app.put("/upload")
    async def upload(request: Request, name: str) -> dict[str, str]:
        try:
            content = bytearray()
            files.require_upload_size(None, name, int(request.headers.get("content-length", 0)))
            async for part in request.stream():
                content += part
                files.require_upload_size(None, name, len(content))
            return {"name": _store(workspace, PureWindowsPath(name).name, bytes(content))}
        except InputError as error:
            return {"error": str(error)}

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text, which browsers refuse.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _store(workspace: Workspace, name: str, content: bytes) -> str:
    """A dropped file that is in the folder already is just opened. No other file is replaced."""
    if not name or name.startswith("."):
        raise InputError(f"{name!r} is not a level's name")
    path = workspace.writable(name)
    if not (path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content):
        write_atomically(path := workspace.unused(name), content)
    return workspace.name_of(path)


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


def serve(root: Path, opens: str | None, port: int | None, announce: Callable[[str], None], **options: Any) -> None:
    with listen(port) as listener:
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            create_app(Workspace(root), Options(**options), port),
            log_level="warning",
            lifespan="off",
            ws_max_size=4 * MAX_DOCUMENT_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        announce(f"http://127.0.0.1:{port}/" + (f"#{urlencode({'open': opens})}" if opens else ""))
        uvicorn.Server(config).run([listener])
