from prefect import flow

from flows.fine_tune import network_for
from painter_core.datasets.selection import Target
from painter_core.models.outcome import Trained
from tasks.arguments import Several, recipe_named, selection
from tasks.artifacts import tell
from tasks.catalog import freeze_dataset
from tasks.evaluation import challenge_champion, score_model
from tasks.training import embed_dataset, fit_classifier


@flow(name="train-model")
def train_model(
    recipe: str = "default",
    collection: Several = None,
    min_works: int | None = None,
    top_artists: int | None = None,
    target: Target = "artist",
    set: Several = None,
) -> Trained:
    """Train a model on the catalog, and promote it if it is the first or beats the champion."""
    method = recipe_named(recipe, set)
    dataset = freeze_dataset(selection(method, collection, min_works, top_artists, target))
    network, tuned = network_for(dataset.id, method)
    embedded = embed_dataset(dataset.id, network, method.views)
    model = fit_classifier(dataset.id, network, method)
    result = Trained(
        model=model,
        recipe=method.name,
        dataset=dataset,
        fine_tuning=tuned,
        embedded=embedded,
        evaluation=score_model(model) if dataset.test else None,
        promotion=challenge_champion(model),
    )
    tell("training", result.summary())
    return result
