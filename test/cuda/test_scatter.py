"""Scatters on the GPU, whose updates apply in the CPU's order unless a sum is split."""

import numpy as np
import pytest

import harness
from harness import CallError, entry, gpu, node, op, placeholder, program

COMBINED = {
    "Update": ["float32", "bool", "int8", "float64"],
    "Add": ["float32", "float16", "bfloat16", "uint8", "int64"],
    "Max": ["float32", "uint32"],
    "Min": ["float64", "int16"],
}
CASES = [(name, dtype) for name, dtypes in COMBINED.items() for dtype in dtypes]
WIDE = [("float32", 132), ("float16", 64), ("int64", 70)]


class Cases:
    """A program with an entry for each op, whose inputs are all feeds."""

    def __init__(self):
        self.graph, self.entries = [], {}

    def add(self, name, make, *inputs):
        feeds = [f"{name}_{number}" for number in range(len(inputs))]
        self.graph += [placeholder(feed, *spec) for feed, spec in zip(feeds, inputs, strict=True)]
        self.graph.append({"name": name} | make(*feeds))
        self.entries[name] = entry(feeds, [name])


def kind(name):
    return lambda *inputs: op(name, *inputs)


def make_program():
    cases = Cases()
    ids, rows = ([None], "int32"), ([None, None], "float32")
    for name, dtype in CASES:
        matrix = ([None, None], dtype)
        scatter = kind(f"TensorScatter{name}")
        cases.add(f"{name}_{dtype}", scatter, matrix, ([None, 1], "int64"), matrix)
    for count in (1, 2, 33):
        inputs = ([5, 3],), ([count, 1], "int32"), ([count, 3],)
        cases.add(f"known_{count}", kind("TensorScatterAdd"), *inputs)
    for dtype, width in WIDE:
        wide = ([None, width], dtype)
        for name in ("Add", "Update"):
            scatter = kind(f"TensorScatter{name}")
            cases.add(f"{name}_{dtype}_{width}", scatter, wide, ([None, 1], "int32"), wide)
    cases.add("product", kind("UnsortedSegmentProd"), rows, ids, ([], "int32"))
    for name in ("Sum", "Max", "Min"):
        cases.add(name, kind(f"UnsortedSegment{name}"), ([None],), ids, ([], "int32"))
    cases.add(
        "known_sum",
        lambda x, i: op("UnsortedSegmentSum", x, i, 3),
        ([1031, 40],),
        ([1031], "int32"),
    )
    cases.add("halves", lambda x, i: op("UnsortedSegmentSum", x, i, 7), ([None, 2], "float16"), ids)
    cases.add("counts", lambda i: op("Bincount", i, 10, harness.constant([], "int32")), ids)

    def fused(base, i, x):
        places = op("ExpandDims", op("FloorMod", op("Mul", i, 7), 11), 1)
        return op("TensorScatterAdd", base, places, op("Mul", op("Transpose", x, [1, 0]), 3))

    cases.add("fused", fused, rows, ids, rows)

    def batched(x, i, dy):
        picked = op("GatherV2", x, i, 1)
        return op("gradients", op("Sum", op("Mul", picked, dy)), x)

    cases.add("batched", batched, ([None] * 3,), ([None, None], "int32"), ([None] * 4,))
    cases.add("batched_split", batched, ([2, 5, 3],), ([None, 4], "int32"), ([2, None, 4, 3],))

    cases.graph += [
        node("table", "variable", np.zeros((50, 40), np.float32)),
        node("step", "ScatterAdd", "table", "product_1", "product_0"),
    ]
    cases.entries["step"] = entry(["product_1", "product_0"], [], ["step"])
    return program(cases.graph, cases.entries)


@pytest.fixture(scope="module")
def session():
    with gpu.load(make_program()) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def check(session):
    with harness.load(make_program()) as cpu:

        def compare(name, *feeds):
            with gpu.counting() as counts:
                (actual,) = session.run(name, *feeds)
            (expected,) = cpu.run(name, *feeds)
            np.testing.assert_array_equal(actual, expected, strict=True)
            assert counts["launch"] > 0 or actual.size == 0

        yield compare


@pytest.fixture
def random():
    return np.random.default_rng(5)


