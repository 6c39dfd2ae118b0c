from prefect import flow

from painter_core.jobs import Job
from tasks.sharing import take_parts


@flow(name="share-job")
def share_job(job: Job) -> None:
    """Take parts of another run's embedding or attribution. That run starts this one itself."""
    take_parts(job)
