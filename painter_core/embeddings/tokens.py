"""Pooling a vision transformer's tokens, block by block."""

import math
from collections.abc import Callable
from typing import Any

import torch
from timm.layers.attention import Attention
from timm.layers.mlp import Mlp
from timm.layers.patch_embed import PatchEmbed
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor
from torch.nn.functional import interpolate

from painter_core.recipes.recipe import Backbone

Pooler = Callable[[Tensor], Tensor] | None

_LEAST_ACTIVATION = -0.2  # just below GELU's minimum


def is_plain_transformer(trunk: Any) -> bool:
    return type(trunk) is VisionTransformer and all(
        type(block) is Block and type(block.mlp) is Mlp for block in trunk.blocks
    )


def is_plain_attention(attention: Any) -> bool:
    """Whether it has no gate or norm of its own, so that its products can be rearranged."""
    weighted = {name for name, part in attention.named_children() if part.state_dict()}
    return type(attention) is Attention and weighted == {"qkv", "proj"}


def can_enlarge(trunk: Any) -> bool:
    return type(trunk.patch_embed) is PatchEmbed and trunk.pos_embed is not None


def pool_tokens(
    trunk: Any, images: Tensor, backbone: Backbone, bilinear: Pooler, glimpses: Pooler = None
) -> Tensor:
    """The patch, class, hidden and bilinear taps; then the glimpses, or a CLIP's projection.

    Each is the mean over the images' own size and their enlargements.
    """
    stem, tokens = trunk.patch_embed, trunk._pos_embed(trunk.patch_embed(images))
    pooled = _pool(trunk, tokens, stem.grid_size[0], backbone, bilinear, glimpses)
    for size in backbone.enlargements:
        side = math.ceil(size / stem.patch_size[0])
        patches = _enlarged_patches(trunk, images, side)
        enlarged = torch.cat([tokens[:, : trunk.num_prefix_tokens], patches], dim=1)
        pooled = pooled + _pool(trunk, enlarged, side, backbone, bilinear, glimpses)
    return pooled / (1 + len(backbone.enlargements))


def _enlarged_patches(trunk: Any, images: Tensor, side: int) -> Tensor:
    """Patch tokens for a finer grid. timm's own resampling of positions has no ONNX form."""
    stem, own = trunk.patch_embed, trunk.patch_embed.grid_size[0]
    patches = stem.proj(interpolate(images, side * stem.patch_size[0], mode="bicubic"))
    places = trunk.pos_embed[:, -(own**2) :].transpose(1, 2).reshape(1, -1, own, own)
    places = interpolate(places, side, mode="bicubic")
    tokens: Tensor = stem.norm(patches.flatten(2).transpose(1, 2))
    return tokens + places.flatten(2).transpose(1, 2)


def _pool(
    trunk: Any, tokens: Tensor, side: int, backbone: Backbone, bilinear: Pooler, glimpses: Pooler
) -> Tensor:
    prefix, tokens = trunk.num_prefix_tokens, trunk.norm_pre(tokens)
    share = _shares(prefix, side**2, tokens.device)
    patches, classes, hidden, joined = {}, {}, {}, []
    whole = {*backbone.patch_taps, *backbone.bilinear_taps}
    for number, block in enumerate(trunk.blocks, 1):
        if number in backbone.hidden_taps:
            tokens, units = _opened(block, tokens)
            # A unit's mean has a long tail, which would dominate distances.
            hidden[number] = (share @ units.float() - _LEAST_ACTIVATION).clamp(min=0.01).log()
        elif number == len(trunk.blocks) and number not in whole and not glimpses:
            tokens = _opened(block, tokens, 1)[0]
        else:
            tokens = block(tokens)
        normed = trunk.norm(tokens) if number in whole else tokens
        if number in backbone.patch_taps:
            patches[number] = share @ normed.float()
        if number in backbone.bilinear_taps:
            joined.append(normed[:, prefix:])
        if number in backbone.class_taps:
            classes[number] = trunk.norm(tokens[:, :1]).float()
        if number == backbone.thin_after and tokens.size(1) > 1:
            kept = _one_in_four(side)
            tokens = tokens[:, [*range(prefix), *(prefix + place for place in kept)]]
            share = _shares(prefix, len(kept), tokens.device)
            if number < max(backbone.bilinear_taps, default=0):
                joined = [earlier[:, kept] for earlier in joined]
    pooled = [
        *(patches[tap] for tap in backbone.patch_taps),
        *(classes[tap] for tap in backbone.class_taps),
        *(hidden[tap] for tap in backbone.hidden_taps),
        *([bilinear(torch.cat(joined, dim=2))] if bilinear else []),
        *([glimpses(tokens)] if glimpses else []),
        *([trunk.head(trunk.norm(tokens[:, :1])).float()] if backbone.text else []),
    ]
    return torch.cat(pooled, dim=2)[:, 0]


def _opened(block: Any, tokens: Tensor, first: int | None = None) -> tuple[Tensor, Tensor]:
    """A block's output and the activations inside its MLP, for all tokens or only the `first`."""
    tokens = tokens + block.ls1(block.attn(block.norm1(tokens)))
    tokens = tokens[:, :first] if first else tokens
    units = block.mlp.act(block.mlp.fc1(block.norm2(tokens)))
    return tokens + block.ls2(block.mlp.fc2(block.mlp.norm(units))), units


def _shares(prefix: int, patches: int, device: torch.device) -> Tensor:
    """A row that averages the patch tokens. A product is quicker than a slice and a mean."""
    return torch.tensor([[0] * prefix + [1 / patches] * patches], device=device)


def _one_in_four(side: int) -> list[int]:
    """Places in a square grid: every other one of every other row, staggered."""
    rows = range(side > 1, side, 2)
    return [row * side + column for row in rows for column in range(row // 2 % 2, side, 2)]
