"""The network: any timm backbone, from 8-bit pixels to an embedding."""

from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn

from painter_core.embeddings.bilinear import BilinearPool
from painter_core.embeddings.glimpses import Glimpses, can_glimpse
from painter_core.embeddings.probes import probes
from painter_core.embeddings.tokens import can_enlarge, is_plain_transformer, pool_tokens
from painter_core.embeddings.trunks import create_trunk
from painter_core.errors import UsageError
from painter_core.recipes.recipe import Backbone


class Network(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone, *, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = backbone
        self.taps = backbone.taps
        self.trunk = create_trunk(backbone, pretrained)
        for name in ("mean", "std"):
            values = getattr(backbone, name) or self.trunk.pretrained_cfg[name]
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1) * 255)
        self.has_tokens = getattr(self.trunk, "num_prefix_tokens", 0) > 0
        # Without a class token, a transformer's plain taps are pooled like a convolutional stage.
        self.pools_tokens = is_plain_transformer(self.trunk) and (
            self.has_tokens or backbone.needs_transformer
        )
        self.glimpses = self._glimpses() if backbone.glimpse_taps else None
        if self.taps:
            self._prune()
        joined = len(set(backbone.bilinear_taps))
        self.bilinear = BilinearPool(joined * self.trunk.embed_dim) if joined else None
        if self.bilinear and pretrained:
            self.bilinear.fit(self._probe_patches())
        self.beside: Network | None = None
        if backbone.beside:
            second = backbone.beside.model_copy(update={"size": backbone.size})
            self.beside = Network(second, pretrained=pretrained).requires_grad_(False)

    @classmethod
    def from_weights(cls, backbone: Backbone, weights: bytes) -> "Network":
        network = cls(backbone)
        network.load_state_dict(safetensors.torch.load(weights))
        return network.eval()

    def weights(self) -> bytes:
        return safetensors.torch.save({k: _packed(v) for k, v in self.state_dict().items()})

    def forward(self, pixels: Tensor) -> Tensor:
        """`pixels` is batch × height × width × 3, from 0 to 255."""
        own = self._embed(self._normalised(pixels))
        if not self.beside:
            return own
        secondary = self.beside(pixels)
        if not self.beside.backbone.text:
            return torch.cat([secondary, own], dim=1)
        # Both CLIPs' projections go to the end, where the zero-shot scorer reads them.
        width = self.beside.trunk.num_classes
        return torch.cat([secondary[:, :-width], own, secondary[:, -width:]], dim=1)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.beside:  # its batch statistics are frozen too
            self.beside.eval()
        return self

    def _embed(self, images: Tensor) -> Tensor:
        if not self.taps:
            pooled: Tensor = self.trunk(images)
            return pooled.float()
        if self.pools_tokens:
            return pool_tokens(self.trunk, images, self.backbone, self.bilinear, self.glimpses)
        tokens = {"return_prefix_tokens": True, "output_fmt": "NLC", "norm": True}
        outputs = self.trunk.forward_intermediates(
            images,
            indices=[tap - 1 for tap in self.taps],
            stop_early=True,
            intermediates_only=True,
            **(tokens if self.has_tokens else {}),
        )
        at = dict(zip(self.taps, outputs, strict=True))
        if not self.has_tokens:
            return torch.cat([at[tap].float().mean((2, 3)) for tap in self.taps], dim=1)
        patches = [at[tap][0].float().mean(1) for tap in self.backbone.patch_taps]
        classes = [at[tap][1][:, 0].float() for tap in self.backbone.class_taps]
        return torch.cat(patches + classes, dim=1)

    def _normalised(self, pixels: Tensor) -> Tensor:
        images = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std
        return images.to(next(self.trunk.parameters()).dtype)

    @torch.no_grad()
    def _probe_patches(self) -> list[Tensor]:
        """What the bilinear taps show of the probe images."""
        seen = []

        def note(patches: Tensor) -> Tensor:
            seen.append(patches)
            return patches[:, :1]

        for pixels in torch.split(torch.from_numpy(probes(self.backbone.size)), 4):
            pool_tokens(self.trunk.eval(), self._normalised(pixels), self.backbone, note)
        return seen

    def _glimpses(self) -> Glimpses:
        taps, last_whole = self.backbone.glimpse_taps, self.taps[-1]
        plain = self.pools_tokens and self.trunk.cls_token is not None
        blocks = list(self.trunk.blocks[last_whole : max(taps)]) if plain else []
        if last_whole + len(blocks) < max(taps) or not all(map(can_glimpse, blocks)):
            raise UsageError(
                f"{self.backbone.name} cannot be glimpsed at block {max(taps)}.",
                "That takes a plain vision transformer with a class token and so many blocks. "
                "Set other glimpse_taps, or [], in the recipe.",
            )
        return Glimpses(blocks, [tap - last_whole - 1 for tap in taps])

    def _prune(self) -> None:
        name = self.backbone.name
        if self.backbone.class_taps and not self.has_tokens:
            raise UsageError(f"{name} has no class token.", "Set class_taps = [] in the recipe.")
        if self.backbone.needs_transformer and not self.pools_tokens:
            raise UsageError(
                f"{name} is not a plain vision transformer.",
                "Set hidden_taps = [], bilinear_taps = [], enlarge_to = [], thin_after = 0 and "
                "text = false in the recipe.",
            )
        if self.backbone.enlargements and not can_enlarge(self.trunk):
            raise UsageError(f"{name} takes only one size.", "Set enlarge_to = [] in the recipe.")
        try:
            if self.backbone.text:  # the projection needs every block
                assert self.taps[-1] <= len(self.trunk.blocks)
            else:
                self.trunk.prune_intermediate_layers([self.taps[-1] - 1])
        except (AssertionError, AttributeError) as error:
            raise UsageError(
                f"{name} cannot be tapped at block {self.taps[-1]}.",
                "Use earlier taps, or none, in the recipe.",
            ) from error


def _packed(tensor: Tensor) -> Tensor:
    """In float16 if that loses nothing, as with weights that were trained in it."""
    tensor = tensor.detach().cpu().contiguous()
    fits = tensor.is_floating_point() and tensor.half().eq(tensor).all()
    return tensor.half() if fits else tensor
