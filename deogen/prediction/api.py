"""The functions that `import deogen` gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Unpack

from deogen.errors import UsageError
from deogen.io.sheets import cell_text
from deogen.prediction.predictor import Predictor
from deogen.prediction.result import Prediction, predictions
from deogen.prediction.setup import Options, Setup, computes_afresh, set_up
from deogen.variants.genome import chromosome_number
from deogen.variants.notation import parse_variant
from deogen.variants.readers.records import MISSING, Reading, Record, Source

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Variant = str | Sequence[str]  # "TP53 R175H", ("TP53", "R175H"), or a coordinate's four parts


def predict(protein: str, change: str | None = None, **options: Unpack[Options]) -> Prediction:
    """Score and explain one variant, or raise the `VariantError` that says why it has no score.

    Parameters
    ----------
    protein : an accession, entry name, gene symbol, transcript or sequence; or a whole variant
    change : such as `N45S`, `p.(Asn45Ser)` or `c.134A>G`
    **options : see `Options`

    Returns
    -------
    Prediction

    Examples
    --------
    >>> predict("TGFBR1", "p.Asn45Ser").variant
    'N45S'
    >>> result = predict("chr12:25245350:C:A", assembly="GRCh38")
    >>> result.gene, result.variant, result.coding_change
    ('KRAS', 'G12V', 'c.35G>T')
    """
    return predict_one(protein if change is None else (protein, change), options)[1]


def predict_one(variant: Variant, options: Options) -> tuple[Predictor, Prediction]:
    """As `predict`, with the predictor that was used."""
    setup, (record,) = prepare([variant], None, options)
    ((_, outcome),) = setup.resolve([record.mentions])
    if outcome.error:
        raise outcome.error
    return setup.predictor, predictions(setup.predictor, [record.text], [outcome])[0]


def predict_many(
    variants: "Iterable[Variant] | pd.DataFrame",
    *,
    protein: str | None = None,
    explain: bool = False,
    reading: Reading | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """One row for each variant, in order: a score, or a `status` and `reason` for having none.

    Parameters
    ----------
    variants : whole variants as text, pairs of protein and change, or a table
    protein : serves the variants that name none
    explain : add each feature's value and contribution
    reading : which columns of a table to read, if they are not found by their usual names
    **options : see `Options`

    Returns
    -------
    pandas.DataFrame
        The results, after a table's own columns and with its index.

    Examples
    --------
    >>> predict_many(["TP53 R175H", ("TP53", "R213*")]).status.tolist()
    ['ok', 'not_missense']
    """
    import pandas as pd

    from deogen.prediction.batch import as_frame, predict_frame

    if isinstance(variants, PathLike):
        raise UsageError("For a file, use deogen.prediction.batch.predict_file.")
    if hasattr(variants, "to_pandas"):  # Arrow's and Polars' tables would yield their columns.
        variants = variants.to_pandas()
    if isinstance(variants, pd.DataFrame):
        return predict_frame(set_up(protein, **options), variants, reading or Reading(), explain)
    listed = [variants] if isinstance(variants, str) else _unless_mapping(variants)
    frame = as_frame(predict_tables(listed, protein=protein, explain=explain, **options))
    return frame.set_axis(variants.index) if isinstance(variants, pd.Series) else frame


def predict_tables(
    variants: Iterable[Variant],
    *,
    protein: str | None = None,
    explain: bool = False,
    **options: Unpack[Options],
) -> "Iterator[pa.Table]":
    """As `predict_many`, in Arrow tables of a few thousand rows and without pandas."""
    from deogen.prediction.batch import predict_source

    setup, records = prepare(variants, protein, options)
    return predict_source(setup, Source([], records), explain=explain)


def scan(
    protein: str | None = None, *, explain: bool = False, **options: Unpack[Options]
) -> "pd.DataFrame":
    """Every substitution of a protein, by position and then mutant.

    Examples
    --------
    >>> len(scan("TGFBR1")) == 503 * 19
    True
    """
    from deogen.prediction.batch import as_frame
    from deogen.prediction.scans import scan_tables

    return as_frame(scan_tables([protein], explain=explain, **options))


def prepare(
    variants: Iterable[Variant], protein: str | None, options: Options
) -> tuple[Setup, Iterator[Record]]:
    """If features are computed afresh and no protein is given, it is the first variant's."""
    implied = bool(protein or options.get("sequence"))
    records: Iterator[Record] = (_record(variant, implied) for variant in variants)
    if computes_afresh(options) and not implied and (first := next(records, None)):
        records = chain([first], records)
        protein = first.mentions[0].transcript or first.mentions[0].protein
    return set_up(protein, **options), records


def _unless_mapping(items: Iterable[Variant]) -> Iterable[Variant]:
    """A dict would yield its keys, and lose the rest."""
    if isinstance(items, Mapping):
        raise UsageError("Give variants as strings, as pairs, or in a pandas DataFrame.")
    return items


def _record(variant: Variant, implied: bool) -> Record:
    if isinstance(variant, str):
        return Record(variant, (parse_variant(variant, implied=implied),))
    if not isinstance(variant, Iterable):
        return _record(cell_text(variant), implied)
    protein, *change = [
        "" if t in MISSING else t for t in map(cell_text, _unless_mapping(variant))
    ] or [""]
    text = " ".join([protein, *change]).strip()
    if not change or chromosome_number(protein):
        return _record(text, implied)
    return Record(text, (parse_variant(" ".join(change), protein, implied=implied),))
