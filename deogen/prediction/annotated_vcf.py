"""A VCF given back with deogen's fields added for each allele, and nothing else changed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from deogen.io.output import Destination, opened
from deogen.prediction.batch import BATCH_ROWS, Tally, resolve_records
from deogen.prediction.setup import FilePath, Options, Setup, set_up
from deogen.variants.errors import joined
from deogen.variants.readers.formats import open_vcf
from deogen.variants.readers.vcf import INFO, Site, Vcf

_PREFIX = "DEOGEN_"
_FIELDS = {
    "status": ("String", "ok, or why the allele has no score"),
    "score": ("Float", "0 to 1, higher is more damaging; the highest among the allele's genes"),
    "prediction": ("String", "deleterious or benign"),
    "evidence": ("String", "ACMG/AMP level by deogen's own calibration"),
    "evidence_points": ("Integer", "The level in ACMG/AMP points, from -8 to 8"),
    "evidence_score": ("Float", "0 to 1, from the change alone; the level is its band"),
    "known": ("String", "UniProt's class for the variant and its diseases, with _ for spaces"),
    "gene": ("String", "The gene that the other fields are for"),
    "accession": ("String", "UniProt accession"),
    "variant": ("String", "The change, numbered on the canonical UniProt sequence"),
    "transcript": ("String", "The transcript that was used"),
    "in_training": ("Integer", "1 if the variant was a training label"),
    "alignment_depth": ("Integer", "Homologs in the protein's alignment"),
    "effect": ("Float", "Predicted molecular effect, 0 to 1"),
    "reason": ("String", "Why there is no score, with _ for spaces"),
    "note": ("String", "What else to know, with _ for spaces"),
}
_EXPLANATION = {
    "baseline": ("Float", "The score before any feature is considered"),
    "contributions": ("String", "What each feature adds to the baseline. Format: {codes}"),
    "features": ("String", "Each feature's value. Format: {codes}"),
}
_ESCAPES = {ord(letter): f"%{ord(letter):02X}" for letter in "%;=,\t\r\n"} | {ord(" "): "_"}
_BATCH_CHARACTERS = 8 << 20


def annotate_vcf(
    path: FilePath,
    destination: Destination,
    *,
    explain: bool = False,
    tally: Tally | None = None,
    **options: Unpack[Options],
) -> None:
    """Fields from an earlier run are replaced."""
    setup, vcf = set_up(**options), open_vcf(Path(path))
    resolver = replace(setup.resolver, assembly=vcf.assembly)
    sites = vcf.sites()

    def next_lines() -> bytes:
        if not (batch := _next_batch(sites)):
            return b""
        records = [record for site in batch for allele in site.alleles for record in allele]
        results, _ = resolve_records(setup, resolver, records, explain, tally)
        table = results.table()
        names = [name for name in _FIELDS | _EXPLANATION if name in table.column_names]
        rows = zip(results.urgency(), table.select(names).to_pylist(), strict=True)
        return "".join(
            _line(site.line, [_speaker([next(rows) for _ in genes]) for genes in site.alleles])
            + "\n"
            for site in batch
        ).encode()

    with opened(destination, indexable=True) as file:
        file.write(_header(vcf, setup, explain).encode())
        for lines in iter(next_lines, b""):
            file.write(lines)


def _header(vcf: Vcf, setup: Setup, explain: bool) -> str:
    model = setup.predictor.model
    codes = "|".join(group.code for group in model.groups)
    lines = [
        line for line in vcf.meta if not line.startswith((f"##INFO=<ID={_PREFIX}", "##deogen"))
    ]
    if not (lines and lines[0].startswith("##fileformat")):
        lines.insert(0, "##fileformat=VCFv4.2")  # without it, bcftools reads nothing
    lines += [
        f'##INFO=<ID={_PREFIX}{name.upper()},Number=A,Type={kind},Description="'
        f'{meaning.format(codes=codes)}">'
        for name, (kind, meaning) in (_FIELDS | _EXPLANATION if explain else _FIELDS).items()
    ]
    return "\n".join([*lines, f"##deogenModel={model.label}", vcf.column_line, ""])


def _next_batch(sites: Iterator[Site]) -> list[Site]:
    batch, characters = [], 0
    for site in islice(sites, BATCH_ROWS // 2):
        batch.append(site)
        characters += len(site.line)
        if characters > _BATCH_CHARACTERS:
            break
    return batch


def _speaker(genes: list[tuple[float, dict[str, Any]]]) -> dict[str, Any]:
    """The gene with the highest score, or else the gravest; a graver unscored one is noted."""
    ranked = [row for _, row in sorted(genes, key=lambda gene: gene[0])]
    chosen = next((row for row in ranked if row["score"] is not None), ranked[0])
    if chosen is not ranked[0]:
        other = f"In {ranked[0]['gene'] or 'another gene'}: {ranked[0]['reason']}"
        chosen["note"] = joined(chosen["note"] or "", other)
    return chosen


def _line(line: str, alleles: list[dict[str, Any]]) -> str:
    cells = line.split("\t", INFO + 1)
    if len(cells) <= INFO or cells[4] == ".":
        return line
    info = [] if cells[INFO] in (".", "") else [cells[INFO]]
    if _PREFIX in cells[INFO]:
        info = [pair for pair in cells[INFO].split(";") if not pair.startswith(_PREFIX)]
    for name in alleles[0]:
        values = [allele[name] for allele in alleles]
        if values.count(None) < len(values):
            info.append(f"{_PREFIX}{name.upper()}={','.join(map(_value, values))}")
    cells[INFO] = ";".join(info)
    return "\t".join(cells)


def _value(value: object) -> str:
    if isinstance(value, str):
        return value.translate(_ESCAPES)
    if isinstance(value, dict):
        return "|".join(map(_value, value.values()))
    return "." if value is None else f"{value:.6g}"
