"""CLIP's text encoder, which puts a label's name in the same space as the images (Radford et al.).

It runs once for each prompt when a model is fitted, and never when one answers.
"""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from open_clip.tokenizer import SimpleTokenizer
from open_clip.transformer import QuickGELU, TextTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from painter_core.embeddings.trunks import loading, no_text_encoder, weights_file
from painter_core.parallel import cores
from painter_core.recipes.recipe import Backbone

_HEAD_WIDTH = 64
_BATCH_SIZE = 128
_PARTS = ("token_embedding", "positional_embedding", "transformer", "ln_final", "text_projection")


def text_encoder(backbone: Backbone) -> bytes:
    """Its weights, from the backbone's own file."""
    with loading(backbone), safetensors.safe_open(weights_file(backbone), "pt") as file:
        keys = [key for key in list(file.keys()) if key.startswith(_PARTS)]
        if not keys:
            raise no_text_encoder(backbone.weights)
        state = {key: file.get_tensor(key).half() for key in keys}
        _encoder(backbone, state)
    return safetensors.torch.save(state)


class TextEncoder:
    def __init__(self, backbone: Backbone, weights: bytes) -> None:
        self._encoder = _encoder(backbone, safetensors.torch.load(weights))
        self._tokenizer = SimpleTokenizer()

    @torch.no_grad()
    def embed_names(self, names: Sequence[str], templates: Sequence[str]) -> NDArray[np.float32]:
        """Return each name's mean unit embedding over `templates`, (n_names, width)."""
        torch.set_num_threads(cores())
        tokens = self._tokenizer([t.format(name) for name in names for t in templates])
        lengths = tokens.argmax(1) + 1  # the end-of-text token has the greatest id
        embeddings = torch.empty(len(tokens), self._encoder.output_dim)
        for length in lengths.unique():  # the mask is causal, so padding would only cost time
            for rows in torch.split(torch.nonzero(lengths == length)[:, 0], _BATCH_SIZE):
                embeddings[rows] = normalize(self._encoder(tokens[rows, :length]))
        return embeddings.reshape(len(names), len(templates), -1).mean(1).numpy()


def _encoder(backbone: Backbone, state: dict[str, Tensor]) -> TextTransformer:
    width, output = state["text_projection"].shape
    encoder = TextTransformer(
        width=width,
        heads=width // _HEAD_WIDTH,
        layers=sum(key.endswith("ln_1.weight") for key in state),
        output_dim=output,
        act_layer=QuickGELU if "quickgelu" in backbone.name else nn.GELU,
    )
    encoder.load_state_dict(state)
    return encoder.eval()
