"""The variants that a predictor has to score to take part."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from deogen.benchmark.clinical import ClinicalSet
from deogen.benchmark.dms import usable_assays
from deogen.benchmark.result import write_table
from deogen.errors import UnusableFileError, UsageError
from deogen.files import written_whole
from deogen.sources.assay import Assay
from deogen.variants.substitution import Variants


def list_assay_variants(assays: Sequence[Assay], min_coverage: float = 0.05) -> pd.DataFrame:
    """`mutant` counts along the assay's target, and `variant` along the human protein, if any."""
    used, problems = usable_assays(assays, min_coverage)
    if not used:
        causes = "; ".join(f"{problem.name}: {problem.cause}" for problem in problems[:3])
        raise UsageError(f"There is no assay to list ({causes}).")
    tables = [
        pd.DataFrame({"assay": assay.name, "mutant": assay.changes}).join(
            _named(assay.variants).set_index(np.flatnonzero(assay.mapped))
        )
        for assay in used
    ]
    return pd.concat(tables, ignore_index=True).fillna("")


def list_clinical_variants(sets: Sequence[ClinicalSet]) -> pd.DataFrame:
    """Without their labels, and in an order that does not tell them."""
    tables = [_named(labelled.variants).set_index(labelled.variants.key) for labelled in sets]
    return pd.concat(tables).sort_index().drop_duplicates(ignore_index=True)


def save_listing(variants: pd.DataFrame, folder: Path, assays: Sequence[Assay] = ()) -> Path:
    """Write the table, and the targets of its assays. An earlier one may hold scores by now."""
    table, targets = folder / "variants.tsv", folder / "targets.fasta"
    for path in (table, targets) if assays else (table,):
        if path.exists():
            raise UnusableFileError(path, "is already there: remove it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_table(variants, table)
    if assays:
        names = set(variants.assay)
        fasta = "".join(f">{a.name}\n{a.target}\n" for a in assays if a.name in names)
        with written_whole(targets) as scratch:
            scratch.write_text(fasta, "utf-8")
    return table


def _named(variants: Variants) -> pd.DataFrame:
    return pd.DataFrame(variants.names(), dtype=str)
