from prefect import flow

from painter_core.attribution.outputs import Attributed
from tasks.arguments import location
from tasks.attribution import attribute_images, explain_images, plan_run, publish_results


@flow(name="attribute-folder")
def attribute_folder(
    folder: str,
    model: str = "champion",
    out: str | None = None,
    heat_maps: bool = False,
    known_share: float | None = None,
) -> Attributed:
    """Suggest a painter for every image in a folder, a zip or an s3:// prefix."""
    out = location(out) if out else None
    job = plan_run(location(folder), model, out, known_share)
    if heat_maps:
        explain_images(job, location(folder))
    embedded = attribute_images(job)
    return publish_results(job, out, embedded)
