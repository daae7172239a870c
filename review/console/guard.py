"""What holds for every request and answer, whatever the route."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 << 10
UPLOADS = {"/api/faces": 100 << 20, "/api/import": 4 << 30}  # these routes read the body only after the login
HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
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
                if scope["method"] != "GET":  # so that the next page shows what was just done
                    scope["app"].state.console.forget_overview()
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    if "transfer-encoding" in headers:
        return JSONResponse({"error": "A request's body needs a Content-Length"}, 411)
    if int(headers.get("content-length", 0)) > (limit := UPLOADS.get(scope["path"], MAX_BODY_BYTES)):
        return JSONResponse({"error": f"This request's body may be {limit >> 10:,} KB at most"}, 413)
    if scope["method"] != "GET" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return JSONResponse({"error": "Forms from other sites are refused"}, 403)
    return None
