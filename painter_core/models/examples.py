"""A dataset's train and val works, as arrays for a classifier."""

import numpy as np
import safetensors.numpy

from painter_core.classifiers.contract import Examples
from painter_core.datasets.freezing import members_of
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.stored import stored_embeddings
from painter_core.errors import PainterError
from painter_core.images.paintings import group_paintings
from painter_core.models.learned import unpack_learned
from painter_core.workspace import Workspace


def learned_by_network(workspace: Workspace, network: NetworkDescription) -> dict[str, bytes]:
    return unpack_learned(workspace.store.get(network.learned)) if network.learned else {}


def load_examples(
    workspace: Workspace, dataset: str, network: NetworkDescription
) -> tuple[Examples, list[str], list[str]]:
    """The examples, the name of each class, and the hash of each row."""
    members = members_of(workspace, dataset, "train", "val")
    hashes = [member.sha256 for member in members]
    names, labels = np.unique([member.label for member in members], return_inverse=True)
    numbers = np.unique([member.painting for member in members], return_inverse=True)[1]
    paintings = group_paintings(workspace)
    seen = {paintings.of(image) for image in learned_by_network(workspace, network)}
    fair = np.array([paintings.of(image) not in seen for image in hashes])
    if fair.sum() < 2:
        raise PainterError(
            "The network was fine-tuned on all of these works, so none is left to calibrate on.",
            "Ingest more works.",
        )
    embeddings = stored_embeddings(workspace, network, hashes)
    head = None
    if network.head and network.head_labels == tuple(names):
        layer = safetensors.numpy.load(workspace.store.get(network.head))
        head = np.column_stack([layer["weight"], layer["bias"]])
    return Examples(embeddings, labels, numbers, len(names), fair, head), names.tolist(), hashes
