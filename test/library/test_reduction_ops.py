"""Reductions, scans, matrix products, convolutions and pooling against NumPy."""

import numpy as np
from op_cases import Case, Fails, Generator, Sized, f32, i32, i64, make_test
from window_references import convolve, pool

random = Generator(2)


def reductions():
    functions = {"Sum": np.sum, "Prod": np.prod, "Max": np.max, "Min": np.min, "Mean": np.mean}
    for kind, function in functions.items():
        x = random.floats(*random.shape(3))
        yield Case(kind, [x], function(x))
        yield Case(kind, [x, [-1, 0]], function(x, (0, 2), keepdims=True), keep_dims=True)
    x = random.bools(4, 2)
    yield Case("Any", [x, 1], x.any(1))
    yield Case("All", [x, 1], x.all(1))
    yield Case("Sum", [f32([1, 2]), []], f32([1, 2]))
    yield Case("Mean", [i32([[2**31 - 1, 2**31 - 3], [-3, -4]]), 1], i32([2**31 - 2, -3]))
    yield Case("Mean", [np.full(5000, 100, "float16")], np.float16(100))
    yield Case("Max", [f32([1, np.nan, 2])], f32(np.nan))
    nothing = {"Sum": 0, "Prod": 1, "Max": -np.inf, "Min": np.inf, "Mean": np.nan}
    for kind, value in nothing.items():
        yield Case(kind, [random.floats(2, 0), 1], f32([value, value]))


def positions():
    x = random.integers(0, 4, 5, 9)
    yield Case("ArgMax", [x, 0], x.argmax(0))
    yield Case("ArgMin", [x, -1], i32(x.argmin(1)), output_type="int32")
    yield Case("ArgMax", [x], x.argmax())
    yield Case("ArgMax", [np.array([False, True, True]), 0], i64(1))
    yield Case("ArgMax", [random.floats(2, 0), 1], Fails("axis 1 is empty"))


