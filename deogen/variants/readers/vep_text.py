"""VEP's default and tab outputs, which have a line for each transcript."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from deogen.variants.consequences import says_splicing
from deogen.variants.notation import Mention
from deogen.variants.readers.annotations import VEP_FIELDS, vep_mention
from deogen.variants.readers.records import Record, is_spliceai_field, spliceai_is_high
from deogen.variants.readers.tables import Table, plain_name

_SPELLING = {plain_name(name): name for name in (*VEP_FIELDS, "Location", "Extra")}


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
