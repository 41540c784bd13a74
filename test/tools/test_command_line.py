"""Options, exit statuses, `compile` and `inspect`."""

import json
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from harness import entry, load, node, placeholder, program, run_ingot, write_program

DOUBLE = program(
    [placeholder("x", [None]), node("y", "Mul", "x", 2)], {"double": entry(["x"], ["y"])}
)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a command"),
        (["compiel", "a.json"], "did you mean 'compile'?"),
        (["compile"], "required"),
        (["compile", "a.json"], "-o libmodel.so"),
        (["compile", "a.json", "b.json", "-o", "lib.so"], "b.json"),
        (["compile", "a.json", "--emit", "ptx"], "ptx"),
        (["compile", "a.json", "-o", "lib.so", "--target", "tpu"], "tpu"),
        (["compile", "a.json", "-o", "lib.so", "--tf32"], "--tf32 needs --target cuda"),
        (["run", "a.json", "f", "--target", "cuda", "--gpu-arch", "sm_35"], "sm_35"),
        (["compile", "a.json", "-o", ""], "empty"),
        (["run", "a.json", "f", "--thread", "2"], "did you mean '--threads'?"),
        (["run", "a.json", "f", "--threads", "0"], "from 1 up"),
        (["run", "a.json", "f", "--save-every", "5"], "--save"),
        (["run", "a.json", "f", "--file", "images"], "SOURCE=PATH"),
    ],
)
def test_a_wrong_command_line_gives_status_2(arguments, message):
    done = run_ingot(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_and_version_go_to_standard_output():
    for arguments, text in [(["--help"], "inspect"), (["run", "-h"], "ENTRY:all")]:
        done = run_ingot(*arguments)
        assert done.returncode == 0
        assert text in done.stdout
    assert run_ingot("--version").stdout.startswith("ingot 0.")


def test_emit_prints_unless_an_output_is_named():
    write_program(Path("a.json"), DOUBLE)
    printed = run_ingot("compile", "a.json", "--emit", "graph")
    written = run_ingot("compile", "a.json", "--emit", "graph", "-o", "a.mlir")
    assert (printed.returncode, written.returncode, written.stdout) == (0, 0, "")
    assert "double" in printed.stdout
    assert printed.stdout == Path("a.mlir").read_text()


def test_the_output_may_not_replace_the_program():
    source = write_program(Path("a.json"), DOUBLE).read_text()
    assert run_ingot("compile", "a.json", "-o", "./a.json").returncode == 2
    assert Path("a.json").read_text() == source


@pytest.mark.parametrize("command", [["compile", "-o", "lib.so"], ["run"], ["inspect"]])
def test_a_bad_program_gives_status_1(command):
    write_program(Path("a.json"), program([node("y", "Relu", "z")], {"f": entry(fetches=["y"])}))
    for name, place in [("a.json", "a.json:2:"), ("missing.json", "missing.json")]:
        done = run_ingot(*command, name)
        assert done.returncode == 1
        assert place in done.stderr


def test_running_a_program_leaves_no_file_behind(tmp_path):
    write_program(Path("a.json"), DOUBLE)
    done = run_ingot("run", "a.json", "double", "x=[1.5]", "--json", env={"TMPDIR": str(tmp_path)})
    assert json.loads(done.stdout)["fetches"] == {"y": [3.0]}
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_constants_come_from_files_that_numpy_wrote():
    value = np.arange(24.0).reshape(2, 3, 4)
    np.save("a.npy", np.asfortranarray(value.astype(">f4")))
    np.savez("b.npz", other=1, **{"layer/w": value})
    np.savez_compressed("c.npz", w=value.astype(np.int16))
    graph = [
        node("a", "Const", file=str(Path("a.npy").absolute())),
        node("b", "Const", file=str(Path("b.npz").absolute()), key="layer/w"),
        node("c", "Const", file=str(Path("c.npz").absolute()), key="w"),
    ]
    with load(program(graph, {"get": entry(fetches=["a", "b", "c"])})) as session:
        for fetched in session.run("get"):
            np.testing.assert_array_equal(fetched, value)


def test_inspect_lists_a_program():
    write_program(Path("a.json"), DOUBLE)
    assert run_ingot("inspect", "a.json").stdout.splitlines() == [
        "entry double",
        "  feed  x  float32 [?]",
        "  fetch y  float32 [?]",
        "0 variables (0 elements, 0 bytes)",
    ]


def test_inspect_lists_a_library(library):
    listing = run_ingot("inspect", library).stdout
    assert listing.startswith("library for ")
    assert "entry multiply\n  feed  matrix   float32 [?, 2]\n" in listing
    assert "1 variable (1 element, 4 bytes)\n  total  int32 []\n" in listing


def test_inspect_lists_a_checkpoint():
    tensor = {"dtype": "F16", "shape": [2, 3], "data_offsets": [0, 12]}
    header = json.dumps({"__metadata__": {"note": "\x1b[2J"}, "w": tensor}).encode()
    Path("a").write_bytes(struct.pack("<Q", len(header)) + header + bytes(12))
    assert run_ingot("inspect", "a").stdout.splitlines() == [
        "checkpoint of 1 tensor (6 elements, 12 bytes)",
        "  w  float16 [2, 3]",
        "metadata",
        "  note   [2J",
    ]


@pytest.mark.parametrize("command", ["run", "inspect"])
def test_what_is_no_model_is_refused(library, command):
    Path("cut.so").write_bytes(library.read_bytes()[:5000])
    shutil.copy("/bin/sh", "foreign.so")
    np.save("array.npy", [1])
    for name, message in [
        ("cut.so", "truncated"),
        ("foreign.so", "not a library that Ingot compiled"),
        ("array.npy", "this is a .npy file"),
        (".", "folder"),
    ]:
        done = run_ingot(command, name)
        assert done.returncode == 1
        assert done.stderr.startswith(f"{name}: error: ")
        assert message in done.stderr
