"""Checks each gradient rule against finite differences in float64, to second order.

The function is sum(sin(y)), so that every element of y has a cotangent of its own and even a
linear op has a second derivative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program

STEP = 1e-6


@dataclass
class Rule:
    build: Callable
    shapes: list
    low: float = -1.0
    # Axes from this one on keep their size when the others become run-time ones.
    static_from: int = 8
    # The first input starts with these values.
    start: tuple = ()


def plain(kind, *shapes, extra=(), low=-1.0, static_from=8, start=(), **attrs):
    def build(*inputs):
        return op(kind, *inputs, *extra, **attrs)

    return Rule(build, list(shapes), low, static_from, start)


def pool(kind, size, stride, padding):
    window = {"ksize": [1, size, size, 1], "strides": [1, stride, stride, 1], "padding": padding}
    return plain(kind, [2, 5, 4, 2], **window)


def convolution(stride, padding, dilation=1):
    attrs = {"strides": [1, stride, stride, 1], "dilations": [1, dilation, dilation, 1]}
    return plain("Conv2D", [2, 5, 4, 2], [2, 2, 2, 3], static_from=3, padding=padding, **attrs)


def scatter(kind):
    indices = constant([[2], [0], [2]], "int32")
    return Rule(lambda base, updates: op(kind, base, indices, updates), [[4, 2], [3, 2]])


def third(build):
    """The first derivative as the function, which takes the check to third order."""
    return lambda x: op("gradients", op("Sin", build(x)), x)


V = [5]
M = [3, 4]
SEGMENTS = constant([2, -1, 2, 0], "int32")
ROWS = constant([2, 0, 2, 1], "int32")

FAMILIES = {
    "unary": {
        **{
            kind: plain(kind, V)
            for kind in ["Neg", "Abs", "Exp", "Expm1", "Tanh", "Sin", "Cos", "Erf"]
        },
        **{kind: plain(kind, V, low=0.3) for kind in ["Sqrt", "Log", "Log1p"]},
    },
    "binary": {
        **{
            kind: plain(kind, V, V)
            for kind in ["AddV2", "Sub", "Mul", "Atan2", "Maximum", "Minimum"]
        },
        **{kind: plain(kind, V, V, low=0.3) for kind in ["RealDiv", "Pow", "FloorMod"]},
        "select": Rule(lambda a, b: op("SelectV2", op("Less", a, b), a, op("Neg", b)), [V, V]),
        "same_twice": Rule(lambda x: op("Mul", x, x), [V]),
    },
    "movement": {
        "reshape": plain("Reshape", M, extra=[[2, -1]]),
        "broadcast_new_axis": plain("Mul", M, [4]),
        "broadcast_unit_axes": plain("Mul", [3, 1], [1, 4]),
        "transpose": plain("Transpose", [2, 3, 4], extra=[[1, 2, 0]]),
        "slice": plain("index", M, at="1:, ::-2"),
        "overlapping_slices": Rule(
            lambda x: op("Mul", op("index", x, at="1:"), op("index", x, at=":-1")), [V]
        ),
        "split": Rule(
            lambda x: op("Mul", op("index", x, at=":, :2"), op("index", x, at=":, 2:")), [M]
        ),
        "pad": plain("PadV2", M, extra=[[[1, 0], [2, 1]], 0.5]),
        "concat": plain("ConcatV2", M, [3, 2], extra=[1]),
        "gather_rows": plain("GatherV2", M, extra=[ROWS, 0]),
        "gather_columns": plain("GatherV2", M, extra=[constant([[3, 0], [3, 1]], "int32"), 1]),
    },
    "scatter": {
        **{
            f"segment_{kind}": plain(f"UnsortedSegment{kind}", [4, 2], extra=[SEGMENTS, 3])
            for kind in ["Sum", "Prod", "Max"]
        },
        **{kind: scatter(f"TensorScatter{kind}") for kind in ["Add", "Update", "Min"]},
    },
    "reduction": {
        **{kind: plain(kind, [2, 3, 2], extra=[[0, 2]]) for kind in ["Sum", "Max", "Min", "Prod"]},
        "prod_at_zeros": plain("Prod", M, extra=[1], start=(0, 0.5, 0, 0.7, 0)),
        "cumsum": plain("Cumsum", M, extra=[1]),
        "cumprod": plain("Cumprod", M, extra=[0]),
        "cumprod_at_zeros": plain("Cumprod", V, extra=[0], start=(0.5, 0, 0.7, 0)),
        "cumprod_third_order": Rule(
            third(lambda x: op("Cumprod", x, 0)), [V], start=(0, 0.5, 0, 0)
        ),
    },
    "dot": {
        "matmul": plain("MatMul", M, [4, 2]),
        "matmul_transposed": plain("MatMul", [4, 3], [2, 4], transpose_a=True, transpose_b=True),
        "batch_matmul": plain("BatchMatMulV2", [2, 3, 4], [2, 4, 2]),
    },
    "windows": {
        "convolution": convolution(1, "VALID"),
        "convolution_strided": convolution(2, "SAME"),
        "convolution_dilated": convolution(1, "VALID", dilation=2),
        "max_pool": pool("MaxPool", 2, 2, "VALID"),
        "max_pool_overlapping": pool("MaxPool", 3, 2, "SAME"),
        "avg_pool": pool("AvgPool", 3, 2, "SAME"),
    },
    "library": {
        **{
            kind: plain(kind, V)
            for kind in ["Relu", "Relu6", "Elu", "Selu", "Sigmoid", "Softplus", "Softsign"]
        },
        **{kind: plain(kind, V) for kind in ["Sinh", "Cosh", "Asin", "Acos", "Asinh", "L2Loss"]},
        **{kind: plain(kind, M) for kind in ["Softmax", "LogSoftmax"]},
        "Rsqrt": plain("Rsqrt", V, low=0.3),
        "Acosh": Rule(lambda x: op("Acosh", op("AddV2", x, 3)), [V]),
        "MulNoNan": plain("MulNoNan", V, V),
        # Its rule holds for labels that sum to 1.
        "cross_entropy": Rule(
            lambda x, y: op("SoftmaxCrossEntropyWithLogits", x, op("Softmax", y)), [M, M]
        ),
        "sparse_cross_entropy": plain("SparseSoftmaxCrossEntropyWithLogits", [4, 3], extra=[ROWS]),
    },
}


def describe(name, rule, is_static):
    """The statements and the entry that give f, its gradients, and their change along v."""
    count = range(len(rule.shapes))
    xs, vs, gs, hs = ([f"{name}/{letter}{i}" for i in count] for letter in "xvgh")
    graph = []
    for shape, x, v in zip(rule.shapes, xs, vs, strict=True):
        sizes = [n if is_static or i >= rule.static_from else None for i, n in enumerate(shape)]
        graph += [placeholder(x, sizes, "float64"), placeholder(v, shape, "float64")]
    slopes = [op("Sum", op("Mul", g, v)) for g, v in zip(gs, vs, strict=True)]
    graph += [
        node(f"{name}/f", "Sum", op("Sin", rule.build(*xs))),
        node(gs, "gradients", f"{name}/f", *xs),
        node(hs, "gradients", slopes, *xs),
    ]
    return graph, entry(xs + vs, [f"{name}/f", *gs, *hs])


@cache
def compile_family(family, is_static):
    graph, entries = [], {}
    for name, rule in FAMILIES[family].items():
        statements, entries[name] = describe(name, rule, is_static)
        graph += statements
    return load(program(graph, entries))


@pytest.mark.parametrize("is_static", [True, False], ids=["static", "run_time"])
@pytest.mark.parametrize(
    ("family", "name"), [(family, name) for family, rules in FAMILIES.items() for name in rules]
)
def test_rule(family, name, is_static):
    session = compile_family(family, is_static)
    rule = FAMILIES[family][name]
    random = np.random.default_rng(1)
    xs = [random.uniform(rule.low, 1, shape) for shape in rule.shapes]
    xs[0].flat[: len(rule.start)] = rule.start
    vs = [random.normal(size=shape) for shape in rule.shapes]

    def differences(directions):
        ahead, behind = (
            session.run(name, *(x + step * d for x, d in zip(xs, directions, strict=True)), *vs)
            for step in (STEP, -STEP)
        )
        return [(a - b) / (2 * STEP) for a, b in zip(ahead, behind, strict=True)]

    results = session.run(name, *xs, *vs)
    along_v = differences(vs)
    for i, x in enumerate(xs):
        expected = np.zeros_like(x)
        for position in np.ndindex(x.shape):
            directions = [np.zeros_like(other) for other in xs]
            directions[i][position] = 1
            expected[position] = differences(directions)[0]
        np.testing.assert_allclose(results[1 + i], expected, rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose(results[1 + len(xs) + i], along_v[1 + i], rtol=1e-6, atol=1e-7)
