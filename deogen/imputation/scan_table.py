"""A laboratory's scan of one protein: any table of variants that `predict` reads, with scores."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from deogen.errors import DeogenError, UnusableFileError, UsageError
from deogen.imputation.imputer import Measurements
from deogen.imputation.process import Array
from deogen.io.tables import plain_name
from deogen.prediction.batch import Run, Tally, frame_source
from deogen.prediction.setup import FilePath, Options, Setup, set_up
from deogen.sources.assay import MAX_MISMATCHED, Assay, mismatch, plain_stem
from deogen.sources.scans import NotNumbersError, numbers
from deogen.variants.errors import (
    NotMissenseError,
    OutOfRangeError,
    ReferenceMismatchError,
    VariantError,
    listed,
    quoted,
    titled,
)
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading, Record, Source
from deogen.variants.readers.tables import POSITION
from deogen.variants.residues import UNKNOWN, encode
from deogen.variants.resolution import Outcome, Resolved, Resolver
from deogen.variants.substitution import Substitution

SCORE = ("score", "fitness", "DMS_score", "function_score")
ERROR = ("se", "sem", "std_error", "stderr", "standard_error", "error", "sigma", "sd", "std")
CODON = ("hgvs_nt", "codon", "mutant_codon", "hgvsc", "cdna")
_FEWEST_REPEATS = 20  # from which their scatter is taken as a measure of noise


class _ScanError(ValueError):
    """What is wrong with a scan; the message ends a sentence on its file."""


@dataclass(frozen=True)
class Scan:
    """`assay` and `rows` hold the same substitutions, with their scores as the table has them."""

    assay: Assay
    rows: Measurements
    setup: Setup
    score_column: str
    error_column: str  # empty if there is none
    remarks: list[str]  # such as lines that were no rows, or the assembly that was inferred


def read_scan(
    source: FilePath | pd.DataFrame,
    protein: str | None = None,
    *,
    score_column: str | None = None,
    error_column: str | None = None,
    reading: Reading | None = None,
    average_repeats: bool = False,
    **options: Unpack[Options],
) -> Scan:
    """Read and check a scan. Without `protein`, it is the one that the rows name."""
    try:
        setup = set_up(protein, **options)
    except VariantError as error:
        raise UsageError(f"--protein: {error}") from error
    opened, records, table = _open(source, setup, reading or Reading())
    tally = Tally()
    try:
        if not records:
            raise _ScanError("has no rows")
        score = _score_column(table, score_column)
        errors = _error_column(table, error_column, score)
        value, error_of_row = numbers(table[score]), _errors(table, errors)
        run = Run(setup, opened._replace(records=iter(records)), False, False, tally)
        outcomes = [outcome for _, outcome in run.resolved(records)[1]]
        tally.add(Resolved.of(outcomes))
        if setup.resolver.protein is None:
            setup = set_up(_named_protein(outcomes).accession, **options)
        target = setup.resolver.protein
        assert target is not None
        changes, left_out = _changes(records, outcomes, target, setup.resolver)
        kept = [row for row in changes if np.isfinite(value[row])]
        if not kept:
            raise _ScanError(f"has no missense change of {titled(target)} with a score")
        rows = Measurements(
            np.array([changes[row].position - 1 for row in kept]),
            encode("".join(changes[row].mutant for row in kept)),
            value[kept],
            _moderated(error_of_row[kept]),
        )
        if not average_repeats:
            _refuse_repeats([changes[row] for row in kept], _codons(table, outcomes).iloc[kept])
    except (_ScanError, NotNumbersError) as problem:
        raise unusable(source, str(problem)) from problem
    errors = "" if rows.error is None else errors
    rows = _averaged(rows)
    left_out.update(
        {"no score": len(changes) - len(kept), "averaged with a repeat": len(kept) - len(rows)}
    )
    position = (rows.index + 1).astype(np.int32)
    name = target.short_name if isinstance(source, pd.DataFrame) else plain_stem(Path(source))
    assay = Assay(name, target.short_name, "human", target.sequence, target, position, rows.mutant)
    assay = replace(assay, measured=rows.value, left_out=dict(+left_out))
    return Scan(assay, rows, setup, score, errors, tally.remarks)


def _open(
    source: FilePath | pd.DataFrame, setup: Setup, reading: Reading
) -> tuple[Source, list[Record], pd.DataFrame]:
    """The variant of each row, and its cells."""
    if isinstance(source, pd.DataFrame):
        opened = frame_source(setup, source, reading)
        return opened, list(opened.records), source.rename(columns=str).reset_index(drop=True)
    opened = open_variants(Path(source), reading, implied=setup.resolver.protein is not None)
    records = list(opened.records)
    table = pd.DataFrame([record.cells for record in records], dtype=str)
    table = table.rename(columns=dict(enumerate(opened.columns))).rename(columns=str)
    return opened, records, table


def unusable(source: FilePath | pd.DataFrame, problem: str) -> DeogenError:
    if isinstance(source, str | PathLike):
        return UnusableFileError(source, f"{problem}.")
    return UsageError(f"The scan {problem}.")


def _called(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The columns with any of these names, in the names' order."""
    return [column for name in names for column in table if plain_name(column) == plain_name(name)]


