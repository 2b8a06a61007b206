"""Proteins, variants and labels, drawn at random."""

from pathlib import Path

import numpy as np

from deogen.prediction.predictor import load_predictor
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import CODE_OF_BYTE, UNKNOWN
from deogen.variants.substitution import Variants

LABELS_IN_A_PROTEIN = 6  # as in Humsavar


def proteins_near(random: np.random.Generator, length: int, count: int = 1) -> list[Protein]:
    """Some of the proteins whose length is nearest to this."""
    nearest = np.argsort(abs(human_proteome().lengths - length), kind="stable")[: 5 * count]
    return [human_proteome()[index] for index in random.choice(nearest, count, replace=False)]


def variants_in(random: np.random.Generator, proteins: np.ndarray) -> Variants:
    """A missense change in each of these proteins, past its first residue."""
    proteome = human_proteome()
    position, wild_type = np.empty(len(proteins), np.int32), np.full(len(proteins), UNKNOWN)
    while (odd := wild_type >= UNKNOWN).any():
        position[odd] = random.integers(2, proteome.lengths[proteins[odd]] + 1)
        wild_type = CODE_OF_BYTE[proteome.residues[proteome.offsets[proteins] + position - 1]]
    mutant = (wild_type + random.integers(1, UNKNOWN, len(proteins))) % UNKNOWN
    return Variants(proteins.astype(np.int32), position, mutant.astype(np.uint8))


def spread_variants(random: np.random.Generator, count: int) -> Variants:
    return variants_in(random, random.integers(len(human_proteome()), size=count))


def every_variant(proteins: list[Protein]) -> Variants:
    return Variants.joined(map(Variants.all_of, proteins))


def written(variants: Variants, between: str = ":") -> list[str]:
    """As in P36897:N45S."""
    names = variants.names()
    return list(map(between.join, zip(names["accession"], names["variant"], strict=True)))


def write_list(path: Path, variants: Variants) -> Path:
    path.write_text("\n".join([*written(variants, " "), ""]))
    return path


def write_labels(path: Path, random: np.random.Generator, count: int) -> Path:
    """Each is pathogenic with the chance that the shipped model gives, so trees grow as usual."""
    proteins = random.integers(len(human_proteome()), size=count // LABELS_IN_A_PROTEIN)
    variants = variants_in(random, random.choice(proteins, count))
    pathogenic = random.random(count) < load_predictor().score(variants).score
    labels = np.where(pathogenic, "pathogenic", "benign")
    lines = map("{},{}\n".format, written(variants, ","), labels)
    path.write_text("".join(["protein,change,label\n", *lines]))
    return path
