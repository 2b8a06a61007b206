"""Tables whose layout a program fixes: ClinVar's, ANNOVAR's, VEP's and deogen's own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

from deogen.io.sheets import Row
from deogen.io.tables import Table, plain_name
from deogen.variants.consequences import says_splicing
from deogen.variants.notation import Mention, is_nucleotide_level, parse_variant
from deogen.variants.readers.annotators import (
    VEP_FIELDS,
    annovar_mentions,
    is_annovar_field,
    vep_mention,
)
from deogen.variants.readers.records import Record, first_value, is_spliceai_field, spliceai_is_high
from deogen.variants.readers.tables import is_clinvar

# From a row, and the words for its consequence in the usual columns.
RowReader = Callable[[Row, str], Record]

_OWN = ("input", "accession", "variant", "transcript", "note")
# Older ClinVar exports give no consequence, but a name without a protein change shows it.
_TERM_OF_NAME = [
    (r"del|dup|ins|inv|^GRCh|^NCBI", "deletion"),
    (r"c\.[-*]?\d+[-+][12]\D", "splice_site"),
    (r"c\.[-*]?\d+[-+][3-8]\D", "splice_region"),
    (r"c\.(?:[-*]|\d+[-+])", "non_coding"),
]

_SPELLING = {plain_name(name): name for name in (*VEP_FIELDS, "Location", "Extra")}


def export_reader(header: Row, sample: Sequence[Row]) -> RowReader | None:
    names = [plain_name(name) for name in header]
    if is_clinvar(set(names)):
        return partial(_clinvar, names.index("name"))
    if {"input", "accession", "variant", "status", "model"} <= set(header):
        return partial(_own, {name: header.index(name) for name in _OWN if name in header})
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


def _own(columns: dict[str, int], row: Row, terms: str) -> Record:
    """Our `variant` is already in canonical numbering, whatever `transcript` says."""
    text, accession, variant, transcript, note = (
        row[columns[name]] if name in columns else "" for name in _OWN
    )
    mention = Mention(accession, variant) if variant else parse_variant(text, transcript)
    return Record(text, [mention._replace(terms=terms)], row, says_splicing(note))


def _of_annovar(header: Row, field: str) -> list[int]:
    return [column for column, name in enumerate(header) if is_annovar_field(name, field)]


def _annovar(
    changes: list[int], terms: list[int], gene: list[int], site: list[int], row: Row, _terms: str
) -> Record:
    given = ",".join(row[column] for column in changes)
    mentions = annovar_mentions(given, [row[column] for column in terms], first_value(row, gene))
    return Record(":".join(row[column] for column in site) or given, mentions, row)


def is_vep_text(table: Table) -> bool:
    return {"uploadedvariation", "consequence"} <= set(map(plain_name, table.header))


def vep_records(table: Table) -> Iterator[Record]:
    """One record for each allele and gene; the output keeps the line of the chosen transcript."""
    names = [_SPELLING.get(plain_name(name), plain_name(name)) for name in table.header]
    site = [names.index(name) for name in ("uploadedvariation", "Location") if name in names]
    for key, rows in groupby(table.rows, lambda row: [row[column] for column in site]):
        mentions: dict[tuple[str, str], list[Mention]] = defaultdict(list)
        splicing = set()
        for row in rows:
            fields = {name: cell for name, cell in zip(names, row, strict=True) if cell != "-"}
            fields.update(pair.partition("=")[::2] for pair in fields.get("Extra", "").split(";"))
            group = fields.get("Allele", "-"), fields.get("Gene") or fields.get("SYMBOL", "")
            mention = vep_mention(fields)
            mentions[group].append(mention._replace(cells=row))
            scores = (value for name, value in fields.items() if is_spliceai_field(name))
            if says_splicing(mention.terms) or any(map(spliceai_is_high, scores)):
                splicing.add(group)
        for group, transcripts in mentions.items():
            text = f"{key[-1]}:{group[0]}" if key[0] in ".-" else key[0]
            yield Record(text, transcripts, (), group in splicing)
