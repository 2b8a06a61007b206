"""The models that a server offers. A request chooses one by name, and can never give a path."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from deogen.errors import UsageError
from deogen.model.storage import SHIPPED_MODELS
from deogen.model.trees import compiled_walk
from deogen.prediction.predictor import load_predictor
from deogen.prediction.setup import Options
from deogen.report.landscape import Landscape, landscape_of
from deogen.variants.errors import quoted
from deogen.variants.identifiers import protein_named, search_proteins
from deogen.variants.proteome import Protein

_KEPT_LANDSCAPES = 16


class ServedModels:
    def __init__(self, models: Sequence[str] = ()) -> None:
        models = list(dict.fromkeys(models or SHIPPED_MODELS))
        self.places = {Path(model).resolve().name: model for model in models}
        if len(self.places) < len(models):
            raise UsageError("Two of the models have the same folder name; rename one.")
        for model in models:
            load_predictor(model)

    @property
    def labels(self) -> dict[str, str]:
        """Each model's name and version, by the name that requests use."""
        return {name: load_predictor(place).model.label for name, place in self.places.items()}

    def options(self, name: str | None) -> Options:
        """The options that predict with this model; with none named, the first."""
        name = name or next(iter(self.places))
        if name not in self.places:
            offered = " or ".join(self.places)
            raise UsageError(f"This server has no model {quoted(name)}; choose {offered}.")
        return {"model": self.places[name], "jobs": 1}

    def warm_up(self) -> None:
        """Do now what would slow the first requests. `default` needs no download."""
        compiled_walk()
        landscape_of(load_predictor(), protein_named("HBB"))
        search_proteins("TGFBR1")


def kept_landscape(options: Options, protein: Protein) -> Landscape:
    model = str(options["model"])
    return _landscape(model, load_predictor(model).model.label, protein)


@lru_cache(maxsize=_KEPT_LANDSCAPES)
def _landscape(model: str, _label: str, protein: Protein) -> Landscape:
    return landscape_of(load_predictor(model), protein)
