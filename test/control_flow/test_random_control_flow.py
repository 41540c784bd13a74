"""Random nested programs must give what direct evaluation does, and their first and second
derivatives what finite differences do.

INGOT_RANDOM_PROGRAMS sets the number of programs, and INGOT_RANDOM_SEED the first one's seed.
"""

import json
import multiprocessing
import os
from dataclasses import dataclass
from functools import reduce
from random import Random

import numpy as np
import pytest
from direct_evaluation import Evaluator, NearbyEvaluator, PathChanged
from random_functions import PARAMETERS, Generator

from harness import Session, compile_program, entry, node, op, placeholder, program

FIRST_SEED = int(os.environ.get("INGOT_RANDOM_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("INGOT_RANDOM_PROGRAMS", 100)))
BATCH_SIZE = 20
SECONDS_UNTIL_HUNG = 600
STEPS = [2e-4, 2e-5, 2e-6, 2e-7, 2e-8, 2e-9, 2e-10]

SHAPES = {"a": [], "b": [], "xs": ["length"], "rows": ["height", 2]}


def dot(first, second):
    return op("Sum", op("Mul", first, second))


def finite_differences(f):
    """The first and the second derivative of f at 0, each with an estimate of its error."""

    def central(step):
        below, middle, above = f(-step), f(0), f(step)
        return np.array([(above - below) / (2 * step), (above - 2 * middle + below) / step**2])

    # Twice the step gives four times the error. Only a chaotic loop needs the shorter steps.
    for step in STEPS:
        estimates = central(step)
        errors = (central(2 * step) - estimates) / 3
        if np.all(abs(errors) < 1e-4 * (1 + abs(estimates))):
            return list(zip(estimates - errors, abs(errors), strict=True))
    raise AssertionError("the finite differences do not settle")


def loop_depth(part, functions):
    """How deep loops nest in a part of a program, through calls. A gradient counts as one more."""
    if isinstance(part, list):
        return max((loop_depth(element, functions) for element in part), default=0)
    if not isinstance(part, dict):
        return 0
    inside = loop_depth([*part.values(), functions.get(part.get("op"))], functions)
    return inside + ("do" in part or part.get("op") == "gradients")


@dataclass
class Point:
    """Where a program is called, and what it must give. `slopes` is None near a kink or a jump."""

    values: dict
    direction: dict
    results: list
    variables: list
    slopes: list | None


class Case:
    """A random function, whose loss is differentiated once or twice, along a random direction."""

    def __init__(self, seed):
        self.seed = seed
        self.name = f"p{seed}"
        generator = Generator(self.name, Random(seed))
        self.functions = generator.functions
        self.variables = generator.variables
        self.has_vector = "vectors" in generator.features
        used = {"a": True, "b": True, "xs": self.mentions("xs"), "rows": self.mentions("rows")}
        self.shapes = {name: SHAPES[name] for name in SHAPES if used[name]} | self.variables
        random = np.random.default_rng(seed)
        # Each level of loops makes a second derivative several times as slow to compile.
        depth = loop_depth(self.functions[self.name], self.functions)
        self.order = 2 if random.random() < 4 / 8**depth else 1
        self.points = [self.point(random, n) for n in (3, 0, 2, 1)]

    def mentions(self, name):
        return any(f'"{name}"' in json.dumps(each["body"]) for each in self.functions.values())

    def point(self, random, n):
        sizes = {"length": random.integers(1, 5), "height": random.integers(4)}

        def draw(shapes):
            return {
                name: random.uniform(-1, 1, [sizes.get(size, size) for size in shape])[()]
                for name, shape in shapes.items()
            }

        values, direction = draw(SHAPES | self.variables) | {"n": n}, draw(self.shapes)
        run = Evaluator(self.functions, {name: values[name] for name in self.variables})
        results = run.call(self.name, *(values[name] for name in PARAMETERS))
        variables = list(run.variables.values())
        return Point(values, direction, results, variables, self.slopes(run, values, direction))

    def slopes(self, run, values, direction):
        def loss(step):
            shifts = {name: step * change for name, change in direction.items()}
            arguments = [values[name] + shifts.get(name, 0) for name in PARAMETERS]
            number, _, *vectors = NearbyEvaluator(run, shifts).call(self.name, *arguments)
            return number + sum(np.sum(vector**2) for vector in vectors)

        try:
            return finite_differences(loss)
        except PathChanged:
            return None

    def outputs(self):
        names = ["number", "count", "vector"] if self.has_vector else ["number", "count"]
        return [f"{self.name}/{name}" for name in names]

    def gradients(self, order):
        """Of the loss; then of its first derivative along the direction."""
        return [f"{self.name}/gradient{order}/{name}" for name in self.shapes]

    def graph(self):
        graph = []
        for name, shape in self.variables.items():
            graph.append(node(name, "variable", shape=shape, dtype="float64", initializer="zeros"))
            graph.append(placeholder(f"along/{name}", shape, "float64"))
        number, _, *vectors = self.outputs()
        graph.append(node(self.outputs(), self.name, *PARAMETERS))
        terms = [number, *(dot(vector, vector) for vector in vectors)]
        for order in range(1, self.order + 1):
            total = reduce(lambda x, y: op("AddV2", x, y), terms)
            gradients = self.gradients(order)
            graph.append(node(gradients, "gradients", total, *self.shapes))
            terms = map(dot, gradients, (f"along/{name}" for name in self.shapes))
        return graph

    def entries(self):
        """Gradients change the loops that they pass through, so some cases also run without."""
        feeds = PARAMETERS + [f"along/{name}" for name in self.shapes]
        gradients = self.gradients(1) + (self.gradients(2) if self.order == 2 else [])
        entries = {f"{self.name}_slopes": entry(feeds, self.outputs() + gradients)}
        if self.seed % 3 == 0:
            entries[f"{self.name}_values"] = entry(feeds, self.outputs())
        return entries

    def check(self, session, entry_name, point):
        for name in self.variables:
            session.set_variable(name, point.values[name])
        feeds = [point.values[name] for name in PARAMETERS] + list(point.direction.values())
        fetches = session.run(entry_name, *feeds)
        results, gradients = fetches[: len(point.results)], fetches[len(point.results) :]
        place = f"{entry_name} at {point.values}"

        results += [session.get_variable(name) for name in self.variables]
        for actual, wanted in zip(results, point.results + point.variables, strict=True):
            assert actual.shape == np.shape(wanted), place
            np.testing.assert_allclose(actual, wanted, rtol=1e-9, atol=1e-9, err_msg=place)

        if gradients and point.slopes:
            direction = np.concatenate(list(point.direction.values()), axis=None)
            slopes = np.concatenate(gradients, axis=None).reshape(self.order, -1) @ direction
            for order, slope in enumerate(slopes, 1):
                wanted, error = point.slopes[order - 1]
                message = f"derivative {order} of {place}"
                np.testing.assert_allclose(slope, wanted, 1e-6, 1e-6 + error, err_msg=message)


def program_of(cases):
    graph, entries, functions = [placeholder("n", [], "int32")], {}, {}
    for name, shape in SHAPES.items():
        graph += [placeholder(prefix + name, shape, "float64") for prefix in ("", "along/")]
    for case in cases:
        graph += case.graph()
        entries |= case.entries()
        functions |= case.functions
    return program(graph, entries, functions=functions)


def check(cases):
    with Session(compile_program(program_of(cases)), threads=1) as session:
        for case in cases:
            for entry_name in case.entries():
                for point in case.points:
                    case.check(session, entry_name, point)


def passes(cases):
    """Checks in a process of its own, so that even a crash or a hang can be traced to a case."""
    child = multiprocessing.get_context("fork").Process(target=check, args=[cases])
    child.start()
    child.join(SECONDS_UNTIL_HUNG)
    child.kill()
    child.join()
    return child.exitcode == 0


@pytest.mark.parametrize("first", SEEDS[::BATCH_SIZE])
def test_random_programs(first):
    cases = [Case(seed) for seed in range(first, min(first + BATCH_SIZE, SEEDS.stop))]

    skipped = sum(point.slopes is None for case in cases for point in case.points)
    assert skipped <= 2, "too many points are too near a kink for finite differences"

    if not passes(cases):
        for case in cases:
            if not passes([case]):
                pytest.fail(f"seed {case.seed}:\n{json.dumps(program_of([case]))}", pytrace=False)
        pytest.fail(f"the programs from seed {first} on fail together, but not one by one")
