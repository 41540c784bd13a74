"""Runs the `ingot` driver: the one that INGOT names, or else the one in build/."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .programs import Json, write_program
from .session import Session

REPOSITORY = Path(__file__).resolve().parents[2]
INGOT = Path(os.environ.get("INGOT", REPOSITORY / "build/bin/ingot")).resolve()

# For every library, as in INGOT_FLAGS='--target cuda'.
FLAGS = os.environ.get("INGOT_FLAGS", "").split()

# Holds the programs that are given no folder, until Python exits.
_scratch = tempfile.TemporaryDirectory(prefix="ingot-test-")


class CompileError(Exception):
    """The compiler refused a program. A crash is never this, so no test can expect one."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


def run_ingot(
    *arguments: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Returns the exit status and the output, whatever they are."""
    return subprocess.run(
        [INGOT, *arguments],
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def compile_file(source: Path, library: Path, *flags: str) -> Path:
    """Compiles from the folder of `source`, so that messages give its bare name."""
    library = library.absolute()
    done = run_ingot("compile", source.name, "-o", library, *FLAGS, *flags, cwd=source.parent)
    if done.returncode == 1:
        raise CompileError(done.stderr)
    if done.returncode != 0:
        raise RuntimeError(f"ingot ended with status {done.returncode}:\n{done.stderr}")
    return library


def compile_program(
    source: Json, *flags: str, folder: Path | None = None, name: str = "model"
) -> Path:
    """Writes NAME.json, libNAME.so and NAME.h into `folder`, and returns the library's path.

    A process loads a path only once, so the default is a new folder each time.
    """
    folder = folder or Path(tempfile.mkdtemp(dir=_scratch.name))
    path = write_program(folder / f"{name}.json", source)
    return compile_file(path, folder / f"lib{name}.so", *flags)


def open_session(library: Path, **options: Any) -> Session:
    """Also calls `init`, if there is one without feeds."""
    session = Session(library, **options)
    if "init" in session.entries and not session.entries["init"]["feeds"]:
        session.run("init")
    return session


def load(source: Json, *flags: str, **options: Any) -> Session:
    """Compiles a program, and opens a session of it."""
    return open_session(compile_program(source, *flags), **options)
