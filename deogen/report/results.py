"""The table of many variants' results, and its report with explanations stored behind it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
from markupsafe import Markup
from tqdm import tqdm

from deogen.drawing import score_text
from deogen.errors import DeogenError
from deogen.model.calibration import EVIDENCE_NAMES
from deogen.prediction.batch import Tally, predict_source
from deogen.prediction.result import Prediction, predictions_of
from deogen.prediction.setup import Setup
from deogen.report.landscape import landscape_of
from deogen.report.pages import document, packed, render
from deogen.report.trust import withheld_in
from deogen.report.variant import heading_html, landscape_html, variant_html
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.readers.records import MISSING, Record, Source

MOST_VARIANTS = 100_000
MOST_BYTES = 50_000_000  # of a request to the server, after decompression
# A workbook stores a repeated cell once, and a VCF's record can give several rows.
_MOST_CHARACTERS = 4 * MOST_BYTES

# Figures are most of a saved report's bytes, so only its highest scores get them.
ILLUSTRATED_ROWS = 100
MAPPED_RESIDUES = 8_000
_BLOCK_ROWS = 500

_SHOWN_COLUMNS = 4  # of the user's own, at first, beside those of samples
_SAMPLE_COLUMN = re.compile(
    r"(tumor.?)?(sample|patient|proband|individual|ind|case|subject).?(id|name|barcode)?", re.I
)
_TECHNICAL_COLUMNS = {"ALLELE_NUM", "QUAL", "SYMBOL"}

Row = dict[str, Any]  # a result under the keys of JSON output


class TooLargeError(DeogenError):
    def __init__(self, limit: str) -> None:
        super().__init__(
            f"The input is over the limit of {limit}; split it, or use `deogen predict --input`."
        )
        self.limit = limit


def too_many_variants() -> TooLargeError:
    return TooLargeError(f"{MOST_VARIANTS:,} variants")


def too_many_bytes() -> TooLargeError:
    return TooLargeError(f"{MOST_BYTES // 10**6} MB after decompression")


def records_within_limit(source: Source) -> list[Record]:
    """Read all the records now, so that too many are refused before any is scored."""
    records, characters = [], 0
    for record in source.records:
        records.append(record)
        characters += len(record.text) + sum(map(len, record.cells))
        if len(records) > MOST_VARIANTS:
            raise too_many_variants()
        if characters > _MOST_CHARACTERS:
            raise TooLargeError(f"{_MOST_CHARACTERS:,} characters in all its rows")
    return records


@dataclass(frozen=True)
class ScoredFile:
    """Each list is in the input's order."""

    setup: Setup
    records: list[Record]
    own: dict[str, list[str]]  # the user's columns
    samples: list[str]  # those of them that hold genotypes
    rows: list[Row]
    urgency: list[int]  # falls as in `deogen predict --sort score`
    tally: Tally


def scored_file(setup: Setup, source: Source) -> ScoredFile:
    records, tally = records_within_limit(source), Tally()
    # A number rides in front of each record's cells, to undo the sorting by.
    numbered = (one._replace(cells=[str(at), *one.cells]) for at, one in enumerate(records))
    ridden = source._replace(columns=["", *source.columns], records=numbered)
    table = pa.concat_tables(predict_source(setup, ridden, explain=False, sort=True, tally=tally))
    places = table.column(0).cast(pa.int64()).to_numpy().argsort()
    table, width = table.take(places), len(ridden.columns)
    own = {
        name: table.column(at).fill_null("").to_pylist()
        for at, name in enumerate(source.columns, 1)
    }
    rows = table.select(range(width, table.num_columns)).to_pylist()
    return ScoredFile(setup, records, own, list(source.samples), rows, (-places).tolist(), tally)


def as_in_row(prediction: Prediction, row: Row) -> Prediction:
    """A file can add to a variant's note and withhold its evidence, but it can award none."""
    given = {key: row[key] for key in ("note", "transcript", "coding_change") if row.get(key)}
    if prediction.evidence and (why := withheld_in(row.get("note"))):
        given |= {"evidence": EVIDENCE_NAMES[0], "evidence_points": 0, "withheld": why}
    return replace(prediction, **given)


class Column(NamedTuple):
    """One of the user's own."""

    key: str
    name: str
    shown: bool
    of_samples: bool


def table_html(
    title: str, file: ScoredFile, downloads: tuple[str, ...], worded: Callable[[str], str] = str
) -> Markup:
    """`downloads` are the formats on offer, and `worded` may adapt each message to the page."""
    rows, columns = file.rows, _own_columns(file)
    worded = cache(worded)
    texts = ("input", "accession", "variant", "transcript", "coding_change")
    data: dict[str, list] = {
        **{key: [row[key] or "" for row in rows] for key in texts},
        **{
            key: [_score(row[key]) for row in rows] for key in ("score", "evidence_score", "effect")
        },
        **{column.key: file.own[column.name] for column in columns},
        "line": [record.line or number for number, record in enumerate(file.records, 1)],
        "gene": [row["gene"] or row["accession"] or "" for row in rows],
        "genes": list(map(_gene_names, file.records, rows)),
        "samples": _samples(file),
        "outcome": [row["prediction"] or row["status"] for row in rows],
        "evidence": [
            "withheld" if withheld_in(row["note"]) else row["evidence"] or "" for row in rows
        ],
        "points": [f"{row['evidence_points']:+}" if row["evidence_points"] else "" for row in rows],
        "known": [(row["known"] or "").partition(": ")[0] for row in rows],
        "diseases": [(row["known"] or "").partition(": ")[2] for row in rows],
        "trained": ["yes" if row["in_training"] else "" for row in rows],
        "remark": [worded(" ".join(filter(None, [row["reason"], row["note"]]))) for row in rows],
        "urgency": file.urgency,
        "strength": [row["evidence_points"] or 0 for row in rows],
    }
    outcomes = Counter(data["outcome"])
    scored = outcomes.keys() & {"deleterious", "benign"}
    reasons = (
        Counter(row["reason"] for row in rows if row["status"] == outcomes.most_common(1)[0][0])
        if not scored
        else Counter()
    )
    return render(
        "results.html",
        title=title,
        model=file.setup.predictor.model,
        total=len(rows),
        data=packed(data),
        filled={key for key, values in data.items() if any(values)},
        columns=columns,
        outcomes=outcomes,
        evidence=Counter(level.partition("_")[0] for level in data["evidence"]),
        levels=dict.fromkeys(
            EVIDENCE_NAMES[points] for points in sorted(EVIDENCE_NAMES, reverse=True)
        ),
        genes=sorted(set(data["gene"]) - {""}),
        samples=file.samples or sorted({name for names in data["samples"] for name in names}),
        failure=worded(reasons.most_common(1)[0][0]) if reasons else "",
        remarks=list(map(worded, file.tally.remarks)),
        downloads=downloads,
    )


