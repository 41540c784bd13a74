"""Seeded weights and inputs, and the constants that every peer's version of a workload shares."""

import numpy as np

from harness.abi import Array

Tensors = dict[str, Array]

ADAM_RATE = 0.001
ADAGRAD_RATE = 0.5
ADAGRAD_START = 0.1
SGD_RATE = 20.0
LANCZOS_SIZE = 256
LANCZOS_ROUNDS = 64
VOCABULARY = 10000
LSTM_UNITS = 128
LSTM_STEPS = 50
LSTM_BATCH = 32
TREES = 10
TREE_DEPTH = 6
FOREST_FEATURES = 64
FOREST_BATCH = 256
HEAD_SIZE = 64
LAYER_NORM_EPSILON = 1e-5


def normal(rng: np.random.Generator, *shape: int, scale: float = 1) -> Array:
    return rng.standard_normal(shape, dtype=np.float32) * np.float32(scale)


def glorot(rng: np.random.Generator, *shape: int) -> Array:
    limit = (6 / (np.prod(shape[:-2]) * (shape[-2] + shape[-1]))) ** 0.5
    return rng.uniform(-limit, limit, shape).astype(np.float32)


def one_hot(labels: Array, classes: int) -> Array:
    return np.eye(classes, dtype=np.float32).take(labels, axis=0)


def layers(rng: np.random.Generator, **shapes: tuple[int, ...]) -> Tensors:
    """A kernel NAME_w and a bias NAME_b for each shape."""
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}_w"] = glorot(rng, *shape)
        weights[f"{name}_b"] = normal(rng, shape[-1], scale=0.05)
    return weights


def normal_input(*shape: int) -> Tensors:
    return {"x": normal(np.random.default_rng(1), *shape)}


def cnn_weights(first: int = 32, second: int = 64, hidden: int = 1024) -> Tensors:
    return layers(
        np.random.default_rng(0),
        conv1=(5, 5, 1, first),
        conv2=(3, 3, first, second),
        fc1=(25 * second, hidden),
        fc2=(hidden, 10),
    )


def cnn_inputs(batch: int, is_training: bool) -> Tensors:
    rng = np.random.default_rng(1)
    inputs = {"x": rng.random((batch, 784), dtype=np.float32)}
    if is_training:
        inputs |= {"y": one_hot(rng.integers(10, size=batch), 10), "keep": np.array(1, np.float32)}
    return inputs


def mlp_weights() -> Tensors:
    return layers(np.random.default_rng(0), fc1=(64, 128), fc2=(128, 128), fc3=(128, 10))


def lanczos_inputs() -> Tensors:
    # With seeds 1 and 2 a second copy of the eigenvalue appears by the last round, and the
    # eigenvector then depends on the order of summation.
    rng = np.random.default_rng(3)
    half = normal(rng, LANCZOS_SIZE, LANCZOS_SIZE, scale=LANCZOS_SIZE**-0.5)
    return {
        "matrix": half + half.T,
        "start": normal(rng, LANCZOS_SIZE),
        "rounds": np.array(LANCZOS_ROUNDS, np.int32),
    }


def lstm_weights() -> Tensors:
    """The order of the gates is input, forget, candidate, output."""
    rng = np.random.default_rng(0)
    return {
        "embedding": normal(rng, VOCABULARY, LSTM_UNITS),
        "input_w": glorot(rng, LSTM_UNITS, 4 * LSTM_UNITS),
        "state_w": glorot(rng, LSTM_UNITS, 4 * LSTM_UNITS),
        "input_b": normal(rng, 4 * LSTM_UNITS, scale=0.05),
    } | layers(rng, out=(LSTM_UNITS, 2))


def lstm_inputs() -> Tensors:
    rng = np.random.default_rng(1)
    words = rng.integers(VOCABULARY, size=(LSTM_STEPS, LSTM_BATCH), dtype=np.int32)
    return {"x": words, "y": one_hot(rng.integers(2, size=LSTM_BATCH), 2)}


def forest_weights() -> Tensors:
    """Rows go by node and then by tree, so that each level of all the trees is one block."""
    rng = np.random.default_rng(0)
    leaves = TREES << TREE_DEPTH
    return {
        "directions": normal(rng, leaves - TREES, FOREST_FEATURES, scale=0.3),
        "thresholds": normal(rng, leaves - TREES, 1, scale=0.3),
        "leaves": normal(rng, leaves, 10),
    }


def forest_inputs() -> Tensors:
    rng = np.random.default_rng(1)
    features = normal(rng, FOREST_BATCH, FOREST_FEATURES)
    return {"x": features, "y": one_hot(rng.integers(10, size=FOREST_BATCH), 10)}


def encoder_weights(depth: int, width: int) -> Tensors:
    rng = np.random.default_rng(0)
    weights: Tensors = {}
    for index in range(depth):
        layer = layers(
            rng,
            qkv=(width, 3 * width),
            mix=(width, width),
            up=(width, 4 * width),
            down=(4 * width, width),
        )
        for norm in "norm1", "norm2":
            layer[f"{norm}_w"] = 1 + normal(rng, width, scale=0.1)
            layer[f"{norm}_b"] = normal(rng, width, scale=0.1)
        weights |= {f"{index}/{name}": value for name, value in layer.items()}
    return weights


def encoder_layers(weights: Tensors) -> list[Tensors]:
    """The weights of each layer, by their names within it."""
    split: dict[str, Tensors] = {}
    for path, value in weights.items():
        index, name = path.split("/")
        split.setdefault(index, {})[name] = value
    return list(split.values())
