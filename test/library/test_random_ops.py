"""Seeded streams give what TensorFlow 2.19 gives for the same seeds."""

import numpy as np
import pytest
from op_cases import Case, Fails, Sized, assert_matches, f32, i32, i64, make_test

from harness import entry, load, node, op, program

SEEDS = {"seed": 7, "seed2": 11}

# The first three values.
STREAMS = {
    ("RandomUniform", "float16"): [0.9424, 0.001953, 0.2842],
    ("RandomUniform", "float32"): [0.023186326, 0.09948754, 0.5691265],
    ("RandomUniform", "float64"): [0.18549088593476926, 0.5530126627240854, 0.7265846678559842],
    ("RandomStandardNormal", "float16"): [1.605, 2.225, -0.536],
    ("RandomStandardNormal", "float32"): [1.6056037, 2.2249544, -0.53603446],
    ("RandomStandardNormal", "float64"): [-0.600180072342959, -1.73472849227192, 0.321329627544365],
    ("TruncatedNormal", "float32"): [1.6056037, -0.53603446, -0.9164999],
    ("TruncatedNormal", "float64"): [-0.600180072342959, -1.73472849227192, 0.276355418992139],
}


def streams():
    for (kind, dtype), values in STREAMS.items():
        yield Case(kind, [[3]], np.array(values, dtype), dtype=dtype, **SEEDS)
        yield Case(kind, [Sized(i32([1, 3]))], np.array([values], dtype), dtype=dtype, **SEEDS)
    yield Case("RandomUniform", [[3]], f32([69, 2, 35]) / 128, dtype="bfloat16", **SEEDS)
    yield Case("RandomStandardNormal", [[]], f32(1.6056037), dtype="float32", **SEEDS)
    yield Case("RandomStandardNormal", [Sized(i32([0]))], f32([]), dtype="float32")
    yield Case("RandomUniformInt", [[3], -5, i32(1000)], i32([903, 579, 802]), **SEEDS)
    yield Case("RandomUniformInt", [[3], -5, i64(1000)], i64([812, 694, 424]), **SEEDS)
    yield Case("RandomUniformInt", [[3], 4, 4], Fails("they are 4 and 4"))


def stateless():
    seed = i32([-1, 2])
    key, counter = np.uint64([17920545180917238815]), np.uint64([0, 139143306436182141])
    uniform, normal = f32([0.4135995, 0.6200979, 0.1530968]), f32([-0.910223, -0.9680952, 1.810879])
    yield Case("StatelessRandomGetKeyCounter", [seed], (key, counter))
    yield Case("StatelessRandomUniform", [[3], seed], uniform)
    yield Case("StatelessRandomNormal", [[3], [-1, 2]], normal)
    yield Case("StatelessTruncatedNormal", [[3], seed], normal)
    yield Case("StatelessRandomUniformInt", [[3], seed, -5, 1000], i32([891, 730, 776]))
    yield Case("StatelessRandomUniformV2", [[3], key, counter, 1], uniform)
    yield Case("StatelessRandomUniformV2", [[3], key, counter, 2], Fails("1 (Philox)"))


test_draw = make_test([*streams(), *stateless()])


@pytest.fixture(scope="module")
def session():
    def variable(name, initializer, **attrs):
        return node(name, "variable", shape=[1, 2], initializer=initializer, seed=3, **attrs)

    graph = [
        node("draw", "RandomUniform", [3], dtype="float32", **SEEDS),
        node("mask", "dropout", op("Fill", [6], 1.0), 0.5, seed=3),
        variable("glorot", "glorot_uniform"),
        variable("normal", "random_normal", mean=1, stddev=2),
        variable("truncated", "truncated_normal", mean=1, stddev=2),
        variable("whole", "random_uniform", minval=-3, maxval=40, dtype="int32"),
    ]
    entries = {name: entry([], [name]) for name in ["draw", "mask"]}
    with load(program(graph, entries, seed=5)) as opened:
        yield opened


def test_a_stream_moves_on_between_calls(session):
    assert_matches(*session.run("draw"), f32(STREAMS["RandomUniform", "float32"]))
    assert_matches(*session.run("draw"), f32([0.7791548, 0.63284385, 0.9757682]))


def test_an_op_seed_joins_the_programs(session):
    assert_matches(*session.run("mask"), f32([0, 2, 2, 0, 0, 2]))
    assert_matches(session.get_variable("glorot"), f32([[-0.5977077, 0.53435826]]))
    assert_matches(session.get_variable("normal"), f32([[-1.9233975, -0.18037438]]))
    assert_matches(session.get_variable("truncated"), f32([[-1.9233975, -0.18037438]]))
    assert_matches(session.get_variable("whole"), i32([[26, 38]]))
