"""What a request can name: a model, and a variant or protein."""

from dataclasses import replace
from typing import Annotated, NamedTuple

from fastapi import Depends, Query, Request

from deogen.model.calibration import EVIDENCE_NAMES
from deogen.model.model import Model
from deogen.prediction.result import Prediction
from deogen.prediction.setup import Options
from deogen.report.variant import find_subject
from deogen.server.responses import in_thread
from deogen.variants.identifiers import LONGEST_SEQUENCE
from deogen.variants.proteome import Protein


async def _chosen_model(
    request: Request,
    model: Annotated[
        str | None, Query(description="A name that /api/health lists; the first by default.")
    ] = None,
) -> Options:
    return request.app.state.models.options(model)


ChosenModel = Annotated[Options, Depends(_chosen_model)]
ProteinQuery = Annotated[
    str,
    Query(
        max_length=2 * LONGEST_SEQUENCE,
        description="An accession, entry name, gene symbol, transcript or sequence.",
        openapi_examples={"TGFBR1": {"value": "P36897"}},
    ),
]
ChangeQuery = Annotated[
    str | None,
    Query(
        description="As N45S or p.(Asn45Ser). It may also follow the protein, after a colon.",
        openapi_examples={"N45S": {"value": "N45S"}},
    ),
]


class Subject(NamedTuple):
    model: Model
    protein: Protein
    prediction: Prediction | None


async def _asked(
    protein: ProteinQuery,
    options: ChosenModel,
    change: ChangeQuery = None,
    note: Annotated[str, Query(include_in_schema=False)] = "",
    evidence: Annotated[str, Query(include_in_schema=False)] = "",
) -> Subject:
    """`note` and `evidence` are those of a file's row, which knows more than its variant does."""
    predictor, found, prediction = await in_thread(lambda: find_subject(protein, change, options))
    if prediction and note:
        prediction = replace(prediction, note=note)
    # A row can have its evidence withheld, but no request can give it any.
    if prediction and prediction.evidence and evidence == EVIDENCE_NAMES[0]:
        prediction = replace(prediction, evidence=evidence, evidence_points=0)
    return Subject(predictor.model, found, prediction)


AskedSubject = Annotated[Subject, Depends(_asked)]
