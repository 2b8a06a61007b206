"""What stands around every request: who may ask, how much, and how a refusal is worded."""

import ipaddress
import logging
import traceback
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deogen.errors import DeogenError, UnusableFileError, UsageError
from deogen.report.results import MOST_BYTES, TooLargeError, too_many_bytes, too_many_variants
from deogen.server.wording import FIELDS, on_page
from deogen.sources.download import DownloadError
from deogen.variants.errors import VariantError, quoted

_LARGEST_BODY = MOST_BYTES + 1_000_000  # with room for a form around its file
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
_log = logging.getLogger("deogen.server")

_KINDS: dict[type[DeogenError], tuple[int, str]] = {
    TooLargeError: (413, "too_large"),
    UnusableFileError: (422, "unusable_file"),
    UsageError: (400, "bad_request"),
    DownloadError: (503, "unavailable"),
}


class Guard:
    def __init__(self, app: ASGIApp, *, any_host: bool) -> None:
        self.app, self.any_host = app, any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received, started = 0, False

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > _LARGEST_BODY:
                raise HTTPException(413, str(too_many_bytes()))
            return message

        async def with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Only static files have a tag. Results must not stay in a browser's cache.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            return await (self._refusal(scope) or self.app)(scope, counted, with_headers)
        except Exception as error:
            # The error's message could quote a variant, so only its kind and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s:\n%s", type(error).__name__, place)
            if not started:
                reason = "The server failed on this request; its log says where."
                await refusal(500, "server_error", reason)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # Another site could point its own name at this machine, and so read the answers.
        if not self.any_host and not _is_loopback(headers.get("host", "")):
            return refusal(403, "forbidden", "This server answers only as localhost or 127.0.0.1.")
        is_link = scope["method"] == "GET" and scope["path"] in ("/", "/docs")
        if headers.get("sec-fetch-site") == "cross-site" and not is_link:
            return refusal(403, "forbidden", "Pages of other sites may not use this server.")
        if int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return refusal_of(too_many_bytes())
        return None


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def refusal(code: int, status: str, reason: str) -> JSONResponse:
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    reason = reason.encode(errors="replace").decode()
    return JSONResponse({"status": status, "reason": reason}, code)


def refusal_of(error: Exception) -> JSONResponse:
    if isinstance(error, VariantError):
        return refusal(422, error.status, error.reason)
    kinds = (answer for kind, answer in _KINDS.items() if isinstance(error, kind))
    code, status = next(kinds, (400, "bad_request"))
    return refusal(code, status, str(error))


def _is_view(request: Request) -> bool:
    return request.url.path.startswith("/view/")


def _refusal_on_page(reason: str, status: str = "refused") -> JSONResponse:
    """It has the code of success: a browser logs each failed address, and a view's is a variant."""
    response = refusal(200, status, reason)
    response.headers["Deogen-Refused"] = "true"
    return response


def add_refusals(application: FastAPI) -> None:
    @application.exception_handler(DeogenError)
    async def _refused(request: Request, error: DeogenError) -> JSONResponse:
        if _is_view(request):
            reason = on_page(error, upload=request.url.path == "/view/results")
            if isinstance(error, VariantError):
                return _refusal_on_page(reason, error.status)
            return _refusal_on_page(reason)
        return refusal_of(error)

    @application.exception_handler(RequestValidationError)
    async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "too_long" and first["loc"] == ("body", "variants"):
            return refusal_of(too_many_variants())
        if _is_view(request):
            name = str(first["loc"][-1])
            problem = "must be a whole number" if name == "offset" else "is too long, or unreadable"
            return _refusal_on_page(f"The field “{FIELDS.get(name, name)}” {problem}.")
        place = quoted(".".join(map(str, first["loc"][:3])))
        return refusal(400, "bad_request", f"At {place}: {first['msg']}; see /docs.")

    @application.exception_handler(HTTPException)
    async def _failed(_: Request, error: HTTPException) -> JSONResponse:
        status = "too_large" if error.status_code == 413 else "bad_request"
        response = refusal(error.status_code, status, error.detail)
        response.headers.update(error.headers or {})
        return response
