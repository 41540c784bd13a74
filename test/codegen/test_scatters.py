"""Scatters of single elements whose indices come in runs, against plain NumPy."""

import numpy as np
import pytest

from harness import entry, load, node, op, placeholder, program

SEGMENTS = 40
LENGTHS = [0, 1, 7, 8, 9, 16, 17, 24, 100, 1003]


def make_ids(random, length):
    """Runs of every length around a vector's, in no order. Negative ids are left out."""
    counts = random.choice([1, 1, 2, 7, 8, 9, 16, 31, 70], length)
    return np.repeat(random.integers(-2, SEGMENTS, length), counts)[:length]


def reduce_segments(combine, start, x, ids):
    result = np.full(SEGMENTS, start, x.dtype)
    with np.errstate(invalid="ignore"):
        combine.at(result, ids[ids >= 0], x[ids >= 0])
    return result


@pytest.mark.parametrize(
    ("dtype", "index", "length"),
    [
        ("float32", "int32", None),
        ("float64", "int64", 1003),
        ("float16", "int16", None),
        ("uint8", "int64", None),
        ("int64", "int32", 256),
    ],
)
def test_unsorted_segments(dtype, index, length):
    is_float = dtype.startswith("float")
    limits = np.finfo(dtype) if is_float else np.iinfo(dtype)
    kinds = {"Max": (np.maximum, limits.min), "Min": (np.minimum, limits.max)}
    if not is_float:
        kinds["Sum"] = (np.add, 0)
    graph = [placeholder("x", [length], dtype), placeholder("ids", [length], index)]
    graph += [node(kind, f"UnsortedSegment{kind}", "x", "ids", SEGMENTS) for kind in kinds]
    random = np.random.default_rng(0)
    with load(program(graph, {"run": entry(["x", "ids"], [*kinds])})) as session:
        for size in 3 * ([length] if length else LENGTHS):
            x = random.integers(-1000, 1000, size).astype(dtype)
            if is_float:
                x[random.random(size) < 0.005] = np.nan
            ids = make_ids(random, size).astype(index)
            for got, kind in zip(session.run("run", x, ids), kinds.values(), strict=True):
                np.testing.assert_array_equal(got, reduce_segments(*kind, x, ids), strict=True)


def test_computed_indices_and_the_last_update():
    places = op("Maximum", op("Sub", "ids", "shift"), 0)
    graph = [
        placeholder("x", [None]),
        placeholder("ids", [None], "int32"),
        placeholder("shift", [None], "int32"),
        node("last", "TensorScatterUpdate", [0.0] * SEGMENTS, op("ExpandDims", places, 1), "x"),
        node("sums", "UnsortedSegmentSum", "ids", places, SEGMENTS),
    ]
    random = np.random.default_rng(1)
    with load(program(graph, {"run": entry(["x", "ids", "shift"], ["last", "sums"])})) as session:
        for size in LENGTHS:
            x = random.normal(size=size).astype("float32")
            ids, shift = np.int32([make_ids(random, size), make_ids(random, size) % 3])
            at = np.maximum(ids - shift, 0)
            want = np.zeros(SEGMENTS, "float32")
            for place, update in zip(at, x, strict=True):
                want[place] = update
            last, sums = session.run("run", x, ids, shift)
            np.testing.assert_array_equal(last, want)
            np.testing.assert_array_equal(sums, reduce_segments(np.add, 0, ids, at))


def test_sorted_segments_tell_empty_from_infinite():
    graph = [
        placeholder("x", [None]),
        placeholder("ids", [None], "int32"),
        node("y", "SegmentMax", "x", "ids"),
    ]
    ids = np.repeat(np.int32([0, 2, 3, 6]), [50, 3, 64, 41])
    x = np.where(ids == 3, -np.inf, -1 - np.arange(len(ids))).astype("float32")
    with load(program(graph, {"run": entry(["x", "ids"], ["y"])})) as session:
        (y,) = session.run("run", x, ids)
    np.testing.assert_array_equal(y, [-1, 0, -51, -np.inf, 0, 0, -118])
