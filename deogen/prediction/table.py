"""The table of results for many variants, whether they were scored or not."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deogen.io.arrays import number_array, repeated, text_array, words_array
from deogen.model.calibration import EVIDENCE_NAMES, Withheld
from deogen.model.model import Model
from deogen.prediction.predictor import Scores
from deogen.prediction.result import EXPLANATION_KEYS, KEYS, VERDICTS, with_doubts
from deogen.prediction.setup import Setup
from deogen.variants.consequences import Kind
from deogen.variants.errors import joined
from deogen.variants.humsavar import UNKNOWN_VARIANT, humsavar
from deogen.variants.outcome import Outcome
from deogen.variants.readers.records import Record
from deogen.variants.resolution import Resolved
from deogen.variants.splicing import JUNCTION_NOTE

_POINTS = range(min(EVIDENCE_NAMES), max(EVIDENCE_NAMES) + 1)
_SPLICING_NOTE = "The input suggests an effect on splicing, which deogen does not assess."
# In a flat table, `contributions` and `features` become a column for each feature.
FLAT_PREFIXES = {"contributions": "contribution_", "features": "feature_"}


def score_columns(model: Model, scores: Scores, scored: NDArray[np.bool_]) -> dict[str, pa.Array]:
    """The columns that the model fills; `scores` holds the rows that are `scored`."""
    count = len(scored)
    columns = {
        "score": number_array(scores.score, scored),
        "prediction": words_array(VERDICTS, scores.deleterious.view(np.uint8), scored),
        "evidence": pa.nulls(count, pa.string()),
        "in_training": number_array(scores.in_training, scored),
        "model": repeated(model.label, count),
        "alignment_depth": number_array(scores.alignment_depth, scored),
        "effect": pa.nulls(count, pa.float32()),
        "evidence_score": pa.nulls(count, pa.float64()),
        "evidence_points": pa.nulls(count, pa.int32()),
        "known": _known(scores.known, scored),
    }
    if scores.evidence_score is not None:
        columns["evidence_score"] = number_array(scores.evidence_score, scored)
    if scores.points is not None:
        names = [EVIDENCE_NAMES.get(points, "") for points in _POINTS]
        columns["evidence"] = words_array(names, scores.points - _POINTS[0], scored)
        columns["evidence_points"] = number_array(scores.points.astype(np.int32), scored)
    if scores.effect is not None:
        columns["effect"] = number_array(scores.effect, scored)
    if scores.contributions is not None:
        columns["baseline"] = number_array(np.full(len(scores.score), model.baseline), scored)
        features = scores.inputs[:, model.group_columns]
        matrices: dict[str, np.ndarray] = {
            "contributions": scores.contributions,
            "features": features,
        }
        for name, values in matrices.items():
            columns[name] = pa.StructArray.from_arrays(
                [number_array(column, scored) for column in values.T],
                [group.code for group in model.groups],
                mask=number_array(~scored),
            )
    return columns


def _known(rows: NDArray[np.intp], scored: NDArray[np.bool_]) -> pa.Array:
    listed = rows != UNKNOWN_VARIANT
    return words_array(["", *humsavar().described(rows[listed])], listed.cumsum() * listed, scored)


def in_order(columns: dict[str, pa.Array]) -> pa.Table:
    return pa.table({key: columns[key] for key in KEYS + EXPLANATION_KEYS if key in columns})


def flat(table: pa.Table) -> pa.Table:
    """The table with a column of its own for each contribution and feature."""
    table = table.flatten()
    names = table.column_names
    for nested, prefix in FLAT_PREFIXES.items():
        names = [
            name.replace(f"{nested}.", prefix, name.startswith(f"{nested}.")) for name in names
        ]
    return table.rename_columns(names)


class Results:
    """Some records, with what became of them."""

    def __init__(
        self, setup: Setup, records: Sequence[Record], outcomes: Sequence[Outcome], explain: bool
    ) -> None:
        self.setup, self.records, self.outcomes = setup, records, outcomes
        self.resolved = Resolved.of(outcomes)
        self._marked = np.array([record.splicing for record in records], bool)
        self._silent = np.array([bool(o.error and o.error.harmless) for o in outcomes], bool)
        self.scores = setup.score(self.resolved.variants, explain=explain)

    def table(self) -> pa.Table:
        resolved, scores, outcomes = self.resolved, self.scores, self.outcomes
        notes = [outcome.note for outcome in outcomes]
        rows = np.flatnonzero(resolved.ok)
        splicing = self._marked[rows]
        for row in np.flatnonzero(self._silent & self._marked):
            notes[row] = joined(notes[row], _SPLICING_NOTE)
        scores = scores.withholding(splicing, Withheld.SPLICING)
        scores = with_doubts(scores, [outcomes[row] for row in rows.tolist()])
        for marked, note in ((splicing, _SPLICING_NOTE), (scores.near_junction, JUNCTION_NOTE)):
            for row in rows[marked]:
                notes[row] = joined(notes[row], note)
        withheld = scores.withheld > 0
        for row, reason in zip(rows[withheld], scores.withheld[withheld].tolist(), strict=True):
            notes[row] = joined(notes[row], Withheld(reason).note)
        if self.setup.predictor.note:
            for row in rows:
                notes[row] = joined(notes[row], self.setup.predictor.note)
        texts = {
            "input": [record.text for record in self.records],
            "accession": ["" if o.protein is None else o.protein.accession for o in outcomes],
            "gene": ["" if o.protein is None else o.protein.gene for o in outcomes],
            "variant": [str(o.substitution) if o.substitution else "" for o in outcomes],
            "status": resolved.status,
            "reason": resolved.reason,
            "transcript": [outcome.transcript for outcome in outcomes],
            "note": notes,
            "coding_change": [outcome.coding_change for outcome in outcomes],
        }
        columns = {name: text_array(values) for name, values in texts.items()}
        return in_order(columns | score_columns(self.setup.predictor.model, scores, resolved.ok))

    def urgency(self) -> NDArray[np.float64]:
        """From 0 to 4, gravest first: deleterious, unscored, benign, then known to be harmless.

        Untranslated regions come after the benign: a genome has so many that they would bury
        its stops.
        """
        ranks = np.where(self._silent & ~self._marked, 4.0, 1.5)
        untranslated = np.array([Kind.UNTRANSLATED in why for why in self.resolved.reason], bool)
        ranks[untranslated & ~self._marked] = 3.5
        ranks[self.resolved.ok] = np.where(self.scores.deleterious, 1, 3) - self.scores.score
        return ranks
