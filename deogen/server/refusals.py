"""Every error as JSON: a `status`, and a `reason` that is one sentence."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from deogen.errors import DeogenError, UnusableFileError, UsageError
from deogen.report.limits import TooLargeError, too_many_variants
from deogen.sources.download import DownloadError
from deogen.variants.errors import VariantError, quoted

_KINDS: dict[type[DeogenError], tuple[int, str]] = {
    TooLargeError: (413, "too_large"),
    UnusableFileError: (422, "unusable_file"),
    UsageError: (400, "bad_request"),
    DownloadError: (503, "unavailable"),
}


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


def add_refusals(application: FastAPI) -> None:
    @application.exception_handler(DeogenError)
    async def _refused(request: Request, error: DeogenError) -> JSONResponse:
        response = refusal_of(error)
        # A browser logs the address of each failed request, and a view's holds the variant.
        if request.url.path.startswith("/view/"):
            response.status_code, response.headers["Deogen-Refused"] = 200, "true"
        return response

    @application.exception_handler(RequestValidationError)
    async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "too_long" and first["loc"] == ("body", "variants"):
            return refusal_of(too_many_variants())
        place = quoted(".".join(map(str, first["loc"][:3])))
        return refusal(400, "bad_request", f"At {place}: {first['msg']}; see /docs.")

    @application.exception_handler(HTTPException)
    async def _failed(_: Request, error: HTTPException) -> JSONResponse:
        status = "too_large" if error.status_code == 413 else "bad_request"
        response = refusal(error.status_code, status, error.detail)
        response.headers.update(error.headers or {})
        return response
