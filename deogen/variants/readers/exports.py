"""Tables whose layout a program fixes: ClinVar's, ANNOVAR's, VEP's and deogen's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice

from deogen.io.lines import Fate, at_most
from deogen.io.sheets import Row
from deogen.io.tables import Table, line_of, plain_name
from deogen.variants.errors import OK, UnknownProteinError, VariantError
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention, is_nucleotide_level, parse_variant
from deogen.variants.readers.annotators import (
    VEP_FIELDS,
    Fields,
    annovar_mentions,
    is_annovar_field,
    vep_mention,
)
from deogen.variants.readers.records import Earlier, Record, first_value, placed
from deogen.variants.readers.splice_marks import marks_splicing, splice_test
from deogen.variants.readers.tables import is_clinvar

# From a row, and the words for its consequence in the usual columns.
RowReader = Callable[[Row, str], Record]

_OWN = ("input", "accession", "variant", "status", "reason", "transcript", "note", "coding_change")
_LARGEST_GROUP = 4 << 20  # characters in the lines of one variant
# Older ClinVar exports give no consequence, but a name without a protein change shows it.
_TERM_OF_NAME = [
    (r"del|dup|ins|inv|^GRCh|^NCBI", "deletion"),
    (r"c\.[-*]?\d+[-+][12]\D", "splice_site"),
    (r"c\.[-*]?\d+[-+][3-8]\D", "splice_region"),
    (r"c\.(?:[-*]|\d+[-+])", "non_coding"),
]

_SPELLING = {
    plain_name(name): name for name in (*VEP_FIELDS, "Uploaded_variation", "Location", "Extra")
}


class _EarlierError(VariantError):
    """Why a row of deogen's own output has no score."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.harmless = reason.endswith("scores only missense changes.")


def is_own(header: Row) -> bool:
    return {"input", "accession", "variant", "status", "model"} <= set(header)


def export_reader(header: Row, sample: Sequence[Row]) -> RowReader | None:
    names = [plain_name(name) for name in header]
    if is_own(header):
        return partial(_own, {name: header.index(name) for name in _OWN if name in header})
    if is_clinvar(set(names)):
        return partial(_clinvar, names.index("name"))
    changes = [
        column
        for column in _of_annovar(header, "AAChange")
        if "." in header[column] or any(":exon" in row[column] for row in sample)
    ]
    if not changes:
        return None
    terms = _of_annovar(header, "ExonicFunc") + _of_annovar(header, "Func")
    site = [names.index(name) for name in ("chr", "start", "ref", "alt") if name in names]
    return partial(_annovar, changes, terms, _of_annovar(header, "Gene")[:1], site)


def _clinvar(column: int, row: Row, terms: str) -> Record:
    """`Protein change` mixes isoforms, so only `Name` is read."""
    name = row[column]
    mention = parse_variant(name)
    if not mention.transcript or is_nucleotide_level(mention.change):
        guesses = (term for pattern, term in _TERM_OF_NAME if re.search(pattern, name, re.I))
        terms = terms or next(guesses, "")
    if not (mention.transcript or is_nucleotide_level(name)):
        return Record(name, [Mention("", "", terms=terms or "unknown")], row)
    return Record(name, [mention._replace(terms=terms)], row)


def _own(columns: dict[str, int], row: Row, _terms: str) -> Record:
    """Our `variant` is already in canonical numbering, whatever `transcript` says.

    `input` lacks much of what the first file said, so a row keeps its reason for having no
    score. A name that was unknown is read again, since it may have been corrected.
    """
    text, accession, variant, status, reason, transcript, note, coding = (
        row[columns[name]] if name in columns else "" for name in _OWN
    )
    mention = Mention(accession, variant) if variant else parse_variant(text, transcript)
    is_corrected = status == UnknownProteinError.status and mention.protein not in reason
    if not variant and (is_corrected or status in (OK, "") or not reason):
        return Record(text, [mention], row)
    if not variant:
        mention = Mention(accession, "", error=_EarlierError(status, reason))
    earlier = Earlier(transcript, note, coding)
    return Record(text, [mention], row, "effect on splicing" in note, earlier=earlier)


def _of_annovar(header: Row, field: str) -> list[int]:
    return [column for column, name in enumerate(header) if is_annovar_field(name, field)]


def _annovar(
    changes: list[int], terms: list[int], gene: list[int], site: list[int], row: Row, _terms: str
) -> Record:
    given = ",".join(row[column] for column in changes)
    mentions = annovar_mentions(given, [row[column] for column in terms], first_value(row, gene))
    return Record(":".join(row[column] for column in site) or given, mentions, row)


def is_vep_text(table: Table) -> bool:
    names = set(map(plain_name, table.header))
    return {"uploadedvariation", "consequence"} <= names and not is_own(table.header)


def vep_records(table: Table) -> Iterator[Record]:
    """A record for each allele, gene and sample; the output keeps the chosen transcript's line."""
    names = [_SPELLING.get(plain_name(name), name) for name in table.header]
    site = [names.index(name) for name in ("Uploaded_variation", "Location") if name in names]
    for _, lines in groupby(table.rows, lambda row: [row[column] for column in site]):
        while rows := at_most(lines, _LARGEST_GROUP, lambda row: 1000 + sum(map(len, row))):
            for group in _vep_groups(names, rows):
                for row, _ in islice(group, 1, None):
                    if table.account:
                        table.account.fates[line_of(row)] = Fate.MERGED
                yield _vep_record(group)


def _vep_groups(names: list[str], rows: list[Row]) -> list[list[tuple[Row, Fields]]]:
    """A transcript that comes again is another sample's, whatever column says so."""
    groups: dict[tuple, list[tuple[Row, Fields]]] = defaultdict(list)
    seen = Counter[tuple[str, ...]]()
    for row in rows:
        fields = {name: cell for name, cell in zip(names, row, strict=True) if cell != "-"}
        fields.update(pair.partition("=")[::2] for pair in fields.pop("Extra", "").split(";"))
        gene = fields.get("Gene") or fields.get("SYMBOL", "")
        key = fields.get("Allele", "-"), gene, fields.get("IND", "")
        seen[transcript := (*key, fields.get("Feature", ""))] += 1
        groups[key, seen[transcript]].append((row, fields))
    return list(groups.values())


def _vep_record(group: list[tuple[Row, Fields]]) -> Record:
    row, first = group[0]
    name, allele = first.get("Uploaded_variation", "."), first.get("Allele", "-")
    text = f"{first.get('Location', name)}:{allele}" if name in ".-" else name
    mentions = [vep_mention(fields)._replace(cells=row) for row, fields in group]
    splicing = any(
        marks_splicing(value) or ((test := splice_test(name)) and test(value))
        for _, fields in group
        for name, value in fields.items()
    )
    return Record(text, placed(mentions, _vep_site(first)), (), splicing, line_of(row))


def _vep_site(fields: Fields) -> GenomicChange | None:
    """Of a single base. VEP gives the reference only on request, or in a name that it makes up."""
    place = re.fullmatch(r"([\w.]+):(\d{1,10})(?:-\2)?", fields.get("Location", ""))
    named = re.search(r"_\d+_([ACGT])/[ACGT/]+$", fields.get("Uploaded_variation", "")[-100:])
    ref, alt = fields.get("REF_ALLELE") or (named[1] if named else ""), fields.get("Allele", "")
    if place and re.fullmatch("[ACGT]>[ACGT]", f"{ref}>{alt}"):
        return GenomicChange(place[1], int(place[2]), ref, alt)
    return None
