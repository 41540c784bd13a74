"""Seeded random graphs of views, arithmetic, reductions and updates, against NumPy.

They exercise what no single op does: fusion through views, kernels with several outputs, shared
slots, and variables that are read and written in place.
"""

import os

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program

SEEDS = range(int(os.environ.get("INGOT_RANDOM_PROGRAMS", "12")))
SIZES = [1, 2, 3, 4, 7, 8, 12, 37]
MAX_ELEMENTS = 20000
LIMIT = 50


class Graph:
    """Builds a program, and evaluates it as it goes. All values are small whole numbers."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.statements, self.feeds, self.values = [], {}, {}
        self.variables, self.effects = {}, []

    def add(self, value, kind, *inputs, **attrs):
        name = f"n{len(self.statements)}"
        self.statements.append(node(name, kind, *inputs, **attrs))
        if np.size(value) <= MAX_ELEMENTS:
            self.values[name] = np.asarray(value, np.float32)
        return name

    def clipped(self, value, kind, *inputs, **attrs):
        if np.abs(value).max(initial=0) <= LIMIT:
            return self.add(value, kind, *inputs, **attrs)
        inner = op(kind, *inputs, **attrs)
        return self.add(
            np.clip(value, -LIMIT, LIMIT), "Minimum", op("Maximum", inner, -LIMIT), LIMIT
        )

    def feed(self, shape):
        name = f"x{len(self.feeds)}"
        hidden = [None if self.random.random() < 0.2 else int(size) for size in shape]
        self.statements.append(placeholder(name, hidden))
        self.feeds[name] = self.values[name] = self.numbers(shape)
        return name

    def numbers(self, shape):
        return np.asarray(self.random.integers(-3, 4, shape), np.float32)

    def pick(self, accepts=lambda value: True):
        """A recent value, more often than an old one."""
        names = [name for name, value in self.values.items() if accepts(value)]
        if not names:
            return None, None
        name = names[-min(self.random.geometric(0.4), len(names))]
        return name, self.values[name]

    def like(self, shape, other_than=None):
        names = [n for n, v in self.values.items() if v.shape == tuple(shape) and n != other_than]
        name = str(self.random.choice(names)) if names else self.feed(shape)
        return name, self.values[name]

    def axis(self, x):
        return int(self.random.integers(x.ndim))

    def arithmetic(self, name, x):
        shape = [size if self.random.random() < 0.8 else 1 for size in x.shape]
        other, y = self.like(shape[self.random.choice([0, 0, 0, 1]) :], name)
        kinds = {"AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply, "Maximum": np.maximum}
        kind = str(self.random.choice(list(kinds)))
        self.clipped(kinds[kind](x, y), kind, name, other)

    def negate(self, name, x):
        self.add(-x, "Neg", name)

    def transpose(self, name, x):
        order = self.random.permutation(x.ndim)
        self.add(x.transpose(order), "Transpose", name, order.tolist())

    def reshape(self, name, x):
        parts = [d for d in range(1, 13) if x.size % d == 0]
        first = int(self.random.choice(parts))
        shape = [[-1], [first, -1], [-1, 1, first]][self.random.integers(3)]
        self.add(x.reshape(shape), "Reshape", name, shape)

    def slice(self, name, x):
        axis = self.axis(x)
        start, step = int(self.random.integers(x.shape[axis])), int(self.random.choice([1, 2, -1]))
        value = x[(*[slice(None)] * axis, slice(start, None, step))]
        self.add(value, "index", name, at=":, " * axis + f"{start}::{step}")

    def reduce(self, name, x):
        axes = sorted({self.axis(x), self.axis(x)})
        keep = bool(self.random.integers(2))
        for kind in self.random.choice(["Sum", "Max", "Min"], self.random.integers(1, 3)):
            value = getattr(np, kind.lower())(x, tuple(axes), keepdims=keep)
            self.clipped(value, str(kind), name, axes, keep_dims=keep)

    def argmax(self, name, x):
        axis = self.axis(x)
        self.clipped(x.argmax(axis), "Cast", op("ArgMax", name, axis), DstT="float32")

    def matmul(self, name, x):
        if x.ndim == 2:
            other, y = self.like([x.shape[1], self.random.choice(SIZES)])
            self.clipped(x @ y, "MatMul", name, other)

    def concat(self, name, x):
        other, y = self.like(x.shape)
        axis = self.axis(x)
        self.add(np.concatenate([x, y], axis), "ConcatV2", name, other, axis)

    def pad(self, name, x):
        widths = self.random.integers(2, size=(x.ndim, 2))
        self.add(np.pad(x, widths), "Pad", name, widths.tolist())

    def gather(self, name, x):
        axis = self.axis(x)
        rows = self.random.integers(x.shape[axis], size=self.random.choice(SIZES))
        self.add(x.take(rows, axis), "GatherV2", name, constant(rows), axis)

    def cumsum(self, name, x):
        axis = self.axis(x)
        self.clipped(x.cumsum(axis), "Cumsum", name, axis)

    def segment_sum(self, name, x):
        ids = self.random.integers(-1, 3, size=len(x))
        sums = np.zeros((3, *x.shape[1:]), np.float32)
        np.add.at(sums, ids[ids >= 0], x[ids >= 0])
        self.clipped(sums, "UnsortedSegmentSum", name, constant(ids), 3)

    def read(self, name, x):
        if not self.variables or self.random.random() < 0.4:
            variable, value = f"v{len(self.variables)}", self.numbers(x.shape)
            self.statements.append(node(variable, "variable", constant(value)))
            self.variables[variable] = value
        variable = str(self.random.choice(list(self.variables)))
        self.add(self.variables[variable], "Identity", variable)

    def update(self, name, x):
        for variable, old in self.variables.items():
            if old.shape == x.shape and self.random.random() < 0.7:
                adds = self.random.random() < 0.5
                self.variables[variable] = old + x if adds else x
                kind = "assign_add" if adds else "assign"
                self.effects.append(self.add(self.variables[variable], kind, variable, name))

    def grow(self):
        steps = [self.arithmetic] * 5 + [self.reduce, self.matmul, self.update, self.read] * 2
        steps += [self.negate, self.transpose, self.reshape, self.slice, self.argmax, self.concat]
        steps += [self.pad, self.gather, self.cumsum, self.segment_sum]
        name, x = self.pick(lambda value: 0 < value.ndim <= 4)
        steps[self.random.integers(len(steps))](name, x)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(seed):
    graph = Graph(seed)
    graph.feed(graph.random.choice(SIZES, graph.random.integers(2, 4)))
    for _ in range(40):
        graph.grow()
    names = list(graph.values)
    wanted = {str(name): graph.values[name] for name in graph.random.choice(names, 6)}
    wanted |= {name: graph.values[name] for name in names[-3:]}

    entries = {"run": entry(graph.feeds, wanted, graph.effects)}
    with load(program(graph.statements, entries)) as session:
        for got, (name, want) in zip(
            session.run("run", *graph.feeds.values()), wanted.items(), strict=True
        ):
            np.testing.assert_array_equal(got, np.asarray(want), name, strict=True)
        for name, want in graph.variables.items():
            np.testing.assert_array_equal(session.get_variable(name), want, name, strict=True)
