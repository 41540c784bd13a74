"""ONNX Runtime, for the inference workloads. The graphs are written here, with its fused ops."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import ArrayLike

from ..workloads import Workload, image_models, tensors
from ..workloads.image_models import Convolution
from ..workloads.tensors import Tensors
from . import Bind, Flags, Value, count_threads

FUSED_OPS = "com.microsoft"


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Value] = []
        self.constants: list[Value] = []

    def add(self, kind: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Takes names and constants, and returns the name of the result."""
        result = f"value{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._add_constant(each) for each in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, [result], **attributes))
        return result

    def _add_constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def dense(g: Graph, x: str, w: Tensors, name: str) -> str:
    return g.add("Gemm", x, w[f"{name}_w"], w[f"{name}_b"])


def cnn_infer(g: Graph, w: Tensors, x: str) -> str:
    x = g.add("Reshape", x, [-1, 1, 28, 28])
    for name in "conv1", "conv2":
        x = g.add("Relu", g.add("Conv", x, w[f"{name}_w"].transpose(3, 2, 0, 1), w[f"{name}_b"]))
        x = g.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = g.add("Flatten", g.add("Transpose", x, perm=[0, 2, 3, 1]))
    return g.add("Softmax", dense(g, dense(g, x, w, "fc1"), w, "fc2"))


def mlp(g: Graph, w: Tensors, x: str) -> str:
    for name in "fc1", "fc2":
        x = g.add("Relu", dense(g, x, w, name))
    return dense(g, x, w, "fc3")


def add_and_normalize(g: Graph, x: str, y: str, w: Tensors, name: str, norm: str) -> str:
    total = g.add("Add", x, g.add("Add", g.add("MatMul", y, w[f"{name}_w"]), w[f"{name}_b"]))
    scale, offset = w[f"{norm}_w"], w[f"{norm}_b"]
    return g.add("LayerNormalization", total, scale, offset, epsilon=tensors.LAYER_NORM_EPSILON)


def encoder(g: Graph, weights: Tensors, x: str) -> str:
    for w in tensors.encoder_layers(weights):
        heads = len(w["qkv_w"]) // tensors.HEAD_SIZE
        mixed = g.add("Attention", x, w["qkv_w"], w["qkv_b"], num_heads=heads, domain=FUSED_OPS)
        x = add_and_normalize(g, x, mixed, w, "mix", "norm1")
        up = g.add("BiasGelu", g.add("MatMul", x, w["up_w"]), w["up_b"], domain=FUSED_OPS)
        x = add_and_normalize(g, x, up, w, "down", "norm2")
    return x


def convolve(g: Graph, w: Tensors, x: str, layer: Convolution, epsilon: float, **pads: Any) -> str:
    kernel, bias = image_models.fold_batch_norm(w, layer, epsilon)
    kernel = kernel.transpose((2, 3, 0, 1) if layer.is_depthwise else (3, 2, 0, 1))
    groups = layer.shape[2] if layer.is_depthwise else 1
    x = g.add("Conv", x, kernel, bias, strides=[layer.stride] * 2, group=groups, **pads)
    if layer.activation == "relu6":
        return g.add("Clip", x, np.float32(0), np.float32(6))
    return g.add("Relu", x) if layer.activation else x


def classify(g: Graph, w: Tensors, x: str) -> str:
    features = g.add("Flatten", g.add("GlobalAveragePool", x))
    return g.add("Softmax", g.add("Gemm", features, w["predictions/kernel"], w["predictions/bias"]))


def mobilenet(g: Graph, w: Tensors, x: str) -> str:
    x = g.add("Transpose", x, perm=[0, 3, 1, 2])
    for block in image_models.mobilenet_blocks():
        shortcut = x
        for layer in block.convolutions:
            x = convolve(g, w, x, layer, image_models.MOBILENET_EPSILON, auto_pad="SAME_UPPER")
        x = g.add("Add", x, shortcut) if block.is_residual else x
    return classify(g, w, x)


def resnet(g: Graph, w: Tensors, x: str) -> str:
    def apply(layer: Convolution, x: str) -> str:
        return convolve(g, w, x, layer, image_models.RESNET_EPSILON, pads=[layer.shape[0] // 2] * 4)

    stem, *blocks = image_models.resnet_blocks()
    x = apply(stem.convolutions[0], g.add("Transpose", x, perm=[0, 3, 1, 2]))
    x = g.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in blocks:
        shortcut = apply(block.projection, x) if block.projection else x
        for layer in block.convolutions:
            x = apply(layer, x)
        x = g.add("Relu", g.add("Add", x, shortcut))
    return classify(g, w, x)


MODELS = {
    "cnn_infer": cnn_infer,
    "mlp": mlp,
    "encoder": encoder,
    "mobilenet": mobilenet,
    "resnet": resnet,
}


def convert(workload: Workload, path: Path) -> None:
    g = Graph()
    result = MODELS[workload.model](g, workload.weights(), "x")
    helper = onnx.helper
    feed = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, workload.feed_shapes()["x"])
    fetch = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(g.nodes, workload.name, [feed], [fetch], g.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED_OPS, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    path.write_bytes(model.SerializeToString())


def build(workload: Workload, flags: Flags) -> Bind:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = count_threads(flags)
    path = workload.folder / "model.onnx"
    session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    fetches = [session.get_outputs()[0].name]
    return lambda inputs: partial(session.run, fetches, {"x": inputs[0]})
