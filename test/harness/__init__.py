"""Lets a test write a program, compile it, and call it with NumPy arrays.

graph = [placeholder("x", [None]), node("y", "Mul", "x", 2)]
with load(program(graph, {"double": entry(["x"], ["y"])})) as session:
    (y,) = session.run("double", [1, 2, 3])
"""

from .compiler import CompileError, compile_file, compile_program, load, run_ingot
from .programs import constant, entry, node, op, placeholder, program, write_program
from .session import CallError, Session

__all__ = [
    "CallError",
    "CompileError",
    "Session",
    "compile_file",
    "compile_program",
    "constant",
    "entry",
    "load",
    "node",
    "op",
    "placeholder",
    "program",
    "run_ingot",
    "write_program",
]
