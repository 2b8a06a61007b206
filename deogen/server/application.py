"""The FastAPI application, and serving it."""

import ipaddress
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from deogen import __version__
from deogen.drawing import FONTS
from deogen.errors import UsageError
from deogen.report.pages import STATIC
from deogen.report.results import MOST_BYTES, MOST_VARIANTS
from deogen.server import api, views
from deogen.server.guard import Guard, add_refusals
from deogen.server.models import ServedModels


def create_application(models: ServedModels, *, any_host: bool = False) -> FastAPI:
    """Unless `any_host`, only requests that name a loopback host are answered."""
    application = FastAPI(
        title="deogen",
        version=__version__,
        summary="Whether an amino-acid change in a human protein is harmful, and why.",
        description=f"A request may hold {MOST_VARIANTS:,} variants and {MOST_BYTES // 10**6} MB "
        "after decompression. For research use only.",
        docs_url=None,  # FastAPI's own pages load their scripts from another host.
        redoc_url=None,
        # Spans would carry the variants to whatever collector the environment names.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    application.state.models = models
    application.add_middleware(Guard, any_host=any_host)
    add_refusals(application)
    application.include_router(api.router, tags=["API"])
    application.include_router(views.router)
    application.mount("/fonts", StaticFiles(directory=FONTS[400].parent))
    application.mount("/shared", StaticFiles(directory=STATIC))
    application.mount("/static", StaticFiles(directory=views.STATIC))
    return application


def run(host: str, port: int, models: Sequence[str]) -> None:
    """Serve until interrupted."""
    served = ServedModels(models)
    with _listen(host, port) as listener:
        address, port, *_ = listener.getsockname()
        bound = ipaddress.ip_address(address)
        application = create_application(served, any_host=not bound.is_loopback)
        served.warm_up()
        if not bound.is_loopback:
            print(
                "deogen: other machines can reach this server, which has no password and no "
                "encryption.",
                file=sys.stderr,
            )
        shown = f"[{address}]" if bound.version == 6 else address
        print(f"deogen is at http://{shown}:{port}/ (Ctrl+C stops it)", file=sys.stderr, flush=True)
        # An access log would hold the variants that are asked for.
        config = uvicorn.Config(
            application,
            access_log=False,
            log_level="error",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = (getattr(error, "strerror", None) or "not an address").partition(" (")[0]
        raise UsageError(
            f"Cannot listen on {host} port {port} ({cause}); choose another with --host or --port."
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
