from typing import Any

from prefect import flow
from pydantic import BaseModel

from flows.attribute import attribute_folder
from flows.ingest import ingest_catalog
from flows.train import train_model
from painter_core.attribution.outputs import Attributed
from painter_core.catalog.ingest import Ingested
from painter_core.evaluation.results import Evaluation
from painter_core.models.outcome import Trained
from tasks.arguments import location, recipe_named
from tasks.attribution import check_folder


class Ran(BaseModel):
    model: str
    report: str
    ingest: Ingested
    train: Trained
    evaluate: Evaluation | None
    attribute: Attributed

    def summary(self) -> str:
        return "\n".join(step.summary() for step in (self.ingest, self.train, self.attribute))


@flow(name="catalog-to-attributions")
def run_everything(
    source: str,
    folder: str,
    out: str | None = None,
    reading: dict[str, Any] | None = None,
    recipe: str = "default",
    min_works: int | None = None,
    top_artists: int | None = None,
    set: list[str] | None = None,
) -> Ran:
    """Ingest a source, train on it alone, and attribute a folder with that model.

    `reading` holds further parameters of ingest-catalog.
    """
    # A mistake in these should not surface only after training.
    recipe_named(recipe, set)
    check_folder(location(folder), location(out) if out else None)

    ingested = ingest_catalog(source, **(reading or {}))
    trained = train_model(recipe, ingested.collection, min_works, top_artists, set=set)
    attributed = attribute_folder(folder, trained.model, out)
    return Ran(
        model=trained.model,
        report=attributed.report,
        ingest=ingested,
        train=trained,
        evaluate=trained.evaluation,
        attribute=attributed,
    )
