from prefect import flow

from painter_core.datasets.selection import Target
from painter_core.fine_tuning.sweeps import Swept, combinations, judge
from tasks.arguments import Several, recipe_named, selection, several
from tasks.artifacts import tell
from tasks.catalog import freeze_dataset
from tasks.fine_tuning import fine_tune_all, plan_fine_tuning


@flow(name="sweep-fine-tuning")
def sweep_fine_tuning(
    vary: Several,
    recipe: str = "paper-resnet",
    collection: Several = None,
    min_works: int | None = None,
    top_artists: int | None = None,
    target: Target = "artist",
    set: Several = None,
) -> Swept:
    """Fine-tune every combination of `vary` on the gpu pool, and rank them on the val split."""
    changes = combinations(several(vary))
    methods = [recipe_named(recipe, [*several(set), *some]) for some in changes]
    dataset = freeze_dataset(selection(methods[0], collection, min_works, top_artists, target))
    plans = [plan_fine_tuning(dataset.id, method) for method in methods]
    result = judge(changes, fine_tune_all(plans))
    tell("sweep", result.summary())
    return result
