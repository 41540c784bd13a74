"""Ops that partition, sort, search, count and reduce by segments, against NumPy."""

import numpy as np
import pytest
from op_cases import Case, Fails, Generator, Sized, f32, i32, i64, make_test

from harness import constant, entry, load, node, op, placeholder, program

random = Generator(11)
x = random.floats(4, 3)
# Long enough for the radix sort, and for the pool of a selection to fill up often.
long_rows = random.integers(-300, 300, 40, 500, dtype="float32")


def coordinates():
    at = Sized(i32([[3], [4], [-1]]))
    yield Case(
        "GatherNd", [x, at], x[[3, 0, 0]] * f32([[1], [0], [0]]), bad_indices_policy="IGNORE"
    )
    yield Case(
        "ScatterNd", [at, i32([5, 6, 7]), [4]], i32([0, 0, 0, 5]), bad_indices_policy="IGNORE"
    )
    yield Case("GatherNd", [x, i32([[3, 1]])], x[[3], [1]])
    yield Case("GatherNd", [x, i32([[3]])], Fails("must be 2, but it is 1"))
    cube = random.floats(2, 3, 4)
    picked = np.stack([cube[0][:, [2]], cube[1][:, [0]]])
    yield Case("GatherV2", [cube, i32([[2], [0]]), i32(2)], picked, batch_dims=1)


def partitions():
    parts = (x[[1]], x[:0], x[[0, 2, 3]])
    yield Case("DynamicPartition", [x, i32([2, 0, 2, 2])], parts, num_partitions=3)
    yield Case("DynamicPartition", [x, i32([0, 0, 2, 0])], Fails("partition 2"), num_partitions=2)
    stitched = np.stack([x[1], np.zeros(3, "float32"), x[3]])
    yield Case("DynamicStitch", [i32([2, 0]), i32(2), x[:2], x[3]], stitched)
    yield Case(
        "ListDiff", [f32([np.nan, 0, 3, 3]), f32([-0.0, 5])], (f32([np.nan, 3, 3]), i32([0, 2, 3]))
    )
    columns = f32([[0, 1, -0.0, np.nan, np.nan], [2, 2, 2, 2, 2]])
    unique = (columns[:, [0, 1, 3, 4]], i32([0, 1, 0, 2, 3]), i32([2, 1, 1, 1]))
    yield Case("UniqueWithCountsV2", [columns, [-1]], unique)


def segments():
    ids, zeros = i32([0, 0, 0, 2]), np.zeros(3, "float32")
    yield Case("SegmentMax", [x, ids], np.stack([x[:3].max(0), zeros, x[3]]))
    yield Case("SegmentSum", [x, i32([-2, -1, 0, 1])], Fails("segment id -2 is not in [0, 2)"))
    with_nan = f32([1, np.nan, 3, -np.inf, 5, 4])
    yield Case("SegmentMax", [with_nan, i32([0, 0, 0, 1, 2, 2])], f32([np.nan, -np.inf, 5]))
    wide = random.floats(5, 37).astype("float64")
    sums = np.stack([wide[1] + wide[4], wide[2]])
    yield Case("UnsortedSegmentSum", [wide, i32([-1, 0, 1, -7, 0]), 2], sums)
    yield Case("SegmentMean", [x, ids], np.stack([x[:3].mean(0), zeros, x[3]]))
    yield Case("SegmentProdV2", [i32([2, 3]), i32([1, 1]), 3], i32([1, 6, 1]))
    yield Case("SegmentSum", [x[:0], i32([])], x[:0])
    yield Case("SegmentSum", [x, i32([0, 2, 1, 2])], Fails("not sorted: 1 follows"))
    rows, ids = i32([3, 0, 3]), i32([0, 0, 1])
    yield Case("SparseSegmentSqrtN", [x, rows, ids], np.stack([(x[3] + x[0]) / 2**0.5, x[3]]))
    gradient = (np.stack([x[0] / 2, x[0] / 2 + x[1]]), i32([0, 3]))
    yield Case("SparseSegmentMeanGradV2", [x[:2], rows, ids, 4], gradient)


