"""The text that the compiler hands to the driver."""

import pytest

from harness import entry, gpu, node, op, placeholder, program
from harness.compiler import compile_program

SOURCE = program(
    [
        placeholder("x", [None, 64], "float16"),
        node("y", "Softmax", op("Pow", op("Cast", "x", DstT="float32"), 1.5)),
    ],
    {"run": entry(["x"], ["y"])},
)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"])
def test_each_architecture_assembles_without_a_library(architecture):
    gpu.stand_in()
    library = compile_program(SOURCE, "--target", "cuda", "--gpu-arch", architecture)
    (ptx,) = (module for module in gpu.modules_of(library) if b".entry kernel" in module)
    assert f".target {architecture}\n".encode() in ptx
    assert b".extern .func" not in ptx
    gpu.assemble(ptx, architecture)
