"""Every substitution of a protein."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deogen.io.arrays import number_array, repeated, text_array, text_scalar, words_array
from deogen.model.calibration import Withheld
from deogen.prediction.setup import Options, Setup, set_up, whole_protein
from deogen.prediction.table import in_order, score_columns
from deogen.variants.consequences import Kind
from deogen.variants.errors import OK, joined
from deogen.variants.numbering import numbering_note
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS, encode
from deogen.variants.splicing import JUNCTION_NOTE
from deogen.variants.substitution import Variants


def scan_columns(setup: Setup, protein: Protein, *, explain: bool = False) -> dict[str, pa.Array]:
    """19 rows for each standard residue. Those of the first methionine are start losses."""
    return change_columns(setup, protein, *setup.predictor.substitutions(protein), explain=explain)


def change_columns(
    setup: Setup,
    protein: Protein,
    variants: Variants,
    scored: NDArray[np.bool_],
    *,
    explain: bool = False,
) -> dict[str, pa.Array]:
    """The results for some changes of one protein. Those not `scored` are start losses."""
    scores = setup.score(variants[scored], explain=explain)
    columns = {
        "accession": repeated(protein.accession, len(variants)),
        "gene": repeated(protein.gene, len(variants)),
        "position": number_array(variants.position),
        "wild_type": words_array(AMINO_ACIDS, encode(protein.sequence)[variants.position - 1]),
        "mutant": words_array(AMINO_ACIDS, variants.mutant),
        "status": words_array([Kind.START_LOSS.error("").status, OK], scored.view(np.uint8)),
    }
    parts = columns["wild_type"], columns["position"].cast(pa.string()), columns["mutant"]
    columns["variant"] = pc.binary_join_element_wise(*parts, text_scalar(""))
    naming = joined(setup.naming, numbering_note(protein))
    notes = [
        joined(naming, junction, reason.note, setup.predictor.note)
        for junction in ("", JUNCTION_NOTE)
        for reason in Withheld
    ]
    note = np.zeros(len(variants), np.uint8)
    note[scored] = scores.withheld + len(Withheld) * scores.near_junction
    columns["note"] = words_array(notes, note)
    return columns | score_columns(setup.predictor.model, scores, scored)


def scan_table(setup: Setup, protein: Protein, *, explain: bool = False) -> pa.Table:
    """The usual columns of results, then `position`, `wild_type` and `mutant`."""
    columns = scan_columns(setup, protein, explain=explain)
    count, variant = len(columns["variant"]), columns["variant"]
    unscored = columns["score"].is_null().cast(pa.uint8())
    columns |= {
        "input": pc.binary_join_element_wise(columns["accession"], variant, text_scalar(" ")),
        "reason": text_array(["", Kind.START_LOSS.error("").reason]).take(unscored),
        "transcript": repeated(setup.resolver.transcript, count),
        "coding_change": repeated("", count),
    }
    table = in_order(columns)
    for name in ("position", "wild_type", "mutant"):
        table = table.append_column(name, columns[name])
    return table


def scan_tables(
    proteins: Sequence[str | None], *, explain: bool, **options: Unpack[Options]
) -> Iterator[pa.Table]:
    """A table for each name; None stands for the `sequence`. All are checked before the first."""
    setups = [set_up(name, **options) for name in proteins]
    subjects = [(setup, whole_protein(setup)) for setup in setups]
    return (scan_table(setup, protein, explain=explain) for setup, protein in subjects)
