"""The Pfam domains of a new sequence, by searching HMMs."""

from pathlib import Path

from pyhmmer import easel, errors, plan7

from deogen.errors import UnusableFileError
from deogen.features.context.domains import Domain
from deogen.io.files import READ_ERRORS, open_bytes
from deogen.sources.download import fetch


def search_domains(sequence: str, hmms: Path | None = None) -> list[Domain]:
    """The domains that pass Pfam's gathering thresholds, by start. `hmms` defaults to Pfam-A.

    Families of one clan match the same stretch, so of two hits that overlap the better stays,
    unless one is nested in an insertion of the other.
    """
    kept: list[tuple[Domain, set[int]]] = []
    hits = _hits(sequence, hmms or fetch("pfam-hmms"))
    for _, domain, matched in sorted(hits, key=lambda hit: (-hit[0], hit[1])):
        # Neighbouring domains often share a few residues at their ends.
        if all(len(matched & other) <= 0.2 * min(len(matched), len(other)) for _, other in kept):
            kept.append((domain, matched))
    return sorted((domain for domain, _ in kept), key=lambda domain: (domain.start, -domain.end))


def _hits(sequence: str, hmms: Path) -> list[tuple[float, Domain, set[int]]]:
    """Each hit's score, region and the positions that lie in match states."""
    alphabet = easel.Alphabet.amino()
    query = easel.TextSequence(name="query", sequence=sequence).digitize(alphabet)
    queries, hits = easel.DigitalSequenceBlock(alphabet, [query]), []
    pipeline: plan7.Pipeline = plan7.Pipeline(alphabet, bit_cutoffs="gathering")
    try:
        # HMMER's own unpacking takes a file that was cut short for a whole one.
        with open_bytes(hmms) as file, plan7.HMMFile(file) as models:
            for model in models:
                family = (model.accession or model.name).split(".")[0]
                for hit in pipeline.search_hmm(model, queries).included:
                    for match in hit.domains.included:
                        found = match.alignment
                        letters = found.target_sequence.replace("-", "")
                        matched = {
                            position
                            for position, letter in enumerate(letters, found.target_from)
                            if letter.isupper()
                        }
                        domain = Domain(family, model.name, found.target_from, found.target_to)
                        hits.append((match.score, domain, matched))
                pipeline.clear()
    except errors.MissingCutoffs as error:
        raise UnusableFileError(
            hmms, "has a model without gathering thresholds (a GA line); use Pfam's HMMs."
        ) from error
    except (*READ_ERRORS, ValueError, errors.UnexpectedError) as error:
        raise UnusableFileError(hmms, f"cannot be read as protein HMMs ({error}).") from error
    return hits
