"""Making a timm backbone, and getting its weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download

from painter_core.errors import PainterError, UsageError
from painter_core.recipes.recipe import Backbone

_WITH_TEXT = "open_clip_model.safetensors"
_FROM_ITS_MAKERS = {
    "vit_base_patch32_clip_224.laion2b": "laion/CLIP-ViT-B-32-laion2B-s34B-b79K",
    "vit_base_patch16_clip_224.laion2b": "laion/CLIP-ViT-B-16-laion2B-s34B-b88K",
}


def create_trunk(backbone: Backbone, pretrained: bool) -> Any:
    """It has no last layer, except a CLIP's projection into the space of texts."""
    options: dict[str, Any] = {} if backbone.text else {"num_classes": 0}
    if _config(backbone).fixed_input_size:
        options["img_size"] = backbone.size
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        if not pretrained or backbone.weights == "random":
            return timm.create_model(backbone.name, **options)
        with loading(backbone):
            if _is_clip(backbone) or backbone.weights != "pretrained":
                file = {"file": weights_file(backbone), "custom_load": False}
                options["pretrained_cfg_overlay"] = file
            return timm.create_model(backbone.name, pretrained=True, **options)


def weights_file(backbone: Backbone) -> str:
    """The user's file, or the published one that has a text encoder too."""
    if backbone.weights != "pretrained":
        return backbone.weights
    if not _is_clip(backbone):
        raise no_text_encoder(backbone.name)
    return hf_hub_download(_repository(backbone), _WITH_TEXT)


def no_text_encoder(source: str) -> UsageError:
    return UsageError(f"{source} has no text encoder.", "Set text = false in the recipe.")


@contextmanager
def loading(backbone: Backbone) -> Iterator[None]:
    """Explains a failure to get or to load its weights."""
    try:
        yield
    except PainterError:
        raise
    except Exception as error:  # the hub client, its transport and torch each have their own
        reason = str(error).strip().partition("\n")[0]
        file = _WITH_TEXT if _is_clip(backbone) else "model.safetensors"
        source = f"{file} from {_repository(backbone)}"
        if backbone.weights != "pretrained":
            raise UsageError(
                f"Cannot load {backbone.weights} into {backbone.name}: {reason}",
                f"Give that backbone's weights, such as {source}, or change the recipe's backbone.",
            ) from error
        raise PainterError(
            f"Cannot download the weights of {backbone.name}: {reason}",
            f"Check the connection to huggingface.co, or fetch {source} elsewhere and name it in "
            'a recipe: weights = "FILE".',
        ) from error


def _is_clip(backbone: Backbone) -> bool:
    """Whether it is published with its text encoder, as CLIPs are until they are fine-tuned."""
    tag = backbone.name.partition(".")[2]
    return "_clip_" in backbone.name and (tag == "openai" or (backbone.text and "_ft_" not in tag))


def _repository(backbone: Backbone) -> str:
    own = _config(backbone).hf_hub_id
    return str(_FROM_ITS_MAKERS.get(backbone.name, own) if _is_clip(backbone) else own)


def _config(backbone: Backbone) -> Any:
    try:
        config = timm.models.get_pretrained_cfg(backbone.name)
    except RuntimeError:
        config = None
    if config is None:
        raise UsageError(
            f"timm has no backbone '{backbone.name}'.", "timm.list_pretrained() gives the names."
        )
    return config
