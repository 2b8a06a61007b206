"""Sources whose URL only lists further files. A function gets the list, and a reader."""

import json
import re
from collections.abc import Callable
from xml.etree import ElementTree

# The answer also lists isoforms (AF-P04637-2-F1) and complexes (AF-0000000066503175).
_CANONICAL_MODEL = re.compile(r".*/AF-[A-Z0-9]+-F1-model_v\d+\.cif")


def alphafold_model(listing: str, read: Callable[[str], bytes]) -> str:
    """The mmCIF file of the canonical sequence."""
    entries = json.loads(listing)
    for entry in entries if isinstance(entries, list) else ():
        match entry:
            case {"cifUrl": str(url)} if _CANONICAL_MODEL.fullmatch(url):
                return read(url).decode()
    raise ValueError("none is a model of the canonical sequence")


def start2fold(listing: str, read: Callable[[str], bytes]) -> str:
    """Each sequence and its early-folding residues, as one 0 or 1 each (Pancsa et al. 2016)."""
    if not listing.strip():
        raise ValueError("the list is empty")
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
