"""Matmul and the three convolutions on seeded random shapes, against plain NumPy."""

import itertools

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program

# Around the sizes of vectors, tiles and blocks.
SIZES = [1, 2, 3, 5, 6, 7, 8, 10, 15, 16, 17, 24, 31, 33, 64, 70, 129, 270, 390, 531]
CPUS = ["native", "x86-64"]


def whole_numbers(random, shape, dtype="float32"):
    """Small integers, whose sums are exact in any order."""
    return random.integers(-4, 5, shape).astype(dtype)


def hide(random, shape, share):
    """`shape` with that share of its sizes left to run time."""
    return [None if random.random() < share else int(size) for size in shape]


def run_cases(cases, *flags):
    """Each case is (statements, {feed: array}, {fetch: expected}); all go into one library."""
    graph = [statement for statements, _, _ in cases for statement in statements]
    entries = {str(i): entry(feeds, fetches) for i, (_, feeds, fetches) in enumerate(cases)}
    with load(program(graph, entries), *flags) as session:
        for i, (statements, feeds, fetches) in enumerate(cases):
            for got, (name, want) in zip(
                session.run(str(i), *feeds.values()), fetches.items(), strict=True
            ):
                np.testing.assert_array_equal(got, want, f"{name} of {statements}", strict=True)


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


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("hidden", [0, 0.5])
def test_matmul_with_an_epilogue(cpu, hidden):
    random = np.random.default_rng([CPUS.index(cpu), int(hidden * 10)])
    types = itertools.cycle(["float32", "float32", "float64", "float32", "int32"])
    cases = [
        matmul_case(random, i, *random.choice(SIZES, 3), next(types), hidden) for i in range(15)
    ]
    run_cases(cases, "--cpu", cpu)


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


def convolve(x, w, dy_of, strides, dilations, padding):
    """The result, a cotangent for it, and both gradients; one filter position at a time."""
    spans = [(size - 1) * d + 1 for size, d in zip(w.shape[:2], dilations, strict=True)]
    pads = [(0, 0), (0, 0)]
    if padding == "SAME":
        totals = [
            max((-(-size // s) - 1) * s + span - size, 0)
            for size, s, span in zip(x.shape[1:3], strides, spans, strict=True)
        ]
        pads = [(total // 2, total - total // 2) for total in totals]
    padded = np.pad(x, [(0, 0), *pads, (0, 0)])
    counts = [
        (size - span) // s + 1
        for size, span, s in zip(padded.shape[1:3], spans, strides, strict=True)
    ]
    y = np.zeros((len(x), *counts, w.shape[3]), x.dtype)
    dy, dx, dw = dy_of(y.shape), np.zeros_like(padded), np.zeros_like(w)
    for tap in np.ndindex(w.shape[:2]):
        rows, columns = (
            slice(t * d, t * d + (count - 1) * s + 1, s)
            for t, d, count, s in zip(tap, dilations, counts, strides, strict=True)
        )
        y += padded[:, rows, columns] @ w[tap]
        dx[:, rows, columns] += dy @ w[tap].T
        dw[tap] = np.tensordot(padded[:, rows, columns], dy, ([0, 1, 2], [0, 1, 2]))
    (top, _), (left, _) = pads
    return y, dy, dx[:, top : top + x.shape[1], left : left + x.shape[2]], dw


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
