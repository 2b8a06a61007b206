"""Compute the map between the genome, transcripts and canonical proteins.

    python -m deogen.build.genome ../shared/data features/genome

GRCh38.npz, GRCh37.npz  the blocks of `GenomeMap`, and its untranslated spans
transcripts.npz         what each edition of each transcript encodes, and MANE's genes
residues.npz            the exon junctions in each protein, and the residues that the genome lacks
older_alleles.npz       where GRCh37 may have another residue; `older_alleles` writes it

Only exons within the RefSeq and GENCODE tables are written. MANE's own exon table and the
proteins of Ensembl 86 serve to choose among them and to compute maps of positions.
"""