def _given_column(table: pd.DataFrame, name: str) -> str:
    found = [column for column in table if column == name] or _called(table, [name])
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise _ScanError(f"has {count} column {quoted(name)}; its columns are {listed(table)}")
    return found[0]


def _score_column(table: pd.DataFrame, name: str | None) -> str:
    if name is not None:
        return _given_column(table, name)
    found = _called(table, SCORE) or _numeric(table)
    if not found:
        raise _ScanError("needs a header, a column of variants and a column of scores")
    if len(found) > 1:
        raise _ScanError(f"could have its scores in {listed(found)}; pick one with --score-column")
    return found[0]


def _numeric(table: pd.DataFrame) -> list[str]:
    """The columns that hold a number, but for those that number the residues or give errors."""
    found = []
    for name, column in table.drop(columns=_called(table, [*POSITION, *ERROR])).items():
        with suppress(NotNumbersError):
            found += [str(name)] * bool(np.isfinite(numbers(column)).any())
    return found


def _error_column(table: pd.DataFrame, name: str | None, score: str) -> str:
    """A plain `se` is taken only if it is clear whose it is, unlike beside `day5` and `day9`."""
    if name is not None:
        return name and _given_column(table, name)
    usual = [f"{a}_{b}" for error in ERROR for a, b in [(score, error), (error, score)]]
    usual += ERROR if score in _called(table, SCORE) or _numeric(table) == [score] else ()
    return next(iter(_called(table, usual)), "")


def _errors(table: pd.DataFrame, column: str) -> Array:
    errors = numbers(table[column]) if column else np.full(len(table), np.nan)
    if (errors < 0).any():
        raise _ScanError(
            f"has {errors[errors < 0][0]:g} in the column {quoted(column)}, and a standard error "
            "is never negative; name the right one with --error-column, or none with ''"
        )
    return errors


def _moderated(errors: Array) -> Array | None:
    """Errors from a few replicates are often tiny by chance, and 0 or absent if there was one."""
    known = errors > 0
    if not known.any():
        return None
    usual, high = np.quantile(errors[known], [0.5, 0.75])
    return np.where(known, np.sqrt(0.9 * errors**2 + 0.1 * usual**2), high)


def _named_protein(outcomes: Sequence[Outcome]) -> Protein:
    named = {o.protein.accession: o.protein for o in outcomes if o.protein}
    if len(named) != 1:
        found = f"names {listed(map(titled, named.values()))}" if named else "names no protein"
        raise _ScanError(f"{found}; give the one that was scanned with --protein")
    return next(iter(named.values()))


