"""Tasks that fine-tune a backbone."""

from painter_core.embeddings.stored import fetch_network
from painter_core.errors import PainterError, UnavailableError, UsageError
from painter_core.fine_tuning import runs
from painter_core.fine_tuning.runs import FineTuned
from painter_core.recipes.recipe import Recipe
from painter_core.reports.charts import training_curve
from painter_core.workspace import open_workspace
from tasks.artifacts import illustrate, tabulate, tell
from tasks.pools import has_server, run_on_pool
from tasks.step import step


@step
def plan_fine_tuning(dataset: str, recipe: Recipe) -> str:
    """The starting weights go into the store here, so that a GPU worker needs no model hub."""
    if recipe.fine_tuning is None:
        raise UsageError(f"The recipe {recipe.name} fine-tunes nothing.", "Give it [fine_tuning].")
    base = fetch_network(open_workspace(), recipe.backbone)
    return runs.plan_fine_tuning(open_workspace(), dataset, base, recipe.fine_tuning)


@step
def train_network(plan: str) -> FineTuned:
    result = runs.run_fine_tuning(open_workspace(), plan)
    tell("fine-tuning", result.summary())
    tabulate("epochs", result.history)
    illustrate("training-curve", lambda: training_curve(result.history))
    return result


@step
def fine_tune_all(plans: list[str]) -> list[FineTuned | PainterError]:
    """On the gpu pool if there is a server, and otherwise here. One failure stops no other."""
    workspace = open_workspace()
    waiting = [plan for plan in plans if not runs.finished_fine_tuning(workspace, plan)]
    if has_server():
        failures = run_on_pool("fine-tune/gpu", "gpu", [{"plan": plan} for plan in waiting])
    else:
        failures = list(map(_run_here, waiting))
    reasons = dict(zip(waiting, failures, strict=True))
    vanished = PainterError("The fine-tuning left no network.", "Run the command again.")
    return [runs.finished_fine_tuning(workspace, p) or reasons[p] or vanished for p in plans]


def _run_here(plan: str) -> PainterError | None:
    try:
        runs.run_fine_tuning(open_workspace(), plan)
    except UnavailableError:
        raise
    except PainterError as error:
        return type(error)(*error.args)  # its traceback would keep the network and the images
    return None
