"""A scan by coordinate as a table or a VCF that bcftools, vcfanno and VEP can read."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from deogen.errors import UsageError
from deogen.io.arrays import repeated, text_array, text_scalar
from deogen.io.formats import concatenated, delimited_lines, end_to_end, shortened
from deogen.io.output import Format, bgzf_blocks, format_for, is_compressed, opened, write_indexed
from deogen.prediction.annotated_vcf import FIELDS, declarations, info_text
from deogen.prediction.genomic_scan import COLUMNS, Coverage, GenomicScan, Region
from deogen.prediction.setup import FilePath
from deogen.prediction.writers import write
from deogen.variants.genome import POSITION_BITS, assembly_named
from deogen.variants.readers.vcf import OUR_PREFIX

_DECIMALS = 6


def write_genomic_scan(
    output: FilePath | None,
    proteins: str | Sequence[str] | None = None,
    *,
    assembly: str,
    format: str | None = None,
    reference: FilePath | None = None,
    chr_prefix: bool | None = None,
    model: FilePath = "default",
    jobs: int | None = None,
) -> Coverage:
    """Write `scan_genomic` of some genes, or of all, in little memory.

    Parameters
    ----------
    output : path or None
        A TSV or VCF whose name ends in `.gz` is bgzipped and gets a tabix index. None is standard
        output.
    proteins : str or list of str, optional
        By default, all.
    format : {"tsv", "vcf", "csv", "xlsx", "json", "parquet"}, optional
        By default what the name shows, or else TSV.
    assembly, reference, chr_prefix, model, jobs
        As for `scan_genomic`.

    Returns
    -------
    Coverage
        The number of rows, and the proteins that lack some.

    Examples
    --------
    >>> write_genomic_scan("scores.vcf.gz", ["TP53", "PTEN"], assembly="GRCh38")  # doctest: +SKIP
    """
    path = Path(output) if output else None
    chosen = format_for(path, Format(format) if format else None, Format.TSV)
    if chosen is Format.TEXT:
        raise UsageError("A scan by coordinate is a table or a VCF; give another --format.")
    scan = GenomicScan(assembly_named(assembly), reference, chr_prefix, model, jobs)
    coverage, is_vcf = Coverage(), chosen is Format.VCF
    regions = scan.regions(proteins, coverage)
    if chosen not in (Format.TSV, Format.VCF):
        with closing(scan.pieces(regions, coverage)) as tables:
            write(tables, path, chosen)
        return coverage
    header = _vcf_header(scan, regions) if is_vcf else "#" + "\t".join(COLUMNS) + "\n"
    lines = _vcf_lines if is_vcf else _tsv_lines
    if path and is_compressed(path):
        with closing(scan.pieces(regions, coverage, partial(_as_blocks, lines))) as blocks:
            write_indexed(path, chain([bgzf_blocks(header.encode())], blocks), vcf=is_vcf)
    else:
        with closing(scan.pieces(regions, coverage, lines)) as texts, opened(path) as file:
            file.writelines(chain([header.encode(), next(texts)], texts))
    return coverage


def _as_blocks(lines: Callable[[pa.Table], bytes], table: pa.Table) -> bytes:
    return bgzf_blocks(lines(table))


def _texts(table: pa.Table) -> dict[str, pa.Array]:
    texts = {}
    for name, column in zip(COLUMNS, table.columns, strict=True):
        if pa.types.is_floating(column.type):
            column = shortened(column.cast(pa.float64()), _DECIMALS)
        elif column.type == pa.bool_():
            column = column.cast(pa.int8())
        texts[name] = column.cast(pa.string()).combine_chunks()
    return texts


def _tsv_lines(table: pa.Table) -> bytes:
    """bcftools takes a dot for a missing value, but not an empty cell."""
    cells = {name: pc.coalesce(texts, text_scalar(".")) for name, texts in _texts(table).items()}
    return delimited_lines(pa.table(cells), "\t")


def _vcf_header(scan: GenomicScan, regions: list[Region]) -> str:
    contigs = dict.fromkeys(scan.chromosomes[region.first >> POSITION_BITS] for region in regions)
    lines = [
        "##fileformat=VCFv4.2",
        f"##reference={scan.assembly}",
        *(f"##contig=<ID={name},assembly={scan.assembly}>" for name in contigs),
        *declarations(COLUMNS, scan.setup.predictor.model),
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n",
    ]
    return "\n".join(lines)


def _vcf_lines(table: pa.Table) -> bytes:
    texts, pairs = _texts(table), []
    for name in filter(FIELDS.__contains__, COLUMNS):
        if name in ("gene", "known", "note"):  # Only these can need escaping, and they repeat.
            distinct = texts[name].dictionary_encode()
            words = [info_text([{name: text}], False) for text in distinct.dictionary.to_pylist()]
            pairs.append(text_array(words).take(distinct.indices))
        else:
            key = text_scalar(f"{OUR_PREFIX}{name.upper()}")
            pairs.append(pc.binary_join_element_wise(key, texts[name], text_scalar("=")))
    info = pc.binary_join_element_wise(*pairs, text_scalar(";"), null_handling="skip")
    dot = repeated(".", len(table))
    cells = [texts["CHROM"], texts["POS"], dot, texts["REF"], texts["ALT"], dot, dot, info]
    return end_to_end(concatenated([concatenated(cells, "\t"), "\n"]))
