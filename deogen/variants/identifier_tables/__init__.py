"""Compute the shipped tables of gene names and transcripts.

    python -m deogen.variants.identifier_tables ../shared/data features/identifiers

genes.tsv.xz        name, then its proteins: the main product first, or `?` if there is no telling
transcripts.tsv.xz  ids, protein, `Scope`, and length and identical stretches (`=` if canonical)
mane.tsv            the proteins whose MANE Select transcript is another isoform
"""
