"""The library as a file: what it exports and needs, and how it is written."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from harness import (
    CompileError,
    Session,
    compile_program,
    entry,
    node,
    op,
    placeholder,
    program,
    run_ingot,
    write_program,
)
from harness.compiler import INGOT
from harness.native import output_of


def scaling(factor):
    graph = [placeholder("x", [None]), node("y", "Mul", "x", factor)]
    return program(graph, {"scale": entry(["x"], ["y"])})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def exports_of(library):
    return set(output_of("nm", "--dynamic", "--defined-only", "-j", library).split())


@pytest.fixture(scope="module")
def library():
    return compile_program(scaling(2), name="toy")


def test_exports_only_its_interface(library):
    own = {"api", "create", "destroy", "last_error", "save", "restore", "scale"}
    assert exports_of(library) == {"ingot_api"} | {f"toy_{name}" for name in own}


def test_needs_only_the_c_library(library):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", library))
    assert "libc.so.6" in needed
    assert all(re.match(r"lib[cm]\.so|ld-linux", name) for name in needed)


def test_every_required_symbol_has_a_version(library):
    listing = output_of("nm", "--dynamic", "--undefined-only", library)
    required = re.findall(r" U (\S+)", listing)
    assert required
    assert all("@GLIBC_" in name for name in required)


def test_asks_nothing_unusual_of_the_loader(library):
    layout = output_of("readelf", "--dynamic", "--segments", "--wide", library)
    assert not re.search("RPATH|RUNPATH|TEXTREL", layout)
    assert re.search("GNU_STACK.* RW ", layout)


def test_same_bytes_in_any_folder_without_tools(tmp_path):
    weights = op("Const", file="weights.npy")
    graph = [placeholder("x", [None, 40]), node("y", "MatMul", "x", weights)]
    folders = [tmp_path / "one", tmp_path / "100% another földer"]
    for folder, environment in zip(folders, [None, {"PATH": "", "TZ": "Asia/Tokyo"}], strict=True):
        folder.mkdir()
        np.save(folder / "weights.npy", np.arange(2000, dtype=np.float32).reshape(40, 50))
        write_program(folder / "net.json", program(graph, {"run": entry(["x"], ["y"])}))
        done = run_ingot("compile", "net.json", "-o", "libnet.so", cwd=folder, env=environment)
        assert done.returncode == 0, done.stderr
    assert set(contents(folders[0])) == {"weights.npy", "net.json", "libnet.so", "net.h"}
    assert contents(folders[0]) == contents(folders[1])


def test_failed_compile_leaves_the_output_alone(library, tmp_path):
    shutil.copytree(library.parent, tmp_path, dirs_exist_ok=True)
    write_program(tmp_path / "toy.json", scaling("nothing"))
    before = contents(tmp_path)
    with pytest.raises(CompileError):
        compile_program(scaling("nothing"), folder=tmp_path, name="toy")
    assert contents(tmp_path) == before


def test_full_disk_leaves_the_output_alone(library, tmp_path):
    shutil.copytree(library.parent, tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    script = 'trap "" XFSZ; ulimit -f 50; exec "$0" compile toy.json -o libtoy.so'
    done = subprocess.run(
        ["bash", "-c", script, INGOT], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert "cannot write 'libtoy.so'" in done.stderr
    assert contents(tmp_path) == before


def test_recompiling_does_not_disturb_a_loaded_library(library, tmp_path):
    shutil.copy(library, tmp_path)
    with Session(tmp_path / library.name) as session:
        compile_program(scaling(3), folder=tmp_path, name="toy")
        assert session.run("scale", [1, 2])[0].tolist() == [2, 4]


def test_name_sets_the_prefix_but_not_the_header(tmp_path):
    library = compile_program(scaling(2), "--name", "timer", folder=tmp_path)
    assert "timer_scale(" in (tmp_path / "model.h").read_text()
    # The C library has a timer_create, which this one would replace for the whole process.
    assert {"timer_create", "timer_create_2"} & exports_of(library) == {"timer_create_2"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cpu", "skylak", "--triple", "x86_64-linux-gnu"], "did you mean 'skylake'"),
        (["--triple", "wasm32"], "unsupported triple 'wasm32'"),
        (["--name", "my-net"], "the name 'my-net' cannot start a C name"),
    ],
)
def test_wrong_flags_are_diagnosed(flags, message):
    with pytest.raises(CompileError, match=message):
        compile_program(scaling(2), *flags)
