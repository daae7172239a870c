"""What holds for every request and answer, whatever the route."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 << 10
HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # faces and names stay out of the browser's disk cache
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    if "transfer-encoding" in headers:
        return PlainTextResponse("A request's body needs a Content-Length", 411)
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return PlainTextResponse(f"A request's body may be {MAX_BODY_BYTES >> 10} KB at most", 413)
    if scope["method"] == "POST" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return PlainTextResponse("Forms from other sites are refused", 403)
    return None
