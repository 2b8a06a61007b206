"""The report of one variant, or of one protein, and the parts of pages that it is made of."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

from markupsafe import Markup

from deogen.drawing import Figure
from deogen.io.output import opened
from deogen.model.model import Model
from deogen.prediction.api import predict_one
from deogen.prediction.predictor import Predictor
from deogen.prediction.result import Prediction
from deogen.prediction.setup import Options, set_up, whole_protein
from deogen.report.figures.amino_acids import difference, overall_difference, structures
from deogen.report.figures.contributions import (
    contributions,
    decision_path,
    drivers_of,
    reading,
    values,
)
from deogen.report.figures.score import distribution, gauge
from deogen.report.figures.sequence import Stretch, heat_map, local_view, packed_cells
from deogen.report.landscape import Landscape, landscape_of
from deogen.report.pages import document, render
from deogen.report.trust import evidence_meaning, facts, ladder
from deogen.variants.notation import is_nucleotide_level, parse_variant
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution

_NEIGHBOURS = 30


@dataclass(frozen=True, repr=False)
class Report:
    """A page and its figures. It shows in a notebook, as each figure does."""

    model: Model
    landscape: Landscape
    prediction: Prediction | None  # None in the report of a whole protein

    @property
    def change(self) -> Substitution | None:
        return self.prediction.substitution if self.prediction else None

    @property
    def title(self) -> str:
        return title_of(self.landscape.protein, self.change)

    @property
    def figures(self) -> dict[str, Figure]:
        """Every figure by name. A whole protein has `distribution`, `profile` and `heat_map`."""
        figures = protein_figures(self.landscape, self.change)
        if self.prediction is None:
            return figures
        position, length = self.prediction.substitution.position, len(self.landscape.protein)
        local = self.local_view(max(1, position - _NEIGHBOURS), min(length, position + _NEIGHBOURS))
        return variant_figures(self.model, self.prediction) | {"local_view": local} | figures

    def local_view(self, first: int = 1, last: int | None = None) -> Figure:
        """The scores along a stretch of the sequence; positions count from 1."""
        return local_view(self.landscape, self.change, Stretch.within(self.landscape, first, last))

    def heat_map(self, first: int = 1, last: int | None = None) -> Figure:
        """The heat map of a stretch of the sequence; positions count from 1."""
        return heat_map(self.landscape, self.change, Stretch.within(self.landscape, first, last))

    @property
    def html(self) -> str:
        """One page that needs no other file and no network."""
        parts = [heading_html(self.landscape.protein, self.change)]
        if self.prediction:
            parts.append(variant_html(self.model, self.prediction))
        parts.append(landscape_html(self.landscape, self.change))
        return document(self.title, self.model.label, *parts)

    def save(self, path: str | PathLike[str]) -> None:
        with opened(Path(path)) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        frame = '<iframe title="{}" srcdoc="{}" width="100%" height="800" frameborder="0"></iframe>'
        return str(Markup(frame).format(self.title, self.html))

    def __repr__(self) -> str:
        return f"<Report: {self.title}, by {self.model.label}>"


def report(protein: str = "", change: str | None = None, **options: Unpack[Options]) -> Report:
    """The report of a variant or, with no change, of a protein. Arguments are as for `predict`.

    Examples
    --------
    >>> report("P36897", "N45S").figures["structures"]
    <Figure: Asparagine to serine>
    """
    predictor, subject, prediction = find_subject(protein, change, options)
    return Report(predictor.model, landscape_of(predictor, subject), prediction)


def find_subject(
    protein: str, change: str | None, options: Options
) -> tuple[Predictor, Protein, Prediction | None]:
    """What is asked for: a protein and a change, a whole variant in `protein`, or a protein."""
    mention, own = parse_variant(protein), bool(options.get("sequence"))
    is_variant = mention.protein or mention.transcript or is_nucleotide_level(protein)
    if change or is_variant or (own and protein):
        predictor, prediction = predict_one((protein, change) if change else protein, options)
        return predictor, prediction.protein, prediction
    setup = set_up(protein, **options)
    return setup.predictor, whole_protein(setup), None


def variant_figures(model: Model, prediction: Prediction) -> dict[str, Figure]:
    change, drivers = prediction.substitution, drivers_of(model, prediction)
    return {
        "structures": structures(change),
        "difference": difference(change),
        "score": gauge(change, prediction.score, model.threshold),
        "contributions": contributions(drivers),
        "decision_path": decision_path(drivers, prediction.baseline, model.threshold),
        "values": values(drivers),
    }


def protein_figures(landscape: Landscape, change: Substitution | None) -> dict[str, Figure]:
    whole = Stretch.within(landscape)
    return {
        "distribution": distribution(landscape, change),
        "profile": local_view(landscape, change, whole),
        "heat_map": heat_map(landscape, change, whole),
    }


def title_of(protein: Protein, change: Substitution | None) -> str:
    return f"{protein.short_name} {change or ''}".rstrip()


def heading_html(protein: Protein, change: Substitution | None) -> Markup:
    details = [protein.name, f"{len(protein):,} residues"]
    if protein.index != NOT_IN_PROTEOME:
        details.insert(1, f"UniProt {protein.accession}")
    if change:
        before, after = THREE_LETTER[change.wild_type], THREE_LETTER[change.mutant]
        details.insert(0, f"p.{before}{change.position}{after}")
    return render("heading.html", title=title_of(protein, change), details=filter(None, details))


def variant_html(model: Model, prediction: Prediction) -> Markup:
    return render(
        "variant.html",
        prediction=prediction,
        figures=variant_figures(model, prediction),
        difference=overall_difference(prediction.substitution),
        ladder=ladder(model),
        evidence_meaning=evidence_meaning(prediction),
        facts=facts(model, prediction),
        drivers=drivers_of(model, prediction),
        features=model.features,
        reading=reading,
    )


def landscape_html(landscape: Landscape, change: Substitution | None) -> Markup:
    return render(
        "landscape.html",
        landscape=landscape,
        change=change,
        figures=protein_figures(landscape, change),
        cells=packed_cells(landscape, change),
    )
