"""Which columns of a table hold the variant, by their usual names and by what they hold."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from deogen.errors import UsageError
from deogen.io.sheets import UNCALCULATED, Row
from deogen.io.tables import line_of, plain_name
from deogen.variants import notation
from deogen.variants.consequences import kind_of, says_missense
from deogen.variants.errors import UnreadableError, several_changes
from deogen.variants.identifiers import names_protein
from deogen.variants.notation import (
    Mention,
    holds_protein_change,
    is_nucleotide_level,
    is_readable,
    parse_variant,
    same_change,
    split_names,
    transcript_id,
)
from deogen.variants.phase import Call
from deogen.variants.readers.annotators import maf_mentions
from deogen.variants.readers.coordinates import Coordinates, whole_number
from deogen.variants.readers.exports import export_reader, is_own
from deogen.variants.readers.records import MISSING, Reading, Record, first_value, placed
from deogen.variants.readers.splice_marks import marks_splicing, splice_test
from deogen.variants.readers.tables import (
    ALT,
    BASE_POSITION,
    CHANGE,
    CHROMOSOME,
    CODING,
    GENOMIC,
    MAYBE_CHANGE,
    OF_BASES_TOO,
    POSITION,
    PROTEIN,
    REF,
    SAMPLE,
    TERMS,
    TRANSCRIPT,
    is_change,
    is_dna_change,
    is_official,
    is_uniprot_id,
    unnumbered,
)
from deogen.variants.transcripts import editions

_ID = re.compile(notation.TRANSCRIPT, re.I)
_CODING = re.compile(r"(?<![^\s:(])c\.[-*\d][^\s,;|()]*", re.I)
_MISSENSE_OR_SPLICE = re.compile(r"missense|non.?synonymous|splice[ _]", re.I)
_UNCALCULATED = UnreadableError(
    "This row's variant is a formula that was saved without its value; open the sheet in a "
    "spreadsheet program, so that it is recalculated, and save it again."
)
_TWO_IDS = len("NM_000546,NM_000546R1H")
_MOST_TRANSCRIPTS = 200
SAMPLE_ROWS = 200  # the layout is judged by these


class Layout:
    """Reads the variant in each row of one table.

    Without `with_dna`, a protein change is not checked against the DNA in other columns.
    """

    def __init__(
        self,
        header: Row,
        sample: Sequence[Row],
        reading: Reading,
        *,
        implied: bool = False,
        with_dna: bool = True,
    ) -> None:
        self._header, self._sample, self._implied = header, sample, implied
        self._names = names = [plain_name(name) for name in header]
        self._terms = self._all(TERMS) or [i for i in range(len(names)) if _holds_terms(sample, i)]
        self._splice_tests = [(i, test) for i, n in enumerate(header) if (test := splice_test(n))]
        self.from_assay = ("hgvspro" in names or "dmsscore" in names) and not is_own(header)
        self._coordinates = Coordinates(header, sample)
        self.assembly, self._samples = self._coordinates.assembly, self._all(SAMPLE)
        is_named = reading.change_column or reading.position_column
        export = None if is_named else export_reader(header, sample)
        self._is_own = bool(export) and is_own(header)
        self._with_dna = with_dna and not self.from_assay
        self._read = export or self._plain
        if export is None:
            self._change = self._change_columns(reading)
            self._proteins = self._protein_columns(reading.protein_column)
            self._transcripts = self._transcript_columns(reading.transcript_column)
            self._all_effects = self._all(["alleffects"] * (reading.transcript_column is None))
            # The DNA columns of a row with two variants may be either's.
            if reading.change_column and len(_twins_of(names, self._change[0])) > 1:
                self._with_dna = False
            self._coding = self._coding_columns() if self._with_dna else []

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
        if given is not None or len(self._change) != 1:
            return self._chosen(given, usual)
        changes = _twins_of(self._names, self._change[0])
        kinds = [
            [i for i, name in enumerate(self._names) if unnumbered(name) == kind] for kind in usual
        ]
        paired = [twins for twins in kinds if len(twins) == len(changes) > 1]
        return [twins[changes.index(self._change[0])] for twins in paired] or self._all(usual)

    def _change_columns(self, reading: Reading) -> list[int]:
        """One column or three; none if the rows give only coordinates."""
        options = self._change_options(reading)
        counts = [
            sum(holds_protein_change(self._text(r, o)) for r in self._sample) for o in options
        ]
        for columns, count in zip(options, counts, strict=True):
            if 2 * count > max(counts):
                if len(columns) == 1 and not reading.change_column:
                    twins = _twins_of(self._names, columns[0])
                    if others := _rival_changes(self._sample, columns[0], twins):
                        raise self._several(sorted(columns + others))
                return columns
        if options and (reading.change_column or reading.position_column):
            return options[0]
        others = [i for i in range(len(self._header)) if i not in self._coordinates.columns]
        found = [i for i in others if _holds_changes(self._sample, i)]
        found = [i for i in self._all(MAYBE_CHANGE) if i in found][:1] or found
        if len(found) > 1:
            raise self._several(found)
        if found or self._coordinates.columns:
            return found
        named = self._all(CODING + CHANGE + GENOMIC)
        of_dna = [i for i in named + others if _mostly(self._sample, i, is_dna_change)]
        if rivals := of_dna and _rival_changes(
            self._sample, of_dna[0], _twins_of(self._names, of_dna[0])
        ):
            raise self._several(sorted(of_dna[:1] + rivals))
        if chosen := [[column] for column in of_dna] + options + [[column] for column in named]:
            return chosen[0]
        raise UsageError(
            f"No column holds a protein change; pick among {self._header[:100]} with "
            "--change-column, or with --ref-column, --position-column and --alt-column."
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
        return [i for i in others if _on_most_rows(self._sample, i, is_official)][:1] or named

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

    def _coding_columns(self) -> list[int]:
        """The column of `c.` names that goes with the protein change."""
        named = self._beside_change(None, CODING)
        others = (i for i in range(len(self._header)) if i not in self._change + named)
        found = [i for i in named if _mostly(self._sample, i, _CODING.search)]
        found = found or [i for i in others if _on_most_rows(self._sample, i, _CODING.search)]
        is_clear = found and (found[0] in named or len(found) == 1)
        return [i for i in found[:1] if is_clear and [i] != self._change]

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
        if not columns:
            return ""
        if len(columns) == 2:
            return f"{row[columns[0]]}:{row[columns[1]]}"
        before, position, after = (row[column] for column in columns)
        return "" if position in MISSING else f"{before}{whole_number(position)}{after}"

    def record(self, row: Row) -> Record:
        terms = (
            ",".join([row[i] for i in self._terms if row[i] not in MISSING]) if self._terms else ""
        )
        record = self._read(row, terms)
        if self._is_own:
            return record._replace(line=line_of(row))
        text, mentions = record[:2]
        if self._coordinates.columns and (self._with_dna or not mentions[0].change):
            text, mentions = self._with_coordinate(row, text, mentions)
        calls: Callable[[], list[Call]] | None = None
        if self._samples and (mentions[0].dna or mentions[0].coding):
            sample = first_value(row, self._samples)
            calls = partial(list, [Call(sample, (True, False))]) if sample else None
        # ClinVar's older exports have no consequence in any cell, but their reader works it out.
        splicing = marks_splicing("\t".join(row) + "\t" + mentions[0].terms)
        for column, test in self._splice_tests:
            splicing = splicing or test(row[column])
        return Record(text, mentions, row, splicing, line_of(row), calls)

    def _with_coordinate(
        self, row: Row, text: str, mentions: Sequence[Mention]
    ) -> tuple[str, Sequence[Mention]]:
        first, dna = mentions[0], self._coordinates.change_in(row)
        if dna:
            is_all = self._read == self._plain and not first.change
            return ":".join(map(str, dna[:4])) if is_all else text, placed(mentions, dna)
        if first.change or first.terms or first.error:
            return text, mentions
        return text or self._coordinates.text_of(row), [self._coordinates.fault_in(row)]

    def _plain(self, row: Row, terms: str) -> Record:
        protein, change = first_value(row, self._proteins), self._text(row, self._change)
        transcript = first_value(row, self._transcripts) if self._transcripts else ""
        coding = first_value(row, self._coding) if self._coding else ""
        change = change or coding
        text = " ".join(filter(None, (protein, transcript, change)))
        if UNCALCULATED in text:
            return Record(text, [Mention("", "", terms=UNCALCULATED, error=_UNCALCULATED)], row)
        if len(transcript) + len(change) < _TWO_IDS:
            mentions = [self._mention(row, protein, transcript, change, terms)]
        else:
            pairs = _per_transcript(transcript, change)
            mentions = [self._mention(row, protein, *pair, terms) for pair in pairs]
        if coding not in ("", change):
            mentions = _with_coding_cell(mentions, coding)
        for column in self._all_effects:
            mentions += maf_mentions(row[column], protein)
        return Record(text, mentions, row)

    def _mention(self, row: Row, protein: str, transcript: str, change: str, terms: str) -> Mention:
        mention = parse_variant(change, protein, implied=self._implied)
        if others := [row[i] for i in self._proteins if row[i] != mention.protein]:
            mention = mention._replace(also_named=others)
        if not (transcript or terms):
            return mention
        # An id before the change is the one that its position counts along.
        numbered_on = mention.transcript or transcript_id(transcript)
        return mention._replace(transcript=numbered_on, terms=terms)


def _per_transcript(transcripts: str, changes: str) -> list[tuple[str, str]]:
    """Cells may list one protein's transcripts, with a change for each or one for all."""
    ids = list(dict.fromkeys(_ID.findall(transcripts.upper())))
    parts = [part.strip() for part in re.split("[,;|&]", changes)]
    own = [_ID.findall(part.upper()) for part in parts]
    if all(own) and len({named[0] for named in own}) == len(parts):
        ids = [named[0] for named in own]
    elif len(parts) != len(ids):
        parts = [changes] * len(ids)
    if not 1 < len(ids) <= _MOST_TRANSCRIPTS:
        return [(transcripts, changes)]
    pairs = [pair for pair in zip(ids, parts, strict=True) if pair[1] not in MISSING]
    genes = {edition.protein.gene for name in ids for edition in editions(name)[:1]}
    return pairs if pairs and len(genes) == 1 else [(transcripts, changes)]


