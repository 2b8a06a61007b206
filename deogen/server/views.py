"""The application's page, and the parts of it that its script asks for."""

from functools import cache
from pathlib import Path

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from deogen.drawing import FONTS
from deogen.errors import UnusableFileError, UsageError
from deogen.model.card import METRIC_NAMES, own_lines, panel_lines, ratio_text
from deogen.prediction.predictor import load_predictor
from deogen.report.pages import TEMPLATES
from deogen.report.results import MOST_BYTES, MOST_VARIANTS, scored_file, table_html, too_many_bytes
from deogen.report.structure import structure_html
from deogen.report.variant import heading_html, landscape_html, variant_html
from deogen.server.models import kept_landscape
from deogen.server.parameters import AskedStructure, AskedSubject, ChosenOptions, ModelQuery
from deogen.server.responses import Lane, in_thread, lane_of
from deogen.server.search import suggestions
from deogen.server.uploads import UploadForm
from deogen.server.wording import FIELDS, in_upload
from deogen.variants.readers.formats import open_vcf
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
        too_large=in_upload(str(too_many_bytes())),
        fields=FIELDS,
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


@router.get("/view/suggestions")
async def suggested(q: str) -> Response:
    return JSONResponse([one._asdict() for one in await in_thread(lambda: suggestions(q))])


@router.get("/view/explanation")
async def explanation(subject: AskedSubject) -> str:
    predictor, protein, prediction, note = subject
    return await in_thread(
        lambda: _template("explanation.html").render(
            heading=heading_html(protein, prediction),
            note=note,
            variant=variant_html(predictor.model, prediction) if prediction else "",
            protein=protein,
            change=subject.change,
            residues=THREE_LETTER,
        )
    )


@router.get("/view/landscape")
async def landscape(subject: AskedSubject, options: ChosenOptions, measure: str = "score") -> str:
    def work() -> str:
        whole = kept_landscape(options, subject.protein)
        # The measure that was in view may be one that the newly chosen model lacks.
        return str(
            landscape_html(whole, subject.change, measure if measure in whole.measures else "score")
        )

    return await in_thread(work, lane_of(subject.protein))


@router.post("/view/structure")
async def structure(subject: AskedSubject, options: ChosenOptions, file: AskedStructure) -> str:
    if file is None:
        raise UsageError("Choose a structure's file.")
    return await in_thread(
        lambda: str(structure_html(file, kept_landscape(options, subject.protein), subject.change)),
        lane_of(subject.protein),
    )


@router.post("/view/results")
async def results(upload: UploadForm, options: ChosenOptions) -> str:
    def work() -> str:
        with upload.saved() as path:
            file = scored_file(*upload.read(path, options))
            formats = ("xlsx", "tsv", "csv", "json", *["vcf"] * _is_vcf(path))
        return str(table_html(upload.name, file, formats, in_upload))

    return await in_thread(work, Lane.LARGE)


def _is_vcf(path: Path) -> bool:
    try:
        open_vcf(path)
    except UnusableFileError:
        return False
    return True


@router.get("/view/model")
async def model(request: Request, model: ModelQuery = None) -> str:
    chosen = load_predictor(request.app.state.models.options(model)["model"]).model
    card = chosen.card
    additions = {"Thresholds of a panel": panel_lines(card), "Your own features": own_lines(card)}
    return _template("model.html").render(
        model=chosen,
        additions=additions,
        metric_names=METRIC_NAMES,
        ratio=ratio_text,
        worded=in_upload,
    )
