"""Depthwise convolutions, pooling, Winograd's convolution and padding, against plain NumPy."""

import numpy as np
import pytest
from exact_cases import convolve, hide, run_cases, whole_numbers

from harness import constant, entry, load, node, op, placeholder, program

TARGETS = ["--cpu=native", "--cpu=x86-64", "--tiles-for=x86-64-v4"]


def forward(x, w, padding="SAME", strides=(1, 1)):
    return convolve(x, w, lambda shape: np.zeros(shape, x.dtype), strides, (1, 1), padding)[0]


def spread_out(w):
    """The filter of the dense convolution that equals a depthwise one."""
    channels, multiplier = w.shape[2:]
    dense = w[:, :, :, None, :] * np.eye(channels, dtype=w.dtype)[:, :, None]
    return dense.reshape(*w.shape[:3], channels * multiplier)


def convolution(kind, x, w, stride=1, padding="SAME"):
    return op(kind, x, w, strides=[1, stride, stride, 1], padding=padding)


def depthwise_case(random, i, dtype, hidden):
    window = [(3, 3), (3, 3), (5, 5), (1, 7), (7, 7), (2, 3), (31, 1)][i % 7]
    strides, dilations = random.choice([1, 1, 2, 3], 2), random.choice([1, 1, 1, 2], 2)
    image = (np.array(window) - 1) * dilations + random.integers(1, 20, 2)
    channels, multiplier = random.choice([1, 3, 8, 19, 40, 100]), [1, 1, 2, 1, 3, 5, 1, 8][i % 8]
    padding = str(random.choice(["SAME", "VALID"]))
    x = whole_numbers(random, (random.choice([1, 2, 5]), *image, channels), dtype)
    w = whole_numbers(random, (*window, channels, multiplier), dtype)
    bias = whole_numbers(random, channels * multiplier, dtype)
    y, dy, dx, dense = convolve(
        x,
        spread_out(w),
        lambda shape: whole_numbers(random, shape, dtype),
        strides,
        dilations,
        padding,
    )
    dw = np.einsum("ijccm->ijcm", dense.reshape(*window, channels, channels, multiplier))

    attrs = {"strides": [1, *strides, 1], "dilations": [1, *dilations, 1], "padding": padding}
    feeds = {f"x{i}": x, f"w{i}": w, f"bias{i}": bias, f"dy{i}": dy}
    statements = [
        placeholder(f"x{i}", [*hide(random, x.shape[:3], hidden), channels], dtype),
        *(placeholder(name, feeds[name].shape, dtype) for name in list(feeds)[1:]),
        node(f"y{i}", "DepthwiseConv2dNative", f"x{i}", f"w{i}", **attrs),
        node(f"z{i}", "Relu", op("BiasAdd", f"y{i}", f"bias{i}")),
        node([f"dx{i}", f"dw{i}"], "gradients", op("Mul", f"y{i}", f"dy{i}"), f"x{i}", f"w{i}"),
    ]
    return statements, feeds, {f"z{i}": np.maximum(y + bias, 0), f"dx{i}": dx, f"dw{i}": dw}


@pytest.mark.parametrize(("target", "hidden"), list(zip(TARGETS, [0.5, 0.2, 0], strict=True)))
def test_depthwise_convolution_and_its_gradients(target, hidden):
    random = np.random.default_rng(int(hidden * 10))
    types = ["float32", "float32", "float64"]
    cases = [depthwise_case(random, i, types[i % 3], hidden) for i in range(10)]
    run_cases(cases, target)


def test_one_depthwise_library_takes_every_size():
    graph = [
        placeholder("x", [None] * 4),
        placeholder("w", [3, 3, None, 1]),
        {"name": "y"} | convolution("DepthwiseConv2dNative", "x", "w"),
    ]
    random = np.random.default_rng(1)
    with load(program(graph, {"run": entry(["x", "w"], ["y"])})) as session:
        for _ in range(40):
            shape = (random.choice([0, 1, 37]), *random.integers(1, 12, 2), random.integers(1, 70))
            x, w = whole_numbers(random, shape), whole_numbers(random, (3, 3, shape[3], 1))
            np.testing.assert_array_equal(session.run("run", x, w)[0], forward(x, spread_out(w)))


