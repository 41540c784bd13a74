"""Spreads the checks over a few processes, and sums up what they report."""

import fnmatch
import json
import os
import re
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .processes import BUNDLE, run_module

# More would only wait for their turn on the GPU.
MOST_PROCESSES = 6
# A process starts no check in the last part of its time, so that it can end in good order.
GRACE_SHARE = 0.2
MOST_FAILURES_SHOWN = 15
# Its headline, and the line that names the kernel.
SANITIZER_FINDING = re.compile(r"^=+ (.+\n=+ +(?:at|and) .+)", re.MULTILINE)


@dataclass
class Summary:
    passed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)

    def show(self, title: str) -> None:
        for name, reason in sorted(self.failed.items())[:MOST_FAILURES_SHOWN]:
            print(f"FAIL {name}: {reason}")
        counts = f"{len(self.passed)} passed, {len(self.failed)} failed"
        print(f"{title}: {counts}, {len(self.unfinished)} left for lack of time", flush=True)


def find(pattern: str) -> list[str]:
    return fnmatch.filter(json.loads((BUNDLE / "checks/order.json").read_text()), pattern)


def run(names: list[str], deadline: float, log: Path, sanitizer: Sequence[str] = ()) -> Summary:
    summary = Summary()
    last_start = deadline - GRACE_SHARE * (deadline - time.time())

    def work_through(share: list[str]) -> None:
        while share and time.time() < last_start:
            arguments = ["replay", "once" if sanitizer else "compare", str(last_start), *share]
            ending = run_module([*sanitizer, sys.executable], arguments, deadline, log)
            started = [report["started"] for report in ending.reports if "started" in report]
            summary.passed += [report["passed"] for report in ending.reports if "passed" in report]
            last = ending.reports[-1] if ending.reports else {}
            if "failed" in last:
                summary.failed[last["failed"]] = last["reason"]
            elif ending.status and "started" in last:
                summary.failed[last["started"]] = ending.describe()
            elif ending.status:
                summary.failed[f"the process of {share[0]}"] = ending.describe()
            # A sanitizer that runs out of time has no status to give its verdict in.
            if finding := SANITIZER_FINDING.search(ending.output):
                summary.failed[f"the process of {share[0]}"] = finding[1]
            if not started:
                return
            share = share[len(started) :]

    count = min(MOST_PROCESSES, os.cpu_count() or 1)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(work_through, [names[start::count] for start in range(count)]))
    finished = {*summary.passed, *summary.failed}
    summary.unfinished = [name for name in names if name not in finished]
    return summary
