"""Labelled missense variants from any number of files, with the fate of every row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import checksum
from deogen.io.lines import STDIN
from deogen.io.tables import Table
from deogen.sources.label_rows import FATES, KEPT, LabelRows, as_table, label_rows, left_out, plain
from deogen.sources.label_variants import NO_VARIANT, row_variants
from deogen.variants.humsavar import CATEGORIES, Humsavar
from deogen.variants.readers.tables import open_table
from deogen.variants.substitution import Variants


@dataclass(frozen=True)
class LabelFile:
    """One file's account. `counts` has its `rows`, and how many of them met each of `FATES`."""

    name: str
    sha256: str
    counts: dict[str, int]
    notes: list[str]  # how its labels were read, where that took a convention


@dataclass(frozen=True)
class Labels:
    """Distinct variants, sorted by key, on whose label all files agree."""

    variants: Variants
    pathogenic: NDArray[np.bool_]
    trusted: NDArray[np.bool_]  # a model is tested on every label, but fitted only to these
    in_file: NDArray[np.bool_]  # (variants, files)
    files: list[LabelFile]
    called_pathogenic: NDArray[np.int64]  # keys that any row calls so, even a row that is left out

    def __len__(self) -> int:
        return len(self.variants)

    @property
    def counts(self) -> dict[str, int]:
        """The sum of the files' counts, where the kept pathogenic and benign rows are variants."""
        return {fate: sum(file.counts[fate] for file in self.files) for fate in ("rows", *FATES)}

    def report(self) -> list[str]:
        """Lines that account for every row."""
        lines = []
        for file in self.files:
            lines.append(f"{file.name}: {file.counts['rows']:,} rows")
            lines += [f"  {file.counts[f]:>9,}  {FATES[f]}" for f in FATES if file.counts[f]]
            lines += [f"  {note}" for note in file.notes]
        harmful = int(self.pathogenic.sum())
        lines.append(
            f"Kept {len(self):,} variants of {len(np.unique(self.variants.protein)):,} proteins: "
            f"{harmful:,} pathogenic and {len(self) - harmful:,} benign."
        )
        if doubted := np.count_nonzero(~self.trusted):
            lines.append(
                f"{doubted:,} of them are haemoglobin variants that only Humsavar calls harmless, "
                "which it does whatever their effect: models are tested on them, but not fitted."
            )
        return lines


def read_labels(
    paths: Sequence[Path] = (),
    *,
    positive: str | Collection[str] | None = None,
    exclude: Sequence[Path] = (),
    min_stars: int = 0,
    humsavar: bool = False,
) -> Labels:
    """Read Humsavar, ClinVar's tables, or any table of protein, change and label.

    Parameters
    ----------
    positive : the harmful label or labels, where they are not obvious
    exclude : files whose variants are left out, whatever their label there
    min_stars : applies to the files that give a review status
    humsavar : add the Humsavar that ships with deogen

    Examples
    --------
    >>> _ = Path("mine.csv").write_text("gene,change,label\\nTP53,R175H,1\\nTP53,P72R,0\\n")
    >>> read_labels(["mine.csv"]).report()[-1]
    'Kept 2 variants of 1 proteins: 1 pathogenic and 1 benign.'
    """
    tables = [(path, _opened(path)) for path in map(Path, paths)]
    return _merged(
        tables + _shipped_humsavar() if humsavar else tables, positive, exclude, min_stars
    )


def _shipped_humsavar() -> list[tuple[Path, Table]]:
    known = Humsavar()
    names = known.variants.names()
    columns = {"accession": names["accession"], "FTId": "-", "change": names["variant"]}
    frame = pd.DataFrame(columns | {"category": np.array(CATEGORIES)[known.category]})
    return [(known.path, as_table(frame))]


def _opened(path: Path) -> Table:
    # A pipe could not be read again for its checksum.
    if path == STDIN or (path.exists() and not path.is_file()):
        raise UnusableFileError(path, "is not a regular file; save the labels to one.")
    return open_table(path)


def labels_of_tables(
    tables: Sequence[tuple[Path, pd.DataFrame]],
    *,
    positive: str | Collection[str] | None = None,
    exclude: Sequence[Path] = (),
    min_stars: int = 0,
) -> Labels:
    """`read_labels` for files that `read_table` has read, and that were changed since."""
    opened = [(path, as_table(frame)) for path, frame in tables]
    return _merged(opened, positive, exclude, min_stars)


def _merged(
    tables: list[tuple[Path, Table]],
    positive: str | Collection[str] | None,
    exclude: Sequence[Path],
    min_stars: int,
) -> Labels:
    if not tables:
        raise UsageError("At least one file of labels is needed.")
    harmful = [positive] if isinstance(positive, str) else list(positive or ())
    files = [label_rows(path, table, harmful, min_stars) for path, table in tables]
    for label in harmful:
        if not any(plain(label) in file.harmful for file in files):
            raise UsageError(f"No row has the label {label!r} that --positive names.")
    for path in map(Path, exclude):
        excluded = _listed_keys(path)
        for file in files:
            file.leave_out(np.isin(file.key, excluded), "excluded")

    for file in files:
        file.leave_out(np.isin(file.key, _disputed([file])), "conflict")
    # A variant that one file disputes with itself is not settled by another file.
    disputed = np.concatenate([_disputed(files), *(file.keys("conflict") for file in files)])
    keys = np.empty(0, np.int64)
    for file in files:
        file.leave_out(np.isin(file.key, disputed), "conflict_between_files")
        file.leave_out(pd.Series(file.key).where(file.kept).duplicated().to_numpy(), "repeat")
        file.leave_out(np.isin(file.key, keys), "repeat_between_files")
        keys = np.sort(np.concatenate([keys, file.keys(*KEPT)]))

    accounts = [_account(path, file) for (path, _), file in zip(tables, files, strict=True)]
    if not len(keys):
        causes = left_out(accounts[0].counts)
        raise UnusableFileError(tables[0][0], f"has no usable label ({causes}).")
    in_file = np.column_stack(
        [np.isin(keys, file.keys(*KEPT, "repeat_between_files")) for file in files]
    )
    pathogenic = np.isin(keys, np.concatenate([file.keys("pathogenic") for file in files]))
    called = np.concatenate([file.called_pathogenic for file in files])
    vouched = [
        file.key[file.met(*KEPT, "repeat", "repeat_between_files") & ~file.catalogued]
        for file in files
    ]
    trusted, variants = np.isin(keys, np.concatenate(vouched)), Variants.of_keys(keys)
    return Labels(variants, pathogenic, trusted, in_file, accounts, called[called != NO_VARIANT])


def _listed_keys(path: Path) -> NDArray[np.int64]:
    """Every variant that a file may mean, even on doubtful numbering: a leak is the worse error."""
    header, rows, *_ = open_table(path)
    key = row_variants(path, header, rows).key
    if (key == NO_VARIANT).all():
        raise UnusableFileError(path, "names no known missense variant, so it would exclude none.")
    return key[key != NO_VARIANT]


def _disputed(files: list[LabelRows]) -> NDArray[np.int64]:
    pathogenic, benign = (np.concatenate([file.keys(fate) for file in files]) for fate in KEPT)
    return np.intersect1d(pathogenic, benign)


def _account(path: Path, file: LabelRows) -> LabelFile:
    counts = {"rows": len(file.fate)} | {fate: int(file.met(fate).sum()) for fate in FATES}
    return LabelFile(path.name, checksum(path), counts, file.notes)
