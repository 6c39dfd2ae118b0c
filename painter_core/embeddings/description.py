"""A network as it is stored: its shape and its weights."""

from typing import Any

from pydantic import BaseModel

from painter_core.identity import StoredObject, fingerprint
from painter_core.images import loader
from painter_core.recipes.recipe import Backbone


class NetworkDescription(BaseModel, frozen=True):
    backbone: Backbone
    weights: StoredObject
    graph: StoredObject | None = None
    """The same network, exported for CPUs. It agrees with the weights within a tolerance."""
    text: StoredObject | None = None
    """A CLIP's text encoder."""
    secondary_text: StoredObject | None = None
    """That of the secondary backbone, if it sets `text` too."""
    head: StoredObject | None = None
    head_labels: tuple[str, ...] = ()
    learned: StoredObject | None = None
    """After fine-tuning: the last layer, and the images that the network learned from."""

    @property
    def fingerprint(self) -> str:
        """Stands for everything that shapes an embedding."""
        files: Any = {"weights": True, "beside": {"weights"}}
        shape = self.backbone.model_dump(exclude=files, exclude_defaults=True)
        return fingerprint(loader.VERSION, shape, self.weights.sha256)
