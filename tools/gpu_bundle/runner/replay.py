"""Runs checks one after another, in the order of the command line, up to a deadline. It stops at
the first failure, which may have left the context unusable.

Usage: replay (compare | once) DEADLINE NAME...

`once` is for a sanitizer, which is slow. It makes each call of the large programs once, and leaves
their answers unchecked.
"""

import faulthandler
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from harness import CallError, Session
from harness.abi import Array
from harness.programs import Json

from .cuda import Gpu
from .processes import BUNDLE, report

# A check that takes longer is taken to hang.
LONGEST_SECONDS = 120

Outcome = list[Array] | CallError


class Mismatch(Exception):
    pass


def draw(random: np.random.Generator, feed: Json) -> Array:
    if "float" not in feed["dtype"]:
        return np.asarray(random.integers(feed["low"], feed["high"], feed["shape"], feed["dtype"]))
    # The session rounds for bfloat16.
    dtype = "float32" if feed["dtype"] == "bfloat16" else feed["dtype"]
    return np.asarray(random.uniform(feed["low"], feed["high"], feed["shape"]), dtype)


def make_calls(library: Path, calls: list[Json], arrays: dict[str, Array]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    with Session(library) as session:
        for call in calls:
            feeds = [arrays[name] for name in call.get("inputs", [])]
            try:
                for _ in range(call.get("repeat", 1)):
                    fetches = session.run(call["entry"], *feeds)
                outcomes.append(fetches)
            except CallError as error:
                outcomes.append(error)
    return outcomes


def compare(what: str, got: Array, want: Array, rtol: float, atol: float) -> None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise Mismatch(f"{what} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
    is_close: Any = got == want
    if want.dtype.kind == "f":
        is_close = np.isclose(got.astype(float), want.astype(float), rtol, atol, equal_nan=True)
    if not is_close.all():
        place = tuple(map(int, np.unravel_index(is_close.argmin(), want.shape)))
        wrong = want.size - np.count_nonzero(is_close)
        raise Mismatch(
            f"{what}: {wrong} of {want.size} differ; {place} is {got[place]}, not {want[place]}"
        )


def check_expectation(what: str, got: Outcome, call: Json, arrays: dict[str, Array]) -> None:
    if isinstance(got, CallError):
        has_texts = all(text.lower() in got.message.lower() for text in call.get("message", []))
        if got.status != call.get("status") or not has_texts:
            raise Mismatch(f"{what}: {got}")
    elif call.get("status"):
        raise Mismatch(f"{what} did not fail with {call['status']}")
    elif call.get("outputs"):
        tolerances = call.get("rtol", 1e-4), call.get("atol", 1e-5)
        for fetch, name in zip(got, call["outputs"], strict=True):
            if name is not None:
                compare(f"{what}, {name}", fetch, arrays[name], *tolerances)


def check_agreement(what: str, got: Outcome, want: Outcome, call: Json, tolerance: float) -> None:
    if isinstance(got, CallError) or isinstance(want, CallError):
        verdicts = [str(side) if isinstance(side, CallError) else "OK" for side in (got, want)]
        if verdicts[0] != verdicts[1]:
            raise Mismatch(f"{what} gave {verdicts[0]!r}, not {verdicts[1]!r}")
        check_expectation(what, got, call, {})
        return
    for fetch, reference, name in zip(
        got, want, call.get("outputs", range(len(want))), strict=True
    ):
        if name is not None:
            scale = float(np.sqrt(np.mean(np.square(reference, dtype=float))))
            compare(f"{what}, fetch {name}", fetch, reference, tolerance, tolerance * scale)


def check(folder: Path, once: bool) -> None:
    script = json.loads((folder / "calls.json").read_text())
    random = np.random.default_rng(0)
    arrays = {name: draw(random, feed) for name, feed in script.get("random", {}).items()}
    if (folder / "arrays.npz").exists():
        arrays |= np.load(folder / "arrays.npz")
    calls = script["calls"]
    labels = [f"call {number} ({call['entry']})" for number, call in enumerate(calls)]

    if once and "tolerance" in script:
        calls = [call | {"repeat": 1, "outputs": None} for call in calls]

    outcomes = make_calls(folder / "gpu.so", calls, arrays)
    if once or "tolerance" not in script:
        for label, got, call in zip(labels, outcomes, calls, strict=True):
            check_expectation(label, got, call, arrays)
        return
    # A race shows as a difference between two runs, however small.
    for library, tolerance in ("cpu.so", script["tolerance"]), ("gpu.so", 0):
        references = make_calls(folder / library, calls, arrays)
        for label, got, want, call in zip(labels, outcomes, references, calls, strict=True):
            check_agreement(f"{label} against {library}", got, want, call, tolerance)


def main(once: bool, deadline: float, names: list[str]) -> None:
    with Gpu():
        for name in names:
            if time.time() > deadline:
                return
            report(started=name)
            faulthandler.dump_traceback_later(LONGEST_SECONDS, exit=True)
            try:
                check(BUNDLE / "checks" / name, once)
            except (Mismatch, CallError) as error:
                report(failed=name, reason=str(error)[:600])
                return
            report(passed=name)


if __name__ == "__main__":
    main(sys.argv[1] == "once", float(sys.argv[2]), sys.argv[3:])
