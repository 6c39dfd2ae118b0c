"""The reduced copies of catalog images, kept in the store."""

from collections.abc import Collection, Sequence

from painter_core.database import images
from painter_core.errors import PainterError
from painter_core.images import loader
from painter_core.images.copies import signature
from painter_core.images.folders import read_files
from painter_core.images.reading import Reading
from painter_core.images.sources import File
from painter_core.parallel import chunks, thread_map
from painter_core.progress import progress
from painter_core.storage.shards import SHARD_IMAGES, Shelf
from painter_core.workspace import Workspace


def reduced_shelf(workspace: Workspace) -> Shelf:
    return Shelf(workspace, f"reduced/{loader.VERSION}")


def thumbnail_shelf(workspace: Workspace) -> Shelf:
    return Shelf(workspace, "thumbnails")


def keep_thumbnails(workspace: Workspace, readings: Sequence[Reading]) -> None:
    shelf = thumbnail_shelf(workspace)
    made = {r.sha256: r.thumbnail for r in readings if r.sha256 and r.thumbnail}
    shelf.put({image: made[image] for image in shelf.missing(list(made))})


def store_images(workspace: Workspace, files: Sequence[File]) -> dict[File, Reading]:
    """Read files, and keep a reduced copy and a signature of each new image."""
    shelf = reduced_shelf(workspace)
    readings: dict[File, Reading] = {}
    with progress("Reading images", len(files)) as advance:
        for some in chunks(files, SHARD_IMAGES):
            read = read_files(list(some), workspace.settings, [shelf])
            if new := {r.sha256: r.reduced for r in read if r.sha256 and r.reduced}:
                signatures = dict(zip(new, thread_map(signature, new.values()), strict=True))
                # The shelf says which images are known, so it is written last.
                with workspace.database.write() as db:
                    images.add(db, signatures)
                keep_thumbnails(workspace, read)
                shelf.put(new)
            readings |= {
                f: Reading(r.sha256, error=r.error) for f, r in zip(some, read, strict=True)
            }
            advance(len(some))
    return readings


def reduced_copies(workspace: Workspace, hashes: Collection[str]) -> dict[str, bytes]:
    found = reduced_shelf(workspace).get(hashes)
    if absent := set(hashes) - set(found):
        raise PainterError(
            f"The store has no reduced copy of {len(absent)} catalog images.",
            "Run `painter ingest` on their collection again.",
        )
    return found
