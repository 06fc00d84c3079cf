"""Middleware that refuses a request by its headers, before any of its body is read."""

import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from predict.app.refusals import refusal
from viewpoint.running.parallel import core_count

PREDICT = "/v1/predict"
LARGEST_UPLOAD = 200 * 2**20
REQUESTS_A_CORE = 32
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
LOCAL_HEADERS = [
    (b"cache-control", b"no-cache"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


@dataclass
class LocalOnly:
    """Another site could call this address, or point its own name at it, and so read and write the user's files."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *LOCAL_HEADERS]
            await send(message)

        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self.app)(scope, receive, send_with_headers)

    @staticmethod
    def _refusal(scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not LOCAL_HOST.fullmatch(host := headers.get("host", "")):
            return refusal(400, "this server answers only to 127.0.0.1 and localhost")
        # A link from another site may lead to the page, but to none of its calls.
        embedded = scope["path"].startswith("/v1/") and headers.get("sec-fetch-site") in {"cross-site", "same-site"}
        if embedded or headers.get("origin") not in {None, f"http://{host}"}:
            return refusal(403, "this server does not answer other sites")
        return None


@dataclass
class TokenRequired:
    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http" and scope["method"] not in {"GET", "HEAD"}:
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode("latin-1"), self.token.encode()):
                advice = "send the server's SVP_TOKEN as 'Authorization: Bearer TOKEN'"
                answer = refusal(401, advice, {"WWW-Authenticate": "Bearer"})
        await answer(scope, receive, send)


class Admission:
    """Bounds an upload's size, and how many predictions wait. Labels are saved however busy the server is."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._room = app, REQUESTS_A_CORE * core_count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif int(Headers(scope=scope).get("content-length", 0)) > LARGEST_UPLOAD:
            await refusal(413, f"the upload is larger than the limit of {LARGEST_UPLOAD >> 20} MB")(
                scope, receive, send
            )
        elif scope["path"] != PREDICT:
            await self.app(scope, receive, send)
        elif not self._room:
            await refusal(503, "the server is busy; try again", {"Retry-After": "1"})(scope, receive, send)
        else:
            self._room -= 1
            try:
                await self.app(scope, receive, send)
            finally:
                self._room += 1
