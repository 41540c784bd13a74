"""Random programs of views, broadcasts and products must give what NumPy does, however they are
rewritten, and their gradients what finite differences do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

from harness import constant, entry, load, node, op, placeholder, program

STEP = 1e-6


@dataclass
class Term:
    operand: Any
    value: np.ndarray


class Generator:
    """Each step takes a term and gives another."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.prefix = f"p{seed}"
        self.graph = []
        self.feeds = {}
        self.terms = []

    def name(self):
        return f"{self.prefix}/{len(self.graph)}"

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def fresh(self, shape):
        """A feed with some run-time sizes, or now and then a constant."""
        value = self.random.uniform(-1, 1, shape)
        if self.feeds and self.random.random() < 0.2:
            return Term(constant(value), value)
        name = self.name()
        sizes = [self.pick([size, size, None]) for size in value.shape]
        self.graph.append(placeholder(name, sizes, "float64"))
        self.feeds[name] = value
        return Term(name, value)

    def sizes(self, shape):
        """As a constant, or through a variable, so that they become known only late."""
        known = constant(shape, "int32")
        if not shape or self.random.random() < 0.7:
            return known
        variable = self.name()
        self.graph.append(node(variable, "variable", shape=[len(shape)], dtype="int32"))
        write = self.name()
        self.graph.append(node(write, "assign", variable, known))
        return op("Identity", variable) | {"after": [write]}

    def reshape(self, x):
        shape, rest = [], x.value.size
        for _ in range(self.random.integers(3)):
            shape.append(self.pick([size for size in range(1, rest + 1) if rest % size == 0]))
            rest //= shape[-1]
        shape.append(rest)
        return Term(op("Reshape", x.operand, self.sizes(shape)), x.value.reshape(shape))

    def transpose(self, x):
        order = self.random.permutation(x.value.ndim)
        return Term(op("Transpose", x.operand, constant(order, "int32")), x.value.transpose(order))

    def broadcast(self, x):
        shape = [2, *(self.pick([1, 3]) if size == 1 else size for size in x.value.shape)]
        return Term(
            op("BroadcastTo", x.operand, self.sizes(shape)), np.broadcast_to(x.value, shape)
        )

    def slice(self, x):
        cuts = {":": np.s_[:], "::-1": np.s_[::-1], "::2": np.s_[::2], "-2:": np.s_[-2:]}
        chosen = [self.pick(list(cuts)) for _ in x.value.shape]
        return Term(
            op("index", x.operand, at=", ".join(chosen)), x.value[tuple(map(cuts.get, chosen))]
        )

    def unary(self, x):
        kind, function = self.pick([("Sin", np.sin), ("Neg", np.negative), ("Tanh", np.tanh)])
        return Term(op(kind, x.operand), function(x.value))

    def binary(self, x):
        kind, function = self.pick([("AddV2", np.add), ("Sub", np.subtract), ("Mul", np.multiply)])
        alike = [term for term in self.terms if term.value.shape == x.value.shape]
        trailing = x.value.shape[self.random.integers(x.value.ndim + 1) :]
        if self.random.random() < 0.4:
            y = self.pick(alike)
        else:
            y = self.fresh([self.pick([size, size, 1]) for size in trailing])
        return Term(op(kind, x.operand, y.operand), function(x.value, y.value))

    def product(self, x):
        if x.value.ndim < 2:
            return x
        y = self.fresh([x.value.shape[-1], self.pick([1, 2, 4])])
        return Term(op("BatchMatMulV2", x.operand, y.operand), x.value @ y.value)

    def total(self, x):
        axis = int(self.random.integers(x.value.ndim))
        return Term(op("Sum", x.operand, axis, keep_dims=True), x.value.sum(axis, keepdims=True))

    def double(self, x):
        axis = int(self.random.integers(x.value.ndim))
        joined = op("ConcatV2", x.operand, op("Neg", x.operand), axis)
        return Term(joined, np.concatenate([x.value, -x.value], axis))

    def generate(self, length):
        steps = [self.reshape, self.transpose, self.slice, self.unary, self.binary, self.binary]
        steps += [self.product, self.total]
        self.terms.append(self.fresh(self.random.integers(1, 5, self.random.integers(1, 4))))
        for _ in range(length):
            x = self.pick(self.terms[-2:])
            may_grow = x.value.size < 2000 and x.value.ndim < 5
            y = self.pick(steps + may_grow * [self.broadcast, self.double])(x)
            name = self.name()
            self.graph.append({"name": name, "value": y.operand})
            self.terms.append(Term(name, y.value))

        result, loss = self.terms[-1].operand, f"{self.prefix}/loss"
        gradients = [f"{feed}/gradient" for feed in self.feeds]
        self.graph.append(node(loss, "Sum", op("Sin", result)))
        self.graph.append(node(gradients, "gradients", loss, *self.feeds))
        return entry(list(self.feeds), [result, loss, *gradients])


def check(session, generator):
    feeds = list(generator.feeds.values())
    result, _, *gradients = session.run(generator.prefix, *feeds)
    expected = generator.terms[-1].value
    assert result.shape == expected.shape
    np.testing.assert_allclose(result, expected, 1e-10, 1e-12, err_msg=generator.prefix)

    for i, gradient in enumerate(gradients):
        direction = generator.random.normal(size=feeds[i].shape)
        ahead, behind = (
            session.run(generator.prefix, *feeds[:i], feeds[i] + step * direction, *feeds[i + 1 :])[
                1
            ]
            for step in (STEP, -STEP)
        )
        slope = (ahead - behind) / (2 * STEP)
        np.testing.assert_allclose(
            (gradient * direction).sum(), slope, 1e-5, 1e-6, err_msg=generator.prefix
        )


@pytest.mark.parametrize("first_seed", [0, 10])
def test_random_programs(first_seed):
    generators = [Generator(seed) for seed in range(first_seed, first_seed + 10)]
    entries = {generator.prefix: generator.generate(14) for generator in generators}
    graph = [statement for generator in generators for statement in generator.graph]
    with load(program(graph, entries)) as session:
        for generator in generators:
            check(session, generator)
