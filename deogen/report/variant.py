"""The report of one variant, or of one protein, and the parts of pages that it is made of."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from markupsafe import Markup

from deogen.drawing import Figure
from deogen.errors import UsageError
from deogen.features.coordinates import read_structure
from deogen.io.output import opened
from deogen.model.model import Model
from deogen.prediction.api import predict_one
from deogen.prediction.explanation import shown
from deogen.prediction.predictor import Predictor
from deogen.prediction.result import Prediction
from deogen.prediction.setup import Options, computes_afresh, set_up, whole_protein
from deogen.report.figures import contributions
from deogen.report.figures.amino_acids import difference, overall_difference, structures
from deogen.report.figures.score import distribution, gauge
from deogen.report.figures.sequence import Stretch, heat_map, local_view, packed_cells
from deogen.report.landscape import CLASSES, Landscape, Measure, known_text, landscape_of
from deogen.report.pages import document, render
from deogen.report.structure import StructureFile, structure_html
from deogen.report.trust import evidence_meaning, facts
from deogen.sources.download import fetch
from deogen.variants.errors import joined
from deogen.variants.notation import is_variant
from deogen.variants.numbering import numbering_note
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution

ALPHAFOLD = "alphafold"  # in place of a structure's file
_NEIGHBOURS = 30


class Subject(NamedTuple):
    """What a page is about."""

    predictor: Predictor
    protein: Protein
    prediction: Prediction | None  # None for a whole protein
    note: str = ""  # of a whole protein; a prediction has its own

    @property
    def change(self) -> Substitution | None:
        return self.prediction.substitution if self.prediction else None


@dataclass(frozen=True, repr=False)
class Report:
    """A page and its figures, from `make_report`. It shows in a notebook, as each figure does.

    Attributes
    ----------
    figures : every figure by name; a whole protein has `distribution`, `profile` and `heat_map`
    html : one page that needs no other file and no network
    prediction : the variant's `Prediction`; None in the report of a whole protein
    """

    subject: Subject
    landscape: Landscape
    structure: StructureFile | None = None

    @property
    def model(self) -> Model:
        return self.subject.predictor.model

    @property
    def prediction(self) -> Prediction | None:
        return self.subject.prediction

    @property
    def title(self) -> str:
        return title_of(self.subject.protein, self.subject.change)

    @property
    def figures(self) -> dict[str, Figure]:
        figures = protein_figures(
            self.landscape, self.landscape.measure("score"), self.subject.change
        )
        if self.prediction is None:
            return figures
        position, length = self.prediction.substitution.position, len(self.landscape.protein)
        local = self.local_view(max(1, position - _NEIGHBOURS), min(length, position + _NEIGHBOURS))
        return variant_figures(self.model, self.prediction) | {"local_view": local} | figures

    def local_view(self, first: int = 1, last: int | None = None, measure: str = "score") -> Figure:
        """Each position's mean and range along a stretch. Arguments are as for `heat_map`."""
        stretch = Stretch.within(self.landscape, first, last)
        return local_view(
            self.landscape, self.landscape.measure(measure), self.subject.change, stretch
        )

    def heat_map(self, first: int = 1, last: int | None = None, measure: str = "score") -> Figure:
        """The heat map of a stretch of the sequence.

        Parameters
        ----------
        first, last : positions, counted from 1
        measure : `score`, `evidence_score` or `effect`

        Examples
        --------
        >>> make_report("HBB").heat_map(1, 30, "effect")
        <Figure: Effect of each substitution in HBB, residues 1 to 30>
        """
        stretch = Stretch.within(self.landscape, first, last)
        return heat_map(
            self.landscape, self.landscape.measure(measure), self.subject.change, stretch
        )

    @property
    def html(self) -> str:
        landscape, change = self.landscape, self.subject.change
        page = render(
            "subject.html",
            heading=heading_html(landscape.protein, self.prediction),
            note=self.subject.note,
            variant=variant_html(self.model, self.prediction) if self.prediction else "",
            landscapes={
                name: landscape_html(landscape, change, name) for name in landscape.measures
            },
            structure=structure_html(self.structure, landscape, change) if self.structure else "",
        )
        return document(self.title, self.model.label, page, viewer=self.structure is not None)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page."""
        with opened(Path(path)) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        frame = '<iframe title="{}" srcdoc="{}" width="100%" height="800" frameborder="0"></iframe>'
        return str(Markup(frame).format(self.title, self.html))

    def __repr__(self) -> str:
        return f"<Report: {self.title}, by {self.model.label}>"


def make_report(protein: str = "", change: str | None = None, **options: Unpack[Options]) -> Report:
    """The page and the figures of a variant or, with no change, of a protein.

    Parameters
    ----------
    protein, change : as for `predict`
    **options : as for `predict`, but `structure` gives a 3D view, and enters the scores only
        where other features are computed afresh. It is a PDB or mmCIF file; or `"alphafold"`,
        which asks AlphaFold DB for one and so tells it which protein you study.

    Examples
    --------
    >>> make_report("P36897", "N45S").figures["structures"]
    <Figure: Asparagine to serine>
    """
    structure = options.pop("structure", None)
    if structure != ALPHAFOLD and computes_afresh(options):
        options["structure"] = structure
    subject = find_subject(protein, change, options)
    file = structure_file(structure, subject.protein) if structure else None
    return Report(subject, landscape_of(subject.predictor, subject.protein), file)


def find_subject(protein: str, change: str | None, options: Options) -> Subject:
    """What is asked for: a protein and a change, a whole variant in `protein`, or a protein."""
    if change or is_variant(protein) or (options.get("sequence") and protein):
        predictor, prediction = predict_one((protein, change) if change else protein, options)
        return Subject(predictor, prediction.protein, prediction)
    setup = set_up(protein, **options)
    found = whole_protein(setup)
    note = joined(setup.naming, numbering_note(found), setup.predictor.note)
    return Subject(setup.predictor, found, None, note)


def structure_file(place: str | PathLike[str], protein: Protein) -> StructureFile:
    if place != ALPHAFOLD:
        path = Path(place)
    elif protein.index == NOT_IN_PROTEOME:
        raise UsageError("AlphaFold DB has no model of a sequence of your own; give a file.")
    else:
        path = fetch(f"alphafold:{protein.accession}")
    return StructureFile(path.name, read_structure(path, protein.sequence))


def variant_figures(model: Model, prediction: Prediction) -> dict[str, Figure]:
    change, drivers = prediction.substitution, prediction.drivers
    return {
        "structures": structures(change),
        "difference": difference(change),
        "score": gauge(change, prediction.score, model.threshold),
        "contributions": contributions.contributions(drivers),
        "decision_path": contributions.decision_path(drivers, prediction.baseline, model.threshold),
        "values": contributions.values(model, drivers),
    }


def protein_figures(
    landscape: Landscape, measure: Measure, change: Substitution | None
) -> dict[str, Figure]:
    whole = Stretch.within(landscape)
    return {
        "distribution": distribution(landscape, measure, change),
        "profile": local_view(landscape, measure, change, whole),
        "heat_map": heat_map(landscape, measure, change, whole),
    }


def title_of(protein: Protein, change: Substitution | None) -> str:
    return f"{protein.short_name} {change or ''}".rstrip()


def heading_html(protein: Protein, prediction: Prediction | None) -> Markup:
    change = prediction.substitution if prediction else None
    details = [protein.name, f"{len(protein):,} residues"]
    if protein.index != NOT_IN_PROTEOME:
        details.insert(1, f"UniProt {protein.accession}")
    if change:
        before, after = THREE_LETTER[change.wild_type], THREE_LETTER[change.mutant]
        details.insert(0, f"p.{before}{change.position}{after}")
    if prediction and prediction.coding_change:
        details.insert(0, f"{prediction.transcript}:{prediction.coding_change}")
    return render("heading.html", title=title_of(protein, change), details=filter(None, details))


def variant_html(model: Model, prediction: Prediction, *, figures: bool = True) -> Markup:
    """Without `figures` it is the verdict and its reasons in words, which take little room."""
    calibration, score = model.calibration_of(prediction.protein.index), prediction.evidence_score
    return render(
        "variant.html",
        prediction=prediction,
        note=(prediction.note or "").replace(prediction.withheld.note, "").strip(),
        known=CLASSES.get((prediction.known or "").partition(":")[0]),
        bands=calibration.bands if prediction.evidence else [],
        band=int(calibration.points(score)) if prediction.evidence and score is not None else None,
        evidence_meaning=evidence_meaning(prediction),
        shown=_illustrations(model, prediction) if figures else None,
    )


def _illustrations(model: Model, prediction: Prediction) -> dict[str, Any]:
    change, drivers = prediction.substitution, prediction.drivers
    spreads = [contributions.spread_of(model, driver) for driver in drivers]
    columns = {
        "driver": drivers,
        "bar": contributions.bars(drivers),
        "running_bar": contributions.running_bars(drivers, prediction.baseline, model.threshold),
        "among_training": map(contributions.among_training, drivers, spreads),
        "comparison": map(contributions.comparison, drivers, spreads),
    }
    return {
        "gauge": gauge(change, prediction.score, model.threshold),
        "structures": structures(change),
        "difference": difference(change),
        "overall_difference": overall_difference(change),
        "rows": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "drawn": contributions,
        "facts": facts(model, prediction),
        "features": model.features,
        "reading": shown,
    }


def landscape_html(
    landscape: Landscape, change: Substitution | None, name: str = "score", *, switch: bool = True
) -> Markup:
    """The figures of one measure; `switch` offers the others."""
    measure = landscape.measure(name)
    return render(
        "landscape.html",
        landscape=landscape,
        measure=measure,
        change=change,
        switch=switch,
        figures=protein_figures(landscape, measure, change),
        cells=packed_cells(landscape, measure),
        known_text=known_text,
    )
