"""Turning a transformer's first convolution into a linear layer, so that it runs in int8."""

import torch
from timm.layers.patch_embed import PatchEmbed
from torch import Tensor, nn

from painter_core.embeddings.network import Network

_LARGE_PATCH = 32  # with smaller ones, the stem takes too little of the time
_GREY = 128.0


class _Patches(nn.Module):
    """The quantiser knows the layer by its name, `pixels`."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.side, self.pixels = weight.shape[2], nn.Linear(weight[0].numel(), len(weight))
        self.pixels.weight = nn.Parameter(weight.permute(0, 2, 3, 1).flatten(1))
        self.pixels.bias = nn.Parameter(bias)

    def forward(self, images: Tensor) -> Tensor:
        side, count = self.side, int(images.shape[2]) // self.side
        rows = images.permute(0, 2, 3, 1)[:, : count * side, : count * side]
        patches = rows.reshape(count, side, count, -1).transpose(1, 2).reshape(1, count**2, -1)
        result: Tensor = self.pixels(patches).transpose(1, 2).reshape(1, -1, count, count)
        return result


@torch.no_grad()
def linearise_stem(network: Network) -> None:
    """In place, for one image at a time. The layer takes over the normalising of the pixels."""
    stem = getattr(network.trunk, "patch_embed", None)
    if type(stem) is not PatchEmbed or min(stem.patch_size) < _LARGE_PATCH:
        return
    weight = stem.proj.weight / network.std
    bias = (weight * (_GREY - network.mean)).sum((1, 2, 3))
    if stem.proj.bias is not None:
        bias += stem.proj.bias
    stem.proj = _Patches(weight, bias)  # type: ignore[assignment]
    network.mean, network.std = torch.tensor(_GREY), torch.tensor(1.0)
