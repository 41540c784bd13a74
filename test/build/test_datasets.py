"""From TensorFlow's dataset ops to the runtime's iterators."""

import pytest

from harness import CallError, entry, load, node, op, placeholder, program


def numbers(stop):
    return op("RangeDataset", 0, stop, 1)


ELEMENTS = {
    "range": (op("RangeDataset", 7, 0, -3, output_types=["int32"]), [7, 4, 1]),
    "slices": (op("TensorSliceDataset", [[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    "batch": (op("BatchDataset", numbers(3), 2), [[0, 1], [2]]),
    "full_batch": (op("BatchDatasetV2", numbers(3), 2, True), [[0, 1]]),
    "repeat": (op("RepeatDataset", numbers(2), 2), [0, 1, 0, 1]),
    "skip": (op("SkipDataset", numbers(4), 2), [2, 3]),
    "shard": (op("ShardDataset", numbers(6), 3, 1), [1, 4]),
    "prefetch": (op("PrefetchDataset", numbers(2), -1), [0, 1]),
    "batch_of_ended_repeat": (
        op("BatchDataset", op("TakeDataset", op("RepeatDataset", numbers(2), -1), 3), 2),
        [[0, 1], [0]],
    ),
}


@pytest.fixture(scope="module")
def session():
    shuffled = op("ShuffleDataset", numbers(20), 20, 1, 2, reshuffle_each_iteration=False)
    batches = [op("BatchDataset", numbers(9), size) for size in (2, 3)]
    datasets = {name: dataset for name, (dataset, _) in ELEMENTS.items()} | {
        "shuffle": op("BatchDataset", op("RepeatDataset", shuffled, 2), 20),
    }
    graph = [
        *(node(name, "IteratorGetNext", op("iterator", data)) for name, data in datasets.items()),
        node("zip", "IteratorGetNext", op("iterator", op("ZipDataset", *batches))),
        placeholder("data", [None], "int32"),
        node("loaded", "iterator", op("TensorSliceDataset", op("Neg", "data"))),
        node("load", "initialize", "loaded"),
        node("next", "IteratorGetNext", "loaded"),
    ]
    entries = {name: entry([], [name]) for name in [*datasets, "next"]} | {
        "zip": entry([], ["zip", "zip:1"]),
        "load": entry(["data"], [], ["load"]),
    }
    with load(program(graph, entries)) as opened:
        yield opened


def drain(session, name):
    elements = []
    with pytest.raises(CallError) as failure:
        for _ in range(100):
            elements.append(session.run(name)[0].tolist())
    assert failure.value.status == "OutOfRange"
    return elements


@pytest.mark.parametrize("name", ELEMENTS)
def test_an_iterator_that_needs_no_feed_starts_by_itself(session, name):
    assert drain(session, name) == ELEMENTS[name][1]


def test_a_shuffle_may_keep_its_order(session):
    first, second = drain(session, "shuffle")
    assert first == second != sorted(first) == list(range(20))


def test_zipped_batches_have_sizes_of_their_own(session):
    assert [batch.tolist() for batch in session.run("zip")] == [[0, 1], [0, 1, 2]]


def test_initialize_computes_the_inputs_and_starts_over(session):
    with pytest.raises(CallError) as failure:
        session.run("next")
    assert failure.value.status == "FailedPrecondition"
    for data in [1, 2, 3], [4]:
        session.run("load", data)
        assert drain(session, "next") == [-value for value in data]
