"""What a model says about itself. With the parts that it names, this is the whole model."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from painter_core.datasets.selection import Target
from painter_core.embeddings.description import NetworkDescription
from painter_core.identity import StoredObject
from painter_core.open_set.legacy import LegacyCalibration, LegacyNeighborScore, LegacyThresholds
from painter_core.open_set.scorer import ScorerParameters
from painter_core.open_set.verdicts import VerdictPolicy
from painter_core.recipes.recipe import Recipe

FORMAT = 8
"""Each format so far only adds fields, so an older card is read as one of this format."""


class ModelCard(BaseModel, frozen=True):
    format: Annotated[Literal[1, 2, 3, 4, 5, 6, 7, 8], AfterValidator(lambda _: FORMAT)] = 8
    identity: str
    """Stands for the dataset, network and recipe, so that the same training is never done twice."""
    target: Target
    labels: tuple[str, ...] = Field(min_length=2)
    recipe: Recipe
    dataset: str
    collections: tuple[str, ...]
    works: int
    params: dict[str, Any]
    scorer: ScorerParameters | None = None
    metrics: dict[str, float]
    """From cross-validation."""
    libraries: dict[str, str]
    network: NetworkDescription
    classifier: StoredObject
    zero_shot: StoredObject | None = None
    references: StoredObject
    gallery: StoredObject
    learned: StoredObject
    """The hash and signature of every image that the model learned from."""

    # Formats 1 to 7 have these in place of `scorer` and `zero_shot`.
    nearness: LegacyNeighborScore | None = None
    calibration: LegacyCalibration | None = None
    thresholds: LegacyThresholds | None = None
    repute: StoredObject | None = None

    @model_validator(mode="after")
    def _check_scorer(self) -> Self:
        if not self.scorer and not (self.calibration and self.thresholds):
            raise ValueError("the card has neither scorer nor calibration and thresholds")
        return self

    @property
    def verdict_policy(self) -> VerdictPolicy:
        if self.scorer is None:
            return VerdictPolicy(self.target)
        return VerdictPolicy(self.target, self.scorer.known_share, self.scorer.thresholds)

    @property
    def has_zero_shot(self) -> bool:
        return bool(self.zero_shot or self.repute)

    @property
    def parts(self) -> dict[StoredObject, str]:
        """Each part, with its name in an exported model."""
        named = {
            self.network.weights: "network.safetensors",
            self.network.graph: "network.onnx",
            self.network.text: "network-text.safetensors",
            self.network.secondary_text: "network-secondary-text.safetensors",
            self.gallery: "gallery.safetensors",
            self.network.head: "network-head.safetensors",
            self.network.learned: "network-learned.safetensors",
            self.classifier: "classifier.safetensors",
            self.repute: "repute.safetensors",
            self.zero_shot: "zero-shot.safetensors",
            self.references: "references.safetensors",
            self.learned: "learned.safetensors",
        }
        return {part: name for part, name in named.items() if part}