def _changes(
    records: Sequence[Record], outcomes: Sequence[Outcome], protein: Protein, resolver: Resolver
) -> tuple[dict[int, Substitution], Counter[str]]:
    """The substitution of each row that is one, and how many of the others have each status."""
    changes, left_out, failed = {}, Counter[str](), {}
    for row, (found, change, error, *_) in enumerate(outcomes):
        if found not in (None, protein):
            left_out["another protein"] += 1
        elif change:
            changes[row] = change
        elif isinstance(error, NotMissenseError):
            if start := _of_first_methionine(error.change, protein, resolver):
                changes[row] = start
            else:
                left_out["not a single missense change"] += 1
        elif error:
            left_out[error.status.replace("_", " ")] += 1
            failed[row] = error
    misplaced = [
        r for r, e in failed.items() if isinstance(e, OutOfRangeError | ReferenceMismatchError)
    ]
    # On another numbering some residues agree by chance, and would take the wrong scores.
    if len(misplaced) > MAX_MISMATCHED * (len(changes) + len(misplaced)):
        raise _ScanError(_other_numbering(records, protein, resolver.offset, failed[misplaced[0]]))
    if len(failed) > len(changes):
        row, error = next(iter(failed.items()))
        raise _ScanError(
            f"has more rows that cannot be used than can, such as {quoted(records[row].text)}: "
            + str(error).rstrip(".")
        )
    return changes, left_out


def _of_first_methionine(text: str, protein: Protein, resolver: Resolver) -> Substitution | None:
    """To the resolver it is a start loss, but a scan can measure it, as behind a tag."""
    found = re.search(r"(?:M|Met)1([a-z]+)\)?$", text, re.IGNORECASE)
    offset, covered = resolver.offset, resolver.covered
    fits = offset >= 0 and protein.sequence[offset : offset + 1] == "M"
    if found and fits and (covered is None or covered[offset]):
        with suppress(VariantError):
            return parse_change(f"M2{found[1]}")._replace(position=1 + offset)
    return None


def _other_numbering(
    records: Sequence[Record], protein: Protein, offset: int, first: VariantError
) -> str:
    given = []
    for record in records:
        with suppress(VariantError):
            given.append(parse_change(record.mentions[0].change))
    wild_type = encode("".join(change.wild_type for change in given))
    position = np.array([change.position + offset for change in given], int)
    cause = mismatch(protein.sequence, wild_type, position, offset) or str(first).rstrip(".")
    return (
        f"is not numbered along {titled(protein)} ({cause}); give --offset, or name the "
        "transcript with --protein"
    )


def _codons(table: pd.DataFrame, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """What tells apart the changes of DNA that give one substitution."""
    return table[_called(table, CODON)].assign(resolved=[o.coding_change for o in outcomes])


def _refuse_repeats(changes: list[Substitution], codons: pd.DataFrame) -> None:
    """Codons of one substitution are replicates. Other repeats may be different conditions."""
    rows = codons.assign(substitution=list(map(str, changes)))
    if names := rows.substitution[rows.duplicated()].unique().tolist():
        raise _ScanError(
            f"has repeated variants ({listed(names)}); if they are replicates, give "
            "--average-repeats, and if they are different conditions, a table for each"
        )


def _averaged(rows: Measurements) -> Measurements:
    """One row a substitution, by position and then mutant, weighted by the errors.

    Repeats often differ by more than their errors allow, and the excess then adds to every error.
    """
    # Some tables copy a substitution's score to each of its codons, which adds no precision.
    copies = pd.DataFrame({"at": rows.index, "to": rows.mutant, "value": rows.value}).duplicated()
    rows = rows[~copies.to_numpy()]
    keys, group = np.unique(rows.index * UNKNOWN + rows.mutant, return_inverse=True)
    variance = np.zeros(len(rows)) if rows.error is None else rows.error**2
    if len(rows) - len(keys) >= _FEWEST_REPEATS:
        count = np.bincount(group)[group]
        deviation = rows.value - np.bincount(group, rows.value)[group] / count
        excess = np.sum(deviation**2 - variance * (1 - 1 / count)) / (len(rows) - len(keys))
        variance += max(excess, 0)
    weight = 1 / variance if variance.all() else np.ones(len(rows))
    total = np.bincount(group, weight).astype(float)
    mean = np.bincount(group, rows.value * (weight / total[group])).astype(float)
    error = total**-0.5 if variance.all() else None
    return Measurements(keys // UNKNOWN, (keys % UNKNOWN).astype(np.uint8), mean, error)
