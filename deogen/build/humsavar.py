"""Makes the shipped Humsavar: `python -m deogen.build.humsavar humsavar.tsv.xz humsavar.npz`."""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from deogen.io.archives import save_archive
from deogen.variants.humsavar import CATEGORIES, FORMAT_VERSION, UNCERTAIN
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER
from deogen.variants.substitution import Substitution, Variants


def build_humsavar(table: Path, output: Path) -> None:
    """Keep the rows that fit the proteome. A variant whose rows disagree counts as uncertain."""
    rows, proteome = pd.read_csv(table, sep="\t", keep_default_na=False), human_proteome()
    letters = {THREE_LETTER[letter]: letter for letter in AMINO_ACIDS}
    pairs = {}
    for row, accession, change in zip(rows.index, rows.accession, rows.change, strict=True):
        before, position, after = letters.get(change[2:5]), int(change[5:-3]), change[-3:]
        protein = proteome[accession] if accession in proteome.index_of else None
        if protein and after in letters and protein.sequence[position - 1 : position] == before:
            pairs[row] = protein.index, Substitution(before, position, letters[after])
    rows = rows.loc[list(pairs)].assign(key=Variants.of(pairs.values()).key)
    rows["rs_number"] = rows.dbSNP.str.extract(r"rs(\d+)")[0].fillna("0").astype(np.uint32)
    merged = rows.groupby("key").agg(
        category=("category", lambda each: each.iloc[0] if len(set(each)) == 1 else UNCERTAIN),
        diseases=("diseases", lambda each: "; ".join(dict.fromkeys(filter(None, each)))),
        rs_number=("rs_number", "max"),
    )
    disease_list, lists = merged.diseases.factorize()
    arrays = {
        "key_steps": np.diff(merged.index, prepend=0).astype(np.uint32),
        "category": merged.category.map(CATEGORIES.index).to_numpy(np.uint8),
        "rs_number": merged.rs_number.to_numpy(np.uint32),
        "disease_list": disease_list.astype(np.uint16),
        "disease_lists": np.frombuffer("\n".join(lists).encode(), np.uint8),
    }
    save_archive(output, FORMAT_VERSION, arrays)
    print(f"{len(merged):,} variants from {len(rows):,} rows that fit the proteome")


if __name__ == "__main__":
    typer.run(build_humsavar)
