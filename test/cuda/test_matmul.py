"""Matrix products on the GPU: every layout, type and tile, at awkward sizes."""

import itertools

import numpy as np
import pytest

from harness import entry, gpu, load, node, op, placeholder, program

# The type of the factors, the flags, and the instruction that multiplies.
KINDS = {
    "f32": ("float32", [], b"fma.rn.f32"),
    "f64": ("float64", [], b"fma.rn.f64"),
    "tf32": ("float32", ["--tf32"], b"m16n8k8.row.col.f32.tf32.tf32.f32"),
    "f16": ("float16", [], b"m16n8k16.row.col.f32.f16.f16.f32"),
    "bf16": ("bfloat16", [], b"m16n8k16.row.col.f32.bf16.bf16.f32"),
    "f16_on_sm_75": ("float16", ["--gpu-arch", "sm_75"], b"fma.rn.f32"),
}
LAYOUTS = list(itertools.product([False, True], repeat=2))
PLAIN, TRANSPOSED = LAYOUTS[0], LAYOUTS[-1]

# Rows, depth and columns, by what they show.
KNOWN = {
    "aligned": [((72, 104, 88), layout) for layout in LAYOUTS],
    "odd": [((37, 45, 51), PLAIN), ((37, 45, 51), TRANSPOSED)],
    "even": [((34, 38, 42), PLAIN)],
    "one_step": [((48, 16, 48), PLAIN)],
    "few_columns": [((3000, 80, 10), PLAIN)],
    "few_rows": [((5, 256, 1800), PLAIN)],
    "split": [((40, 1096, 48), PLAIN)],
}
CASES = {f"{why}_{i}": case for why, cases in KNOWN.items() for i, case in enumerate(cases)}


def whole_numbers(*shape):
    """Their products and sums are exact in every type of factor."""
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


def rounded(x, dtype):
    if dtype != "bfloat16":
        return x.astype(dtype).astype(np.float32)
    bits = x.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def products(dtype, cases):
    """A program with an entry for each product, whose feeds and fetch are `float32`."""
    graph, entries = [], {}
    for name, ((rows, depth, columns), (flip_a, flip_b)) in cases.items():
        feeds = [f"{name}_a", f"{name}_b"]
        graph.append(placeholder(feeds[0], [depth, rows] if flip_a else [rows, depth]))
        graph.append(placeholder(feeds[1], [columns, depth] if flip_b else [depth, columns]))
        factors = [op("Cast", feed, DstT=dtype) for feed in feeds]
        product = op("MatMul", *factors, transpose_a=flip_a, transpose_b=flip_b)
        graph.append(node(name, "Cast", product, DstT="float32"))
        entries[name] = entry(feeds, [name])
    return program(graph, entries)


def check(session, name, dtype, sizes, layout):
    a, b = whole_numbers(*sizes[:2]), whole_numbers(*sizes[1:])
    (product,) = session.run(name, a.T if layout[0] else a, b.T if layout[1] else b)
    np.testing.assert_array_equal(product, rounded(a @ b, dtype), strict=True, err_msg=name)


def check_kernels(source, flags, instruction):
    library = gpu.compile_program(source, *flags)
    assert instruction in library.read_bytes()
    assert not gpu.spilling_products(library)


@pytest.mark.parametrize("kind", KINDS)
def test_known_sizes(kind):
    dtype, flags, instruction = KINDS[kind]
    source = products(dtype, CASES)
    with gpu.load(source, *flags) as session:
        for name, case in CASES.items():
            check(session, name, dtype, *case)
    check_kernels(source, flags, instruction)


@pytest.mark.parametrize(
    ("kind", "sizes", "layout"),
    [
        ("f32", (1400, 264, 1528), PLAIN),
        ("f64", (700, 136, 760), TRANSPOSED),
        ("tf32", (1400, 520, 1528), TRANSPOSED),
        ("f16", (1400, 520, 3064), PLAIN),
        ("f16_on_sm_75", (1400, 264, 1528), PLAIN),
    ],
)
def test_the_largest_tiles(kind, sizes, layout):
    dtype, flags, _ = KINDS[kind]
    with gpu.load(products(dtype, {"large": (sizes, layout)}), *flags) as session:
        check(session, "large", dtype, sizes, layout)


@pytest.mark.parametrize("kind", ["f32", "f64", "tf32", "f16"])
def test_large_products_do_not_spill(kind):
    dtype, flags, instruction = KINDS[kind]
    cases = {f"edges_{i}": ((4088, 4088, 4088), layout) for i, layout in enumerate(LAYOUTS)}
    cases["whole"] = ((4096, 4096, 4096), PLAIN)
    cases["any"] = ((None, None, None), LAYOUTS[1])
    cases["even"] = ((4090, 4094, 4098), LAYOUTS[1])
    cases["odd"] = ((4095, 4095, 4095), PLAIN)
    check_kernels(products(dtype, cases), flags, instruction)


