"""Packs small bundles, and runs them on the stand-in driver, away from the repository."""

import json
import os
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from harness import entry, gpu, node, placeholder, program, write_program
from harness.compiler import REPOSITORY


def write_case(folder, want):
    folder.mkdir(parents=True)
    graph = [placeholder("x", [3]), node("y", "Mul", "x", 2)]
    write_program(folder / "program.json", program(graph, {"double": entry(["x"], ["y"])}))
    calls = [{"entry": "double", "inputs": ["x"], "outputs": ["y"]}]
    (folder / "calls.json").write_text(json.dumps({"calls": calls}))
    np.savez(folder / "arrays.npz", x=np.float32([1, 2, 3]), y=np.float32(want))


def pack(folder, *arguments):
    gpu.stand_in()
    archive = folder / "bundle.tar.xz"
    paths = {"PYTHONPATH": f"{REPOSITORY / 'test'}:{REPOSITORY / 'tools'}"}
    command = [sys.executable, "-m", "gpu_bundle", "--small", "--no-benchmarks", "-o", archive]
    done = subprocess.run(
        [*command, *arguments], env=os.environ | paths, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    with tarfile.open(archive) as file:
        file.extractall(folder)
    return done.stdout


def run(folder, *arguments, path="", **settings):
    environment = gpu.environment(**settings) | {"PYTHONPATH": "", "PATH": str(path)}
    return subprocess.run(
        [sys.executable, "-m", "runner", *arguments],
        cwd=folder / "gpu-bundle",
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    write_case(folder / "cases/suite/a_wrong", [2, 4, 7])
    write_case(folder / "cases/suite/b_right", [2, 4, 6])
    write_case(folder / "cases/suite/c_right", [2, 4, 6])
    pack(folder, folder / "cases", "--only", "suite/*")
    return folder


def test_wrong_answer_is_named_and_the_rest_still_run(bundle):
    done = run(bundle, "--parts", "checks")
    assert done.returncode == 1
    assert "suite/a_wrong: call 0 (double), y: 1 of 3 differ; (2,) is 6.0, not 7.0" in done.stdout
    assert "checks: 2 passed, 1 failed, 0 left" in done.stdout


def test_checks_without_time_are_counted(bundle):
    done = run(bundle, "--parts", "checks", "--seconds", "0")
    assert "checks: 0 passed, 0 failed, 3 left" in done.stdout


def test_missing_gpu_is_named(bundle):
    done = run(bundle, devices=0)
    assert done.returncode == 1
    assert "there is no usable GPU: cuInit: CUDA_ERROR_NO_DEVICE" in done.stderr


SANITIZER = """#!/bin/sh
tool=$1
while [ "${1#--}" != "$1" ]; do shift; done
"$@"
case $tool in
  *racecheck) printf '=== Race reported\\n===   at kernel\\n' ;;
  *initcheck) echo '=== 1 error'; exit 99 ;;
esac
"""


def test_sanitizers_findings_count(bundle, tmp_path):
    (tmp_path / "compute-sanitizer").write_text(SANITIZER)
    (tmp_path / "compute-sanitizer").chmod(0o755)
    done = run(bundle, "--parts", "sanitizer", "--only", "*/b_right", path=tmp_path)
    assert done.returncode == 1
    assert "memcheck: 1 passed, 0 failed" in done.stdout
    assert "Race reported\n===   at kernel\nracecheck: 1 passed, 1 failed" in done.stdout
    assert "ended with status 99: === 1 error\ninitcheck: 1 passed, 1 failed" in done.stdout


@pytest.mark.parametrize("name", ["softmax", "bad_index"])
def test_gpu_agrees_with_cpu(tmp_path, name):
    pack(tmp_path, tmp_path, "--only", f"compared/{name}")
    done = run(tmp_path, "--parts", "checks")
    assert done.returncode == 0, done.stdout
    assert "checks: 1 passed" in done.stdout


def test_checks_that_do_not_fit_are_counted(tmp_path):
    write_case(tmp_path / "suite/case", [2, 4, 6])
    output = pack(tmp_path, tmp_path, "--only", "suite/*", "--megabytes", "0.3")
    assert "1 more checks did not fit" in output
