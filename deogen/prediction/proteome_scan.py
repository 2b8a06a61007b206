"""Every substitution of the proteome, as a folder of Parquet files that can be resumed."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile, write_table

from deogen.errors import UnusableFileError, UsageError
from deogen.io.files import locked, written_whole
from deogen.model.storage import SHIPPED_MODELS
from deogen.parallel import finishing
from deogen.prediction.scans import scan_columns
from deogen.prediction.setup import set_up
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

MANIFEST = "_manifest.json"  # readers of Parquet folders skip names that start with _
FINISHED = "_SUCCESS"
RESIDUES_IN_A_PART = 50_000
_FORMAT = 2
_COLUMNS = (
    *("accession", "gene", "variant", "position", "wild_type", "mutant", "status", "score"),
    *("prediction", "evidence", "in_training", "model", "alignment_depth", "effect"),
    *("evidence_score", "evidence_points", "known", "note"),
)
_ENCODINGS = {
    "variant": "DELTA_BYTE_ARRAY",
    "position": "DELTA_BINARY_PACKED",
    "score": "BYTE_STREAM_SPLIT",
    "effect": "BYTE_STREAM_SPLIT",
    "evidence_score": "BYTE_STREAM_SPLIT",
}


def scan_proteome(
    folder: Path,
    *,
    model: str = "default",
    jobs: int | None = None,
    scheduler: str | None = None,
    proteins: Sequence[int] | None = None,
    part_residues: int = RESIDUES_IN_A_PART,
) -> tuple[int, int]:
    """Write the parts that the folder lacks; give their number, and that of all the parts."""
    from tqdm import tqdm

    if Path(model).is_dir() and model not in SHIPPED_MODELS:
        model = str(Path(model).resolve())  # workers may start elsewhere
    setup, proteome = set_up(model=model, jobs=1), human_proteome()
    indexes = np.arange(len(proteome)) if proteins is None else np.array(proteins)
    starts = proteome.lengths[indexes].cumsum() - proteome.lengths[indexes]
    groups = np.split(indexes, np.flatnonzero(np.diff(starts // part_residues)) + 1)
    parts = {f"part-{number:04}.parquet": group.tolist() for number, group in enumerate(groups)}
    fingerprint = _fingerprint(model)
    manifest = {
        "format": _FORMAT,
        "model": setup.predictor.model.label,
        "fingerprint": fingerprint,
        "parts": {name: [proteome.accessions[i] for i in part] for name, part in parts.items()},
    }
    with locked(folder):
        _claim(folder, manifest)
        for leftover in folder.glob(".*.part-*.parquet"):
            leftover.unlink()
        missing = [name for name in parts if not _is_whole(folder / name)]
        if missing:
            (folder / FINISHED).unlink(missing_ok=True)
            tasks = ((name, parts[name], model, fingerprint) for name in missing)
            with finishing(_scan_part, tasks, jobs, scheduler) as results:
                # Workers send their parts back, so they need not see the folder.
                done = len(parts) - len(missing)
                for name, data in tqdm(results, "Scanning", len(parts), initial=done):
                    with written_whole(folder / name) as scratch:
                        scratch.write_bytes(data)
        (folder / FINISHED).touch()
    return len(missing), len(parts)


def _is_whole(part: Path) -> bool:
    """A crash of the machine, or a copy that broke off, can leave a part short or with holes."""
    try:
        with ParquetFile(part, page_checksum_verification=True) as file:
            return len(file.read(_COLUMNS)) == file.metadata.num_rows > 0
    except (OSError, ValueError, pa.ArrowException):
        return False


@cache
def _fingerprint(model: str) -> str:
    """Differs between models, and between atlases, since it takes in some of their scores."""
    setup, proteome = set_up(model=model, jobs=1), human_proteome()
    proteins = [proteome[index] for index in range(0, len(proteome), len(proteome) // 20)]
    probes = [Variants.all_of(protein)[19:23] for protein in proteins]
    scores = [setup.score(probe, explain=False).score.round(9).tolist() for probe in probes]
    described = json.dumps([setup.predictor.model.card.as_json(), scores], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def _claim(folder: Path, manifest: Mapping[str, object]) -> None:
    text, path = json.dumps(manifest), folder / MANIFEST
    if path.exists():
        if path.read_bytes() != text.encode():
            raise UnusableFileError(
                folder, "holds a scan by another model or version of deogen; give -o a new folder."
            )
    elif any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise UnusableFileError(folder, "holds other files; give -o a new or empty folder.")
    else:
        with written_whole(path) as scratch:
            scratch.write_text(text, "utf-8")


def _scan_part(name: str, indexes: list[int], model: str, fingerprint: str) -> tuple[str, bytes]:
    setup, proteome = set_up(model=model, jobs=1), human_proteome()
    if _fingerprint(model) != fingerprint:
        raise UsageError(
            "A worker has another model or version of deogen; install the same on all."
        )
    tables = []
    for index in indexes:
        columns = scan_columns(setup, proteome[index])
        columns["score"] = columns["score"].cast(pa.float32())
        tables.append(pa.table({name: columns[name] for name in _COLUMNS}))
    file = io.BytesIO()
    write_table(
        pa.concat_tables(tables),
        file,
        compression="zstd",
        write_page_checksum=True,
        use_dictionary=[name for name in _COLUMNS if name not in _ENCODINGS],
        column_encoding=_ENCODINGS,
        write_statistics=["accession", "gene", "position", "score"],
    )
    return name, file.getvalue()