def test_overlapping_maxima_keep_nan():
    random = np.random.default_rng(2)
    cases = []
    for i, (size, stride, channels) in enumerate([(3, 2, 64), (3, 1, 5), (5, 2, 21), (2, 1, 8)]):
        x = random.standard_normal((2, 31, 33, channels)).astype("float32") - 3
        x.flat[random.choice(x.size, 5)] = np.nan
        before = (size - 1) // 2
        pads = [(0, 0), *[(before, size - 1 - before)] * 2, (0, 0)]
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(x, pads, constant_values=-np.inf), (size, size), (1, 2)
        )
        attrs = {"ksize": [1, size, size, 1], "strides": [1, stride, stride, 1], "padding": "SAME"}
        statements = [
            placeholder(f"x{i}", [None, *x.shape[1:]]),
            node(f"y{i}", "MaxPool", f"x{i}", **attrs),
        ]
        want = windows[:, ::stride, ::stride].max((4, 5))
        cases.append((statements, {f"x{i}": x}, {f"y{i}": want}))
    run_cases(cases)


# The batch, the height, the width, and the channels in and out.
WINOGRAD_SHAPES = [
    (1, 14, 14, 64, 48),
    (37, 7, 10, 33, 37),
    (2, 31, 18, 29, 70),
    (9, 2, 41, 40, 32),
]


@pytest.mark.parametrize("target", TARGETS)
def test_winograd_with_a_fed_filter_is_exact_on_whole_numbers(target):
    random = np.random.default_rng(3)
    cases = []
    for i, (*image, inputs, outputs) in enumerate(WINOGRAD_SHAPES):
        dtype = "float64" if i == 2 else "float32"
        x = whole_numbers(random, (*image, inputs), dtype)
        w = whole_numbers(random, (3, 3, inputs, outputs), dtype)
        statements = [
            placeholder(f"x{i}", [*hide(random, image, 0.5 * (i % 2)), inputs], dtype),
            placeholder(f"w{i}", w.shape, dtype),
            node(f"y{i}", "Relu", convolution("Conv2D", f"x{i}", f"w{i}")),
        ]
        cases.append(
            (statements, {f"x{i}": x, f"w{i}": w}, {f"y{i}": np.maximum(forward(x, w), 0)})
        )
    run_cases(cases, target)


def test_winograd_with_a_fed_filter_spreads_no_infinity():
    graph = [
        placeholder("x", [4, 13, 13, 48]),
        placeholder("w", [3, 3, 48, 48]),
        {"name": "y"} | convolution("Conv2D", "x", "w"),
    ]
    random = np.random.default_rng(4)
    x, w = whole_numbers(random, (4, 13, 13, 48)), np.ones((3, 3, 48, 48), "float32")
    x.flat[random.choice(x.size, 12)] = np.inf
    with load(program(graph, {"run": entry(["x", "w"], ["y"])})) as session:
        (y,) = session.run("run", x, w)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(np.isfinite(y), np.isfinite(forward(x, w)))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-13)])
@pytest.mark.parametrize("target", TARGETS[::2])
def test_winograd_with_a_constant_filter_takes_every_size(target, dtype, tolerance):
    random = np.random.default_rng(5)
    w = (random.standard_normal((3, 3, 35, 41)) / np.sqrt(9 * 35)).astype(dtype)
    graph = [
        placeholder("x", [None, None, None, 35], dtype),
        {"name": "y"} | convolution("Conv2D", "x", constant(w)),
    ]
    with load(program(graph, {"run": entry(["x"], ["y"])}), target) as session:
        for image in [(0, 5, 5), (1, 1, 1), (1, 4, 8), (37, 6, 3), (2, 30, 29), (1, 57, 11)]:
            x = random.standard_normal((*image, 35)).astype(dtype)
            want = forward(x.astype("float64"), w.astype("float64"))
            np.testing.assert_allclose(session.run("run", x)[0], want, rtol=0, atol=tolerance)


def test_only_the_border_of_padding_is_filled():
    random = np.random.default_rng(6)
    cases = []
    for i in range(8):
        x = whole_numbers(random, (3, 50, 47, 24))
        pads = random.integers(0, 3, (4, 2)) * np.array([[i == 7], [1], [1], [0]])
        statements = [
            placeholder(f"x{i}", hide(random, x.shape, 0.3)),
            node(f"y{i}", "PadV2", op("Neg", f"x{i}"), constant(pads), i),
        ]
        cases.append((statements, {f"x{i}": x}, {f"y{i}": np.pad(-x, pads, constant_values=i)}))
    run_cases(cases)


