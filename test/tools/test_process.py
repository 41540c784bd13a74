"""The driver among signals, pipes, terminals and full disks."""

import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import run_ingot
from harness.compiler import INGOT

ENDLESS = "count:all"


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([INGOT, *arguments], text=True, **options)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_after_the_last_call(library, interrupt):
    with start("run", library, ENDLESS, "run", "--json", "--save", "a") as process:
        first = process.stdout.readline()
        process.send_signal(interrupt)
        last = json.loads([first, *process.stdout][-1])
        assert "interrupted; saved a" in process.stderr.read()
    assert process.returncode == 1
    restored = run_ingot("run", library, "--restore", "a", "run")
    assert restored.stdout == f"run: total = {last['fetches']['counted']}\n"


def test_an_interrupt_while_compiling_leaves_no_file_behind(tmp_path):
    os.mkfifo("pipe")
    # Opening the pipe returns once the compiler has opened it too.
    with (
        start("run", "pipe", "f", env={"TMPDIR": str(tmp_path)}) as process,
        Path("pipe").open("w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]


def test_a_closed_pipe_ends_the_run_and_saves(library):
    with start("run", library, ENDLESS, "--json", "--save", "a") as process:
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read()
    assert process.returncode == 1
    assert Path("a").exists()


def test_a_full_disk_is_an_error(library):
    for arguments in (["run", library, "count"], ["inspect", library], ["--help"]):
        with Path("/dev/full").open("w") as full, start(*arguments, stdout=full) as process:
            assert "No space left" in process.stderr.read()
        assert process.returncode == 1


@pytest.mark.parametrize("option", ["--out", "--save", "--profile"])
def test_a_limit_on_file_size_is_an_error(library, option):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    with start("run", library, "count", option, "a", preexec_fn=limit) as process:
        assert "File too large" in process.communicate()[1]
    assert process.returncode == 1


def test_a_feed_may_be_a_pipe(library):
    with start("run", library, "labels", "labels=/dev/stdin", stdin=subprocess.PIPE) as process:
        assert "[4, 5]" in process.communicate("4\n5\n")[0]


def test_a_terminal_gets_a_bar_that_is_redrawn(library):
    terminal, device = pty.openpty()
    with start("run", library, "count:4", stderr=device) as process:
        process.communicate()
    shown = os.read(terminal, 1000)
    os.close(device)
    os.close(terminal)
    assert shown.startswith(b"\rcount [")
    assert b"4/4" in shown
