"""Which columns of a table hold the variant, by their usual names and by what they hold."""

import re
from collections.abc import Callable, Sequence

from deogen.errors import UsageError
from deogen.io.sheets import Row
from deogen.io.tables import plain_name
from deogen.variants import notation
from deogen.variants.consequences import says_missense, says_splicing
from deogen.variants.identifiers import names_protein
from deogen.variants.notation import (
    holds_protein_change,
    is_readable,
    parse_variant,
    same_change,
    split_names,
    transcript_id,
)
from deogen.variants.readers.annotators import maf_mentions
from deogen.variants.readers.exports import export_reader
from deogen.variants.readers.records import (
    MISSING,
    Reading,
    Record,
    first_value,
    is_spliceai_field,
    spliceai_is_high,
)
from deogen.variants.readers.tables import (
    ALT,
    BASE_POSITION,
    CHANGE,
    CHROMOSOME,
    MAYBE_CHANGE,
    OF_BASES_TOO,
    POSITION,
    PROTEIN,
    REF,
    TERMS,
    TRANSCRIPT,
    is_change,
    is_official,
    is_uniprot_id,
    unnumbered,
)

SAMPLE_ROWS = 200  # the layout is judged by these


class Layout:
    """Reads the variant in each row of one table."""

    def __init__(
        self, header: Row, sample: Sequence[Row], reading: Reading, *, implied: bool = False
    ) -> None:
        self._header, self._sample, self._implied = header, sample, implied
        self._names = names = [plain_name(name) for name in header]
        # gnomAD once called the consequence `Annotation`; other tables keep remarks there.
        self._terms = self._all(TERMS) + [
            i for i in self._all(["annotation"]) if any(says_missense(row[i]) for row in sample)
        ]
        self._spliceai = [i for i, name in enumerate(header) if is_spliceai_field(name)]
        self.from_assay = "hgvspro" in names or "dmsscore" in names
        is_named = reading.change_column or reading.position_column
        export = None if is_named else export_reader(header, sample)
        self._read = export or self._plain
        if export is None:
            self._change = self._change_columns(reading)
            self._proteins = self._protein_columns(reading.protein_column)
            self._transcripts = self._transcript_columns(reading.transcript_column)
            self._all_effects = self._all(["alleffects"] * (reading.transcript_column is None))

    def _all(self, names: Sequence[str]) -> list[int]:
        return [i for name in names for i, found in enumerate(self._names) if found == name]

    def _chosen(self, given: str | None, usual: Sequence[str]) -> list[int]:
        if given is None:
            return self._all(usual)
        if given in self._header:
            return [self._header.index(given)]
        found = self._all([plain_name(given)])
        if given and not found:
            raise UsageError(f"There is no column {given!r}; the columns are {self._header}.")
        return found if given else []

    def _beside_change(self, given: str | None, usual: Sequence[str]) -> list[int]:
        """Of `Gene 1` and `Gene 2`, the one that goes with the chosen column of changes."""
        if given is not None or len(self._change) > 1:
            return self._chosen(given, usual)
        changes = _twins_of(self._names, self._change[0])
        kinds = [
            [i for i, name in enumerate(self._names) if unnumbered(name) == kind] for kind in usual
        ]
        paired = [twins for twins in kinds if len(twins) == len(changes) > 1]
        return [twins[changes.index(self._change[0])] for twins in paired] or self._all(usual)

    def _change_columns(self, reading: Reading) -> list[int]:
        options = self._change_options(reading)
        for columns in options:
            if any(holds_protein_change(self._text(row, columns)) for row in self._sample):
                if len(columns) == 1 and not reading.change_column:
                    twins = _twins_of(self._names, columns[0])
                    if others := _rival_changes(self._sample, columns[0], twins):
                        raise self._several(sorted(columns + others))
                return columns
        found = [i for i in range(len(self._header)) if _holds_changes(self._sample, i)]
        found = [i for i in self._all(MAYBE_CHANGE) if i in found][:1] or found
        if len(found) == 1 and not (reading.change_column or reading.position_column):
            return found
        if options and (len(found) < 2 or reading.change_column or reading.position_column):
            return options[0]
        if found:
            raise self._several(found)
        raise UsageError(
            f"No column holds a protein change; pick among {self._header} with --change-column, "
            "or with --ref-column, --position-column and --alt-column."
        )

    def _several(self, columns: list[int]) -> UsageError:
        return UsageError(
            f"The columns {[self._header[i] for i in columns]} all hold protein changes; pick "
            "one with --change-column."
        )

    def _protein_columns(self, given: str | None) -> list[int]:
        """In order of preference. One that seldom names a protein may hold descriptions."""
        named = [i for i in self._beside_change(given, PROTEIN) if [i] != self._change]
        known = [i for i in named if any(names_protein(row[i]) for row in self._sample)]
        if known or given is not None:
            return sorted(known, key=lambda i: not _mostly(self._sample, i, names_protein)) or named
        if self._implied or self.from_assay:
            # An `id` or `accession` may be the row's own, as in MaveDB.
            return [i for i in named if i not in self._all(["id", "accession"])]
        others = (i for i in range(len(self._header)) if i not in self._change)
        return [i for i in others if _mostly(self._sample, i, is_official)][:1] or named

    def _transcript_columns(self, given: str | None) -> list[int]:
        """Under any name, as a column of `NM_000546.6:c.524G>A`, unless UniProt's ids are given."""
        named = [
            column
            for column in self._beside_change(given, TRANSCRIPT)
            if self._names[column] != "feature"
            or any(split_names(row[column])[1] for row in self._sample)
        ]
        by_uniprot = any(_mostly(self._sample, i, is_uniprot_id) for i in self._proteins[:1])
        if named or given is not None or by_uniprot:
            return named
        others = (i for i in range(len(self._header)) if i not in self._change + self._proteins[:1])
        return [column for column in others if _holds_transcripts(self._sample, column)]

    def _change_options(self, reading: Reading) -> list[list[int]]:
        """Ways to read the change: one column, three, or the two of a coordinate."""
        if reading.change_column:
            return [self._chosen(reading.change_column, ())[:1]]
        chromosome = self._all(CHROMOSOME)[:1]
        roles = [
            self._chosen(given, [n for n in usual if not (chromosome and n in OF_BASES_TOO)])[:1]
            for given, usual in [
                (reading.ref_column, REF),
                (reading.position_column, POSITION),
                (reading.alt_column, ALT),
            ]
        ]
        triple = [[column for (column,) in roles]] if all(roles) else []
        if reading.position_column or reading.ref_column or reading.alt_column:
            return triple
        if triple and self._look_like_bases(triple[0][::2]):
            triple = []
        single = [[column] for column in self._all(CHANGE)]
        coordinate = chromosome + self._all(BASE_POSITION)[:1]
        return single + triple + [coordinate] * (len(coordinate) == 2)

    def _look_like_bases(self, columns: list[int]) -> bool:
        """A, C, G and T are residues too, and some would match by chance."""
        letters = {row[column].upper() for row in self._sample for column in columns}
        vague = all(self._names[column] in OF_BASES_TOO for column in columns)
        return vague and bool(letters) and letters <= {*"ACGT", ""}

    @staticmethod
    def _text(row: Row, columns: list[int]) -> str:
        if len(columns) == 1:
            return "" if row[columns[0]] in MISSING else row[columns[0]]
        if len(columns) == 2:
            return f"{row[columns[0]]}:{row[columns[1]]}"
        before, position, after = (row[column] for column in columns)
        return "" if position in MISSING else f"{before}{_whole_number(position)}{after}"

    def record(self, row: Row) -> Record:
        terms = ",".join([row[column] for column in self._terms if row[column] not in MISSING])
        record = self._read(row, terms)
        if any(says_splicing(mention.terms) for mention in record.mentions) or any(
            spliceai_is_high(row[column]) for column in self._spliceai
        ):
            return record._replace(splicing=True)
        return record

    def _plain(self, row: Row, terms: str) -> Record:
        protein, change = first_value(row, self._proteins), self._text(row, self._change)
        mention = parse_variant(change, protein, implied=self._implied)
        if others := [row[i] for i in self._proteins if row[i] != mention.protein]:
            mention = mention._replace(also_named=others)
        if not (self._transcripts or terms):
            return Record(f"{protein} {change}".strip(), [mention], row)
        transcript = first_value(row, self._transcripts)
        # An id before the change is the one that its position counts along.
        numbered_on = mention.transcript or transcript_id(transcript)
        mentions = [mention._replace(transcript=numbered_on, terms=terms)]
        for column in self._all_effects:
            mentions += maf_mentions(row[column], protein)
        return Record(" ".join(filter(None, (protein, transcript, change))), mentions, row)


