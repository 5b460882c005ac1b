"""Lets in only the user's own browser. Other websites and other accounts can reach a loopback port too."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

PAGE = Path(__file__).with_name("static")
_PAGE_PATHS = {"/", *(f"/{file.relative_to(PAGE).as_posix()}" for file in PAGE.rglob("*.*"))}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_COOKIE = "levelscope"
_COOKIE_SECONDS = 365 * 24 * 3600
_FOREIGN = "Only the studio's own page may use this server."
_NO_TOKEN = "Open the studio by the whole address that `levelscope studio` printed. It ends in a token."


class Tokens:
    """The secrets that let a browser in.

    The page trades the token in its address for the `key`, which outlasts the server. It keeps that in its local
    storage, which pages on other ports cannot read. A cookie goes to every port, so the `cookie` only loads the page.
    """

    def __init__(self, port: int) -> None:
        self.printed = secrets.token_urlsafe(24)
        # Other accounts can read a browser's command line, so the token that goes there works only once.
        self.for_launch = secrets.token_urlsafe(24)
        secret = _stored_secret().encode()
        self.key = hmac.new(secret, f"port {port}".encode(), "sha256").hexdigest()
        self.cookie = hmac.new(secret, b"page", "sha256").hexdigest()

    def admit(self, token: str) -> bool:
        if _same(token, self.for_launch):
            self.for_launch = secrets.token_urlsafe(24)
            return True
        return _same(token, self.printed) or _same(token, self.key)

    def may_load_page(self, token: str, cookie: str) -> bool:
        return _same(cookie, self.cookie) or _same(token, self.for_launch) or self.admit(token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _stored_secret() -> str:
    """From a file that only this account can read. Where that cannot be kept, the secret lasts for one run."""
    path, new = platformdirs.user_state_path("levelscope") / "studio-key", secrets.token_urlsafe(24)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="ascii", errors="ignore") as file:
            if stored := file.read().strip():
                return stored
            file.write(new)
    return new


def _is_of_the_page(scope: Scope) -> bool:
    """Whether a request asks for one of the page's own files, which are the same for everyone."""
    return scope.get("method") in ("GET", "HEAD") and scope["path"] in _PAGE_PATHS


class Guard:
    """Refuses any Host but this server's own, any Origin but its own page, and any request without a secret."""

    def __init__(self, app: ASGIApp, port: int, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def _refusal(self, request: HTTPConnection) -> str | None:
        own_origin = f"http://{request.headers.get('host')}"
        if request.headers.get("host") not in self._hosts or request.headers.get("origin", own_origin) != own_origin:
            return _FOREIGN
        token, cookie = request.query_params.get("token", ""), request.cookies.get(_COOKIE, "")
        if _is_of_the_page(request.scope):
            return None if self._tokens.may_load_page(token, cookie) else _NO_TOKEN
        return None if self._tokens.admit(token) else _NO_TOKEN

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{_COOKIE}={self._tokens.cookie}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).update(_HEADERS | {"Set-Cookie": cookie})
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)
