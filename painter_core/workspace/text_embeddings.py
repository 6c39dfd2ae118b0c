"""Text embeddings of labels and rival names, each computed once for a workspace."""

from collections.abc import Sequence

import numpy as np

from painter_core.classifiers.contract import Matrix
from painter_core.embeddings.description import NetworkDescription
from painter_core.identity import StoredObject, fingerprint, sha256
from painter_core.open_set.zero_shot import PROMPT_TEMPLATES, TextEmbeddings, select_rival_names
from painter_core.parallel import chunks
from painter_core.progress import progress
from painter_core.recipes.recipe import Backbone
from painter_core.storage.shards import SHARD_IMAGES, Shelf
from painter_core.workspace import Workspace


def embed_names(
    workspace: Workspace, network: NetworkDescription, target: str, labels: Sequence[str]
) -> TextEmbeddings | None:
    """Return None if the network has no text encoder."""
    if not network.text:
        return None
    names = [*labels, *(select_rival_names(labels) if target == "artist" else ())]
    text_weights = filter(None, (network.text, network.secondary_text))
    encoders = zip(network.backbone.text_parts, text_weights, strict=True)
    blocks = [_embed_with_cache(workspace, *encoder, target, names) for encoder in encoders]
    embeddings = np.concatenate(blocks, axis=1)
    widths = tuple(block.shape[1] for block in blocks)
    return TextEmbeddings(embeddings[: len(labels)], embeddings[len(labels) :], widths)


def _embed_with_cache(
    workspace: Workspace, backbone: Backbone, weights: StoredObject, target: str, names: list[str]
) -> Matrix:
    templates = PROMPT_TEMPLATES[target]
    cache = Shelf(workspace, f"names/{fingerprint(backbone.name, weights.sha256, templates)}")
    keys = [sha256(name.encode()) for name in names]
    if missing := cache.missing(keys):
        from painter_core.embeddings.texts import TextEncoder

        encoder = TextEncoder(backbone, workspace.store.get(weights))
        names_by_key = dict(zip(keys, names, strict=True))
        with progress("Embedding names", len(missing)) as advance:
            for batch in chunks(missing, 2 * SHARD_IMAGES):
                embeddings = encoder.embed_names([names_by_key[key] for key in batch], templates)
                cache.put(dict(zip(batch, embeddings.astype(np.float16), strict=True)))
                advance(len(batch))
    stored = cache.get(keys)
    return np.stack([np.frombuffer(stored[key], np.float16) for key in keys]).astype(np.float32)