@pytest.mark.parametrize(("kind", "layout"), [("f32", PLAIN), ("tf32", TRANSPOSED), ("f16", PLAIN)])
def test_run_time_sizes(kind, layout):
    dtype, flags, instruction = KINDS[kind]
    source = products(dtype, {"any": ((None, None, None), layout)})
    empty = [(0, 3, 4), (3, 0, 4), (3, 4, 0)]
    # The last two have enough tiles for the second launch, but only one is aligned for it.
    others = [(1, 1, 1), (65, 33, 31), (8, 200, 16), (1160, 24, 2056), (1160, 3, 2055)]
    with gpu.load(source, *flags) as session:
        for sizes in empty + others:
            check(session, "any", dtype, sizes, layout)
    check_kernels(source, flags, instruction)


@pytest.mark.parametrize("kind", ["f32", "f16"])
def test_a_run_time_depth_is_split(kind):
    dtype, flags, _ = KINDS[kind]
    cases = {f"deep_{i}": ((40, None, 24), layout) for i, layout in enumerate(LAYOUTS[1:3])}
    with gpu.load(products(dtype, cases), *flags) as session:
        for (name, (_, layout)), depth in itertools.product(cases.items(), [0, 1, 257, 1000]):
            check(session, name, dtype, (40, depth, 24), layout)


@pytest.mark.parametrize("flags", [[], ["--tf32"]])
@pytest.mark.parametrize(
    ("equation", "first", "second"),
    [
        ("bij,bjk->bik", (3, 33, 20), (3, 20, 36)),
        ("bij,jk->ibk", (3, 33, 20), (20, 36)),
        ("bihd,bjhd->bhij", (2, 20, 3, 16), (2, 24, 3, 16)),
        ("aibj,jcid->acbd", (5, 6, 7, 4), (4, 3, 6, 12)),
    ],
)
def test_several_loops_in_each_role(flags, equation, first, second):
    graph = [placeholder("a", first), placeholder("b", second)]
    graph.append(node("c", "Einsum", "a", "b", equation=equation))
    a, b = whole_numbers(*first), whole_numbers(*second)
    with gpu.load(program(graph, {"run": entry(["a", "b"], ["c"])}), *flags) as session:
        np.testing.assert_array_equal(session.run("run", a, b)[0], np.einsum(equation, a, b))


def test_a_factor_may_be_a_slice():
    graph = [placeholder("a", [50, 72]), placeholder("b", [64, 96])]
    left = op("Slice", "a", [1, 3], [48, 64])
    right = op("StridedSlice", "b", [0, 95], [64, 0], [1, -2])
    graph.append(node("c", "MatMul", left, right))
    a, b = whole_numbers(50, 72), whole_numbers(64, 96)
    with gpu.load(program(graph, {"run": entry(["a", "b"], ["c"])})) as session:
        np.testing.assert_array_equal(session.run("run", a, b)[0], a[1:49, 3:67] @ b[:, 95:0:-2])


def test_the_epilogue_is_in_the_same_launch():
    graph = [placeholder("a", [45, 32]), placeholder("b", [32, 52]), placeholder("bias", [52])]
    graph.append(node("y", "Relu", op("BiasAdd", op("MatMul", "a", "b"), "bias")))
    noise = op("RandomUniform", [45, 52], dtype="float32", seed=1, seed2=2)
    graph.append(node("noisy", "Add", "y", noise))
    source = program(graph, {"run": entry(["a", "b", "bias"], ["y", "noisy"])})
    a, b, bias = whole_numbers(45, 32), whole_numbers(32, 52), whole_numbers(52)
    with gpu.load(source) as session, gpu.counting() as counts:
        y, noisy = session.run("run", a, b, bias)
    assert counts["launch"] == 1
    np.testing.assert_array_equal(y, np.maximum(a @ b + bias, 0))
    with load(source) as cpu:
        np.testing.assert_array_equal(noisy, cpu.run("run", a, b, bias)[1])


@pytest.mark.parametrize(("flags", "expected"), [([], 1 + 3 / 4096), (["--tf32"], 1 + 4 / 4096)])
def test_only_tf32_rounds_factors_and_to_the_nearest(flags, expected):
    factor = np.full((32, 32), 1 + 3 / 4096, np.float32)
    with gpu.load(products("float32", {"run": ((32, 32, 32), PLAIN)}), *flags) as session:
        (product,) = session.run("run", factor, np.eye(32, dtype=np.float32))
    np.testing.assert_array_equal(product, np.full((32, 32), expected))


def test_an_infinity_stays_in_its_row_and_column():
    a, b = np.ones((37, 45), np.float32), np.ones((45, 51), np.float32)
    a[-1, -1] = b[-1, -1] = np.inf
    with gpu.load(products("float32", {"run": ((37, 45, 51), PLAIN)})) as session:
        (product,) = session.run("run", a, b)
    expected = np.full((37, 51), 45.0)
    expected[-1, :] = expected[:, -1] = np.inf
    np.testing.assert_array_equal(product, expected)