@pytest.mark.parametrize("batch", [3, None])
def test_convolutions_write_their_parts_of_a_concatenation(batch):
    random = np.random.default_rng(7)
    x = whole_numbers(random, (3, 9, 8, 10))
    filters = [whole_numbers(random, shape) for shape in [(1, 1, 10, 7), (3, 3, 10, 16)]]
    parts = [op("Relu", convolution("Conv2D", "x", constant(w))) for w in filters]
    statements = [
        placeholder("x", [batch, 9, 8, 10]),
        node("y", "ConcatV2", parts[0], "x", parts[1], 3),
    ]
    first, last = (np.maximum(forward(x, w), 0) for w in filters)
    run_cases([(statements, {"x": x}, {"y": np.concatenate([first, x, last], 3)})])


def depthwise(x, w, stride, padding):
    """A channel at a time, since the images here are large."""
    planes = zip(np.split(x, x.shape[3], 3), np.split(w, w.shape[2], 2), strict=True)
    return np.concatenate([forward(*pair, padding, (stride, stride)) for pair in planes], 3)


def block_case(random, i, batch, image, channels, size, stride, padding, multiplier, dtype):
    """Widens the channels, slides a window over each, and narrows them again."""
    x = whole_numbers(random, (batch, *image, 5), dtype)
    shapes = [
        (1, 1, 5, channels),
        (size, size, channels, multiplier),
        (1, 1, channels * multiplier, 5),
    ]
    u, v, w = (whole_numbers(random, shape, dtype) for shape in shapes)
    wide = op("Relu", op("AddV2", convolution("Conv2D", f"x{i}", constant(u)), 1))
    slid = op("Relu6", convolution("DepthwiseConv2dNative", wide, constant(v), stride, padding))
    y = convolution("Conv2D", slid, constant(w) if i % 2 else f"w{i}")
    want = np.clip(depthwise(np.maximum(x @ u[0, 0] + 1, 0), v, stride, padding), 0, 6) @ w[0, 0]
    if want.shape == x.shape:
        y, want = op("AddV2", y, f"x{i}"), want + x
    statements = [
        placeholder(f"x{i}", [*hide(random, [batch], 0.5), *x.shape[1:]], dtype),
        placeholder(f"w{i}", w.shape, dtype),
        {"name": f"y{i}"} | y,
    ]
    return statements, {f"x{i}": x, f"w{i}": w}, {f"y{i}": want}


def test_layers_go_down_large_images_in_bands():
    random = np.random.default_rng(8)
    blocks = [
        (1, (56, 56), 48, 3, 1, "SAME", 1, "float32"),
        (3, (53, 47), 67, 3, 2, "SAME", 1, "float32"),
        (17, (61, 31), 37, 5, 1, "SAME", 1, "float64"),
        (2, (64, 70), 40, 3, 1, "VALID", 1, "float32"),
        (1, (48, 101), 33, 4, 3, "SAME", 2, "float32"),
        (2, (29, 203), 96, 3, 2, "VALID", 1, "float32"),
    ]
    run_cases([block_case(random, i, *block) for i, block in enumerate(blocks)])


def test_a_band_may_hold_nothing_but_padding():
    x = whole_numbers(np.random.default_rng(9), (2, 40, 90, 64))
    pads = [[0, 0], [21, 17], [2, 1], [0, 0]]
    padded = op("PadV2", op("Neg", "x"), constant(pads), -2)
    graph = [
        placeholder("x", [None, *x.shape[1:]]),
        node("y", "MaxPool", padded, ksize=[1, 3, 3, 1], strides=[1] * 4, padding="VALID"),
    ]
    whole = np.pad(-x, pads, constant_values=-2)
    want = np.lib.stride_tricks.sliding_window_view(whole, (3, 3), (1, 2)).max((4, 5))
    with load(program(graph, {"run": entry(["x"], ["y"])})) as session:
        for batch in [2, 0, 1]:
            np.testing.assert_array_equal(session.run("run", x[:batch])[0], want[:batch])