def scans():
    x = random.integers(1, 4, 3, 5)
    yield Case("Cumsum", [x, 1], i32(x.cumsum(1)))
    yield Case("Cumsum", [x, -1], i32(x.cumsum(1) - x), exclusive=True)
    yield Case("Cumprod", [x, 0], i32(x[::-1].cumprod(0)[::-1]), reverse=True)
    yield Case(
        "Cumprod", [x, 1], i32(x[:, ::-1].cumprod(1)[:, ::-1] // x), reverse=True, exclusive=True
    )
    yield Case("Cumsum", [f32([]), 0], f32([]), reverse=True, exclusive=True)


def run_time_axes():
    x = random.floats(*random.shape(4))
    for axes in [(1,), (3, 0), (-2, 1, 0), (0, 1, 2, 3)]:
        yield Case("Mean", [x, Sized(i32(axes))], x.mean(axes))
    yield Case("Max", [x, i32(-2)], x.max(2, keepdims=True), keep_dims=True)
    yield Case("ArgMin", [x, i32(1)], x.argmin(1))
    yield Case("Cumsum", [x, i64(-2)], x.cumsum(2))
    yield Case("Sum", [x, i32(4)], Fails("axis 4 is out of range for rank 4"))
    yield Case("Sum", [x, Sized(i32([1, -3]))], Fails("[1, -3] names an axis twice"))


def products():
    a, b = random.floats(3, 5), random.floats(5, 4)
    yield Case("MatMul", [a, b], a @ b)
    yield Case("MatMul", [a.T.copy(), b.T.copy()], a @ b, transpose_a=True, transpose_b=True)
    yield Case("MatMul", [random.floats(2, 0), random.floats(0, 3)], np.zeros((2, 3), "float32"))
    yield Case("MatMul", [i32([[1, 2]]), i32([[3], [4]])], i32([[11]]))
    yield Case("MatMul", [a, a], Fails("inner sizes 5 and 3 differ"))
    x, y = random.floats(2, 3, 5), random.floats(2, 4, 5)
    yield Case("BatchMatMul", [x, y], x @ y.swapaxes(1, 2), adj_y=True)
    for left, right in [((2, 1), (3,)), ((), (2,)), ((1,), (1, 1)), ((0,), (1,))]:
        x, y = random.floats(*left, 3, 5), random.floats(*right, 5, 4)
        yield Case("BatchMatMulV2", [x, y], x @ y)
    small = np.full((1, 2, 2), 100, "int8")
    yield Case("BatchMatMulV3", [small, small], np.full((1, 2, 2), 20000, "int32"), Tout="int32")


def convolutions():
    x, w = random.floats(2, 9, 8, 4), random.floats(3, 2, 4, 6)
    for padding, strides, dilations in [
        ("VALID", [2, 1], [1, 1]),
        ("SAME", [2, 3], [1, 1]),
        ("SAME", [1, 1], [2, 3]),
    ]:
        attrs = {"padding": padding, "strides": [1, *strides, 1], "dilations": [1, *dilations, 1]}
        yield Case("Conv2D", [x, Sized(w)], convolve(x, w, padding, strides, dilations), **attrs)

    plain = {"padding": "VALID", "strides": [1, 1, 1, 1]}
    explicit = plain | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2, 0, 1, 3, 0, 0]}
    yield Case("Conv2D", [x, w], convolve(x, w, [(2, 0), (1, 3)]), **explicit)
    planes, expected = (array.transpose(0, 3, 1, 2).copy() for array in (x, convolve(x, w)))
    yield Case("Conv2D", [planes, Sized(w)], expected, **plain, data_format="NCHW")
    halves = [convolve(x[..., :2], w[:, :, :2, :3]), convolve(x[..., 2:], w[:, :, :2, 3:])]
    yield Case("Conv2D", [x, w[:, :, :2].copy()], np.concatenate(halves, -1), **plain)
    yield Case("Conv2D", [x[:0], Sized(w)], convolve(x, w)[:0], **plain)
    yield Case("Conv2D", [x[:, :1].copy(), w], Fails("spans 3 elements does not fit in 1"), **plain)
    yield Case("Conv2D", [x[..., :3].copy(), w], Fails("the image has 3 channels"), **plain)
    for multiplier in [1, 2]:
        depthwise = random.floats(3, 2, 4, multiplier)
        parts = [convolve(x[..., [c]], depthwise[:, :, [c]]) for c in range(4)]
        yield Case(
            "DepthwiseConv2dNative", [x, Sized(depthwise)], np.concatenate(parts, -1), **plain
        )


def poolings():
    x = random.floats(2, 7, 8, 4) - 3
    for kind, layer, function in [
        ("MaxPool", "max_pool", np.nanmax),
        ("AvgPool", "avg_pool", np.nanmean),
    ]:
        yield Case(layer, [x], pool(x, function, [2, 2], "VALID", [2, 2]))
        expected = pool(x, function, [3, 2], "SAME", [2, 1])
        yield Case(kind, [x], expected, ksize=[1, 3, 2, 1], strides=[1, 2, 1, 1], padding="SAME")
        planes, expected = (array.transpose(0, 3, 1, 2).copy() for array in (x, expected))
        attrs = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "padding": "SAME"}
        yield Case(kind, [planes], expected, **attrs, data_format="NCHW")
    runs = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2], "padding": "VALID"}
    yield Case("MaxPool", [x], x.reshape(2, 7, 8, 2, 2).max(-1), **runs)
    counts = random.integers(-9, 0, 1, 3, 3, 2, dtype="int8")
    expected = pool(f32(counts), np.nanmax, [2, 2], "SAME", [2, 2]).astype("int8")
    yield Case("max_pool", [counts], expected, padding="same")


test_reduction = make_test([*reductions(), *positions(), *scans(), *run_time_axes()])
test_product = make_test([*products()])
test_windows = make_test([*convolutions(), *poolings()])
