"""Predictions from the user's own alignment, structure or sequence."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.errors import UnusableFileError, UsageError, needs_extra
from deogen.features.atlas import Atlas
from deogen.features.coordinates import Structure, read_structure
from deogen.features.domains import search_domains
from deogen.features.homologs import alignment_tracks
from deogen.features.language import language_tracks
from deogen.features.large_language import departures, reads_layer
from deogen.features.structure import (
    STRUCTURE,
    Contacts,
    shipped_structure,
    stored_tracks,
    structure_tracks,
)
from deogen.features.tracks import ProteinTracks, Tracks, TrackSource, summarised
from deogen.parallel import core_count
from deogen.prediction.predictor import Predictor
from deogen.prediction.stand_in import StandIn, stand_in
from deogen.variants.errors import joined
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein


def fresh_predictor(
    predictor: Predictor,
    protein: Protein,
    *,
    alignment: Path | None = None,
    homologs: Sequence[Path] = (),
    structure: Path | None = None,
    pfam: Path | None = None,
    esm: str | None = None,
    jobs: int | None = None,
) -> Predictor:
    """A predictor for this one protein. A canonical one keeps whatever is not given anew.

    `pfam` (HMMs) and `esm` (weights) serve a sequence that is not in the proteome.
    """
    atlas, model, is_new = predictor.source, predictor.model, protein.index == NOT_IN_PROTEOME
    assert isinstance(atlas, Atlas)
    if alignment and homologs:
        raise UsageError("Features are computed afresh from one of --alignment and --homologs.")
    if structure and STRUCTURE.name not in model.card.layers:
        raise UsageError(f"The model {model.name} reads no structure; leave out --structure.")
    # First what is quick to refuse, before any search or download.
    folded = read_structure(structure, protein.sequence) if structure else None
    tracks = {} if is_new else atlas.tracks_of(protein, list(atlas.columns))
    large: TrackSource | None = atlas.large_language
    if is_new and model.feature_set.reads_language_model:
        tracks = _language_tracks(protein, esm or atlas.manifest["language_model"])
        if atlas.large_language and reads_layer(model.features):
            larger = _language_tracks(protein, atlas.large_language.manifest["language_model"])
            large = ProteinTracks(protein.sequence, departures(larger, tracks), {})

    sources = []
    if alignment or homologs:
        aligned = _aligned(protein, alignment, homologs, jobs)
        tracks |= alignment_tracks(aligned)
        summaries, covered = summarised(tracks, len(aligned)), aligned.covered
        sources.append(f"{len(aligned):,} homologs")
    else:
        summaries = {name: values[protein.index] for name, values in atlas.summaries.items()}
        covered = np.ones(len(protein), bool)
    source = ProteinTracks(protein.sequence, tracks, summaries)
    source.structure, source.large_language = atlas.structure, large
    if folded:
        source.structure = _structure_source(protein, folded, tracks, atlas)
        sources.append(f"a structure of {folded.present.sum():,} of the {len(protein):,} residues")

    gene = stand_in(predictor, protein.sequence) if is_new else StandIn({}, "")
    kind = "alignments" if alignment or homologs else "structures"
    note = (
        f"Features were computed afresh from {' and '.join(sources)}. There is no evidence level, "
        f"since the model was calibrated on other {kind}."
    )
    return replace(
        predictor,
        source=source,
        own_domains=search_domains(protein.sequence, pfam) if is_new else None,
        own_gene=gene.values,
        covered=covered,
        afresh=joined(note, gene.note),
    )


def _structure_source(
    protein: Protein, folded: Structure, tracks: Tracks, atlas: Atlas
) -> ProteinTracks:
    """Residues that the file lacks, as a crystal's often are, keep the layer's values."""
    own = structure_tracks(protein.sequence, Contacts.of(folded), tracks)
    stored = stored_tracks(protein, atlas.structure or shipped_structure())
    merged = {name: np.where(folded.present, own[name], stored[name]) for name in own}
    return ProteinTracks(protein.sequence, merged, {})


def _aligned(
    protein: Protein, alignment: Path | None, homologs: Sequence[Path], jobs: int | None
) -> Alignment:
    from deogen.alignment.phmmer import search
    from deogen.alignment.readers import read_alignment

    if alignment:
        found = read_alignment(alignment, protein.sequence)
    else:
        found = search(protein.sequence, homologs, core_count(jobs))
    distinct = Alignment.merged(found.query, [found])
    if not len(distinct):
        raise UnusableFileError(
            alignment or homologs[0], "holds no homolog of this protein: give more sequences."
        )
    return distinct


def _language_tracks(protein: Protein, weights: str) -> Tracks:
    with needs_extra("esm", "Scoring a new sequence with this model (unlike --model deogen2)"):
        from deogen.features.esm import load_network

    network = load_network(weights)
    return language_tracks(
        protein.sequence, network.log_probabilities(network.embed(protein.sequence))
    )
