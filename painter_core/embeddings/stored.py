"""Networks and embeddings in the workspace."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from painter_core import jobs
from painter_core.database import jobs as job_rows
from painter_core.database import networks
from painter_core.database.jobs import Part
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.embedder import Embedder
from painter_core.errors import DamagedError, UsageError
from painter_core.identity import StoredObject, fingerprint, sha256
from painter_core.images import rescans
from painter_core.images.decoys import decoys
from painter_core.images.stored import reduced_copies, reduced_shelf
from painter_core.jobs import Job
from painter_core.parallel import thread_map
from painter_core.progress import progress
from painter_core.recipes.recipe import Backbone
from painter_core.storage.shards import Shelf
from painter_core.workspace import Workspace

if TYPE_CHECKING:
    from painter_core.embeddings.network import Network

# This file also fits the default's network, whose activation differs, and would work less well.
_OPENAI_FILE = "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31"


def fetch_network(workspace: Workspace, backbone: Backbone) -> str:
    """Copy a backbone's weights into the store, once, and return the network's id."""
    files = [_file_hash(part) for part in backbone.parts]
    network = fingerprint(backbone.model_dump(exclude_defaults=True), *files)
    with workspace.database.read() as db:
        if networks.find(db, network):
            return network
    with progress(f"Fetching {backbone.name}", 1) as advance:
        from painter_core.embeddings.network import Network

        texts = [_store_text_encoder(workspace, part) for part in backbone.parts]
        description = store_network(workspace, Network(backbone, pretrained=True), *texts)
        with workspace.database.write() as db:
            networks.add(db, network, description)
        advance(1)
    return network


def _store_text_encoder(workspace: Workspace, backbone: Backbone) -> StoredObject | None:
    if not backbone.text or backbone.weights == "random":
        return None
    from painter_core.embeddings.texts import text_encoder

    return workspace.store.put("networks", text_encoder(backbone), "")


def store_network(
    workspace: Workspace,
    network: "Network",
    text: StoredObject | None,
    secondary_text: StoredObject | None = None,
) -> NetworkDescription:
    from painter_core.embeddings.graph import export_graph

    graph = export_graph(network)
    return NetworkDescription(
        backbone=network.backbone,
        weights=workspace.store.put("networks", network.weights(), ""),
        graph=workspace.store.put("networks", graph, "") if graph else None,
        text=text,
        secondary_text=secondary_text,
    )


def describe_network(workspace: Workspace, network: str) -> NetworkDescription:
    with workspace.database.read() as db:
        if description := networks.find(db, network):
            return description
    raise UsageError(f"There is no network {network}.", "Run `painter train` to make it.")


def embedding_shelf(workspace: Workspace, network: NetworkDescription, view: int = 0) -> Shelf:
    rescanned = f"-view-{rescans.VERSION}.{view}" if view else ""
    return Shelf(workspace, f"embeddings/{network.fingerprint}{rescanned}")


@lru_cache(maxsize=2)
def embedder_of(workspace: Workspace, network: NetworkDescription) -> Embedder:
    return Embedder(network, workspace.store.get, workspace.settings.float32)


def embed_new(
    workspace: Workspace, network: NetworkDescription, reduced: dict[str, bytes], view: int = 0
) -> int:
    """Embed and store reduced images, by hash. Returns how many there were."""
    if images := list(reduced.values()):
        if view:
            images = thread_map(lambda image: rescans.rescan(image, view), images)
        embeddings = embedder_of(workspace, network).embed(images)
        embedding_shelf(workspace, network, view).put(dict(zip(reduced, embeddings, strict=True)))
    return len(reduced)


def plan_embedding(workspace: Workspace, network: str, images: Sequence[str], view: int = 0) -> Job:
    """A job for those catalog images that have no embedding from this network."""
    shelf = embedding_shelf(workspace, describe_network(workspace, network), view)
    # In the order of their shards, so that a part reads few objects.
    missing = reduced_shelf(workspace).in_stored_order(shelf.missing(images))
    job = Job(id=fingerprint(shelf.kind, missing), kind="embed", subject=network, view=view)
    jobs.plan(workspace, job, missing, redo=range(len(missing)))
    return job


def work_on_embedding(workspace: Workspace, job: Job, *, lead: bool = True) -> int:
    """Returns the number of images that this process embedded."""
    network = describe_network(workspace, job.subject)

    def do(part: Part) -> int:
        missing = embedding_shelf(workspace, network, job.view).missing(part.items)
        return embed_new(workspace, network, reduced_copies(workspace, missing), job.view)

    embedded = jobs.work(workspace, job, lambda part: partial(do, part), lead=lead)
    if lead:
        with workspace.database.write() as db:
            job_rows.drop(db, job.id)
    return embedded


def embed_catalog_images(
    workspace: Workspace, network: str, images: Sequence[str], view: int = 0
) -> int:
    return work_on_embedding(workspace, plan_embedding(workspace, network, images, view))


def stored_embeddings(
    workspace: Workspace, network: NetworkDescription, images: Sequence[str], view: int = 0
) -> NDArray[np.float16]:
    found = embedding_shelf(workspace, network, view).get(images)
    if any(image not in found for image in images):
        raise DamagedError("Some embeddings are missing.", "Run the command again to rebuild them.")
    return np.stack([np.frombuffer(found[image], np.float16) for image in images])


def decoy_embeddings(workspace: Workspace, network: NetworkDescription) -> NDArray[np.float16]:
    missing = embedding_shelf(workspace, network).missing(list(decoys()))
    embed_new(workspace, network, {image: decoys()[image] for image in missing})
    return stored_embeddings(workspace, network, list(decoys()))


def _file_hash(backbone: Backbone) -> str | None:
    if backbone.weights in {"pretrained", "random"}:
        return None
    try:
        found = sha256(Path(backbone.weights).read_bytes())
    except OSError as error:
        raise UsageError(
            f"Cannot read the weights {backbone.weights}: {error.strerror}.",
            "Correct `weights` in the recipe.",
        ) from error
    if found == _OPENAI_FILE and not backbone.name.endswith(".openai"):
        raise UsageError(
            f"{backbone.weights} has OpenAI's weights, which are not those of {backbone.name}.",
            "Give it the file that docs/recipes.md names, or see 0.7.0 in CHANGELOG.md.",
        )
    return found
