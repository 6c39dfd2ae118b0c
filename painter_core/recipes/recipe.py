"""The fields of a recipe."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from painter_core.classifiers.preprocessing import KINDS
from painter_core.classifiers.registry import CLASSIFIERS, classifier_named
from painter_core.classifiers.spaces import Space, allows

_SHARED = {"size", "crop_from", "trim", "grain_limit", "jpeg_quality", "beside"}


class Section(BaseModel, frozen=True, extra="forbid"):
    pass


class Backbone(Section, frozen=True):
    # No "hf-hub:" or other prefix: a model file must not be able to make timm fetch anything.
    name: str = Field(pattern=r"^[\w.-]+$")
    weights: str = "pretrained"
    """"pretrained", "random", or a file."""
    text: bool = False
    """For a CLIP: the embedding ends with its projection, and a model heeds its labels' names."""
    size: int = Field(default=224, ge=16, le=1024)
    crop_from: int | None = Field(default=None, le=1024)
    """Squash to this size and take the centre, instead of squashing straight to `size`."""
    enlarge_to: tuple[Annotated[PositiveInt, Field(le=1024)], ...] = Field(default=(), max_length=4)
    """The network sees the image at any of these above `size` too, and taps are averaged."""
    trim: bool = False
    """Whether to cut off plain margins and caption strips first."""
    grain_limit: float = Field(default=0, ge=0)
    """Above 0, a squashed image with more grain than this is softened."""
    jpeg_quality: int = Field(default=0, ge=0, le=100)
    """Above 0, every squashed image is saved at this quality, which evens out their histories."""
    patch_taps: tuple[PositiveInt, ...] = ()
    class_taps: tuple[PositiveInt, ...] = ()
    hidden_taps: tuple[PositiveInt, ...] = ()
    bilinear_taps: tuple[PositiveInt, ...] = ()
    """Blocks (or stages) to pool, from 1. With no taps, the embedding is the pooled output."""
    glimpse_taps: tuple[PositiveInt, ...] = ()
    """Later blocks, which run for the class token alone, whose attention pools the patches."""
    thin_after: int = Field(default=0, ge=0)
    """Above 0, the blocks after this one see one patch in four."""
    beside: "Backbone | None" = None
    """A second network, never fine-tuned, that sees the same pixels. Its embedding comes first."""
    mean: tuple[float, float, float] | None = None
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None

    @field_validator("size")
    @classmethod
    def _in_whole_patches(cls, size: int, info: ValidationInfo) -> int:
        """A CLIP's patches are so large that it would miss much of the picture."""
        named = re.search(r"_patch([1-9]\d?)_", info.data.get("name", ""))
        patch = int(named[1]) if named and info.data.get("text") else 1
        return patch * max(1, (size + patch // 2) // patch)

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        if self.crop_from is not None and self.crop_from < self.size:
            raise ValueError(f"crop_from is smaller than the size, {self.size}")
        if self.enlargements and not self.taps:
            raise ValueError("enlarge_to needs taps")
        if self.glimpse_taps and not (self.taps and self.taps[-1] < min(self.glimpse_taps)):
            raise ValueError("glimpse_taps must follow some other taps, and come after them all")
        if self.glimpse_taps and self.text:
            raise ValueError("text runs every block whole, which leaves none for glimpse_taps")
        if self.beside and (own := self.beside.model_dump(include=_SHARED, exclude_defaults=True)):
            raise ValueError(f"beside cannot set {', '.join(own)}")
        if self.beside and self.beside.text and not self.text:
            raise ValueError("beside can set text only if the backbone that it is beside does")
        if len({part.weights == "random" for part in self.text_parts}) > 1:
            raise ValueError("the backbones that set text must all have random weights, or none")
        return self

    @property
    def parts(self) -> "list[Backbone]":
        """This backbone, and then the secondary one."""
        return [self, self.beside] if self.beside else [self]

    @property
    def text_parts(self) -> "list[Backbone]":
        return [part for part in self.parts if part.text]

    @property
    def enlargements(self) -> list[int]:
        return [size for size in self.enlarge_to if size > self.size]

    @property
    def taps(self) -> list[int]:
        """The tapped blocks that run for every token."""
        return sorted({*self.patch_taps, *self.class_taps, *self.hidden_taps, *self.bilinear_taps})

    @property
    def needs_transformer(self) -> bool:
        pooled = self.hidden_taps or self.bilinear_taps or self.thin_after or self.enlargements
        return bool(pooled or self.text)


class FineTuning(Section, frozen=True):
    epochs: PositiveInt = 10
    patience: PositiveInt | None = None
    """Stop after this many epochs without a lower validation loss."""
    batch_size: int = Field(default=32, ge=4)
    optimizer: Literal["sgd", "adamw"] = "adamw"
    learning_rate: PositiveFloat = 1e-4
    weight_decay: float = Field(default=0.01, ge=0)
    ramp: float = Field(default=0, ge=0, lt=1)
    """The share of the steps over which the rate rises, before it falls along a cosine."""
    frozen_layers: int = Field(default=0, ge=0)
    warmup_layers: int = Field(default=0, ge=0)
    """A layer is the stem, or a stage or block. This many are frozen for `warmup_epochs`."""
    warmup_epochs: int = Field(default=1, ge=0)
    label_smoothing: float = Field(default=0, ge=0, lt=1)
    dropout: float = Field(default=0, ge=0, lt=1)
    least_crop: float = Field(default=0.4, gt=0, le=1)
    """The least share of the image's area that a random crop keeps."""
    flip: bool = True
    seed: int = Field(default=0, ge=0)


class Data(Section, frozen=True):
    min_works: PositiveInt = 20
    top_artists: int | None = Field(default=None, ge=2)
    qualifiers: tuple[str, ...] = ()
    """Qualified works to learn from all the same, such as "Attributed to"."""


class ClassifierChoice(Section, frozen=True):
    name: str = "kernel-ridge"
    choices: dict[str, list[Any]] = {}
    """For any parameter, the values to try instead of the classifier's own."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in CLASSIFIERS:
            raise ValueError(f"choose from {', '.join(CLASSIFIERS)}")
        return name

    @model_validator(mode="after")
    def _choices_fit(self) -> Self:
        known = classifier_named(self.name).space
        for name, values in self.choices.items():
            if name not in known:
                raise ValueError(f"the parameters of {self.name} are {', '.join(known)}")
            item = list(KINDS) if name == "preprocess" else known[name]
            if not values or not all(allows(item, value) for value in values):
                raise ValueError(f"{name} cannot be {values}; {self.name} searches {item}")
        return self

    def space(self) -> Space:
        return classifier_named(self.name).space | self.choices


class Search(Section, frozen=True):
    method: Literal["optuna", "grid"] = "optuna"
    metric: Literal["log_loss", "accuracy"] = "log_loss"
    trials: PositiveInt | None = None
    seconds: PositiveFloat | None = None
    """The search ends at either limit. With neither, Optuna has 10 trials and a grid is whole."""
    folds: int = Field(default=5, ge=2)
    seed: int = Field(default=0, ge=0)


class VerdictGoals(Section, frozen=True):
    precision: float = Field(default=0.95, gt=0, lt=1)
    unknown_named: float | None = Field(default=None, gt=0, le=1)
    """A further limit: the greatest share of left-out labels' works that may get a name."""
    shortlist: float = Field(default=0.9, gt=0, lt=1)


class Recipe(Section, frozen=True):
    name: str
    backbone: Backbone
    network_from: str | None = Field(default=None, coerce_numbers_to_str=True)
    """A model whose network to use as it is, instead of `backbone` and `fine_tuning`."""
    views: int = Field(default=0, ge=0, le=8)
    """Rescanned versions of each work to learn from as well."""
    nearness: bool = False
    """Whether to add to the classifier's scores how near each label's nearest work is."""
    data: Data = Data()
    fine_tuning: FineTuning | None = None
    classifier: ClassifierChoice = ClassifierChoice()
    search: Search = Search()
    verdicts: VerdictGoals = VerdictGoals()
