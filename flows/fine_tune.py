from prefect import flow

from painter_core.datasets.selection import Target
from painter_core.errors import PainterError
from painter_core.fine_tuning.runs import FineTuned
from painter_core.recipes.recipe import Recipe
from tasks.arguments import Several, recipe_named, selection
from tasks.catalog import freeze_dataset
from tasks.fine_tuning import fine_tune_all, plan_fine_tuning, train_network
from tasks.training import borrow_network, fetch_backbone


@flow(name="fine-tune")
def fine_tune(
    recipe: str = "paper-resnet",
    collection: Several = None,
    min_works: int | None = None,
    top_artists: int | None = None,
    target: Target = "artist",
    set: Several = None,
    plan: str | None = None,
) -> FineTuned:
    """Fine-tune a recipe's backbone, for a later train-model with the same parameters to use.

    train-model itself passes only `plan`, the id of a fine-tuning that it has prepared.
    """
    if plan is None:
        method = recipe_named(recipe, set)
        dataset = freeze_dataset(selection(method, collection, min_works, top_artists, target))
        plan = plan_fine_tuning(dataset.id, method)
    return train_network(plan)


def network_for(dataset: str, recipe: Recipe) -> tuple[str, FineTuned | None]:
    """A recipe's network: another model's, a frozen backbone, or one fine-tuned on the dataset."""
    if recipe.network_from:
        return borrow_network(recipe.network_from), None
    if recipe.fine_tuning is None:
        return fetch_backbone(recipe.backbone), None
    [outcome] = fine_tune_all([plan_fine_tuning(dataset, recipe)])
    if isinstance(outcome, PainterError):
        raise outcome
    return outcome.network, outcome
