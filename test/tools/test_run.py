"""`ingot run`: steps, feeds, and what it prints and writes."""

import gzip
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

from harness import run_ingot

ODD = 'odd/"name"=é'


def calls(library, *words):
    done = run_ingot("run", library, *words, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]


def values(library, *words):
    """The one fetch of each call."""
    return [value for call in calls(library, *words) for value in call["fetches"].values()]


def test_calls_count_from_one_in_each_step(library):
    assert calls(library, "count:2", "count:0", "run") == [
        {"entry": "count", "call": 1, "fetches": {"counted": 1}},
        {"entry": "count", "call": 2, "fetches": {"counted": 2}},
        {"entry": "run", "call": 1, "fetches": {"total": 2}},
    ]


def test_a_library_in_the_working_folder_needs_no_slash(library):
    shutil.copy(library, "libhere.so")
    assert values("libhere.so", "--threads", "1", "count") == [1]


def test_all_ends_at_out_of_range_but_a_count_does_not(library):
    assert values(library, "next:all", "count") == [0, 1, 2, 1]
    done = run_ingot("run", library, "next:5")
    assert done.returncode == 1
    assert "call 4 of 'next' failed: OutOfRange" in done.stderr


def test_init_is_left_to_a_step_that_names_it(library):
    done = run_ingot("run", library, "count", "init")
    assert done.returncode == 1
    assert "FailedPrecondition" in done.stderr


def test_a_failed_call_names_its_place_and_saves_nothing(library):
    done = run_ingot("run", library, "divide", "divisor=0", "--save", "a.safetensors")
    assert done.returncode == 1
    assert "by zero" in done.stderr
    assert "model.json:3" in done.stderr
    assert not Path("a.safetensors").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "name an entry"),
        (["count:x"], 2, "whole number or 'all'"),
        (["count:-1"], 2, "whole number or 'all'"),
        (["divisor=1", "divide"], 2, "must follow"),
        (["divide", "divisor="], 2, "no value"),
        (["divide", "divisor=1", "divisor=2"], 2, "twice"),
        (["cuont:3"], 1, "no entry 'cuont'; did you mean 'count'?"),
        (["divide", "divisr=1"], 1, "no feed 'divisr'; did you mean 'divisor'?"),
        (["count", "divide"], 1, "needs the feed 'divisor', int32 []"),
        (["count", "divide", "divisor=0.5"], 1, "0.5 is not an integer"),
        (["labels", "labels=[1, 300]"], 1, "<value of labels>:1:5: error: 300 does not fit uint8"),
        (["labels", "labels=[1,"], 1, "<value of labels>:1:"),
        (["labels", "labels=none.csv"], 1, "none.csv: error: cannot open"),
        (["matrix", "matrix=[1, 2]"], 1, "the shape [2], but the feed takes [?, 2]"),
        (["count", "--save", "no/a.safetensors"], 1, "cannot write to no/a.safetensors"),
        (["count", "--out", "/dev/null"], 1, "Not a directory"),
        (["count", "--restore", "none"], 1, "none: error: cannot restore"),
    ],
)
def test_mistakes_are_found_before_the_first_step(library, words, status, message):
    done = run_ingot("run", library, *words)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_json_reads_back_exactly(library):
    words = ["scalar", "scalar=0.30000000000000004", "scalar", "scalar=-inf"]
    words += ["big", "big=9007199254740993", "flags", "flags=[true, 0]", ODD, f"{ODD}=-1"]
    words += ["matrix", 'matrix=[[0.1, "nan"]]', "matrix", "matrix=[]"]
    expected = [0.1 + 0.2, "-inf", 2**53 + 1, [True, False], -1, [[0.1, "nan"]], []]
    assert values(library, *words) == expected


def test_files_are_told_apart_by_content(library):
    matrix = np.array([[1.5, 2], [-3, 4]])
    np.save("a.npy", np.asfortranarray(matrix))
    np.savetxt("b.npy", matrix, delimiter=",", header="x,y")
    Path("c.json").write_text("x;y\r\n1,5;2\r\n-3;4\r\n", encoding="utf-16")
    Path("d.csv").write_bytes(gzip.compress(json.dumps(matrix.tolist()).encode()))
    words = [word for path in Path().iterdir() for word in ("matrix", f"matrix={path}")]
    assert values(library, *words) == [matrix.tolist()] * 4


def test_a_bad_cell_is_shown_in_its_line(library):
    Path("a.csv").write_text("x,y\n1,2\n3,n/a\n")
    assert run_ingot("run", library, "matrix", "matrix=a.csv").stderr.splitlines() == [
        "a.csv:3:3: error: 'n/a' is not a number; write nan for a missing value",
        "    3 | 3,n/a",
        "      |   ^",
        "note: for the feed 'matrix' of 'matrix', which is float32 [?, 2]",
    ]


def test_text_shows_the_last_fetches_and_the_progress(library):
    np.save("long.npy", np.arange(250))
    words = ["count:3", "matrix", "matrix=[[1, 2], [3, 4]]", "labels", "labels=long.npy"]
    done = run_ingot("run", library, *words)
    assert done.stdout.splitlines() == [
        "count: counted = 3",
        "matrix: matrix = float32 [2, 2]",
        "  [[1.0, 2.0],",
        "   [3.0, 4.0]]",
        "labels: labels = uint8 [250]",
        "  [0, 1, 2, ..., 247, 248, 249]",
    ]
    assert done.stderr.startswith("count [====================] 3/3  counted 3")
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("words", "name", "expected"),
    [
        (["count", "next:all"], "number", np.int64(2)),
        (["flags", "flags=[]"], "flags", np.zeros(0, bool)),
        (["brain", "brain=[1.5]"], "brain", np.float32([1.5])),
        (["multiply", "matrix=[[1, 2]]", "init"], "product", np.float32([[5]])),
        ([ODD, f"{ODD}=7"], ODD, np.int32(7)),
    ],
)
def test_out_writes_the_last_fetches(library, words, name, expected):
    calls(library, *words, "--out", "new/folder")
    (path,) = Path("new/folder").iterdir()
    assert path.name == quote(name, safe="") + ".npy"
    np.testing.assert_array_equal(np.load(path), expected, strict=True)


def test_a_restore_comes_after_init(library):
    calls(library, "count:5", "next", "--save", "a")
    assert values(library, "--restore", "a", "count", "next") == [6, 1]
    assert values(library, "--restore", "a", "init", "count") == [6]


def test_save_every_outlasts_a_failure(library):
    words = ["count:7", "divide", "divisor=0", "--save", "a", "--save-every", "3"]
    assert run_ingot("run", library, *words).returncode == 1
    assert values(library, "--restore", "a", "run") == [6]


def test_the_profile_is_a_chrome_trace(library):
    np.save("a.npy", np.ones((16, 2)))
    calls(library, "multiply:120", "matrix=a.npy", "--profile", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    products = [event for event in events if "product" in event["name"]]
    assert len(products) >= 120
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
    assert all(event["args"]["source"].startswith("model.json:") for event in products)
    starts = [event["ts"] for event in events]
    assert starts == sorted(starts)