def _score(value: float | None) -> str:
    return "" if value is None else score_text(value)


def _gene_names(record: Record, row: Row) -> list[str]:
    """What the gene may be filtered by: today's symbol, the accession, and the file's own name."""
    names = {row["gene"], row["accession"], *(mention.protein for mention in record.mentions)}
    return sorted(name.upper() for name in names if name and len(name) < 25)


def _samples(file: ScoredFile) -> list[list[str]]:
    """For each row, the samples that carry its allele."""
    if not file.samples:
        named = [values for name, values in file.own.items() if _SAMPLE_COLUMN.fullmatch(name)]
        return [[name] if name else [] for name in named[0]] if named else [[]] * len(file.rows)
    alleles = file.own.get("ALLELE_NUM") or ["1"] * len(file.rows)
    called = cache(lambda genotype: re.split("[/|]", genotype))
    return [
        [name for name in file.samples if allele in called(file.own[name][at])]
        for at, allele in enumerate(alleles)
    ]


def _own_columns(file: ScoredFile) -> list[Column]:
    """At first the page shows the samples, and a few columns that say more than the input does."""
    inputs = [f"{row['input']} {row['gene']}" for row in file.rows]

    def tells(name: str) -> bool:
        pairs = zip(file.own[name], inputs, strict=True)
        return name not in _TECHNICAL_COLUMNS and any(
            value not in MISSING and value not in text for value, text in pairs
        )

    samples = file.samples or [name for name in file.own if _SAMPLE_COLUMN.fullmatch(name)]
    others = islice(
        filter(tells, (name for name in file.own if name not in samples)), _SHOWN_COLUMNS
    )
    shown = {*samples[: 2 * _SHOWN_COLUMNS], *others}
    return [
        Column(f"own{at}", name, name in shown, name in samples) for at, name in enumerate(file.own)
    ]


def results_document(title: str, file: ScoredFile) -> str:
    stored = render("stored.html", blocks=_blocks(file))
    return document(
        title, file.setup.predictor.model.label, table_html(title, file, ("csv",)), stored
    )


def _blocks(file: ScoredFile) -> Iterator[tuple[list[int], str]]:
    """The explanations, packed a few hundred at a time, with the numbers of their rows."""
    predictor, rows = file.setup.predictor, dict(enumerate(file.rows, 1))
    scored = [number for number, row in rows.items() if row["score"] is not None]
    illustrated = sorted(scored, key=lambda number: -rows[number]["score"])[:ILLUSTRATED_ROWS]
    plain = sorted(set(scored) - set(illustrated))
    blocks = [
        illustrated,
        *(plain[at : at + _BLOCK_ROWS] for at in range(0, len(plain), _BLOCK_ROWS)),
    ]
    landscape, mapped = cache(partial(landscape_of, predictor)), set[Protein]()

    def page(prediction: Prediction, figures: bool) -> Markup:
        protein, change = prediction.protein, prediction.substitution
        if figures and sum(map(len, mapped | {protein})) <= MAPPED_RESIDUES:
            mapped.add(protein)
            whole = landscape_html(landscape(protein), change, switch=False)
        else:
            whole = render("unmapped.html", prediction=prediction)
        return (
            heading_html(protein, prediction)
            + variant_html(predictor.model, prediction, figures=figures)
            + whole
        )

    with tqdm(total=len(scored), desc="Explaining", unit=" variants", delay=2, disable=None) as bar:
        for block in filter(None, blocks):
            changes = [
                (_protein(file.setup, rows[at]), parse_change(rows[at]["variant"])) for at in block
            ]
            pages = {
                number: page(as_in_row(prediction, rows[number]), block is illustrated)
                for number, prediction in zip(
                    block, predictions_of(predictor, changes), strict=True
                )
            }
            bar.update(len(block))
            yield block, _packed_pages(pages)


def _protein(setup: Setup, row: Row) -> Protein:
    own = setup.resolver.protein
    return own if own and own.accession == row["accession"] else human_proteome()[row["accession"]]


def _packed_pages(pages: dict[int, Markup]) -> str:
    """Pages share most of their tags, too far apart for gzip to see, so each is stored once."""
    tags: dict[str, int] = {}
    indexed = {
        number: [tags.setdefault(tag, len(tags)) for tag in str(page).split("<")]
        for number, page in pages.items()
    }
    return packed({"tags": list(tags), "pages": indexed})
