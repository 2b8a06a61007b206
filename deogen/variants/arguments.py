"""Variants as they are typed on a command line."""

from collections.abc import Sequence
from os.path import isfile

from deogen.errors import UsageError
from deogen.variants.errors import quoted
from deogen.variants.identifiers import names_protein
from deogen.variants.notation import holds_protein_change, is_nucleotide_level, parse_variant


def variants_in(words: Sequence[str], *, implied: bool = False) -> list[str | tuple[str, str]]:
    """Pair each change with the protein before it; a whole variant may stand anywhere.

    >>> variants_in(["TP53", "R175H", "R248Q", "BRCA1:C61G"])
    [('TP53', 'R175H'), ('TP53', 'R248Q'), 'BRCA1:C61G']
    """
    variants: list[str | tuple[str, str]] = []
    protein, unused = "", ""
    for number, word in enumerate(words):
        mention = parse_variant(word, implied=implied or bool(protein))
        opens = number == 0 and not implied and len(words) > 1
        if mention.protein or mention.transcript:
            variants.append(word)
            protein = mention.transcript or mention.protein
        elif is_nucleotide_level(word) and not protein:
            variants.append(word)
        elif (opens and names_protein(word)) or (
            (opens or names_protein(word)) and not holds_protein_change(word)
        ):
            if unused:
                break
            protein = unused = word
        elif len(words) == 1 and isfile(word):  # noqa: PTH113, which raises on long names
            raise UsageError(f"{quoted(word)} is a file; give it with --input.")
        else:
            variants.append((protein, word) if protein else word)
            unused = ""
    if unused:
        raise UsageError(f"Give a change after {quoted(unused)}, as in `P36897 N45S`.")
    return variants