def sorts():
    order = np.argsort(-long_rows, kind="stable").astype("int32")
    for k in [0, 1, 3, 400, 500]:
        top = np.take_along_axis(long_rows, order[:, :k], 1)
        yield Case("TopKV2", [Sized(long_rows), i32(k)], (top, order[:, :k]))
    odd = f32([-0.0, np.nan, -np.inf, 0, np.inf, -1])
    yield Case("TopK", [odd], (odd[[1, 4, 0, 3, 5, 2]], i32([1, 4, 0, 3, 5, 2])), k=6)
    unsigned = np.uint64([1, 2**64 - 1, 2**63])
    yield Case("TopK", [unsigned], (unsigned[1:], i32([1, 2])), k=2)
    yield Case("TopKV2", [x, i32(4)], Fails("which is 3, but is 4"))
    yield Case(
        "ApproxTopK",
        [x],
        (x.min(0)[None], i32(x.argmin(0))[None]),
        k=1,
        reduction_dimension=0,
        is_max_k=False,
    )
    yield Case("NthElement", [Sized(long_rows), 77], np.sort(long_rows)[:, 77])
    scores = f32([[1, 2, 2], [1, 2, 3], [9, np.nan, 0], [1, 2, 3]])
    yield Case("InTopKV2", [scores, i32([2, 1, 0, 3]), 1], np.array([True, False, False, False]))
    targets = random.integers(0, 500, 40, dtype="int32")
    better = (long_rows > long_rows[np.arange(40), targets, None]).sum(1)
    yield Case("InTopKV2", [long_rows, targets, 250], better < 250)
    scores = f32([[1, 2], [-np.inf, 2], [1, np.inf], [1, 2]])
    yield Case(
        "InTopKV2", [scores, i64([-1, 1, 1, 0]), 2**40], np.array([False, False, False, True])
    )
    yield Case("InTopKV2", [scores[:, :0], i32([0, 0, 0, 0]), 1], np.zeros(4, bool))
    yield Case("NthElement", [Sized(np.sort(long_rows)), 77], np.sort(long_rows)[:, 77])
    row, values = np.sort(long_rows[:1]), long_rows[1:2, :20]
    yield Case("LowerBound", [row, values], i32(np.searchsorted(row[0], values)))
    yield Case("UpperBound", [row, values], i32(np.searchsorted(row[0], values, "right")))
    yield Case("Bucketize", [f32([np.nan, 1, -1, 0])], i32([4, 3, 0, 1]), boundaries=[0, 1, 1, 2])


def counts():
    yield Case("Bincount", [i32([1, 7, 1]), 3, f32([])], f32([0, 2, 0]))
    yield Case("Bincount", [i32([-1]), 3, f32([])], Fails("must not be negative"))
    values, weights = i64([[0, 2], [1, 1]]), i32([[1, 2], [3, 4]])
    yield Case("DenseBincount", [values, 2, weights], i32([[1, 0], [0, 7]]))
    yield Case("HistogramFixedWidth", [f32([-np.inf, 1, 1.5, 9]), [0, 3], 3], i32([1, 2, 1]))


test_op = make_test([*coordinates(), *partitions(), *segments(), *sorts(), *counts()])


def test_shapes_computed_from_constants_have_known_ranks():
    """A reshape compiles only if the length of its shape is known."""
    sizes = op("Shape", "x")
    axes = op("FloorMod", "axes", 3)
    shapes = {
        "stitched": op("DynamicStitch", [0, 1, 2], axes, sizes, [1]),
        "others": op("Gather", sizes, op("ListDiff", [0, 1, 2], [1])),
        "masked": op("GatherNd", sizes, op("Where", [True, False, True])),
        "partitioned": op("DynamicPartition", sizes, [0, 1, 0], num_partitions=2),
    }
    graph = [placeholder("x", [None, 1, 3]), placeholder("axes", [1], "int32")]
    graph += [node(name, "Reshape", "x", shape) for name, shape in shapes.items()]
    graph += [
        node("set", "DenseToDenseSetOperation", [[6, 4]], [[4]], set_operation="a-b"),
        node("flat", "Reshape", "x", "set:1"),
    ]
    with load(program(graph, {"run": entry(["x", "axes"], [*shapes, "flat"])})) as session:
        results = session.run("run", random.floats(2, 1, 3), [-2])
    assert [result.shape for result in results] == [(2, 1, 3), (2, 3), (2, 3), (2, 3), (6,)]


@pytest.mark.parametrize("is_sparse", [False, True])
def test_sparse_segments_give_a_sparse_update_only_if_asked(is_sparse):
    loss = op("SparseSegmentSum", "table", "ids", [0], sparse_gradient=is_sparse)
    graph = [
        placeholder("ids", [1], "int32"),
        node("table", "variable", constant(x)),
        node("update", "minimize", op("Sum", loss), 0.1, optimizer="momentum", momentum=0.9),
    ]
    with load(program(graph, {"train": entry(["ids"], ["table"], ["update"])})) as session:
        (first,) = session.run("train", [0])
        (second,) = session.run("train", [1])
    assert np.array_equal(first[0], second[0]) == is_sparse
