"""The models that a server offers. A request chooses one by name, and can never give a path."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from deogen.errors import UsageError
from deogen.model.storage import SHIPPED_MODELS
from deogen.model.trees import compiled_walk
from deogen.prediction.predictor import load_predictor
from deogen.prediction.setup import Options
from deogen.report.landscape import Landscape, landscape_of
from deogen.server.responses import Lane, once
from deogen.server.search import suggestions
from deogen.variants.errors import quoted
from deogen.variants.identifiers import protein_named
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.substitution import Variants

_KEPT_LANDSCAPES = 8


class ServedModels:
    def __init__(self, models: Sequence[str] = ()) -> None:
        models = list(dict.fromkeys(models or SHIPPED_MODELS))
        self.places = {Path(model).resolve().name: model for model in models}
        if len(self.places) < len(models):
            raise UsageError("Two of the models have the same folder name; rename one.")
        self._ready: set[str] = set()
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

    async def ready(self, name: str | None) -> Options:
        """As `options`, once the model has its tables, which it may have to download."""
        options = self.options(name)
        if (place := str(options["model"])) not in self._ready:
            await once(place, partial(_score_something, place), Lane.MODELS)
            self._ready.add(place)
        return options

    def warm_up(self) -> None:
        """Do now what would slow the first requests. `default` needs no download."""
        compiled_walk()
        landscape_of(load_predictor(), protein_named("HBB"))
        suggestions("TGFBR1")


def _score_something(model: str) -> None:
    predictor = load_predictor(model)
    index = 0 if predictor.held is None else int(predictor.held.argmax())
    predictor.score(Variants.all_of(human_proteome()[index])[:1])


def kept_landscape(options: Options, protein: Protein) -> Landscape:
    model = str(options["model"])
    return _landscape(model, load_predictor(model).model.label, protein)


@lru_cache(maxsize=_KEPT_LANDSCAPES)
def _landscape(model: str, _label: str, protein: Protein) -> Landscape:
    return landscape_of(load_predictor(model), protein)
