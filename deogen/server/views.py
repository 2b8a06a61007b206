"""The application's page, and the parts of it that its script asks for."""

from functools import cache
from pathlib import Path

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from deogen.drawing import FONTS
from deogen.model.card import METRIC_NAMES
from deogen.prediction.predictor import load_predictor
from deogen.report.pages import TEMPLATES
from deogen.report.results import MOST_BYTES, MOST_VARIANTS, result_rows, table_html
from deogen.report.variant import heading_html, landscape_html, variant_html
from deogen.server.models import kept_landscape
from deogen.server.parameters import AskedSubject, ChosenModel
from deogen.server.responses import LARGE_PROTEIN, in_thread
from deogen.server.uploads import UploadForm
from deogen.variants.residues import THREE_LETTER

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

STATIC = Path(__file__).with_name("static")
# Stored gzipped, and sent as stored.
_SWAGGER = {"swagger-ui-bundle.js": "text/javascript", "swagger-ui.css": "text/css"}


@cache
def _template(name: str) -> jinja2.Template:
    return TEMPLATES.from_string((Path(__file__).with_name("templates") / name).read_text("utf-8"))


@router.get("/")
async def application(request: Request) -> str:
    return _template("application.html").render(
        models=request.app.state.models.labels,
        fonts={weight: f"fonts/{path.name}" for weight, path in FONTS.items()},
        most_variants=MOST_VARIANTS,
        most_bytes=MOST_BYTES,
    )


@router.get("/docs")
async def api_page() -> str:
    return _template("api.html").render()


@router.get("/swagger-ui/{name}")
async def swagger_file(name: str) -> Response:
    if name not in _SWAGGER:
        return Response(status_code=404)
    path = STATIC / "swagger-ui" / f"{name}.gz"
    return FileResponse(path, media_type=_SWAGGER[name], headers={"Content-Encoding": "gzip"})


@router.get("/view/explanation")
async def explanation(subject: AskedSubject) -> str:
    model, protein, prediction = subject
    change = prediction.substitution if prediction else None
    return await in_thread(
        lambda: _template("explanation.html").render(
            heading=heading_html(protein, change),
            variant=variant_html(model, prediction) if prediction else "",
            protein=protein,
            change=change,
            residues=THREE_LETTER,
        )
    )


@router.get("/view/landscape")
async def landscape(subject: AskedSubject, options: ChosenModel) -> str:
    _, protein, prediction = subject
    change = prediction.substitution if prediction else None
    return await in_thread(
        lambda: str(landscape_html(kept_landscape(options, protein), change)),
        large=len(protein) > LARGE_PROTEIN,
    )


@router.post("/view/results")
async def results(upload: UploadForm, options: ChosenModel) -> str:
    def work() -> str:
        with upload.saved() as path:
            setup, source = upload.read(path, options)
            rows = result_rows(setup, source)
        formats = ("tsv", "csv", "json", *["vcf"] * (".vcf" in upload.name.lower()))
        return str(table_html(upload.name, setup.predictor.model, rows, formats))

    return await in_thread(work, large=upload.is_large)


@router.get("/view/model")
async def model(options: ChosenModel) -> str:
    chosen = load_predictor(str(options["model"])).model
    return _template("model.html").render(model=chosen, metric_names=METRIC_NAMES)
