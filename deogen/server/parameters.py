"""What a request can name: a model, a variant or protein, and a structure."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Form, Query, Request, UploadFile

from deogen.errors import UsageError
from deogen.features.coordinates import parse_structure
from deogen.prediction.setup import Options
from deogen.report.results import as_in_row
from deogen.report.structure import StructureFile
from deogen.report.variant import ALPHAFOLD, Subject, find_subject, structure_file
from deogen.server.responses import Lane, in_thread, lane_for, once
from deogen.server.search import understood
from deogen.variants.identifiers import LONGEST_SEQUENCE

_LONGEST_CHANGE = 1_000

ModelQuery = Annotated[
    str | None, Query(description="A name that /api/health lists; the first by default.")
]
AssemblyQuery = Annotated[str, Query(description="GRCh38 or GRCh37, for a genomic coordinate.")]
Unlisted = Annotated[str, Query(include_in_schema=False)]


async def _chosen(
    request: Request, model: ModelQuery = None, assembly: AssemblyQuery = ""
) -> Options:
    options = await request.app.state.models.ready(model)
    return options | ({"assembly": assembly} if assembly else {})


ChosenOptions = Annotated[Options, Depends(_chosen)]
ProteinQuery = Annotated[
    str,
    Query(
        max_length=2 * LONGEST_SEQUENCE,
        description="An accession, gene symbol, transcript or sequence; or a whole variant.",
        openapi_examples={"TGFBR1": {"value": "P36897"}},
    ),
]
ChangeQuery = Annotated[
    str | None,
    Query(
        max_length=_LONGEST_CHANGE,
        description="As N45S or p.(Asn45Ser). It may also follow the protein, after a colon.",
        openapi_examples={"N45S": {"value": "N45S"}},
    ),
]


async def _subject(
    protein: ProteinQuery,
    options: ChosenOptions,
    change: ChangeQuery = None,
    note: Unlisted = "",
    transcript: Unlisted = "",
    coding_change: Unlisted = "",
) -> Subject:
    """The last three are those of a file's row, which knows more than its variant does."""

    def find() -> Subject:
        text, assembly = understood(protein)
        return find_subject(text, change, options | ({"assembly": assembly} if assembly else {}))

    subject = await in_thread(find, lane_for([protein, change or ""]))
    if subject.prediction is None:
        return subject
    row = {"note": note, "transcript": transcript, "coding_change": coding_change}
    return subject._replace(prediction=as_in_row(subject.prediction, row))


AskedSubject = Annotated[Subject, Depends(_subject)]


async def _structure(
    subject: AskedSubject,
    structure: UploadFile | None = None,
    alphafold: Annotated[
        bool, Form(description="Ask AlphaFold DB, which tells it which protein this is.")
    ] = False,
) -> StructureFile | None:
    protein = subject.protein
    if structure and alphafold:
        raise UsageError("Give a structure's file or ask AlphaFold DB, not both.")
    if structure:
        name, content = structure.filename or "structure", await structure.read()
        parse = partial(parse_structure, content, protein.sequence, name)
        return StructureFile(name, await in_thread(parse, Lane.LARGE))
    if alphafold:
        return await once(
            protein.accession, partial(structure_file, ALPHAFOLD, protein), Lane.STRUCTURES
        )
    return None


AskedStructure = Annotated[StructureFile | None, Depends(_structure)]