def _with_coding_cell(mentions: list[Mention], cell: str) -> list[Mention]:
    names = _CODING.findall(cell) or [f"c.{cell}"] * is_nucleotide_level(cell)
    if len(names) == len(mentions):
        return [_with_coding(*pair, cell) for pair in zip(mentions, names, strict=True)]
    if len(mentions) == 1 and len({*names}) > 1 and not _ID.search(cell.upper()):
        return [mentions[0]._replace(error=several_changes(cell))]
    return mentions


def _with_coding(mention: Mention, coding: str, cell: str) -> Mention:
    """Unless the `c.` name is said to count along another transcript than the protein change."""
    named = {name.partition(".")[0] for name in _ID.findall(cell.upper())}
    is_apart = named and mention.transcript.partition(".")[0] not in named
    return mention if mention.coding or is_apart else mention._replace(coding=coding)


def _mostly(sample: Sequence[Row], column: int, test: Callable[[str], object]) -> bool:
    """Whether most of the column's values pass the test."""
    values = [row[column] for row in sample if row[column] not in MISSING]
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def _on_most_rows(sample: Sequence[Row], column: int, test: Callable[[str], object]) -> bool:
    """Empty cells count too, so that a lone remark does not give a column its meaning."""
    return 2 * sum(bool(row[column] and test(row[column])) for row in sample) > len(sample)