def _whole_number(text: str) -> str:
    """A position as a spreadsheet shows it: 1,699, 1.699, 175.0 or 1.75E+02; 2.000 is unclear."""
    if re.fullmatch(r"\d\d?[,.'\s](?!000)\d{3}|\d+[,.]00?", text):
        return re.sub(r"[,.]00?$|\D", "", text)
    if re.fullmatch(r"\d\.\d+[eE]\+?0?[0-4]", text) and float(text).is_integer():
        return str(int(float(text)))
    return text


def _mostly(sample: Sequence[Row], column: int, test: Callable[[str], object]) -> bool:
    """Whether most of the column's values pass the test."""
    values = [row[column] for row in sample if row[column] not in MISSING]
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def _holds_changes(sample: Sequence[Row], column: int) -> bool:
    return any(is_change(row[column]) for row in sample) and _mostly(
        sample, column, lambda cell: is_readable(parse_variant(cell).change)
    )


def _holds_transcripts(sample: Sequence[Row], column: int) -> bool:
    return _mostly(
        sample, column, lambda cell: len(re.findall(notation.TRANSCRIPT, cell.upper())) == 1
    )


def _twins_of(plain_names: Sequence[str], column: int) -> list[int]:
    """The columns of this one's kind, itself included, such as `Variant` and `Variant 2`."""
    kind = unnumbered(plain_names[column])
    return [other for other, name in enumerate(plain_names) if unnumbered(name) == kind]


def _rival_changes(sample: Sequence[Row], column: int, twins: list[int]) -> list[int]:
    """The twins that hold other changes, or may do so below the sample. They would go unscored."""

    def is_rival(other: int) -> bool:
        filled = [row for row in sample if row[other] not in MISSING]
        return (not filled and len(sample) >= SAMPLE_ROWS) or any(
            holds_protein_change(row[other]) and not same_change(row[column], row[other])
            for row in filled
        )

    return [other for other in twins if other != column and is_rival(other)]
