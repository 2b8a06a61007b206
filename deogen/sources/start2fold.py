"""Start2Fold (Pancsa et al. 2016): one table from a list of experiments and their XML entries."""

from collections.abc import Callable
from xml.etree import ElementTree


def assemble(listing: str, read: Callable[[str], bytes]) -> str:
    """Each listed protein's sequence and its early-folding residues, as one 0 or 1 each."""
    lines = ["start2fold_id\tpdb_id\tuniprot_id\tsequence\tearly_folding\n"]
    for line in listing.split():
        entry, pdb_id, experiments, _, accession, *_ = line.split(";")
        try:
            document = ElementTree.fromstring(read(f"xml/{entry}.xml"))
        except ElementTree.ParseError as error:
            raise ValueError(f"{entry} is not XML") from error
        wanted = experiments.strip("[]").split(",")
        found = [node for node in document.iter("experiment") if node.get("id") in wanted]
        if len(found) != len(wanted):
            raise ValueError(f"{entry} lacks an experiment")
        sequence = found[0].findtext("sequence", "").strip()
        early = {
            (int(residue.get("index", "")), residue.get("code"))
            for experiment in found
            for residue in experiment.iter("residue")
        }
        if not early <= set(enumerate(sequence, 1)):
            raise ValueError(f"{entry} marks a residue that its sequence lacks")
        flags = "".join("01"[residue in early] for residue in enumerate(sequence, 1))
        lines.append(f"{entry}\t{pdb_id}\t{accession}\t{sequence}\t{flags}\n")
    return "".join(lines)
