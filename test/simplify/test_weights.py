"""Work on constant weights that is done at compile time gives what it would at run time."""

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program


def run(x, y):
    graph = [placeholder("x", [None, *x.shape[1:]], x.dtype.name), {"name": "y"} | y]
    with load(program(graph, {"run": entry(["x"], ["y"])})) as session:
        return session.run("run", x)[0]


@pytest.mark.parametrize(("kind", "outputs"), [("Conv2D", 1100), ("DepthwiseConv2dNative", 2)])
def test_a_batch_norm_goes_into_the_weights(kind, outputs):
    random = np.random.default_rng(0)
    x = random.standard_normal((3, 4, 5, 6)).astype("float32")
    w = random.standard_normal((1, 1, 6, outputs)).astype("float32")
    product = x @ w[0, 0] if kind == "Conv2D" else (x[..., None] * w[0, 0]).reshape(3, 4, 5, -1)
    bias, scale, offset, mean, variance = random.random((5, product.shape[-1]), "float32") + 0.5

    y = op("BiasAdd", op(kind, "x", constant(w), strides=[1] * 4, padding="SAME"), constant(bias))
    statistics = [constant(vector) for vector in (scale, offset, mean, variance)]
    graph = [
        placeholder("x", [None, 4, 5, 6]),
        node(list("yabcd"), "FusedBatchNorm", y, *statistics, is_training=False, epsilon=0.01),
    ]
    with load(program(graph, {"run": entry(["x"], ["y"])})) as session:
        (got,) = session.run("run", x)
    want = (product + bias - mean) * scale / np.sqrt(variance + 0.01) + offset
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("weight", "divisor"), [(1, 0), (1e30, 1e-20), (1e-30, 1e20)])
def test_a_scale_that_would_spoil_a_weight_stays_apart(weight, divisor):
    w = np.array([[weight, 2], [-weight, 3]], "float32")
    x = np.array([[2, 1], [0, 0]], "float32") / np.float32(weight)
    divisors = np.array([divisor, 4], "float32")
    with np.errstate(all="ignore"):
        want = x @ w / divisors
    got = run(x, op("RealDiv", op("MatMul", "x", constant(w)), constant(divisors)))
    np.testing.assert_allclose(got, want, rtol=1e-6)


def test_quantized_weights_are_put_together():
    random = np.random.default_rng(1)
    x = random.integers(-4, 5, (7, 60)).astype("float64")
    parts = random.integers(-100, 100, (2, 25, 4, 30)).astype("int8")
    joined = op("ConcatV2", constant(parts[0]), constant(parts[1]), 2)
    backwards = op("ReverseV2", op("Transpose", joined, [2, 0, 1]), [1])
    w = op("Mul", op("Cast", op("Reshape", backwards, [60, 100]), DstT="float64"), 0.25)
    want = np.concatenate(parts, 2).transpose(2, 0, 1)[:, ::-1].reshape(60, 100) * 0.25
    np.testing.assert_array_equal(run(x, op("MatMul", "x", w)), x @ want)
