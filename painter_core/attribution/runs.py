"""Attributing a folder, part by part, into the database."""

from functools import cache

from painter_core import jobs
from painter_core.database import attributions
from painter_core.database.attributions import Run
from painter_core.database.jobs import Part
from painter_core.embeddings.stored import (
    embed_new,
    embedder_of,
    embedding_shelf,
    stored_embeddings,
)
from painter_core.errors import OutOfReachError, PainterError
from painter_core.identity import fingerprint
from painter_core.images.folders import are_reachable, file_reader, list_files, only_images
from painter_core.images.loader import FORMATS
from painter_core.images.reading import Reading
from painter_core.images.sources import File
from painter_core.images.stored import keep_thumbnails, thumbnail_shelf
from painter_core.jobs import PART_SIZE, Finish, Job
from painter_core.models.model import attach
from painter_core.models.registry import find_version, open_model
from painter_core.open_set.known_share import check_known_share
from painter_core.open_set.recognition import CatalogIndex, Query
from painter_core.workspace import Workspace
from painter_core.workspace.catalog import CatalogView


def images_to_attribute(folder: str) -> list[File]:
    if files := only_images(list_files(folder)):
        return files
    raise PainterError(
        f"There are no images at {folder}.",
        f"Give a folder, zip or s3:// prefix with files in these formats: {', '.join(FORMATS)}.",
    )


def load_ahead(workspace: Workspace, reference: str) -> None:
    """Load a model that this process is about to attribute with."""
    model = open_model(workspace, find_version(workspace, reference).name)
    model.load()
    embedder_of(workspace, model.card.network)


def plan_attribution(
    workspace: Workspace, folder: str, reference: str, known_share: float | None = None
) -> Job:
    """The same files, model, catalog and share make the same run, which then resumes."""
    files = images_to_attribute(folder)
    version = find_version(workspace, reference)
    card = version.card
    check_known_share(known_share, is_supported=card.scorer is not None)
    entries = CatalogView(workspace, card.target, card.labels).entries
    run_id = fingerprint(folder, card.identity, files, entries, known_share)
    run = Run(run_id, folder, version.number, len(files), known_share=known_share)
    with workspace.database.write() as db:
        attributions.add_run(db, run)
        # What could not be read may be readable now, with other permissions or limits.
        unreadable = attributions.unreadable_positions(db, run.id)
    job = Job(id=run.id, kind="attribute", subject=version.name, known_share=known_share)
    jobs.plan(workspace, job, files, redo=unreadable)
    return job


def work_on_attribution(workspace: Workspace, job: Job, *, lead: bool = True) -> int:
    """Returns the number of images that this process embedded."""
    model = open_model(workspace, job.subject)
    network, thumbnails = model.card.network, thumbnail_shelf(workspace)
    embeddings = embedding_shelf(workspace, network)

    @cache
    def load_catalog() -> CatalogIndex:
        view = CatalogView(workspace, model.card.target, model.card.labels)
        return view.build_index(model.gallery)

    def begin(part: Part) -> Finish:
        first = part.number * PART_SIZE
        with workspace.database.read() as db:
            answered = attributions.answered_positions(db, job.id, range(first, first + PART_SIZE))
        left = {n: File(*item) for n, item in enumerate(part.items, first) if n not in answered}
        files = list(left.values())
        if not lead and not are_reachable(files):
            raise OutOfReachError(
                f"This worker does not see the same files in {files[0].root}.",
                "Mount the folder at the same path on every worker, or use an s3:// prefix.",
            )
        coming = read(files)
        return lambda: finish(left, list(coming))

    def finish(files: dict[int, File], readings: list[Reading]) -> int:
        decoded = {r.sha256: r.reduced for r in readings if r.sha256 and r.reduced}
        keep_thumbnails(workspace, readings)
        new = {image: decoded[image] for image in embeddings.missing(list(decoded))}
        embedded = embed_new(workspace, network, new)

        readable = [r.sha256 for r in readings if r.sha256 and not r.error]
        small = thumbnails.get(readable)
        queries, scored = [Query(image, small[image]) for image in readable], []
        if readable:
            batch = stored_embeddings(workspace, network, readable)
            scored = model.score_images(batch, queries, load_catalog())
        rows = attach(scored, (file.path for file in files.values()), readings)
        with workspace.database.write() as db:
            attributions.save_rows(db, job.id, dict(zip(files, rows, strict=True)))
        return embedded

    with file_reader(workspace.settings, [embeddings, thumbnails]) as read:
        embedded_count = jobs.work(workspace, job, begin, lead=lead, ahead=1)
    if lead:
        _decide_verdicts(workspace, job)
    return embedded_count


def _decide_verdicts(workspace: Workspace, job: Job) -> None:
    """Give every row its verdict, in one transaction, once all of the run's images are scored."""
    policy = find_version(workspace, job.subject).card.verdict_policy
    with workspace.database.write() as db:
        if attributions.has_undecided_rows(db, job.id):
            scores = attributions.read_scores(db, job.id)
            run = policy.summarize_run(list(scores.values()), job.known_share)
            decisions = ((position, policy.decide(s, run)) for position, s in scores.items())
            attributions.save_decisions(db, job.id, run, decisions)
