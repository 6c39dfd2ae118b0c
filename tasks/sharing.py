"""The task of a worker that helps with another run's job."""

from painter_core.attribution.runs import work_on_attribution
from painter_core.embeddings.stored import work_on_embedding
from painter_core.errors import OutOfReachError
from painter_core.jobs import Job
from painter_core.workspace import open_workspace
from tasks.artifacts import tell
from tasks.step import step


@step
def take_parts(job: Job) -> None:
    work = work_on_embedding if job.kind == "embed" else work_on_attribution
    try:
        embedded = work(open_workspace(), job, lead=False)
    except OutOfReachError as error:
        tell("shared-job", str(error))
    else:
        tell("shared-job", f"This worker embedded {embedded:,} images for the job {job.id}.")
