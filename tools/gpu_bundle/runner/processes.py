"""Whatever uses the GPU runs in a child process, so that a crash or a hang costs one result. A
child reports in lines of JSON, which a mark sets apart from its other output."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parents[1]
MARK = "@report "

Report = dict[str, Any]


def report(**members: object) -> None:
    # In one write, so that a sanitizer's output cannot split the line.
    os.write(sys.stdout.fileno(), f"{MARK}{json.dumps(members)}\n".encode())


@dataclass
class Ending:
    """`status` is None if the child ran out of time."""

    status: int | None
    output: str

    @property
    def reports(self) -> list[Report]:
        return [json.loads(text) for text in re.findall(f"{MARK}(.*)\n", self.output)]

    @property
    def last_words(self) -> str:
        lines = [line for line in self.output.splitlines() if line.strip() and MARK not in line]
        return lines[-1][:300] if lines else ""

    def describe(self) -> str:
        how = "ran out of time" if self.status is None else f"ended with status {self.status}"
        return f"{how}: {self.last_words}"


def run_module(python: list[str], arguments: list[str], deadline: float, log: Path) -> Ending:
    """The first argument is a module of this package."""
    command = [*python, "-m", f"{__package__}.{arguments[0]}", *arguments[1:]]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0,
    ) as child:
        try:
            output, _ = child.communicate(timeout=max(0, deadline - time.time()))
            status = child.returncode
        except subprocess.TimeoutExpired:
            status = None
        finally:
            # With its own children, such as the program under a sanitizer.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        if status is None:
            output, _ = child.communicate()

    with log.open("a") as file:
        file.write(f"$ {' '.join([*python, *arguments[:4]])}\n{output}")
    return Ending(status, output)