def _holds_changes(sample: Sequence[Row], column: int) -> bool:
    """A remark that mentions a change, such as `see p.Cys61Gly`, does not count."""

    def is_variant(cell: str) -> bool:
        name = parse_variant(cell).protein
        return is_change(cell) and (not name or names_protein(name))

    return _on_most_rows(sample, column, is_change) or (
        any(is_variant(row[column]) for row in sample if row[column])
        and _mostly(sample, column, lambda cell: is_readable(parse_variant(cell).change))
    )


def _holds_terms(sample: Sequence[Row], column: int) -> bool:
    """Consequences, such as `Missense_Mutation`, and not sentences about them."""
    words = {row[column] for row in sample if len(row[column]) < 200}
    return any(map(_MISSENSE_OR_SPLICE.match, words)) and _on_most_rows(
        sample,
        column,
        lambda c: len(c) < 200 and c.count(" ") < 3 and (says_missense(c) or kind_of(c)),
    )


def _holds_transcripts(sample: Sequence[Row], column: int) -> bool:
    """Cells that start with an id, or sentences with one on most of several rows."""
    starts = f"(?:[\\w-]{{1,20}} ?[:(])?{_ID.pattern}"
    return _mostly(sample, column, lambda cell: re.fullmatch(rf"{starts}\)?", cell, re.I)) or (
        _on_most_rows(sample, column, _ID.search)
        and (len(sample) > 1 or bool(re.match(starts, sample[0][column], re.I)))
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
            (holds_protein_change(row[other]) and not same_change(row[column], row[other]))
            or (
                is_dna_change(row[other])
                and is_dna_change(row[column])
                and row[other] != row[column]
            )
            for row in filled
        )

    return [other for other in twins if other != column and is_rival(other)]
