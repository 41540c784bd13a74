"""The runtime's sort on the GPU, against the one on the CPU."""

import numpy as np
import pytest

import harness
from harness import entry, gpu, node, placeholder, program

TYPES = ["float32", "float64", "float16", "int8", "uint32", "int64"]
GRAPH = [placeholder("k", [], "int32")]
ENTRIES = {"nth": entry(["float32", "k"], ["nth"])}
for name in TYPES:
    GRAPH.append(placeholder(name, [None, None], name))
    GRAPH.append(node([f"values_{name}", f"places_{name}"], "TopKV2", name, "k"))
    ENTRIES[name] = entry([name, "k"], [f"values_{name}", f"places_{name}"])
GRAPH.append(node("nth", "NthElement", "float32", "k"))


@pytest.fixture(scope="module")
def library():
    return gpu.compile_program(program(GRAPH, ENTRIES))


@pytest.fixture(scope="module")
def check(library):
    with harness.Session(library) as session, harness.load(program(GRAPH, ENTRIES)) as cpu:

        def compare(name, x, k):
            with gpu.counting() as counts:
                actual = session.run(name, x, k)
            for result, expected in zip(actual, cpu.run(name, x, k), strict=True):
                assert result.shape == expected.shape
                assert result.tobytes() == expected.tobytes()
            return counts

        yield compare


def keys_with_ties(shape, dtype="float32"):
    random = np.random.default_rng(8)
    x = random.integers(-100, 100, shape).astype(dtype)
    if "float" in dtype:
        extremes = [np.nan, np.inf, -np.inf, 0.0, -0.0]
    else:
        extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.where(random.random(shape) < 0.2, random.choice(np.array(extremes, dtype), shape), x)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5, 37), (1, 4500)])
def test_every_type_with_its_extremes(check, dtype, shape):
    check(dtype, keys_with_ties(shape, dtype), shape[1])


@pytest.mark.parametrize(
    ("rows", "length", "k"),
    [
        *[(0, 4, 2), (3, 4, 0), (1, 1, 1), (2100, 1, 1), (700, 3, 2), (3, 1025, 1025)],
        *[(1, 2048, 2048), (2, 2049, 2049), (3, 6200, 1), (2, 10300, 7), (1, 10300, 3000)],
    ],
)
def test_the_largest_of_short_and_long_rows(check, rows, length, k):
    check("float32", keys_with_ties((rows, length)), k)


@pytest.mark.parametrize(("length", "place"), [(9, 4), (4100, 0), (4100, 2500), (4100, 4099)])
def test_one_place_in_the_middle(check, length, place):
    check("nth", keys_with_ties((2, length)), place)


def test_the_keys_stay_on_the_gpu(check):
    x = keys_with_ties((4, 5000))
    assert check("float32", x, 2)["bytes_to_host"] < x.nbytes / 4


def test_only_a_library_that_sorts_carries_the_kernels(library):
    graph = [placeholder("x", [None]), node("y", "Neg", "x")]
    plain = gpu.compile_program(program(graph, {"run": entry(["x"], ["y"])}))
    assert b"merge_runs" in library.read_bytes()
    assert b"merge_runs" not in plain.read_bytes()
    assert b"gather_rows" not in library.read_bytes()


def test_rows_are_filled_and_sorted_only_if_they_need_it():
    graph = [
        placeholder("indices", [None, 2], "int64"),
        placeholder("values", [None]),
        node(["at", "filled"], "SparseFillEmptyRows", "indices", "values", [3, 2], 9),
    ]
    source = program(graph, {"run": entry(["indices", "values"], ["at", "filled"])})
    with gpu.load(source) as session:
        for rows, want in [
            ([0, 1, 2], [1, 2, 3]),
            ([2, 0, 1], [2, 3, 1]),
            ([0, 0, 2], [1, 2, 9, 3]),
        ]:
            at, filled = session.run("run", [[row, 0] for row in rows], [1, 2, 3])
            np.testing.assert_array_equal(at[:, 0], sorted(rows + [1] * (1 not in rows)))
            np.testing.assert_array_equal(filled, want)
