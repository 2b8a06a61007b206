"""The figures of a variant and of a protein, and the parts of pages that hold them."""

from markupsafe import Markup

from deogen.model.model import Model
from deogen.prediction.result import Prediction
from deogen.report.cells import packed_cells
from deogen.report.drivers import drivers_of, reading
from deogen.report.figures.difference import difference, overall_difference
from deogen.report.figures.drawing import Figure
from deogen.report.figures.features import contributions, decision_path, values
from deogen.report.figures.score import distribution, gauge
from deogen.report.figures.sequence import Stretch, heat_map, local_view
from deogen.report.figures.structures import structures
from deogen.report.landscape import Landscape
from deogen.report.pages import render
from deogen.report.trust import evidence_meaning, facts, ladder
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution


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
