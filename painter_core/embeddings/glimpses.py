"""Where a transformer's late blocks would look, for a small share of their cost.

Only the class token goes on through those blocks. The patches stay as they were, and each attention
head's weighted mean of them is a glimpse: how one kind of thing in the picture is painted.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from painter_core.embeddings.tokens import is_plain_attention


def can_glimpse(block: Any) -> bool:
    return is_plain_attention(block.attn) and isinstance(block.norm1, nn.LayerNorm)


class Glimpses(nn.Module):
    """`taps` count from the first of `blocks`, which is 0. The last block is tapped."""

    def __init__(self, blocks: Sequence[Any], taps: Sequence[int]) -> None:
        super().__init__()
        self.taps, self.eps = taps, blocks[0].norm1.eps
        self.looks = nn.ModuleList(_Look(block) for block in blocks)
        self.steps = nn.ModuleList(_Step(block) for block in blocks[:-1])
        self.requires_grad_(False)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens, width = tokens.float(), [tokens.size(2)]
        own, others = tokens[:, :1], layer_norm(tokens[:, 1:], width, eps=self.eps)
        seen: list[Tensor] = []
        for look, step in zip(self.looks, [None, *self.steps], strict=True):
            if step:
                own = step(own, seen[-1])
            seen.append(look(layer_norm(own, width, eps=self.eps), others))
        return torch.cat([seen[tap] for tap in self.taps], dim=1).reshape(len(tokens), 1, -1)


class _Look(nn.Module):
    """The query is turned back through the key weights, so no patch needs a key of its own."""

    heads: Tensor

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.query = _linear(*(part * block.attn.scale for part in _third(block, 0)))
        self.key = _linear(_third(block, 1)[0].T)  # its bias would add the same to every patch
        self.register_buffer("heads", _head_masks(block), persistent=False)

    def forward(self, own: Tensor, others: Tensor) -> Tensor:
        """A mean of the normalised tokens for each head."""
        tokens = torch.cat([own, others], dim=1)
        wanted = self.key(self.query(own) * self.heads)
        means: Tensor = (tokens @ wanted.transpose(1, 2)).transpose(1, 2).softmax(2) @ tokens
        return means.float()


class _Step(nn.Module):
    """The rest of a block, for the class token. The mean of values is the value of the mean."""

    heads: Tensor

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.value = _linear(*_third(block, 2))
        self.mix = nn.Sequential(block.attn.proj, block.ls1)
        self.think = nn.Sequential(block.norm2, block.mlp, block.ls2)
        self.register_buffer("heads", _head_masks(block), persistent=False)

    def forward(self, own: Tensor, means: Tensor) -> Tensor:
        own = own + self.mix((self.value(means) * self.heads).sum(1, keepdim=True))
        result: Tensor = own + self.think(own)
        return result


@torch.no_grad()
def _third(block: Any, third: int) -> tuple[Tensor, Tensor]:
    """The weight and bias of queries, keys or values, with the norm's scale and shift in them."""
    shift = block.attn.qkv(block.norm1(torch.zeros(block.attn.qkv.in_features)))
    return (block.attn.qkv.weight * block.norm1.weight).chunk(3)[third], shift.chunk(3)[third]


def _linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), bias is not None, device="meta")
    layer.weight = nn.Parameter(weight.contiguous())
    if bias is not None:
        layer.bias = nn.Parameter(bias.clone())
    return layer


def _head_masks(block: Any) -> Tensor:
    return torch.eye(block.attn.num_heads).repeat_interleave(block.attn.head_dim, dim=1)
