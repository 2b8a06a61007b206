"""A VCF given back with deogen's fields added for each allele, and nothing else changed."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from deogen.io.output import Destination, opened
from deogen.model.model import Model
from deogen.prediction.batch import Run, Tally
from deogen.prediction.setup import FilePath, Options, set_up
from deogen.variants.errors import joined
from deogen.variants.readers.formats import open_vcf
from deogen.variants.readers.vcf import FIXED, INFO, OUR_PREFIX, Vcf
from deogen.variants.readers.vcf_blocks import Block

Values = dict[str, Any]  # a row of results

FIELDS = {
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
    "coding_change": ("String", "The change's c. name on that transcript"),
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
# Before version 4.3 a VCF has no escapes, so a program would show them as they are.
_STAND_INS = str.maketrans({";": ":", ",": "", "=": "(same)"} | dict.fromkeys(" \t\r\n", "_"))


def annotate_vcf(
    path: FilePath,
    destination: Destination,
    *,
    explain: bool = False,
    coding_only: bool = False,
    tally: Tally | None = None,
    **options: Unpack[Options],
) -> None:
    """Write a VCF or BCF again as a VCF, with the results in INFO for each allele.

    Parameters
    ----------
    path : the file to read; `-` is standard input. Fields from an earlier run are replaced
    destination : a path, a binary file, or None for standard output
    explain, coding_only, tally, **options : as for `predict_file`

    Examples
    --------
    >>> import io, tempfile
    >>> lines = "#CHROM POS ID REF ALT QUAL FILTER INFO\\n17 7676230 . G A . . .\\n"
    >>> with tempfile.TemporaryDirectory() as folder, io.BytesIO() as written:
    ...     _ = Path(folder, "raw.vcf").write_text(lines.replace(" ", "\\t"))
    ...     annotate_vcf(Path(folder, "raw.vcf"), written, assembly="GRCh38")
    ...     b"DEOGEN_VARIANT=P47S" in written.getvalue()
    True
    """
    setup, vcf, tally = set_up(**options), open_vcf(Path(path)), tally or Tally()
    run = Run(setup, vcf.source(), explain, coding_only, tally)
    with opened(destination, indexable=True) as file:
        file.write(_header(vcf, setup.predictor.model, explain).encode())
        for block in run.blocks(vcf):
            added = _close_lines(run, block, vcf.has_escapes)
            if coding_only:
                tally.left_out += block.left_out()
            elif not block.close.all():
                added |= _non_coding_lines(run, block, vcf.has_escapes)
            if added:
                lines = block.lines()
                text = "".join([_line(lines[n - block.first], added[n]) for n in sorted(added)])
                file.write(text.encode())


def declarations(names: Iterable[str], model: Model) -> list[str]:
    """The header's lines for those of the results' columns that a VCF can carry."""
    codes = "|".join(group.code for group in model.groups)
    return [
        f'##INFO=<ID={OUR_PREFIX}{name.upper()},Number=A,Type={kind},Description="'
        f'{meaning.format(codes=codes)}">'
        for name, (kind, meaning) in (FIELDS | _EXPLANATION).items()
        if name in names
    ] + [f"##deogenModel={model.label}"]


def _header(vcf: Vcf, model: Model, explain: bool) -> str:
    ours = f"##INFO=<ID={OUR_PREFIX}", "##deogen"
    lines = [line for line in vcf.meta if not line.startswith(ours)]
    if not (lines and lines[0].startswith("##fileformat")):
        lines.insert(0, "##fileformat=VCFv4.2")  # without it, bcftools reads nothing
    lines += declarations(FIELDS | _EXPLANATION if explain else FIELDS, model)
    return "\n".join([*lines, vcf.column_line, ""])


def _close_lines(run: Run, block: Block, escaped: bool) -> dict[int, str]:
    """By line, what to add to INFO."""
    records = list(block.records(block.close))
    if not records:
        return {}
    rows, numbers = run.rows(records), len(FIXED)
    last_allele = {record.line: int(record.cells[numbers] or 0) for record in records}
    genes: dict[int, dict[int, list]] = defaultdict(lambda: defaultdict(list))
    found = (
        rows.lines.tolist(),
        rows.cells[numbers].to_pylist(),
        rows.urgency,
        _values(rows.results),
    )
    for line, allele, urgency, values in zip(*found, strict=True):
        genes[line][int(allele or 0)].append((urgency, values))
    return {
        line: info_text([_speaker(alleles[n + 1]) for n in range(last_allele[line])], escaped)
        for line, alleles in genes.items()
    }


def _non_coding_lines(run: Run, block: Block, escaped: bool) -> dict[int, str]:
    """All of a line's genes are equally harmless, so the first speaks."""
    rows = block.non_coding()
    lines, first = np.unique(rows.lines, return_index=True)
    texts = [info_text([values], escaped) for values in _values(run.kinds(rows).table())]
    return {
        n: texts[kind] for n, kind in zip(lines.tolist(), rows.kinds[first].tolist(), strict=True)
    }


def _values(table: pa.Table) -> list[Values]:
    return table.select([n for n in FIELDS | _EXPLANATION if n in table.column_names]).to_pylist()


def _speaker(genes: list[tuple[float, Values]]) -> Values:
    """The gene with the highest score, or else the gravest; a graver unscored one is noted."""
    ranked = [row for _, row in sorted(genes, key=lambda gene: gene[0])]
    if not ranked:
        return {}
    chosen = next((row for row in ranked if row["score"] is not None), ranked[0])
    if chosen is not ranked[0]:
        other = f"In {ranked[0]['gene'] or 'another gene'}: {ranked[0]['reason']}"
        chosen["note"] = joined(chosen["note"] or "", other)
    return chosen


def info_text(alleles: list[Values], escaped: bool = True) -> str:
    """Our part of INFO, from each allele's row of results. Escapes need version 4.3."""
    pairs = []
    for name in max(alleles, key=len, default={}):
        values = [allele.get(name) for allele in alleles]
        if values.count(None) < len(values):
            texts = (_value(value, escaped) for value in values)
            pairs.append(f"{OUR_PREFIX}{name.upper()}={','.join(texts)}")
    return ";".join(pairs)


def _value(value: object, escaped: bool) -> str:
    if isinstance(value, str):
        return value.translate(_ESCAPES) if escaped else value.translate(_STAND_INS)
    if isinstance(value, dict):
        return "|".join(_value(part, escaped) for part in value.values())
    return "." if value is None else f"{value:.6g}"


def _line(line: str, added: str) -> str:
    cells = line.split("\t", INFO + 1)
    if not added or cells[4] == ".":
        return f"{line}\n"
    info = [] if cells[INFO] in (".", "") else [cells[INFO]]
    if OUR_PREFIX in cells[INFO]:
        info = [pair for pair in cells[INFO].split(";") if not pair.startswith(OUR_PREFIX)]
    cells[INFO] = ";".join([*info, added])
    return "\t".join(cells) + "\n"
