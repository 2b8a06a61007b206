from deogen.variants.identifiers import protein_named
from tests.structures import chain, text


def helix(gene, format="pdb"):
    return text(chain(protein_named(gene).sequence), cif=format == "cif")
