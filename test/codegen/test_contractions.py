"""Matmul and the three convolutions on seeded random shapes, against plain NumPy."""

import itertools

import numpy as np
import pytest
from exact_cases import convolve, hide, run_cases, whole_numbers

from harness import entry, load, node, op, placeholder, program

# Around the sizes of vectors, tiles and blocks.
SIZES = [1, 2, 3, 5, 6, 7, 8, 10, 15, 16, 17, 24, 31, 33, 64, 70, 129, 270, 390, 531]
TARGETS = [[], ["--cpu", "x86-64"], ["--tiles-for", "x86-64-v4"]]


def matmul_case(random, i, m, k, n, dtype, hidden):
    flip_a, flip_b = (bool(flip) for flip in random.integers(2, size=2))
    a = whole_numbers(random, (k, m) if flip_a else (m, k), dtype)
    b = whole_numbers(random, (n, k) if flip_b else (k, n), dtype)
    bias = whole_numbers(random, n, dtype)
    feeds = {f"a{i}": a, f"b{i}": b, f"bias{i}": bias}
    statements = [
        placeholder(name, hide(random, x.shape, hidden), dtype) for name, x in feeds.items()
    ]
    product = op("MatMul", f"a{i}", f"b{i}", transpose_a=flip_a, transpose_b=flip_b)
    statements.append(node(f"y{i}", "Maximum", op("BiasAdd", product, f"bias{i}"), -3))
    want = np.maximum((a.T if flip_a else a) @ (b.T if flip_b else b) + bias, -3)
    return statements, feeds, {f"y{i}": want}


@pytest.mark.parametrize("flags", TARGETS, ids=" ".join)
@pytest.mark.parametrize("hidden", [0, 0.5])
def test_matmul_with_an_epilogue(flags, hidden):
    random = np.random.default_rng([TARGETS.index(flags), int(hidden * 10)])
    types = itertools.cycle(["float32", "float32", "float64", "float32", "int32"])
    cases = [
        matmul_case(random, i, *random.choice(SIZES, 3), next(types), hidden) for i in range(15)
    ]
    run_cases(cases, *flags)


def test_long_products_are_split():
    random = np.random.default_rng(1)
    shapes = [(25, 20011, 32), (3, 70001, 5), (1, 70001, 1), (64, 3000, 70)]
    cases = [
        matmul_case(random, i, *shape, "float32", hidden)
        for i, (shape, hidden) in enumerate(itertools.product(shapes, [0, 0.7]))
    ]
    run_cases(cases)


def test_one_library_takes_every_size():
    graph = [
        placeholder("a", [None, None]),
        placeholder("b", [None, None]),
        node("y", "AddV2", op("MatMul", "a", "b"), 1),
        node("z", "MatMul", "y", "b", transpose_b=True),
    ]
    random = np.random.default_rng(2)
    with load(program(graph, {"run": entry(["a", "b"], ["y", "z"])})) as session:
        for _ in range(80):
            m, k, n = random.choice([0, *SIZES], 3)
            a, b = whole_numbers(random, (m, k)), whole_numbers(random, (k, n))
            y, z = session.run("run", a, b)
            np.testing.assert_array_equal(y, a @ b + 1, strict=True)
            np.testing.assert_array_equal(z, (a @ b + 1) @ b.T, strict=True)


def test_batch_matmul_broadcasts():
    random = np.random.default_rng(3)
    cases = []
    for i, (left, right) in enumerate([((3,), (3,)), ((2, 1), (1, 3)), ((), (4,)), ((5,), ())] * 2):
        m, k, n = random.choice(SIZES[:16], 3)
        a, b = whole_numbers(random, (*left, m, k)), whole_numbers(random, (*right, k, n))
        hidden = 0.5 * (i >= 4)
        statements = [
            placeholder(f"a{i}", hide(random, a.shape, hidden)),
            placeholder(f"b{i}", hide(random, b.shape, hidden)),
            node(f"y{i}", "BatchMatMulV2", f"a{i}", f"b{i}"),
        ]
        cases.append((statements, {f"a{i}": a, f"b{i}": b}, {f"y{i}": a @ b}))
    run_cases(cases)


def convolution_case(random, i, hidden):
    window, strides = random.integers(1, 5, 2), random.choice([1, 1, 2, 3], 2)
    dilations = random.choice([1, 1, 2], 2)
    image = (window - 1) * dilations + random.integers(1, 14, 2)
    inputs, outputs = random.choice([1, 3, 8, 17, 32, 50], 2)
    if i % 6 == 5:
        outputs = 400
    padding = str(random.choice(["SAME", "VALID"]))
    x = whole_numbers(random, (random.choice([1, 2, 7, 20]), *image, inputs))
    w = whole_numbers(random, (*window, inputs, outputs))
    y, dy, dx, dw = convolve(
        x, w, lambda shape: whole_numbers(random, shape), strides, dilations, padding
    )
    attrs = {"strides": [1, *strides, 1], "dilations": [1, *dilations, 1], "padding": padding}
    statements = [
        placeholder(f"x{i}", [*hide(random, x.shape[:3], hidden), inputs]),
        placeholder(f"w{i}", w.shape),
        placeholder(f"dy{i}", dy.shape),
        node(f"y{i}", "Conv2D", f"x{i}", f"w{i}", **attrs),
        node([f"dx{i}", f"dw{i}"], "gradients", op("Mul", f"y{i}", f"dy{i}"), f"x{i}", f"w{i}"),
    ]
    feeds = {f"x{i}": x, f"w{i}": w, f"dy{i}": dy}
    return statements, feeds, {f"y{i}": y, f"dx{i}": dx, f"dw{i}": dw}


@pytest.mark.parametrize(("seed", "hidden"), [(4, 0), (5, 0.5)])
def test_the_three_convolutions(seed, hidden):
    random = np.random.default_rng(seed)
    run_cases([convolution_case(random, i, hidden) for i in range(12)])
