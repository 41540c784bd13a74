"""Times several contestants in turns, each in a process of its own.

A shared machine's speed drifts within seconds, and taking turns lets the drift fall on all alike.
Those that wait are stopped, since most thread pools spin for a while after their last call.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from .environments import get_python
from .peers import PEERS, Flags, ingot_peer, parse_rival
from .timing import TURNS
from .workloads import Workload


class BenchmarkError(Exception):
    """A contestant failed or gave a wrong answer, so that no figure can be given."""


@dataclass
class Contestant:
    """`images` is a folder of MNIST's files, to time on in place of one repeated batch."""

    rival: str
    workload: Workload
    images: Path | None = None

    @property
    def peer(self) -> str:
        return parse_rival(self.rival)[0]

    @property
    def flags(self) -> Flags:
        return parse_rival(self.rival)[1]


@dataclass
class Result:
    """`digest` is that of the bytes of the checked answers."""

    contestant: Contestant
    seconds: float
    peak_bytes: int
    digest: str


def export(workloads: Iterable[Workload]) -> None:
    """Has TensorFlow write those cases that are missing."""
    missing = {each.name for each in workloads if not (each.folder / "calls.json").exists()}
    if missing:
        print(f"exporting {', '.join(sorted(missing))}", file=sys.stderr)
        command = [get_python("tensorflow"), "-m", "benchmark.peers.export", *sorted(missing)]
        subprocess.run(command, check=True, env=os.environ | {"TF_ENABLE_ONEDNN_OPTS": "0"})


class Worker:
    """The other end of worker.py."""

    def __init__(self, contestant: Contestant) -> None:
        self.contestant = contestant
        self.digest = ""
        self.times: list[float] = []
        self.peak_bytes = 0
        if contestant.peer == "ingot":
            ingot_peer.get_library(contestant.workload, contestant.flags)
        python = get_python(PEERS[contestant.peer].environment)
        command = [python, "-m", "benchmark.worker", contestant.rival, contestant.workload.name]
        if contestant.images:
            command += ["--images", str(contestant.images)]
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, text=True
        )

    def wait_until_ready(self) -> None:
        self.digest = self.digest or self._read_reply_and_stop()[0]

    def take_turn(self, seconds: float) -> None:
        self.process.send_signal(signal.SIGCONT)
        print(seconds, file=self.process.stdin, flush=True)
        median, peak_bytes = self._read_reply_and_stop()
        self.times.append(float(median))
        self.peak_bytes = int(peak_bytes)

    def get_result(self) -> Result:
        return Result(self.contestant, statistics.median(self.times), self.peak_bytes, self.digest)

    def close(self) -> None:
        with self.process, self.log:
            self.process.kill()

    def _read_reply_and_stop(self) -> list[str]:
        assert self.process.stdout
        words: list[str] = self.process.stdout.readline().split()
        if not words:
            self.process.wait()
            self.log.seek(0)
            who = f"{self.contestant.rival} on {self.contestant.workload.name}"
            raise BenchmarkError(f"{who} failed:\n{self.log.read()[-3000:]}")
        self.process.send_signal(signal.SIGSTOP)
        return words


def race(contestants: Sequence[Contestant], seconds: float) -> list[Result]:
    """Each contestant is timed for `seconds` in all."""
    export(contestant.workload for contestant in contestants)
    with ExitStack() as stack:
        workers: list[Worker] = []
        for contestant in contestants:
            # They start side by side, except one that times its own kernels as it starts.
            is_alone = "autotune" in contestant.flags
            for worker in workers if is_alone else []:
                worker.wait_until_ready()
            workers.append(stack.enter_context(closing(Worker(contestant))))
            if is_alone:
                workers[-1].wait_until_ready()
        for worker in workers:
            worker.wait_until_ready()
        for worker in workers * TURNS:
            worker.take_turn(seconds / TURNS)
        return [worker.get_result() for worker in workers]
