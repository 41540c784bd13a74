"""Finds each peer's Python, or installs it under build/ when it is first needed."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .workloads import CACHE


@dataclass(frozen=True)
class Packages:
    conda: tuple[str, ...]
    pip: tuple[str, ...]


PACKAGES = {
    "tensorflow": Packages(("python=3.11", "tensorflow-cpu=2.19"), ("tensorflow-cpu==2.19.1",)),
    "jax": Packages(("python=3.12", "jax=0.10", "jaxlib=*=cpu*"), ("jax==0.10.2",)),
    "torch": Packages(("python=3.12", "pytorch-cpu=2.10", "numpy"), ("torch==2.10.0", "numpy")),
    "onnxruntime": Packages(
        ("python=3.12", "onnxruntime=1.24=*cpu*", "onnx"), ("onnxruntime==1.24.2", "onnx")
    ),
}


def install(packages: Packages, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    commands: list[list[str | Path]]
    if shutil.which("micromamba"):
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        commands = [["micromamba", "create", *options, "--prefix", folder, *packages.conda]]
    else:
        commands = [
            [sys.executable, "-m", "venv", folder],
            [folder / "bin/pip", "install", "--quiet", *packages.pip],
        ]
    for command in commands:
        subprocess.run(command, check=True, stdout=sys.stderr)


def get_python(name: str | None) -> str:
    """NAME_PYTHON names one that has the peer already. Without a name, this is the running one."""
    if name is None:
        return sys.executable
    if given := os.environ.get(f"{name.upper()}_PYTHON"):
        return given
    folder = CACHE / "environments" / name
    stamp = folder / "packages.txt"
    if not (stamp.exists() and stamp.read_text() == repr(PACKAGES[name])):
        print(f"installing {name} in {folder}", file=sys.stderr)
        install(PACKAGES[name], folder)
        stamp.write_text(repr(PACKAGES[name]))
    return str(folder / "bin/python")
