"""Other predictors' scores from tables, and what those predictors were trained on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.benchmark.scorers import APART, DIRECTIONS, KINDS, Method, Scorer
from deogen.errors import UnusableFileError, UsageError
from deogen.features.atlas import shipped_atlas
from deogen.io.lines import read_lines
from deogen.io.tables import find_column, is_typed, plain_name
from deogen.sources.assay import Assay, fits, mismatch, plain_stem, split_changes
from deogen.sources.label_rows import as_table, left_out
from deogen.sources.label_variants import DOUBTFUL, row_variants
from deogen.sources.scans import NotNumbersError, numbers
from deogen.variants.errors import OK, listed
from deogen.variants.identifiers import products
from deogen.variants.notation import is_nucleotide_level, parse_variant, split_names
from deogen.variants.readers.records import Reading
from deogen.variants.readers.tables import CHANGE, PROTEIN, TRANSCRIPT, is_header, read_table
from deogen.variants.residues import UNKNOWN
from deogen.variants.substitution import Variants
from deogen.variants.transcripts import editions

_ASSAY = ["assay", "DMS_id"]


@dataclass(frozen=True)
class Column:
    """A predictor's column. Which end is `damaging` is declared, never guessed from the answers.

    Attributes
    ----------
    damaging : "higher" or "lower"
    kind : supervised, unsupervised, empirical or meta
    trained_on : files that name the proteins, variants or assays of its training

    Examples
    --------
    >>> Column("REVEL", damaging="higher", kind="meta").method.training
    'unknown, so its figures may be optimistic'
    """

    name: str
    damaging: str
    kind: str = "undeclared"
    trained_on: Sequence[Path | str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.trained_on, str | Path):
            object.__setattr__(self, "trained_on", [self.trained_on])
        if self.damaging not in DIRECTIONS:
            raise UsageError(
                f"Say whether 'higher' or 'lower' is more damaging in {self.name!r}, "
                f"as in {self.name}:higher."
            )
        if self.kind not in (*KINDS, "undeclared"):
            raise UsageError(f"The kind of {self.name!r} is one of {', '.join(KINDS)}.")

    @property
    def method(self) -> Method:
        training = APART if self.trained_on else ""
        return Method(self.name, self.kind, DIRECTIONS[self.damaging], training)


def parse_column(text: str) -> Column:
    """From `COLUMN:END` or `COLUMN:END:KIND`; the column's own name may hold colons."""
    match = re.fullmatch(r"(.+):(higher|lower)(?::(\w+))?", text, re.IGNORECASE)
    if not match:
        return Column(text.partition(":")[0], "")
    return Column(match[1], match[2].lower(), (match[3] or "undeclared").lower())


def read_columns(path: Path) -> list[Column]:
    """Declarations from a table with `predictor`, `damaging`, and perhaps `kind`, `trained_on`."""
    table = read_table(path)
    found = [find_column(table, [name]) for name in ("predictor", "damaging", "kind", "trained_on")]
    if not all(found[:2]):
        raise UnusableFileError(path, "needs the columns predictor and damaging.")
    cells = [table[name] if name else [""] * len(table) for name in found]
    return [
        Column(
            name, end.lower(), kind.lower() or "undeclared", [path.parent / file] if file else ()
        )
        for name, end, kind, file in zip(*cells, strict=True)
    ]


