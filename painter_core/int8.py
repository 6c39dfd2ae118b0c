"""ONNX Runtime, with its telemetry off, and its products of 8-bit matrices."""

import os
from functools import cache

import numpy as np
from numpy.typing import NDArray

from painter_core.parallel import cores

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

NEVER_SATURATES = "each pair of weights sums to at most 128"
"""Ends a graph of which it is true. Those stored by 0.6.0 and earlier lack it."""

# The graph `c = MatMulInteger(a: uint8, b: int8)`, because importing onnx is slow.
_PRODUCT = bytes.fromhex(
    "08083a3e0a180a01610a0162120163220d4d61744d756c496e74656765721201675a090a016112040a0208025a"
    "090a016212040a02080362090a016312040a02080642040a00100d"
)


def network_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if saturates() and not graph.endswith(NEVER_SATURATES.encode()):
        graph = _unsigned(graph)
    return _session(graph, options)


def product(left: NDArray[np.uint8], right: NDArray[np.int8]) -> NDArray[np.int32]:
    """Several times as quick as in float32, and exact unless this processor `saturates`."""
    return np.asarray(_multiplier().run(None, {"a": left, "b": np.ascontiguousarray(right)})[0])


@cache
def saturates() -> bool:
    """Whether sums of int8 products overflow here, as they do on x86 processors without VNNI."""
    largest = product(np.full((4, 64), 255, np.uint8), np.full((64, 16), 127, np.int8))
    return bool((largest != 64 * 255 * 127).any())


@cache
def _multiplier() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    options.enable_cpu_mem_arena = False  # it would keep the largest product for ever
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return _session(_PRODUCT, options)


def _unsigned(graph: bytes) -> bytes:
    """With 128 added to its weights and their zero points, which is exact too, and slower.

    ONNX Runtime's own option for this fails on a weight that is used twice.
    """
    import onnx

    model = onnx.load_from_string(graph)
    del model.graph.value_info[:]
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            shifted = onnx.numpy_helper.to_array(tensor).view(np.uint8) ^ 128
            tensor.CopyFrom(onnx.numpy_helper.from_array(shifted, tensor.name))
    return bytes(model.SerializeToString())


def _session(graph: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # five times slower than what it fuses
    )
