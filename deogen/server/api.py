"""The JSON API."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from deogen import __version__
from deogen.prediction.annotated_vcf import annotate_vcf
from deogen.prediction.api import predict, predict_tables
from deogen.prediction.batch import predict_source
from deogen.prediction.scans import scan_table
from deogen.prediction.setup import Options, set_up, whole_protein
from deogen.report.results import records_within_limit
from deogen.report.structure import StructureFile
from deogen.report.variant import Report, Subject
from deogen.server.models import kept_landscape
from deogen.server.parameters import (
    AskedStructure,
    AskedSubject,
    ChangeQuery,
    ChosenOptions,
    ProteinQuery,
)
from deogen.server.responses import (
    LARGE_BATCH,
    Lane,
    attachment,
    in_thread,
    lane_for,
    lane_of,
    tables_response,
    written_response,
)
from deogen.server.schemas import Batch, Explanation, FoundProtein, Health, Refusal, Result
from deogen.server.uploads import UploadForm
from deogen.variants.identifiers import search_proteins

router = APIRouter(prefix="/api", responses={"4XX": {"model": Refusal, "description": "Refused"}})

Explain = Annotated[bool, Query(description="Add baseline, contributions and features.")]
TableFormat = Literal["json", "tsv", "csv", "xlsx", "parquet"]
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
    options: ChosenOptions,
    change: ChangeQuery = None,
    explain: Explain = False,
) -> Response:
    """A variant that cannot be scored gets 422, with its `status` and `reason`."""
    lane = lane_for([protein, change or ""])
    prediction = await in_thread(lambda: predict(protein, change or None, **options), lane)
    return JSONResponse(prediction.as_dict(explain))


@router.get("/explain", summary="Explain one variant")
async def explain_one(
    protein: ProteinQuery, options: ChosenOptions, change: ChangeQuery = None
) -> Explanation:
    """What the page says: the result, its reasons, its context and a paragraph to paste."""
    prediction = await in_thread(
        lambda: predict(protein, change or None, **options), lane_for([protein, change or ""])
    )
    return await in_thread(lambda: Explanation.of(prediction), lane_of(prediction.protein))


@router.post("/predict", summary="Predict many variants", response_model=list[Result])
async def predict_batch(
    batch: Batch, options: ChosenOptions, explain: Explain = False, format: TableFormat = "json"
) -> Response:
    """One result for each variant, in order, whether it was scored or not."""

    def work() -> Response:
        tables = predict_tables(batch.variants, protein=batch.protein, explain=explain, **options)
        return tables_response(tables, _RESULTS, format)

    some = batch.variants[: LARGE_BATCH + 1]
    return await in_thread(
        work, lane_for([one if isinstance(one, str) else " ".join(one) for one in some])
    )


@router.get("/scan", summary="Predict a whole protein", response_model=list[Result])
async def scan(
    protein: ProteinQuery,
    options: ChosenOptions,
    explain: Explain = False,
    format: TableFormat = "json",
) -> Response:
    """Every substitution, by position and then mutant, with `position`, `wild_type`, `mutant`."""
    setup = await in_thread(lambda: set_up(protein, **options))
    subject = whole_protein(setup)

    def work() -> Response:
        table = scan_table(setup, subject, explain=explain)
        return tables_response([table], f"deogen-{subject.accession}", format)

    return await in_thread(work, lane_of(subject))


@router.post("/file", summary="Predict a file", response_model=list[Result])
async def predict_upload(
    upload: UploadForm,
    options: ChosenOptions,
    explain: Explain = False,
    format: Literal[TableFormat, "vcf"] = "json",
) -> Response:
    """The file's own columns with the results, as from `deogen predict --input`."""

    def work() -> Response:
        with upload.saved() as path:
            setup, source = upload.read(path, options)
            source = source._replace(records=iter(records_within_limit(source)))
            if format == "vcf":
                return written_response(
                    lambda file: annotate_vcf(
                        path, file, explain=explain, **upload.options(options)
                    ),
                    _RESULTS,
                    format,
                )
            tables = predict_source(setup, source, explain=explain)
            return tables_response(upload.chosen(tables), _RESULTS, format)

    return await in_thread(work, Lane.LARGE)


@router.get("/report", summary="Report of a variant or protein", response_class=HTMLResponse)
async def report(subject: AskedSubject, options: ChosenOptions) -> Response:
    """The page that `deogen report` writes."""
    return await _report(subject, options, None)


@router.post("/report", summary="The same with a 3D view", response_class=HTMLResponse)
async def report_with_structure(
    subject: AskedSubject, options: ChosenOptions, structure: AskedStructure
) -> Response:
    """`structure` is a PDB or mmCIF file of the protein."""
    return await _report(subject, options, structure)


async def _report(subject: Subject, options: Options, structure: StructureFile | None) -> Response:
    protein = subject.protein
    page = await in_thread(
        lambda: Report(subject, kept_landscape(options, protein), structure).html, lane_of(protein)
    )
    name = f"deogen-{protein.accession}" + (f"-{subject.change}" if subject.change else "")
    return HTMLResponse(page, headers=attachment(f"{name}.html"))
