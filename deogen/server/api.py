"""The JSON API."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from deogen import __version__
from deogen.prediction.annotated_vcf import annotate_vcf
from deogen.prediction.api import predict, predict_tables
from deogen.prediction.batch import predict_source
from deogen.prediction.scans import scan_table
from deogen.prediction.setup import set_up, whole_protein
from deogen.report.results import within_limit
from deogen.report.variant import Report
from deogen.server.models import kept_landscape
from deogen.server.parameters import AskedSubject, ChangeQuery, ChosenModel, ProteinQuery
from deogen.server.responses import (
    LARGE_BATCH,
    LARGE_PROTEIN,
    attachment,
    in_thread,
    tables_response,
    written_response,
)
from deogen.server.schemas import Batch, FoundProtein, Health, Refusal, Result
from deogen.server.uploads import UploadForm
from deogen.variants.identifiers import search_proteins

router = APIRouter(prefix="/api", responses={"4XX": {"model": Refusal, "description": "Refused"}})

Explain = Annotated[bool, Query(description="Add baseline, contributions and features.")]
TableFormat = Literal["json", "tsv", "csv", "parquet"]
_RESULTS = "deogen-results"


@router.get("/health")
async def health(request: Request) -> Health:
    """Whether the server is up, and which models it offers."""
    return Health(status="ok", version=__version__, models=request.app.state.models.labels)


@router.get("/proteins", summary="Search proteins")
async def proteins(
    q: Annotated[str, Query(description="The start of an id, or part of a name or sequence.")],
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> list[FoundProtein]:
    """Complete an accession, gene symbol, protein name or sequence."""
    found = await in_thread(lambda: search_proteins(q, limit))
    return [FoundProtein(**vars(protein), length=len(protein)) for protein in found]


@router.get("/predict", summary="Predict one variant", response_model=Result)
async def predict_one(
    protein: ProteinQuery,
    options: ChosenModel,
    change: ChangeQuery = None,
    explain: Explain = False,
) -> Response:
    """A variant that cannot be scored gets 422, with its `status` and `reason`."""
    prediction = await in_thread(lambda: predict(protein, change or None, **options))
    return JSONResponse(prediction.as_dict(explain))


@router.post("/predict", summary="Predict many variants", response_model=list[Result])
async def predict_batch(
    batch: Batch, options: ChosenModel, explain: Explain = False, format: TableFormat = "json"
) -> Response:
    """One result for each variant, in order, whether it was scored or not."""

    def work() -> Response:
        tables = predict_tables(batch.variants, protein=batch.protein, explain=explain, **options)
        return tables_response(tables, _RESULTS, format)

    return await in_thread(work, large=len(batch.variants) > LARGE_BATCH)


@router.get("/scan", summary="Predict a whole protein", response_model=list[Result])
async def scan(
    protein: ProteinQuery,
    options: ChosenModel,
    explain: Explain = False,
    format: TableFormat = "json",
) -> Response:
    """Every substitution, by position and then mutant, with `position`, `wild_type`, `mutant`."""
    setup = await in_thread(lambda: set_up(protein, **options))
    subject = whole_protein(setup)

    def work() -> Response:
        table = scan_table(setup, subject, explain=explain)
        return tables_response([table], f"deogen-{subject.accession}", format)

    return await in_thread(work, large=len(subject) > LARGE_PROTEIN)


@router.post("/file", summary="Predict a file", response_model=list[Result])
async def predict_upload(
    upload: UploadForm,
    options: ChosenModel,
    explain: Explain = False,
    format: Literal[TableFormat, "vcf"] = "json",
) -> Response:
    """The file's own columns with the results, as from `deogen predict --input`."""

    def work() -> Response:
        with upload.saved() as path:
            setup, source = upload.read(path, options)
            source = within_limit(source)
            if format == "vcf":
                return written_response(
                    lambda file: annotate_vcf(
                        path, file, explain=explain, **upload.with_offset(options)
                    ),
                    _RESULTS,
                    format,
                )
            return tables_response(predict_source(setup, source, explain=explain), _RESULTS, format)

    return await in_thread(work, large=upload.is_large)


@router.get("/report", summary="Report of a variant or protein", response_class=HTMLResponse)
async def report(subject: AskedSubject, options: ChosenModel) -> Response:
    """The page that `deogen report` writes."""
    model, protein, prediction = subject

    def work() -> str:
        return Report(model, kept_landscape(options, protein), prediction).html

    name = f"deogen-{protein.accession}" + (f"-{prediction.variant}" if prediction else "")
    page = await in_thread(work, large=len(protein) > LARGE_PROTEIN)
    return HTMLResponse(page, headers=attachment(f"{name}.html"))
