"""The FastAPI application."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from deogen import __version__
from deogen.report.assets import STATIC
from deogen.report.limits import MOST_BYTES, MOST_VARIANTS
from deogen.server import api, views
from deogen.server.guard import Guard
from deogen.server.models import ServedModels
from deogen.server.refusals import add_refusals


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
    application.mount("/shared", StaticFiles(directory=STATIC))
    application.mount("/static", StaticFiles(directory=views.STATIC))
    return application
