"""Exporting a transformer for ONNX Runtime in int8, where that keeps its embeddings."""

import copy
import logging
from typing import Any

import numpy as np
import torch
from timm.layers.attention import Attention
from timm.layers.mlp import Mlp
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from painter_core.embeddings.network import Network
from painter_core.embeddings.onnx_engine import OnnxEngine
from painter_core.embeddings.probes import probes
from painter_core.embeddings.quantising import quantised
from painter_core.embeddings.stem import linearise_stem
from painter_core.embeddings.tokens import is_plain_attention

TOLERANCE = 0.25
"""The error that a graph may have, as a share of the spread among the probe images."""

_CHECKED = 8
_MOVED = 0.65  # more than half, because each output's weights have a scale of their own


class _Evened(nn.Module):
    """Moves a linear layer's outlying input channels into its weights (Xiao et al., SmoothQuant).

    Inputs are quantised with one scale for all channels, which a few large ones would use up.
    """

    shrink: Tensor

    def __init__(self, layer: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        # A channel that the probes leave quiet may be loud in a painting.
        peaks = peaks.clamp(min=float(peaks.median()) + 1e-6)
        scale = peaks**_MOVED / layer.weight.abs().amax(0).clamp(min=1e-4) ** (1 - _MOVED)
        layer.weight.mul_(scale)
        self.layer = layer
        self.register_buffer("shrink", 1 / scale)

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = self.layer(values * self.shrink)
        return result


class _Lean(nn.Module):
    """Attention in the fewest ONNX copies: nothing is split, and its scales are in the weights."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.proj, self.heads = attention.proj.layer, attention.num_heads
        shrink = attention.proj.shrink
        self.parts = nn.ModuleList(copy.deepcopy(attention.qkv) for _ in "qkv")
        for third, scale in enumerate([shrink.new_tensor([attention.scale]), None, shrink]):
            for parameter in self.parts[third].parameters():
                parameter.data = parameter.chunk(3)[third].clone()
            if scale is not None:
                _scale_outputs(self.parts[third], scale)

    def forward(self, tokens: Tensor, **_: object) -> Tensor:
        width = self.proj.in_features
        queries, keys, values = (
            part(tokens).reshape(-1, self.heads, width // self.heads).transpose(0, 1)
            for part in self.parts
        )
        mixed = (queries @ keys.transpose(1, 2)).softmax(2) @ values
        result: Tensor = self.proj(mixed.transpose(0, 1).reshape(1, -1, width))
        return result


@torch.no_grad()
def export_graph(network: Network) -> bytes | None:
    """An int8 graph for one image at a time. None if this network is better off on torch."""
    linear = sum(layer.weight.numel() for layer in network.modules() if type(layer) is nn.Linear)
    if linear < sum(parameter.numel() for parameter in network.parameters()) / 2:
        return None  # convolutions stay in float32 here, and torch may have bfloat16 for them
    network, size = copy.deepcopy(network).cpu().float().eval(), network.backbone.size
    images = probes(size)
    expected, peaks = _observe(network, torch.from_numpy(images))
    try:
        for name, peak in peaks.items():
            network.set_submodule(name, _Evened(network.get_submodule(name), peak))  # type: ignore[arg-type]
        _fold_scales(network)
        linearise_stem(network)
        graph = quantised(network, torch.from_numpy(images[:1]))
        expected = expected[:_CHECKED]
        error = OnnxEngine(graph).run(list(images[:_CHECKED])) - expected
        if np.sqrt(np.mean(error**2)) <= TOLERANCE * np.sqrt(expected.var(0).mean()):
            return graph
    except Exception:  # timm has networks that ONNX cannot express, and they fail in many ways
        logging.getLogger(__name__).info("%s runs on torch.", network.backbone.name, exc_info=True)
    return None


def _observe(network: Network, images: Tensor) -> tuple[np.ndarray, dict[str, Tensor]]:
    """The images' embeddings, and the peak of each input channel of each linear layer."""
    names = {layer: name for name, layer in network.named_modules() if type(layer) is nn.Linear}
    peaks: dict[str, Tensor] = {}

    def note(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[names[layer]] = peak.maximum(peaks.get(names[layer], peak))

    hooks = [layer.register_forward_pre_hook(note) for layer in names]
    embeddings = torch.cat([network(some) for some in torch.split(images, _CHECKED)]).numpy()
    for hook in hooks:
        hook.remove()
    return embeddings, peaks


def _fold_scales(network: Network) -> None:
    """Merge a transformer block's multiplications into the layers beside them."""
    for block in list(network.modules()):
        if type(block) is Block and type(block.attn) is Attention and type(block.mlp) is Mlp:
            parts: Any = block
            for norm, owner, name in (
                (parts.norm1, parts.attn, "qkv"),
                (parts.norm2, parts.mlp, "fc1"),
            ):
                if isinstance(norm, nn.LayerNorm):
                    evened = getattr(owner, name)
                    for parameter in norm.parameters():
                        parameter.mul_(evened.shrink)
                    setattr(owner, name, evened.layer)
            for name, layer in (("ls1", parts.attn.proj.layer), ("ls2", parts.mlp.fc2.layer)):
                if (gamma := getattr(getattr(block, name), "gamma", None)) is not None:
                    _scale_outputs(layer, gamma)
                    setattr(block, name, nn.Identity())
            if is_plain_attention(parts.attn) and type(parts.attn.qkv) is nn.Linear:
                parts.attn = _Lean(parts.attn)


def _scale_outputs(layer: nn.Module, factors: Tensor) -> None:
    for parameter in layer.parameters():
        parameter.mul_(factors[:, None] if parameter.dim() == 2 else factors)
