"""From a torch network to an ONNX graph with int8 weights, whose sums overflow on no processor."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx.numpy_helper import from_array, to_array

from painter_core import int8

_STEPS = 126  # rounding can add two more to a pair, and 255 × 128 just fits in 16 bits
_COLOURS = 3


def quantised(network: torch.nn.Module, example: torch.Tensor) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    with TemporaryDirectory(prefix="painter-") as folder, _quietly():
        exact_file, quick_file = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(network, (example,), exact_file, dynamo=False, opset_version=20)
        _name_shared_weights(exact_file)
        quantize_dynamic(
            exact_file,
            quick_file,
            ["MatMul"],
            per_channel=True,
            extra_options={"MatMulConstBOnly": True},
        )
        exact, quick = onnx.load(exact_file), onnx.load(quick_file)
    _round_again(quick.graph, exact.graph)
    onnx.helper.set_model_props(quick, {"sums": int8.NEVER_SATURATES})
    return bytes(quick.SerializeToString())


def rounded(
    weights: NDArray[np.float32], *, of_pixels: bool = False
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Inputs × outputs in whole steps, and each output's step.

    Without VNNI, x86 adds the products of each pair of inputs in 16 bits, so a pair's sum has to
    fit as well as each weight. That makes the steps about a fifth larger.

    With `of_pixels`, every rounding error is carried on to the next pixel. Neighbouring pixels are
    alike, so the errors cancel. Plain rounding doubles CLIP's error.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    step = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0)).clip(1e-30) / _STEPS
    if not of_pixels:
        return np.rint(weights / step).astype(np.int8), step
    sums = np.rint((weights / step).reshape(-1, _COLOURS, len(step)).cumsum(0, dtype=np.float64))
    return np.diff(sums, axis=0, prepend=0).reshape(weights.shape).astype(np.int8), step


def _round_again(quick: onnx.GraphProto, exact: onnx.GraphProto) -> None:
    tensors = {tensor.name: tensor for graph in (exact, quick) for tensor in graph.initializer}
    products = {node.input[1]: node.name for node in quick.node if node.op_type == "MatMulInteger"}
    for name, node in products.items():
        original = name.removesuffix("_quantized")
        weights = to_array(tensors[original])
        steps, step = rounded(weights, of_pixels="/pixels" in node)
        for tensor in (from_array(steps, name), from_array(step, f"{original}_scale")):
            tensors[tensor.name].CopyFrom(tensor)


def _name_shared_weights(path: Path) -> None:
    """A weight's second use is exported as an alias, which the quantiser would leave in float32."""
    model = onnx.load(path)
    nodes, weights = model.graph.node, {weight.name for weight in model.graph.initializer}
    aliases = [node for node in nodes if node.op_type == "Identity" and node.input[0] in weights]
    names = {alias.output[0]: alias.input[0] for alias in aliases}
    for alias in aliases:
        nodes.remove(alias)
    for node in nodes:
        node.input[:] = [names.get(name, name) for name in node.input]
    onnx.save(model, path)


@contextmanager
def _quietly() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
