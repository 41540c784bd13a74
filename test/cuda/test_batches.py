"""Iterators whose batches are gathered on the GPU, against the same on the CPU."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import CallError, Session, entry, gpu, node, op, placeholder, program

# Rows of 48, 3, 8, 6, 4 and 0 bytes.
COMPONENTS = {
    "images": ((3, 4), "float32"),
    "flags": ((3,), "uint8"),
    "labels": ((), "int64"),
    "shorts": ((3,), "int16"),
    "weights": ((), "float32"),
    "nothing": ((0,), "float32"),
}
SLICES = op("TensorSliceDataset", *COMPONENTS)


def shuffled(dataset):
    return op("ShuffleDataset", dataset, 20, 3, 4)


def batched(dataset, size):
    return op("BatchDataset", dataset, size)


DATASETS = {
    "epochs": batched(op("RepeatDataset", shuffled(SLICES), 3), 29),
    "chosen": shuffled(batched(op("ShardDataset", op("SkipDataset", SLICES, 3), 2, 1), 4)),
    "nested": batched(batched(op("TakeDataset", SLICES, 22), 4), 2),
    "zipped": op("ZipDataset", batched(shuffled(SLICES), 5), batched(SLICES, 2)),
    "numbered": batched(op("ZipDataset", SLICES, op("RangeDataset", 0, 99, 1)), 16),
}
COUNTS = {"zipped": 2 * len(COMPONENTS), "numbered": len(COMPONENTS) + 1}


def make_program():
    graph = [placeholder(name, [None, *row], dtype) for name, (row, dtype) in COMPONENTS.items()]
    entries = {}
    for name, dataset in DATASETS.items():
        parts = [f"{name}_{number}" for number in range(COUNTS.get(name, len(COMPONENTS)))]
        graph.append(node(name, "iterator", dataset))
        graph.append(node(f"start_{name}", "initialize", name))
        graph.append(node(parts, "IteratorGetNext", name))
        entries[f"start_{name}"] = entry(list(COMPONENTS), [], [f"start_{name}"])
        entries[name] = entry([], parts)
    return program(graph, entries)


@pytest.fixture(scope="module")
def libraries():
    return gpu.compile_program(make_program()), harness.compile_program(make_program())


@pytest.fixture
def sessions(libraries):
    with Session(libraries[0]) as on_gpu, Session(libraries[1]) as on_cpu:
        yield on_gpu, on_cpu


def start(sessions, name, rows, seed=0):
    random = np.random.default_rng(seed)
    data = [
        random.integers(0, 200, (rows, *row)).astype(dtype) for row, dtype in COMPONENTS.values()
    ]
    for session in sessions:
        session.run(f"start_{name}", *data)


def outcome(session, name):
    try:
        return [(part.shape, part.tobytes()) for part in session.run(name)]
    except CallError as error:
        return error.status, error.message


def compare(sessions, name, steps):
    """Returns the last outcome."""
    for _ in range(steps):
        actual, expected = (outcome(session, name) for session in sessions)
        assert actual == expected
    return actual


@pytest.mark.parametrize("name", DATASETS)
def test_batches_and_errors_are_those_of_the_cpu(sessions, name):
    assert compare(sessions, name, 1)[0] == "FailedPrecondition"
    for rows in (37, 0, 50, 21):
        start(sessions, name, rows, seed=rows)
        assert compare(sessions, name, 12)[0] == "OutOfRange"


def test_a_step_sends_only_row_numbers_and_makes_one_launch(sessions):
    start(sessions, "epochs", 1000)
    compare(sessions, "epochs", 4)
    with gpu.counting() as counts:
        compare(sessions, "epochs", 1)
    assert (counts["copy_to_device"], counts["synchronize"], counts["allocate"]) == (1, 1, 0)
    assert counts["bytes_to_device"] < 1000
    assert counts["launch"] == 1


def test_a_new_start_reuses_the_room_of_the_data(sessions):
    start(sessions, "epochs", 100)
    compare(sessions, "epochs", 4)
    with gpu.counting() as counts:
        start(sessions, "epochs", 100, seed=1)
        compare(sessions, "epochs", 2)
    assert counts["allocate"] == 0


def test_sessions_share_the_data(sessions):
    start(sessions, "epochs", 1000)
    compare(sessions, "epochs", 2)
    with sessions[0].share() as other:
        sessions[0].close()
        with gpu.counting() as counts:
            compare([other, sessions[1]], "epochs", 2)
    assert counts["bytes_to_device"] < 2000


def test_a_checkpoint_of_the_cpu_goes_on_here(sessions, tmp_path):
    start(sessions, "epochs", 100)
    for _ in range(5):
        sessions[1].run("epochs")
    sessions[1].save(tmp_path / "state")
    sessions[0].restore(tmp_path / "state")
    assert compare(sessions, "epochs", 3)[0] != "OutOfRange"


def compare_without_room(*libraries):
    sessions = [Session(Path(library)) for library in libraries]
    start(sessions, "epochs", 30_000)
    with gpu.counting() as counts:
        compare(sessions, "epochs", 3)
    assert counts["launch"] == 0 < counts["bytes_to_device"] < 10_000
    start(sessions, "epochs", 100)
    with gpu.counting() as counts:
        compare(sessions, "epochs", 1)
    assert counts["launch"] == 1


def test_data_that_the_gpu_has_no_room_for_is_batched_on_the_host(libraries):
    folder = Path(__file__).parent
    environment = gpu.environment(memory=1 << 20) | {"PYTHONPATH": f"{folder}:{folder.parent}"}
    script = "import sys, test_batches; test_batches.compare_without_room(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, *libraries], env=environment, check=True)


def test_a_library_for_the_cpu_has_no_kernels(libraries):
    assert not gpu.modules_of(libraries[1])
