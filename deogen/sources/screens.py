"""Screens: experiments that scan hundreds of small domains at once, such as Human Domainome 1."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from deogen.errors import UnusableFileError
from deogen.sources.assay import Assay
from deogen.sources.scans import NotNumbersError, numbers, read_scans
from deogen.variants.errors import listed
from deogen.variants.proteome import human_proteome
from deogen.variants.readers.tables import read_table

INDEX = "scans_index.tsv"
WIDEST_INTERVAL = 1  # kcal/mol; the mega-scale screen leaves its unsure rows in


def read_training_scans(paths: Iterable[Path]) -> list[Assay]:
    """The assays of some files, each of which is a ProteinGym index or a screen's table."""
    assays: dict[str, Assay] = {}
    for path in paths:
        table = read_table(path)
        is_screen = "assay" in table and "DMS_id" not in table
        for assay in _screen(path, table) if is_screen else read_scans(path):
            if assays.setdefault(assay.name, assay) is not assay:
                raise UnusableFileError(path, f"repeats the assay {assay.name}: give it once.")
    return list(assays.values())


def left_out_lines(assays: Iterable[Assay]) -> list[str]:
    """A sentence for each reason why some assays teach nothing."""
    names = defaultdict(list)
    for assay in assays:
        if not assay.mapped.any():
            names[assay.problem or "not on a human protein"].append(assay.name)
    return [
        f"Left out {f'{len(some)} scans' if some[1:] else 'the scan'} ({listed(some)}): {reason}."
        for reason, some in names.items()
    ]


def _screen(path: Path, table: pd.DataFrame) -> list[Assay]:
    """Rows of assay, mutant and score; the index beside them gives each assay's protein."""
    _require(path, table, "mutant", "score")
    found = (path.with_name(INDEX + ending) for ending in ("", ".gz", ".xz"))
    if not (index_path := next(filter(Path.is_file, found), None)):
        raise UnusableFileError(path, f"needs its sequences in {INDEX}, in the same folder.")
    index = read_table(index_path)
    _require(index_path, index, "assay", "accession", "sequence")
    targets = {row.assay: (row.accession, row.sequence.upper()) for row in index.itertuples()}
    try:
        scores = numbers(table["score"])
        if "ci95" in table:
            scores = np.where(numbers(table["ci95"]) >= WIDEST_INTERVAL, np.nan, scores)
    except NotNumbersError as error:
        raise UnusableFileError(path, f"{error}.") from error

    proteome, assays = human_proteome(), []
    for name, rows in table.groupby("assay").indices.items():
        accession, target = targets.get(name, ("", ""))
        protein = proteome[accession] if accession in proteome.index_of else None
        assay = Assay(name, name, "other", target, screen=path.name)
        if not target:
            assay = replace(assay, problem=f"{index_path.name} gives no sequence for it")
        elif protein:
            assay = replace(assay, protein_name=protein.short_name, group="human", protein=protein)
            assay = assay.measuring(table["mutant"].iloc[rows], scores[rows])
        assays.append(assay)
    if not any(assay.mapped.any() for assay in assays):
        raise UnusableFileError(path, f"has no assay that {INDEX} places on a human protein.")
    return assays


def _require(path: Path, table: pd.DataFrame, *columns: str) -> None:
    if absent := [column for column in columns if column not in table]:
        raise UnusableFileError(path, f"lacks the column {absent[0]}: see the page on training.")
