"""What a step of the MNIST example asks of the GPU."""

import numpy as np

from harness import compile_file, gpu, run_ingot
from harness.compiler import REPOSITORY, open_session

EXAMPLE = REPOSITORY / "examples/mnist.json"


def test_the_kernels_are_one_module_that_ptxas_accepts(tmp_path):
    gpu.stand_in()
    output = tmp_path / "k.ptx"
    done = run_ingot(
        "compile", EXAMPLE, "--target", "cuda", "--tf32", "--emit", "ptx", "-o", output
    )
    assert done.returncode == 0, done.stderr
    ptx = output.read_bytes()
    assert ptx.count(b"\n.target sm_80") == 1
    assert b"mma.sync" in ptx
    for architecture in gpu.ARCHITECTURES:
        report = gpu.assemble(ptx, architecture)
        assert report.count(" 0 bytes spill stores") == report.count("spill stores") > 0


def test_a_step_is_few_launches_and_one_wait(tmp_path):
    gpu.stand_in()
    random = np.random.default_rng(0)
    examples = random.integers(256, size=(300, 28, 28)), random.integers(10, size=300)
    images, labels = (array.astype(np.uint8) for array in examples)

    def train(name, *flags):
        with open_session(compile_file(EXAMPLE, tmp_path / name, *flags)) as session:
            session.run("load", images, labels)
            losses = [session.run("train")[0] for _ in range(3)]
            with gpu.counting() as counts:
                losses.append(session.run("train")[0])
        return losses, counts

    expected, _ = train("libcpu.so")
    losses, counts = train("libgpu.so", "--target", "cuda", "--tf32")
    np.testing.assert_allclose(losses, expected, rtol=1e-2)
    assert counts["launch"] <= 30
    assert counts["launch_graph"] >= 1
    assert (counts["synchronize"], counts["allocate"]) == (1, 0)
    # The two scalars and the head of the error record come back. Only row numbers go out, with
    # a table entry of 56 bytes for each of the two components that they pick from.
    assert (counts["copy_to_host"], counts["bytes_to_host"]) == (3, 4 + 4 + 8)
    assert counts["bytes_to_device"] == 128 * 8 + 2 * 56
