from prefect import flow

from flows.fine_tune import network_for
from painter_core.datasets.selection import Target
from painter_core.evaluation.comparison import Compared
from painter_core.recipes.recipe import Data
from tasks.arguments import Several, recipe_named, selection
from tasks.catalog import freeze_dataset
from tasks.evaluation import compare_on
from tasks.training import embed_dataset


@flow(name="compare-classifiers")
def compare_classifiers(
    recipe: str = "default",
    collection: Several = None,
    min_works: int | None = None,
    top_artists: int | None = None,
    target: Target = "artist",
    set: Several = None,
) -> Compared:
    """Tune every classifier on a recipe's embedding, and score each on the test split."""
    method = recipe_named(recipe, set)
    if min_works is None and method.data.min_works == 1:
        # The SVM and the tree ensembles cannot take a long tail's thousands of labels.
        min_works = Data().min_works
    dataset = freeze_dataset(selection(method, collection, min_works, top_artists, target))
    network, _ = network_for(dataset.id, method)
    embed_dataset(dataset.id, network)
    return compare_on(dataset.id, network, method)
