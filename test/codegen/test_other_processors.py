"""One program with every kind of kernel, on processors that QEMU stands in for."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import CompileError, Session, compile_program, constant, entry, node, op, program
from harness.native import output_of

ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
WITHOUT_AVX = ["qemu-x86_64", "-cpu", "Nehalem"]
RANDOM = np.random.default_rng(0)

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which(ARM[0]), reason="needs x86-64 and qemu-user"
)


def noise(*shape, dtype="float32"):
    return op("StatelessRandomNormal", list(shape), [len(shape), sum(shape)], dtype=dtype)


def weights(*shape):
    return constant(RANDOM.normal(size=shape) / np.sqrt(np.prod(shape[:-1])), np.float32)


STRIDES = {"strides": [1, 1, 1, 1], "padding": "SAME"}
RESULTS = {
    "product": op("MatMul", noise(37, 70), noise(45, 70), transpose_b=True),
    "packed": op("Relu", op("MatMul", noise(29, 500), weights(500, 50))),
    "sparse": op("MatMul", op("Relu", op("Sub", noise(260, 257), 1)), noise(257, 258)),
    "vector": op("MatMul", noise(1, 130), weights(130, 67)),
    "double": op(
        "Tanh", op("MatMul", noise(19, 33, dtype="float64"), noise(33, 21, dtype="float64"))
    ),
    "convolved": op("Conv2D", noise(1, 14, 14, 32), weights(3, 3, 32, 40), **STRIDES),
    "depthwise": op("DepthwiseConv2dNative", noise(2, 9, 9, 19), weights(3, 3, 19, 1), **STRIDES),
    "softmax": op("Softmax", noise(70, 10)),
    "waves": op("Pow", op("Exp", op("Sin", noise(333))), op("Erf", noise(333))),
    "transposed": op("Transpose", noise(50, 70), [1, 0]),
    "narrow": op(
        "Cast", op("Cast", op("Cast", noise(40), DstT="bfloat16"), DstT="float16"), DstT="float32"
    ),
    "spectrum": op("SelfAdjointEigV2", noise(20, 20), compute_v=False),
}
TRAINING = [
    node("features", "conv2d", noise(6, 12, 12, 3), filters=9, kernel_size=3, activation="relu"),
    node("more", "conv2d", op("max_pool", "features", pool_size=2), filters=16, kernel_size=2),
    node("logits", "dense", op("flatten", op("max_pool", "more", pool_size=2)), units=5),
    node("loss", "Mean", op("SparseSoftmaxCrossEntropyWithLogits", "logits", [0, 1, 2, 3, 4, 0])),
    node("step", "minimize", "loss", 0.1),
    node("start", "initialize"),
]
PROGRAM = program(
    [{"name": name} | value for name, value in RESULTS.items()] + TRAINING,
    {
        "results": entry([], list(RESULTS)),
        "init": entry([], [], ["start"]),
        "train": entry([], ["loss"], ["step"]),
        "trained": entry([], ["logits"]),
    },
)


def run_emulated(emulator, triple, *flags):
    try:
        library = compile_program(PROGRAM, "--triple", triple, *flags)
    except CompileError as error:
        if "has no runtime" not in error.message:
            raise
        pytest.skip(f"this build has no runtime for {triple}")
    executable = library.with_name("print_fetches")
    source = Path(__file__).with_name("print_fetches.c")
    options = [f"--target={triple}", "-fuse-ld=lld", f"-I{library.parent}", "-o", executable]
    output_of("clang-22", *options, source, library)
    counts = [str(len(each["fetches"])) for each in PROGRAM["entries"].values()]
    return subprocess.run([*emulator, executable, *counts], capture_output=True, check=False)


@pytest.fixture(scope="module")
def expected():
    with Session(compile_program(PROGRAM)) as session:
        return [fetch for name in PROGRAM["entries"] for fetch in session.run(name)]


@pytest.mark.parametrize(
    ("emulator", "triple", "cpu"),
    [(ARM, "aarch64-linux-gnu", "generic"), (WITHOUT_AVX, "x86_64-linux-gnu", "x86-64")],
    ids=["aarch64", "x86-64"],
)
def test_results_are_those_of_this_processor(expected, emulator, triple, cpu):
    done = run_emulated(emulator, triple, "--cpu", cpu)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout) == sum(fetch.nbytes for fetch in expected)
    offset = 0
    for name, fetch in zip([*RESULTS, "loss", "logits"], expected, strict=True):
        found = np.frombuffer(done.stdout, fetch.dtype, fetch.size, offset)
        np.testing.assert_allclose(found, fetch.ravel(), rtol=1e-4, atol=1e-4, err_msg=name)
        offset += fetch.nbytes


def test_a_processor_without_avx2_is_told_so():
    done = run_emulated(WITHOUT_AVX, "x86_64-linux-gnu", "--cpu", "x86-64-v3")
    assert done.returncode == 1
    assert b"lacks" in done.stderr
    assert b"avx2" in done.stderr
