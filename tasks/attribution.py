"""Tasks that attribute a folder."""

from typing import get_args

from painter_core.attribution.delivery import check_out
from painter_core.attribution.evidence import draw_heat_maps
from painter_core.attribution.outputs import Attributed, publish
from painter_core.attribution.runs import images_to_attribute, plan_attribution, work_on_attribution
from painter_core.jobs import Job
from painter_core.models.registry import open_model
from painter_core.open_set.verdicts import Verdict
from painter_core.workspace import open_workspace
from tasks.artifacts import tabulate, tell
from tasks.pools import helpers
from tasks.step import step


@step
def check_folder(folder: str, out: str | None) -> None:
    check_out(out)
    images_to_attribute(folder)


@step
def plan_run(folder: str, model: str, out: str | None, known_share: float | None) -> Job:
    check_out(out)
    return plan_attribution(open_workspace(), folder, model, known_share)


@step
def attribute_images(job: Job) -> int:
    with helpers(job):
        return work_on_attribution(open_workspace(), job)


@step
def explain_images(job: Job, folder: str) -> None:
    workspace = open_workspace()
    draw_heat_maps(workspace, open_model(workspace, job.subject), images_to_attribute(folder))


@step
def publish_results(job: Job, out: str | None, embedded: int) -> Attributed:
    result = publish(open_workspace(), job.id, out).model_copy(update={"embedded": embedded})
    tell("attribution", result.summary())
    tabulate("verdicts", ({"verdict": v, "images": getattr(result, v)} for v in get_args(Verdict)))
    return result
