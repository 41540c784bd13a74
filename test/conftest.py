"""Stops pytest at once if there is no compiler to test."""

import pytest

from harness.compiler import INGOT


def pytest_sessionstart() -> None:
    if not INGOT.is_file():
        raise pytest.UsageError(f"there is no compiler at {INGOT}: run ./dev build, or set INGOT")


def pytest_report_header() -> str:
    return f"compiler: {INGOT}"
