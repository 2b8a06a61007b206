"""Predictors and scans against clinical labels, after Livesey and Marsh (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.benchmark.comparison import SEEN, Case, Comparison, Problem
from deogen.benchmark.measures import Separation
from deogen.benchmark.result import Result
from deogen.benchmark.scorers import SCAN, Method, Panel, Scorer
from deogen.sources.assay import Assay
from deogen.sources.label_rows import left_out
from deogen.sources.labels import labels_of_tables, read_labels
from deogen.stats import auc, gene_aucs
from deogen.variants.proteome import human_proteome
from deogen.variants.readers.tables import read_table
from deogen.variants.substitution import Variants

POOLED = "all genes"
GENE_ONLY = "The gene's other labels"


@dataclass(frozen=True)
class ClinicalSet:
    """Pathogenic variants, and the variants that they are set `against`: benign or gnomad."""

    against: str
    variants: Variants
    pathogenic: NDArray[np.bool_]
    notes: list[str] = field(default_factory=list)


def read_clinical(
    labels: Sequence[Path],
    gnomad: Sequence[Path] = (),
    *,
    min_stars: int = 0,
    positive: str | None = None,
    exclude: Sequence[Path] = (),
) -> list[ClinicalSet]:
    r"""Pathogenic against benign labels and, given gnomAD browser exports, against their variants.

    A variant that any label calls pathogenic, with however few stars, is taken out of gnomAD's.

    Parameters
    ----------
    labels : ClinVar's files, Humsavar, or tables with a protein, a change and a label
    gnomad : exports of the gnomAD browser
    min_stars : the review stars that a ClinVar label needs
    positive : the harmful label, if it is not obvious
    exclude : files of variants to leave out

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "labels.csv")
    ...     _ = path.write_text("gene,variant,label\nTP53,R175H,pathogenic\nTP53,P72R,benign")
    ...     (labelled,) = read_clinical([path])
    >>> labelled.against, len(labelled.variants), int(labelled.pathogenic.sum())
    ('benign', 2, 1)
    """
    known = read_labels(labels, positive=positive, exclude=exclude, min_stars=min_stars)
    sets = [ClinicalSet("benign", known.variants, known.pathogenic, _paragraphs(known.report()))]
    if gnomad:
        tables = [(path, read_table(path).assign(label="benign")) for path in map(Path, gnomad)]
        population = labels_of_tables(tables, exclude=exclude)
        overlap = np.isin(population.variants.key, known.called_pathogenic)
        in_genes = np.isin(known.variants.protein, population.variants.protein)
        parts = known.variants[known.pathogenic & in_genes], population.variants[~overlap]
        variants = Variants.joined(parts)
        notes = [
            f"Of the {file.counts['rows']:,} rows of {file.name}, left out: {causes}."
            for file in population.files
            if (causes := left_out(file.counts))
        ]
        notes.append(
            f"The gnomAD exports have {len(population):,} distinct missense variants; "
            f"{overlap.sum():,} are also pathogenic and are taken out."
        )
        pathogenic = np.arange(len(variants)) < len(parts[0])
        sets.append(ClinicalSet("gnomad", variants, pathogenic, notes))
    return sets


def _paragraphs(lines: list[str]) -> list[str]:
    paragraphs: list[str] = []
    for line in lines:
        if line.startswith(" "):
            paragraphs[-1] = f"{paragraphs[-1].rstrip('.')}; {' '.join(line.split())}"
        else:
            paragraphs.append(line)
    return paragraphs


def list_clinical_variants(sets: Sequence[ClinicalSet]) -> pd.DataFrame:
    """Without their labels, and in an order that does not tell them."""
    tables = [pd.DataFrame(s.variants.names(), s.variants.key, dtype=str) for s in sets]
    return pd.concat(tables).sort_index().drop_duplicates(ignore_index=True)


def benchmark_clinical(
    sets: Sequence[ClinicalSet],
    scorers: Sequence[Scorer],
    *,
    scans: Sequence[Assay] = (),
    min_share: float = 0.5,
    bootstraps: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> Result:
    """ROC and precision-recall AUCs gene by gene, and for benign labels pooled too.

    The pooled set also gets the gene-balanced AUC. Intervals and P-values resample whole genes,
    or variants where there are fewer than ten genes.

    Parameters
    ----------
    sets : from `read_clinical`
    scorers : the predictors, such as `ModelScores`, `TableScores` and `Matrices`
    scans : each is compared with the predictors on the variants that it measured
    min_share : the share of a set's variants that a predictor must score to be compared on it

    Examples
    --------
    With made-up labels that call every change to proline pathogenic:

    >>> from deogen import Matrices
    >>> variants = Variants.all_of(human_proteome()["P63165"])
    >>> prolines = np.char.endswith(variants.names()["variant"], "P")
    >>> result = benchmark_clinical([ClinicalSet("benign", variants, prolines)], [Matrices()])
    >>> result.tables["ranking"].predictor[0]
    'BLOSUM62'
    """
    panel = Panel(scorers)
    comparison = Comparison(Separation(), min_share, bootstraps, seed, jobs)
    for labelled in sets:
        variants = labelled.variants
        whole = Case(
            POOLED,
            POOLED,
            labelled.against,
            labelled.pathogenic,
            panel.on_variants(variants),
            np.zeros(len(panel.methods), bool),
            variants,
        )
        seen = panel.saw(variants.protein)
        if labelled.against == "benign":
            _add_pooled(comparison, whole, seen, panel.methods)
        genes = _by_gene(whole, seen)
        comparison.add("by_gene", list(genes.values()), panel.methods)
        _add_scans(comparison, labelled.against, genes, scans, panel.methods)

    tables = comparison.tables()
    knowledge = [
        (analysis, *row)
        for analysis in ("pooled_all", "pooled", f"pooled{SEEN}")
        for case in comparison.shared.get(analysis, ())
        for row in _knowledge(case, panel.methods)
    ]
    columns = ["analysis", "predictor", "roc_auc", "gene_mean_auc", "within_gene_auc", "genes"]
    tables |= {
        "predictors": panel.table(),
        "gene_knowledge": pd.DataFrame(knowledge, columns=columns),
    }
    notes = [note for labelled in sets for note in labelled.notes] + panel.notes()
    settings = {"min_share": min_share, "bootstraps": bootstraps, "seed": seed}
    return Result("clinical", tables, comparison.shared, notes, settings)


def _add_pooled(
    comparison: Comparison, whole: Case, seen: NDArray[np.bool_], methods: Sequence[Method]
) -> None:
    """A pooled AUC needs the same genes for all, so a gene that one has seen is apart for all.

    The predictors that have seen none are also pooled over every gene.
    """
    seen = seen & np.isfinite(whole.scores)
    whole, apart = replace(whole, pooled=True), np.any(seen, axis=1)
    trained = np.any(seen, axis=0)
    if apart.any() and np.isfinite(whole.scores[:, ~trained]).any(axis=0).sum() > 1:
        case = replace(whole, scores=np.where(trained, np.nan, whole.scores))
        comparison.add_as_given("pooled_all", [case], methods)
    if apart.all():
        cause = "a predictor was trained on the cluster of every gene, so they are pooled apart"
        comparison.problems.append(Problem("pooled", whole.group, whole.name, "", cause))
    else:
        comparison.add_as_given("pooled", [whole[~apart]], methods)
    if apart.any():
        case = replace(whole[apart], seen=trained)
        comparison.add_as_given(f"pooled{SEEN}", [case], methods)


def _by_gene(whole: Case, seen: NDArray[np.bool_]) -> dict[int, Case]:
    assert whole.variants is not None
    proteome, genes = human_proteome(), {}
    rows_of = pd.Series(whole.variants.protein).groupby(whole.variants.protein).indices
    symbols = pd.Series({index: proteome.genes[index] for index in rows_of})
    # Some genes have several reviewed proteins, and some proteins have no gene.
    plain = (symbols != "") & ~symbols.duplicated(keep=False)
    for index, rows in rows_of.items():
        name = symbols[index] if plain[index] else f"{symbols[index]} {proteome.accessions[index]}"
        genes[index] = replace(
            whole[rows], name=name.strip(), protein=name.strip(), seen=seen[rows[0]]
        )
    return genes


def _add_scans(
    comparison: Comparison,
    group: str,
    genes: dict[int, Case],
    scans: Sequence[Assay],
    methods: Sequence[Method],
) -> None:
    cases = []
    for scan in scans:
        if scan.protein and scan.protein.index in genes and not scan.problem:
            cases.append(_with_scan(genes[scan.protein.index], scan))
        else:
            absent = f"its gene has no variant in the {group} set"
            lack = absent if scan.protein else "not of a human protein"
            problem = Problem("with_scans", group, scan.name, "", scan.problem or lack)
            comparison.problems.append(problem)
    comparison.add("with_scans", cases, [*methods, SCAN])


def _with_scan(gene: Case, scan: Assay) -> Case:
    assert gene.variants is not None
    damage = pd.Series(-scan.measured[scan.mapped], scan.variants.key).reindex(gene.variants.key)
    scores, seen = np.column_stack([gene.scores, damage]), np.append(gene.seen, False)
    return replace(gene, name=scan.name, scores=scores, seen=seen)[damage.notna().to_numpy()]


def _knowledge(case: Case, methods: Sequence[Method]) -> list[tuple]:
    """How much of each pooled AUC is left if every variant gets its gene's mean score."""
    assert case.variants is not None
    gene, truth = np.unique(case.variants.protein, return_inverse=True)[1], case.truth
    sizes, rows = np.bincount(gene), []
    for method, scores in zip(methods, case.scores.T, strict=True):
        if np.isfinite(scores).all():
            pooled, within = auc(scores, truth), gene_aucs(scores, truth, gene)[1]
            # Rounded, so that equal means tie whatever the order of their sums.
            by_gene = auc((np.bincount(gene, scores) / sizes).astype(np.float32)[gene], truth)
            mean_within = within.mean() if len(within) else None
            rows.append((method.name, pooled, by_gene, mean_within, len(within)))
    # Grimm et al. 2015 (Hum Mutat 36:513): each variant gets the vote of the others in its gene.
    votes = (np.bincount(gene, truth)[gene] - truth + truth.mean()) / sizes[gene]
    rows.sort(key=lambda row: -(row[1] or 0))
    return [*rows, (GENE_ONLY, auc(votes, truth), None, None, 0)]
