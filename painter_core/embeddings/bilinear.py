"""Pooling products of features, which tell how each kind of region is painted (Lin et al.)."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_GATES = 16
_AXES = 192


class BilinearPool(nn.Module):
    """Places each patch on the features' principal axes, and weighs it by each of the first few."""

    turn: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        axes = min(_AXES, width)
        self.place = nn.Linear(width, axes).requires_grad_(False)
        self.register_buffer("turn", torch.eye(axes))

    def forward(self, patches: Tensor) -> Tensor:
        placed = nn.functional.normalize(self.place(patches.float()).float(), dim=2)
        gates = nn.functional.normalize(placed[..., :_GATES], dim=1)
        pooled: Tensor = gates.transpose(1, 2) @ placed @ self.turn
        return pooled.reshape(len(patches), 1, -1)

    @torch.no_grad()
    def fit(self, batches: Iterable[Tensor]) -> None:
        patches = torch.cat([batch.flatten(0, 1) for batch in batches])
        centre, scale = patches.mean(0), patches.std(0) + 1e-6
        patches = patches.sub_(centre).div_(scale)
        count = self.place.out_features
        axes = torch.linalg.eigh((patches.T @ patches).double())[1].flip(1)[:, :count].T.float()
        self.place.weight.copy_(axes / scale)
        self.place.bias.copy_(-self.place.weight @ centre)
        # Classifiers standardise each dimension, which would put the least axes on a level with
        # the greatest. A random rotation gives all dimensions one variance, and moves no distance.
        noise = torch.randn(count, count, generator=torch.Generator().manual_seed(0))
        self.turn.copy_(torch.linalg.qr(noise)[0])