class TableScores(Scorer):
    """The declared columns of files or DataFrames. Repeats of a variant are averaged.

    A row names a human protein and a change. Or it has `assay` and `mutant`, numbered along that
    assay's target; a file with neither proteins nor `assay` is of `protein` if that is given, or
    else of the assay that it is named after.

    Examples
    --------
    >>> table = pd.DataFrame({"gene": ["TP53"], "variant": ["R175H"], "mine": [0.9]})
    >>> TableScores([table], [Column("mine", damaging="higher")]).methods[0].name
    'mine'
    """

    def __init__(
        self,
        tables: Iterable[Path | str | pd.DataFrame],
        columns: Sequence[Column],
        protein: str | None = None,
    ) -> None:
        if not columns:
            raise UsageError("Declare each column of scores, as in --predictor REVEL:higher:meta.")
        self.methods = [column.method for column in columns]
        files = dict.fromkeys(file for column in columns for file in column.trained_on)
        sets = {file: TrainingSet(Path(file)) for file in files}
        self._training = [[sets[file] for file in column.trained_on] for column in columns]
        self._notes = [training.note for training in sets.values()]
        self._of_assay: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._asked: set[str] = set()

        keyed, absent, headers = [], {column.name for column in columns}, []
        for given in tables:
            path, table = _opened(given)
            scores = _scores(path, table, [column.name for column in columns])
            absent -= {name for name in absent if find_column(table, [name])}
            headers += list(table)
            others = [column for column in table if column not in scores]
            if protein and not find_column(others, [*PROTEIN, *TRANSCRIPT, *_ASSAY]):
                table = table.assign(uniprot_accession=protein)
            keyed.append(self._take(path, table, scores))
        if absent:
            raise UsageError(
                f"No table of scores has a column {min(absent)!r}; there are {listed(headers)}."
            )
        self._of_variant = pd.concat(keyed).groupby(level=0).mean()

    def _take(self, path: Path, table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows of assays, and give those of human variants by their key."""
        assay, mutant = find_column(table, _ASSAY), find_column(table, ["mutant"])
        others = table.drop(columns=[c for c in table if c in scores or c == mutant])
        has_protein = find_column(others, [*PROTEIN, *TRANSCRIPT])
        if mutant and (assay or not has_protein):
            names = table[assay] if assay else [plain_stem(path)] * len(table)
            for name, rows in scores.set_index(table[mutant]).groupby(np.array(names)):
                self._of_assay[str(name)].append(rows)
            if not (has_protein and find_column(others, ["variant"])):
                return scores[:0]
            table = others[others[find_column(others, ["variant"])] != ""]
            scores = scores.loc[table.index]
            if table.empty:
                return scores

        table = table.drop(columns=[column for column in table if column in scores])
        if not is_header(list(table), Reading()):
            raise UnusableFileError(path, "has no column of protein changes; call it 'variant'.")
        key, status, _ = row_variants(path, *as_table(table)[:2])
        if causes := left_out(Counter(status)):
            if (status != OK).all() and not assay:
                raise UnusableFileError(path, f"has no usable row ({causes}).")
            self._notes.append(f"Of the {len(table):,} rows of {path.name}, left out: {causes}.")
        if has_protein:
            wrong = pd.Series(np.isin(status, [DOUBTFUL, "reference_mismatch", "out_of_range"]))
            shares = wrong.groupby(table[has_protein].to_numpy()).mean()
            if shifted := list(shares.index[shares > 0.5]):
                self._notes.append(
                    f"{path.name} has shifted or isoform numbering in {listed(shifted)}, "
                    "whose rows are left out."
                )
        return scores.set_index(key)[status == OK]

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        return self._of_variant.reindex(variants.key).to_numpy(float)

    def on_assay(self, assay: Assay) -> NDArray[np.float64]:
        self._asked.add(assay.name)
        scores = super().on_assay(assay)
        for rows in self._of_assay.get(assay.name, ()):
            single, wild_type, position, mutant = split_changes(rows.index.to_series())
            unread = "" if single.any() else "no mutant is written like A123V"
            if cause := unread or mismatch(assay.target, wild_type, position):
                self._notes.append(f"The scores for {assay.name} are left out: {cause}.")
                continue
            agrees = fits(assay.target, wild_type, position)
            if not agrees.all():
                self._notes.append(
                    f"Of the scores for {assay.name}, {np.count_nonzero(~agrees):,} have the wrong "
                    "reference residue and are left out."
                )
            keyed = rows[single][agrees].groupby((position * UNKNOWN + mutant)[agrees]).mean()
            own = keyed.reindex(assay.key).to_numpy(float)
            scores = np.where(np.isnan(own), scores, own)
        return scores

    def saw(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        seen = super().saw(proteins)
        for column, sets in zip(seen.T, self._training, strict=True):
            for training in sets:
                column |= training.has_cluster(proteins)
        return seen

    def saw_assay(self, assay: Assay) -> NDArray[np.bool_]:
        return super().saw_assay(assay) | [
            any(t.names(assay) for t in sets) for sets in self._training
        ]

    def notes(self) -> list[str]:
        if self._asked and (unused := sorted(self._of_assay.keys() - self._asked - {""})):
            return [
                *self._notes,
                f"There are scores for assays that are not used: {listed(unused)}.",
            ]
        return self._notes


def _opened(given: Path | str | pd.DataFrame) -> tuple[Path, pd.DataFrame]:
    if isinstance(given, pd.DataFrame):
        return Path("the DataFrame"), given.astype(str).fillna("").reset_index(drop=True)
    return Path(given), read_table(Path(given))


def _scores(path: Path, table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    found = {name: find_column(table, [name]) for name in names}
    if not any(found.values()):
        raise UnusableFileError(
            path, f"has none of the declared columns {listed(names)}; it has {listed(list(table))}."
        )
    try:
        values = {name: numbers(table[c]) if c else np.nan for name, c in found.items()}
    except NotNumbersError as error:
        raise UnusableFileError(path, f"{error}.") from error
    return pd.DataFrame(values, table.index)


_NAMING = {*PROTEIN, *TRANSCRIPT, "targetid", "name", "assay", "dmsid"}
# An assay or another species' protein; a run of 25 letters is a sequence.
_NAME = re.compile(r"(?![A-Z]{25})[A-Z][\w.:+() -]*", re.IGNORECASE)


class TrainingSet:
    """A list of proteins, assays or variants, or a table with a column of any of them.

    An ambiguous name counts for every protein that it may mean: a leak is the worse error.
    """

    def __init__(self, path: Path) -> None:
        self._names, proteins, unknown = set[str](), set[int](), list[str]()
        for cells in (entries := _entries(path)):
            self._names.update(cell.upper() for cell in cells)
            if found := [index for cell in cells for index in _proteins(cell)]:
                proteins.update(found)
            else:
                unknown.append(cells[0])
        if not entries:
            raise UnusableFileError(path, "names no protein, assay or variant.")
        nameless = [text for text in unknown if not _may_name_assay(text)]
        if 2 * len(nameless) >= len(entries):
            raise UnusableFileError(
                path,
                f"does not say which proteins entries such as {nameless[0][:40]!r} lie in, so they "
                "could not be kept apart; list the genes, or give them in a column called 'gene'.",
            )
        self._clusters = shipped_atlas().clusters[sorted(proteins)]
        self.note = f"Human proteins that {path.name} names as training data: {len(proteins):,}"
        if unknown:
            self.note += (
                f"; {len(unknown):,} other entries, such as {unknown[0][:40]!r}, count only for "
                "an assay of that name and keep no human protein apart"
            )
        self.note += "."

    def has_cluster(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.isin(shipped_atlas().clusters[proteins], self._clusters)

    def names(self, assay: Assay) -> bool:
        return any(name.upper() in self._names for name in assay.names)


def _entries(path: Path) -> list[tuple[str, ...]]:
    """Each distinct row's cells that may name a protein."""
    lines = [] if is_typed(path) else [line.strip() for line in read_lines(path)]
    rows = [_words(line.replace('"', "")) for line in lines if line[:1] not in "#"]
    if is_typed(path) or any(_NAMING.intersection(map(plain_name, row)) for row in rows[:100]):
        table = read_table(path)
        naming = [name for name in table if plain_name(name) in _NAMING | {*CHANGE}]
        rows = (
            table[naming].to_numpy().tolist()
            if naming
            else [list(table), *table.to_numpy().tolist()]
        )
    cells = (tuple(filter(None, row)) for row in rows)
    return list(dict.fromkeys(filter(None, cells)))


def _words(line: str) -> list[str]:
    # A genomic record stays whole: its fields would pass for old gene symbols, as T does for TBXT.
    return [line] if is_nucleotide_level(line) else re.split(r"[\s,;]+", line)


def _may_name_assay(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not (is_nucleotide_level(text) or split_names(text)[1])


def _proteins(cell: str) -> list[int]:
    if is_nucleotide_level(cell):
        return []
    alone, variant = parse_variant("", cell), parse_variant(cell)
    # ProteinGym starts the name of an assay with its protein's entry name.
    names = alone.protein, variant.protein, "_".join(cell.split("_")[:2]), *re.split("[|;]", cell)
    found = [protein for name in filter(None, names) for protein in products(name)[0]]
    for transcript in filter(None, (alone.transcript, variant.transcript)):
        found += [edition.protein for edition in editions(transcript, "", 0)]
    return [protein.index for protein in found]