def numbers(random, shape, dtype="float32"):
    if "float" in dtype:
        return random.normal(size=shape).astype("float32" if dtype == "bfloat16" else dtype)
    return random.integers(-100, 100, shape).clip(0 if dtype == "bool" else None, 100).astype(dtype)


def whole_numbers(random, shape, dtype="float32"):
    """Their sums are the same in any order."""
    return random.integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_every_combiner_and_type_gives_the_bits_of_the_cpu(check, random, name, dtype):
    base, updates = numbers(random, (9, 35), dtype), numbers(random, (77, 35), dtype)
    if name in ("Max", "Min") and "float" in dtype:
        base[2, 3] = updates[40, 7] = np.nan
    check(f"{name}_{dtype}", base, random.integers(0, 9, (77, 1)), updates)


@pytest.mark.parametrize("name", ["Update", "Add"])
@pytest.mark.parametrize(
    ("rows", "count", "columns"),
    [(4, 0, 3), (4, 5, 0), (1, 1, 1), (1, 600, 2), (3, 257, 1), (2000, 1500, 1), (40, 300, 97)],
)
def test_awkward_sizes(check, random, name, rows, count, columns):
    base, updates = numbers(random, (rows, columns)), numbers(random, (count, columns))
    check(f"{name}_float32", base, random.integers(0, rows, (count, 1)), updates)


@pytest.mark.parametrize("name", ["Update", "Add"])
@pytest.mark.parametrize(("dtype", "width"), WIDE)
def test_a_lane_takes_several_columns_of_a_known_row(check, random, name, dtype, width):
    base, updates = numbers(random, (9, width), dtype), numbers(random, (45, width), dtype)
    check(f"{name}_{dtype}_{width}", base, random.integers(0, 9, (45, 1), "int32"), updates)


def test_a_queue_that_is_nearly_due_has_room_for_a_whole_round(check, random):
    places = np.concatenate([np.zeros(31, np.int32), np.full(225, -1), np.zeros(300)])
    check(
        "product", random.uniform(0.9, 1.1, (556, 2)).astype("float32"), places.astype("int32"), 1
    )


@pytest.mark.parametrize("count", [1, 2, 33])
def test_known_sizes(check, random, count):
    places = random.integers(0, 5, (count, 1), "int32")
    check(f"known_{count}", numbers(random, (5, 3)), places, numbers(random, (count, 3)))


def test_indices_and_updates_may_be_computed_in_the_kernel(check, random):
    places = random.integers(-50, 50, 70, "int32")
    check("fused", numbers(random, (11, 6)), places, numbers(random, (6, 70)))


def test_axes_before_and_after_share_the_indices(check, random):
    places = random.integers(0, 6, (5, 9), "int32")
    check("batched", numbers(random, (7, 6, 5)), places, numbers(random, (7, 5, 9, 5)))
    places = random.integers(0, 5, (301, 4), "int32")
    check(
        "batched_split", numbers(random, (2, 5, 3)), places, whole_numbers(random, (2, 301, 4, 3))
    )


@pytest.mark.parametrize("name", ["Sum", "Max", "Min"])
@pytest.mark.parametrize(
    ("count", "segments"), [(0, 3), (0, 0), (4, 0), (1, 1), (5003, 10), (3001, 900), (700, 5000)]
)
def test_segments_in_parts_leave_out_negative_ids(check, random, name, count, segments):
    ids = random.integers(-2, segments, count, "int32")
    check(name, whole_numbers(random, count), ids, segments)


def test_other_forms_of_split_sums(check, random):
    check("known_sum", whole_numbers(random, (1031, 40)), random.integers(-1, 3, 1031, "int32"))
    check("halves", whole_numbers(random, (999, 2), "float16"), random.integers(0, 7, 999, "int32"))
    check("counts", random.integers(0, 12, 4000, "int32"))


def test_a_variable_is_updated_in_place_unless_an_index_is_bad(session, random):
    places, updates = random.integers(0, 50, 90, "int32"), numbers(random, (90, 40))
    expected = np.zeros((50, 40), np.float32)
    np.add.at(expected, places, updates)
    session.run("step", places, updates)
    places[70] = 50
    with pytest.raises(CallError, match="InvalidArgument"):
        session.run("step", places, updates)
    np.testing.assert_array_equal(session.get_variable("table"), expected)
