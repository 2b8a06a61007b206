"""The variant or protein that a request asks to see."""

from dataclasses import replace
from typing import Annotated, NamedTuple

from fastapi import Depends, Query

from deogen.model.calibration import EVIDENCE_NAMES
from deogen.model.model import Model
from deogen.prediction.result import Prediction
from deogen.report.single import find_subject
from deogen.server.work import ChangeQuery, ChosenModel, ProteinQuery, in_thread
from deogen.variants.proteome import Protein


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
