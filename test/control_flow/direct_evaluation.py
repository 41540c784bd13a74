"""Runs a program's functions statement by statement in NumPy, as the format describes them."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harness.programs import Json

Names = dict[str, Any]

# An imaginary step this small gives an exact derivative, and leaves the real part alone.
IMAGINARY_STEP = 1e-30


def index(tensor: Any, *positions: int, at: str) -> Any:
    if at == "?":
        return tensor[positions[0]]
    parts = at.replace("?", "{}").format(*positions).split(":")
    return tensor[slice(*(int(part) if part else None for part in parts))]


def with_element(vector: Any, positions: Any, values: Any) -> Any:
    result = vector.astype(np.result_type(vector, values))
    result[positions.ravel()] = values
    return result


OPS: dict[str, Callable[..., Any]] = {
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "FloorMod": operator.mod,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tanh": np.tanh,
    "Sum": np.sum,
    "Less": lambda x, y: x.real < y.real,
    "Greater": lambda x, y: x.real > y.real,
    "Equal": operator.eq,
    "LogicalAnd": operator.and_,
    "LogicalNot": operator.not_,
    "Identity": lambda x: x,
    "Cast": lambda x, DstT: np.dtype(DstT).type(x),
    "ConcatV2": lambda first, second, axis: np.concatenate([first, second], axis),
    "ResourceGather": operator.getitem,
    "TensorScatterUpdate": with_element,
    "index": index,
    "dim": lambda tensor, axis: tensor.shape[axis],
    "range": range,
    "list": tuple,
    "append": lambda elements, element: (*elements, element),
    "stack": np.array,
}

# From a variable's value and the other inputs to its next value.
WRITES: dict[str, Callable[..., Any]] = {
    "assign": lambda _, value: value,
    "assign_add": operator.add,
    "assign_sub": operator.sub,
    "ResourceScatterUpdate": with_element,
    "ResourceScatterAdd": lambda table, rows, values: with_element(
        table, rows, table[rows] + values
    ),
}


@dataclass
class Trace:
    """Which way a run went at each condition and kink, and what it read from variables."""

    decisions: list[bool] = field(default_factory=list)
    reads: list[Any] = field(default_factory=list)


class Evaluator:
    """One run, which updates `variables` and fills `trace`."""

    def __init__(self, functions: dict[str, Json], variables: Names) -> None:
        self.functions = functions
        self.variables = dict(variables)
        self.trace = Trace()

    def decide(self, condition: Any) -> bool:
        self.trace.decisions.append(bool(condition))
        return bool(condition)

    def read(self, variable: str) -> Any:
        self.trace.reads.append(self.variables[variable])
        return self.variables[variable]

    def call(self, name: str, *arguments: Any) -> list[Any]:
        function = self.functions[name]
        names = dict(zip(function["params"], arguments, strict=True))
        last = self.run(function["body"], names)
        return [self.operand(result, names) for result in last["return"]]

    def run(self, block: list[Json], names: Names) -> Json:
        """Returns the `break`, `continue` or `return` that ended the block, or an empty dict."""
        for statement in block:
            if jump := self.execute(statement, names):
                return jump
        return {}

    def execute(self, statement: Json, names: Names) -> Json:
        if statement.keys() & {"break", "continue", "return"}:
            return statement
        if "if" in statement:
            arm = "then" if self.decide(self.operand(statement["if"], names)) else "else"
            return self.run(statement.get(arm, []), names)
        if "do" in statement:
            return self.loop(statement, names)
        value = self.operand(statement.get("value", statement), names)
        if "name" in statement:
            names[statement["name"]] = value
        return {}

    def loop(self, statement: Json, names: Names) -> Json:
        for _ in self.rounds(statement, names):
            jump = self.run(statement["do"], names)
            if "return" in jump:
                return jump
            if "break" in jump:
                break
        return {}

    def rounds(self, statement: Json, names: Names) -> Iterator[None]:
        if "while" in statement:
            while self.decide(self.operand(statement["while"], names)):
                yield
        else:
            for element in self.operand(statement["in"], names):
                names[statement["for"]] = element
                yield

    def operand(self, operand: Any, names: Names) -> Any:
        match operand:
            case str():
                return names[operand] if operand in names else self.read(operand)
            case list():
                return np.array([self.operand(element, names) for element in operand])
            case {"op": "gradients", "inputs": [y, x]}:
                moved = names | {x: names[x] + IMAGINARY_STEP * 1j}
                return self.operand(y, moved).imag / IMAGINARY_STEP
            case {"op": kind, "inputs": [variable, *others]} if kind in WRITES:
                values = [self.operand(other, names).real for other in others]
                self.variables[variable] = WRITES[kind](self.variables[variable], *values)
                return None
            case {"op": kind}:
                inputs = [self.operand(value, names) for value in operand.get("inputs", [])]
                return self.apply(kind, inputs, operand.get("attrs", {}))
        return operand

    def apply(self, kind: str, inputs: list[Any], attributes: Json) -> Any:
        if kind in self.functions:
            return self.call(kind, *inputs)[0]
        if kind in ("Abs", "Maximum"):
            first, second = inputs if kind == "Maximum" else (inputs[0], -inputs[0])
            return first if self.decide(first.real >= second.real) else second
        return OPS[kind](*inputs, **attributes)


class PathChanged(Exception):
    """A condition or a kink lies between two points, so their difference is no derivative."""


class NearbyEvaluator(Evaluator):
    """A run near an earlier one, for finite differences.

    No gradient passes through an assignment, and a variable's gradient is the sum over its reads.
    So each read gives what it gave before, moved by that variable's entry in `shifts`.
    """

    def __init__(self, earlier: Evaluator, shifts: Names) -> None:
        super().__init__(earlier.functions, earlier.variables)
        self.decisions = iter(earlier.trace.decisions)
        self.reads = iter(earlier.trace.reads)
        self.shifts = shifts

    def decide(self, condition: Any) -> bool:
        if bool(condition) != next(self.decisions):
            raise PathChanged
        return bool(condition)

    def read(self, variable: str) -> Any:
        return next(self.reads) + self.shifts[variable]
