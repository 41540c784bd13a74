"""The layers of Keras's MobileNetV2 and ResNet50, so that other frameworks can build the same.

Keras's own initial weights make the signal vanish, which would leave nothing to check.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.abi import Array

from .tensors import Tensors, glorot, normal


@dataclass(frozen=True)
class Convolution:
    """With the batch norm after it. `name` and `norm` are Keras's names for the two layers."""

    name: str
    norm: str
    shape: tuple[int, int, int, int]
    stride: int = 1
    activation: Literal["relu", "relu6"] | None = None
    is_depthwise: bool = False


@dataclass(frozen=True)
class Block:
    """A residual block adds its input to its result, through `projection` if there is one."""

    convolutions: list[Convolution]
    is_residual: bool = False
    projection: Convolution | None = None


def _mobilenet_block(prefix: str, inputs: int, middle: int, outputs: int, stride: int) -> Block:
    def names(part: str) -> tuple[str, str]:
        return f"{prefix}_{part}", f"{prefix}_{part}_BN"

    expand = Convolution(*names("expand"), (1, 1, inputs, middle), 1, "relu6")
    depthwise = Convolution(*names("depthwise"), (3, 3, middle, 1), stride, "relu6", True)
    project = Convolution(*names("project"), (1, 1, middle, outputs))
    convolutions = [depthwise, project] if middle == inputs else [expand, depthwise, project]
    return Block(convolutions, is_residual=inputs == outputs)


def mobilenet_blocks() -> list[Block]:
    blocks = [
        Block([Convolution("Conv1", "bn_Conv1", (3, 3, 3, 32), 2, "relu6")]),
        _mobilenet_block("expanded_conv", 32, 32, 16, 1),
    ]
    inputs = 16
    stages = (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for outputs, count, first_stride in stages:
        for stride in [first_stride] + [1] * (count - 1):
            prefix = f"block_{len(blocks) - 1}"
            blocks.append(_mobilenet_block(prefix, inputs, 6 * inputs, outputs, stride))
            inputs = outputs
    return [*blocks, Block([Convolution("Conv_1", "Conv_1_bn", (1, 1, 320, 1280), 1, "relu6")])]


def _resnet_block(prefix: str, inputs: int, middle: int, stride: int) -> Block:
    def names(part: int) -> tuple[str, str]:
        return f"{prefix}_{part}_conv", f"{prefix}_{part}_bn"

    outputs = 4 * middle
    convolutions = [
        Convolution(*names(1), (1, 1, inputs, middle), stride, "relu"),
        Convolution(*names(2), (3, 3, middle, middle), 1, "relu"),
        Convolution(*names(3), (1, 1, middle, outputs)),
    ]
    projection = Convolution(*names(0), (1, 1, inputs, outputs), stride)
    return Block(convolutions, True, None if inputs == outputs else projection)


def resnet_blocks() -> list[Block]:
    """Pooling follows the first block, and a ReLU each of the others."""
    blocks = [Block([Convolution("conv1_conv", "conv1_bn", (7, 7, 3, 64), 2, "relu")])]
    inputs = 64
    stages = (64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)
    for stage, (middle, count, first_stride) in enumerate(stages, 2):
        for index, stride in enumerate([first_stride] + [1] * (count - 1), 1):
            blocks.append(_resnet_block(f"conv{stage}_block{index}", inputs, middle, stride))
            inputs = 4 * middle
    return blocks


def _layer_weights(rng: np.random.Generator, layer: Convolution, gain: float) -> Tensors:
    channels = layer.shape[2 if layer.is_depthwise else 3]
    fan_in = int(np.prod(layer.shape)) // channels
    return {
        f"{layer.name}/kernel": normal(rng, *layer.shape, scale=(gain / fan_in) ** 0.5),
        f"{layer.norm}/gamma": 1 + normal(rng, channels, scale=0.05),
        f"{layer.norm}/beta": normal(rng, channels, scale=0.02),
        f"{layer.norm}/moving_mean": normal(rng, channels, scale=0.02),
        f"{layer.norm}/moving_variance": 1 + normal(rng, channels, scale=0.05),
    }


def image_model_weights(blocks: list[Block]) -> Tensors:
    """By Keras's paths. The biases of ResNet50's convolutions stay zero."""
    rng = np.random.default_rng(0)
    weights: Tensors = {}
    for block in blocks:
        for layer in block.convolutions:
            gain = 2 if layer.activation else 0.1 if block.is_residual else 1
            weights |= _layer_weights(rng, layer, gain)
        if block.projection:
            weights |= _layer_weights(rng, block.projection, 1)
    weights["predictions/kernel"] = glorot(rng, blocks[-1].convolutions[-1].shape[3], 1000)
    weights["predictions/bias"] = normal(rng, 1000, scale=0.05)
    return weights


MOBILENET_EPSILON = 1e-3
RESNET_EPSILON = 1.001e-5


def fold_batch_norm(weights: Tensors, layer: Convolution, epsilon: float) -> tuple[Array, Array]:
    """The kernel and the bias of one convolution that does the work of both layers."""
    variance = weights[f"{layer.norm}/moving_variance"]
    scale = weights[f"{layer.norm}/gamma"] / np.sqrt(variance + np.float32(epsilon))
    kernel = weights[f"{layer.name}/kernel"] * (scale[:, None] if layer.is_depthwise else scale)
    return kernel, weights[f"{layer.norm}/beta"] - weights[f"{layer.norm}/moving_mean"] * scale
