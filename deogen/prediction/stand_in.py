"""Gene-level features for a sequence of one's own, which has no gene.

They cannot be left missing. To `deogen2` that marks a gene that nobody has studied, and it would
then call almost every change benign.
"""

from typing import NamedTuple

import numpy as np

from deogen.features.sites import Sites
from deogen.prediction.predictor import Predictor
from deogen.sources.assay import canonical_positions, protein_like
from deogen.variants.errors import titled
from deogen.variants.substitution import Variants


class StandIn(NamedTuple):
    values: dict[int, float]  # by the model's column
    note: str


def stand_in(predictor: Predictor, sequence: str) -> StandIn:
    """The gene of which the sequence is a construct or isoform, or else the median gene."""
    like = protein_like(sequence)
    if like and canonical_positions(sequence, like.sequence) is not None:
        note = f"Gene-level features are those of {titled(like)}, which the sequence resembles."
        return StandIn(median_gene(predictor, [like.index]), note)
    note = "Gene-level features are those of the median training gene, so the call is less sure."
    return StandIn(median_gene(predictor, predictor.model.trained_proteins), note)


def median_gene(predictor: Predictor, proteins: list[int]) -> dict[int, float]:
    model, indexes = predictor.model, np.array(proteins, np.int32)
    anywhere = Variants(indexes, np.ones_like(indexes), np.zeros(len(indexes), np.uint8))
    sites, values = Sites(anywhere, predictor.source, model.feature_set.domains), {}
    for column, feature in enumerate(model.features):
        if feature.scope == "gene":
            own = (
                feature.compute(sites)
                if feature.compute
                else model.scorer.inputs.odds.of_pathways(indexes)
            )
            known = own[~np.isnan(own)]
            values[column] = float(np.median(known)) if len(known) else np.nan
    return values
