"""Numberings other than UniProt's: MANE Select's, and older ones that papers still use."""

from collections import defaultdict
from functools import cache

from deogen.variants.humsavar import PATHOGENIC, humsavar
from deogen.variants.pairwise import carry_over, reverse
from deogen.variants.proteome import Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution, Variants
from deogen.variants.transcripts import Mane, mane_transcripts, numbered_like_mane

MATURE, NO_METHIONINE = "counts from the mature protein", "leaves out the first methionine"
HELIX, OLD_SEQUENCE = "counts from the triple helix", "follows an older sequence"

# What to add to a position in each older numbering.
_OFFSETS = {
    MATURE: """
        ACADM 25  ACADS 24  ACADVL 40  ALB 24  ALDH2 17  ALPL 17  APOA1 24  APOB 27  APOE 18
        B2M 20  BCHE 28  BCKDHA 45  C3 22  CETP 17  CHRNA1 20  CHRNE 20  CST3 26  DLD 35  F2 43
        F5 28  F7 60  F8 19  F9 46  F10 40  F11 18  F12 19  FGA 19  FGB 30  FGG 26  GABRG2 39
        GBA1 39  GH1 26  GHR 18  GLRA1 28  GP1BA 16  GSN 27  INSR 27  ITGA2B 31  ITGB3 26  LCAT 24
        LDLR 21  LIPC 22  LPL 27  LYZ 18  PLG 19  PROC 42  PROS1 41  SERPINA1 24  SERPINC1 32
        SERPING1 22  SOD2 24  TTR 20
    """,
    NO_METHIONINE: "ADH1B 1  ALDOB 1  F13A1 1  SOD1 1  TPI1 1",
    HELIX: "COL1A1 178  COL1A2 90  COL2A1 200  COL3A1 167",
    OLD_SEQUENCE: "CYP21A2 1  GALC 16  MUTYH 11  SMPD1 2",
    "counts along NM_001128425": "MUTYH -3",
}
_FAMILIES_WITHOUT_METHIONINE = ("Histone H", "Hemoglobin subunit")


def older_numberings(protein: Protein) -> list[tuple[str, int]]:
    """How each counts, and what to add to its positions."""
    if protein.name.startswith(_FAMILIES_WITHOUT_METHIONINE):
        return [(NO_METHIONINE, 1)]
    return _numberings_by_gene().get(protein.gene, [])


@cache
def _numberings_by_gene() -> dict[str, list[tuple[str, int]]]:
    numberings = defaultdict(list)
    for how, table in _OFFSETS.items():
        words = table.split()
        for gene, offset in zip(words[::2], words[1::2], strict=True):
            numberings[gene].append((how, int(offset)))
    return numberings


def differing_mane(protein: Protein) -> Mane | None:
    """The MANE Select transcript, if it is another isoform."""
    if numbered_like_mane()[protein.index]:
        return None
    return next((mane for mane in mane_transcripts(protein) if mane.is_select), None)


def _on_mane(mane: Mane, change: Substitution) -> Substitution | None:
    position = carry_over(change.position, reverse(mane.edition.stretches))
    return change._replace(position=position) if position else None


def mane_name(protein: Protein, change: Substitution) -> str:
    """As in `NM_000546.6:p.Arg175His`; empty if no MANE transcript is known to have the residue."""
    for mane in mane_transcripts(protein):
        if there := _on_mane(mane, change):
            wild_type, mutant = THREE_LETTER[there.wild_type], THREE_LETTER[there.mutant]
            return f"{mane.name}:p.{wild_type}{there.position}{mutant}"
    return ""


def numbering_note(protein: Protein) -> str:
    if not (mane := differing_mane(protein)):
        return ""
    return f"Positions count on UniProt's sequence; MANE Select {mane.name} is another isoform."


def mane_note(protein: Protein, change: Substitution) -> str:
    if not (mane := differing_mane(protein)):
        return ""
    if not (there := _on_mane(mane, change)):
        return numbering_note(protein)
    return f"On MANE Select {mane.name}, another isoform, this is {there}." * (there != change)


def _fits(protein: Protein, change: Substitution, position: int | None) -> Substitution | None:
    if position and position > 0 and protein.sequence[position - 1 : position] == change.wild_type:
        return change._replace(position=position)
    return None


def _other_readings(protein: Protein, change: Substitution) -> list[tuple[str, Substitution]]:
    """What the change is in each other numbering where its residue fits."""
    readings = [(how, change.position + offset) for how, offset in older_numberings(protein)]
    if mane := differing_mane(protein):
        position = carry_over(change.position, mane.edition.stretches)
        readings.append((f"counts along MANE Select {mane.name}", position or 0))
    fitting = ((how, _fits(protein, change, position)) for how, position in readings)
    return [(how, other) for how, other in fitting if other and other != change]


def numbering_hint(protein: Protein, change: Substitution) -> str:
    """What a change that does not fit would be, in a numbering where it does."""
    readings = _other_readings(protein, change)
    # Where another numbering is known, that is the likelier cause, and a neighbour fits by chance.
    is_plain = not (older_numberings(protein) or differing_mane(protein))
    if is_plain and (shifted := _fits(protein, change, change.position + 1)):
        readings = [(NO_METHIONINE, shifted)]
    return ", and ".join(f"if it {how}, it is {other}" for how, other in readings)


def may_mean_pathogenic(protein: Protein, change: Substitution) -> bool:
    """Whether in another numbering the name is that of a variant that UniProt calls pathogenic."""
    return any_pathogenic(protein, [other for _, other in _other_readings(protein, change)])


def any_pathogenic(protein: Protein, changes: list[Substitution]) -> bool:
    rows = humsavar().rows_of(Variants.of((protein.index, change) for change in changes))
    return bool(humsavar().is_classed(rows, PATHOGENIC).any())


def ambiguity_note(protein: Protein, change: Substitution) -> str:
    """Where the residue fits both in UniProt's numbering and in another that is in use."""
    if not (older_numberings(protein) or differing_mane(protein)):
        return ""
    return " ".join(
        f"{change} fits two ways, and was scored in UniProt's numbering: if it is in the "
        f"{'' if 'MANE' in how else 'older '}numbering that {how}, the variant is {other}, and "
        "this is not its score."
        for how, other in _other_readings(protein, change)
    )
