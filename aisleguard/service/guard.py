"""What every request passes first: who may ask, and how much they may send."""

import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aisleguard.service import settings
from aisleguard.service.settings import ServiceSettings, is_loopback

HOST = re.compile(r"(?:\[(?P<six>[0-9a-fA-F:]+)\]|(?P<name>[^:]+))(?::\d+)?")
COOKIE = "aisleguard"
OTHER_SITE = "this service takes no requests from other sites' pages"
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def reading_pass(token: str) -> str:
    """The cookie that lets a browser follow links to reports. It can change nothing, and hides the token."""
    return hmac.new(token.encode(), b"reading", "sha256").hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, service: ServiceSettings) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def counted_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _require_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        request = HTTPConnection(scope)
        try:
            self._require_own_site(request)
            self._require_token(request)
            _require_size(int(request.headers.get("content-length", 0)))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        return await self._app(scope, counted_receive, send_with_headers)

    def _require_own_site(self, request: HTTPConnection) -> None:
        """Any page in a browser can send to loopback, and can have its own name point there."""
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign and request.headers.get("sec-fetch-dest") != "document":  # such as an image, which has no Origin
            raise HTTPException(403, OTHER_SITE)
        if not self._service.loopback:
            return
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        parts = HOST.fullmatch(host)
        if not parts or not is_loopback(parts["six"] or parts["name"]):
            raise HTTPException(403, "this service listens on loopback, and answers to no other Host")
        if origin is not None and origin.lower() != f"http://{host}".lower():
            raise HTTPException(403, OTHER_SITE)

    def _require_token(self, request: HTTPConnection) -> None:
        token = self._service.token
        path = request.scope["path"]
        reads = request.scope["method"] in ("GET", "HEAD")
        if token is None or (reads and (path in ("/", "/healthz") or path.startswith("/page/"))):
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(given.strip(), token):
            return
        if scheme or not reads or not _same(request.cookies.get(COOKIE, ""), reading_pass(token)):
            raise HTTPException(401, "send the service's token as a bearer token", {"WWW-Authenticate": "Bearer"})


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _require_size(size: int) -> None:
    if size > settings.UPLOAD_BYTES:
        raise HTTPException(413, f"the request is larger than the limit of {settings.UPLOAD_BYTES:,} bytes")
