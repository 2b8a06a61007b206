"""What every way of predicting starts from: a predictor, and the rules for naming proteins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from deogen.errors import UsageError
from deogen.parallel import core_count
from deogen.prediction.predictor import Predictor, Scores, load_predictor
from deogen.variants.codons import Bases
from deogen.variants.genome import assembly_named
from deogen.variants.identifiers import is_sequence, naming_note, own_protein, protein_named
from deogen.variants.notation import Mention, split_names
from deogen.variants.outcome import Outcome
from deogen.variants.phase import Calls, judge_together
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.resolution import Resolved, Resolver, choose_all
from deogen.variants.substitution import Variants
from deogen.variants.transcripts import (
    editions,
    protein_encoded_by,
    read_transcript_proteins,
    unknown_transcript,
)

FilePath = str | PathLike[str]


class Options(TypedDict, total=False):
    """The keyword options of every function that predicts."""

    model: FilePath  # "default", "deogen2", or a folder that `deogen train` wrote
    sequence: FilePath | None  # one's own protein, as letters or a FASTA file
    alignment: FilePath | None  # compute the features afresh from this alignment
    homologs: Sequence[FilePath]  # or from a search of these FASTA files
    structure: FilePath | None  # compute the structure's features from this PDB or mmCIF file
    pfam: FilePath | None  # Pfam HMMs, for the domains of a sequence of one's own
    esm: str | None  # ESM-2 weights, for a sequence of one's own
    transcripts: FilePath | None  # a FASTA of transcripts' proteins, to map other isoforms
    assembly: str | None  # of coordinates: GRCh38 or GRCh37; inferred if it is not given
    reference: FilePath | None  # that genome, as an indexed FASTA file
    offset: int  # added to every position
    jobs: int | None


@dataclass(frozen=True)
class Setup:
    predictor: Predictor
    resolver: Resolver
    jobs: int
    naming: str = ""  # how the name of its protein was read, if that needs saying

    def score(self, variants: Variants, *, explain: bool) -> Scores:
        return self.predictor.score(variants, explain=explain, jobs=self.jobs)

    def resolve(
        self, variants: Sequence[Sequence[Mention]], assembly: str = "", calls: Calls | None = None
    ) -> list[tuple[Mention, Outcome]]:
        """For each variant, the mention that speaks for it and its outcome."""
        resolver = replace(self.resolver, assembly=assembly or self.resolver.assembly)
        chosen = choose_all(resolver, variants)
        outcomes = self._highest_scoring([outcome for _, outcome in chosen])
        for row, outcome in judge_together(outcomes, calls).items() if calls else ():
            outcomes[row] = outcome
        return [(mention, outcome) for (mention, _), outcome in zip(chosen, outcomes, strict=True)]

    def _highest_scoring(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Where a coordinate is missense in several genes."""
        rivals = {row: (o, *o.others) for row, o in enumerate(outcomes) if o.others}
        if rivals:
            variants = Resolved.of([o for group in rivals.values() for o in group]).variants
            scores = iter(self.score(variants, explain=False).score.tolist())
            for row, group in rivals.items():
                own = list(islice(scores, len(group)))
                outcomes[row] = group[own.index(max(own))]
        return outcomes


def computes_afresh(options: Options) -> bool:
    return any(options.get(name) for name in ("sequence", "alignment", "homologs", "structure"))


def set_up(protein: str | None = None, **options: Unpack[Options]) -> Setup:
    """`protein` serves variants that name none, and is the one that fresh features are for."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    alignment, pfam = options.get("alignment"), options.get("pfam")
    homologs, fasta = options.get("homologs") or (), options.get("transcripts")
    if isinstance(homologs, str | PathLike):
        homologs = [homologs]
    fresh, jobs = bool(alignment or homologs), core_count(options.get("jobs"))
    if pfam and not fresh:
        raise UsageError("--pfam goes with --alignment or --homologs.")
    subject, transcript = _subject(protein, options.get("sequence"), fresh=fresh)
    predictor = load_predictor(options.get("model", "default"))
    held = predictor.held
    if (structure := options.get("structure")) or fresh:
        from deogen.prediction.fresh import fresh_predictor

        if subject is None:
            raise UsageError(
                "--alignment, --homologs and --structure are for one protein; give --protein."
            )
        predictor = fresh_predictor(
            predictor,
            subject,
            alignment=Path(alignment) if alignment else None,
            homologs=[Path(path) for path in homologs],
            structure=Path(structure) if structure else None,
            pfam=Path(pfam) if pfam else None,
            esm=options.get("esm"),
            jobs=jobs,
        )
    sequences = read_transcript_proteins(Path(fasta)) if fasta else {}
    offset = options.get("offset", 0)
    assembly, reference = options.get("assembly"), options.get("reference")
    assembly = assembly_named(assembly) if assembly else ""
    bases = Bases(Path(reference) if reference else None, _mane_sequences)
    covered = predictor.covered
    resolver = Resolver(subject, transcript, covered, offset, held, assembly, sequences, bases)
    return Setup(predictor, resolver, jobs, naming_note(protein) if protein else "")


def _mane_sequences() -> Mapping[str, str]:
    from deogen.sources.mane import coding_sequences

    return coding_sequences()


def whole_protein(setup: Setup) -> Protein:
    """The protein that was named, for work on all of its positions."""
    if setup.resolver.transcript:
        protein_encoded_by(setup.resolver.transcript)  # refuses another isoform
    if setup.resolver.protein is None:
        raise UsageError("Name a protein, such as TGFBR1.")
    return setup.resolver.protein


def _subject(
    name: str | None, sequence: FilePath | None, *, fresh: bool
) -> tuple[Protein | None, str]:
    if not isinstance(name, str | None):
        raise UsageError("Name one protein, as text.")
    if name and sequence:
        raise UsageError("Give a protein or --sequence, not both.")
    if sequence or (name and fresh and is_sequence(name)):
        letters = sequence or name or ""
        protein = own_protein(letters if isinstance(letters, str) else Path(letters))
        if protein.index == NOT_IN_PROTEOME and not fresh:
            raise UsageError(
                "This sequence is not a canonical human protein, so its features must be "
                "computed; add --alignment FILE or --homologs FASTA."
            )
        return protein, ""
    if not name:
        return None, ""
    gene, transcript = split_names(name)
    if transcript and (known := editions(transcript)):
        return known[0].protein, transcript
    if not gene:
        raise unknown_transcript(transcript)
    return protein_named(gene), transcript
