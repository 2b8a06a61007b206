"""Predictions whose features are computed now, from the user's own alignment or sequence."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deogen.alignment.alignment import Alignment
from deogen.errors import UnusableFileError, UsageError, needs_extra
from deogen.features.atlas import Atlas
from deogen.features.domains import search_domains
from deogen.features.homologs import alignment_tracks
from deogen.features.language import LANGUAGE_TRACKS, language_tracks
from deogen.features.tracks import ProteinTracks, Tracks, summarised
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
    pfam: Path | None = None,
    esm: str | None = None,
    jobs: int | None = None,
) -> Predictor:
    """A predictor for this one protein. A canonical one keeps its domains and its ESM-2 tracks.

    `pfam` (HMMs) and `esm` (weights) serve a sequence that is not in the proteome.
    """
    atlas, is_new = predictor.source, protein.index == NOT_IN_PROTEOME
    assert isinstance(atlas, Atlas)
    if bool(alignment) == bool(homologs):
        raise UsageError("Features are computed afresh from one of --alignment and --homologs.")
    tracks: Tracks = {}
    # First, so that a missing extra is named before any search or download.
    if predictor.model.feature_set.reads_language_model:
        tracks = (
            _language_tracks(protein, atlas, esm)
            if is_new
            else atlas.tracks_of(protein, LANGUAGE_TRACKS)
        )
    aligned = _aligned(protein, alignment, homologs, jobs)
    tracks |= alignment_tracks(aligned)
    gene = stand_in(predictor, protein.sequence) if is_new else StandIn({}, "")
    note = (
        f"Features were computed afresh from {len(aligned):,} homologs. There is no evidence "
        "level, since the model was calibrated on other alignments."
    )
    return replace(
        predictor,
        source=ProteinTracks(protein.sequence, tracks, summarised(tracks, len(aligned))),
        own_domains=search_domains(protein.sequence, pfam) if is_new else None,
        own_gene=gene.values,
        covered=aligned.covered,
        afresh=joined(note, gene.note),
    )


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


def _language_tracks(protein: Protein, atlas: Atlas, weights: str | None) -> Tracks:
    with needs_extra("esm", "Scoring a new sequence with this model (unlike --model deogen2)"):
        from deogen.features.esm import load_network

    network = load_network(weights or atlas.manifest["language_model"])
    return language_tracks(
        protein.sequence, network.log_probabilities(network.embed(protein.sequence))
    )
