"""The program that docs/format.md starts with does what that page says."""

import json
import re
from pathlib import Path

import numpy as np

from harness import load

MANUAL = Path(__file__).resolve().parents[2] / "docs/format.md"


def test_the_first_example_trains():
    source = json.loads(re.search(r"```json(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    x = np.random.default_rng(0).standard_normal((32, 8), np.float32)
    y = x[:, :1] - x[:, 1:2]
    with load(source) as session:
        assert session.get_variable("guess/hidden/kernel").shape == (8, 64)
        losses = [session.run("train", x, y)[0] for _ in range(100)]
        assert losses[-1] < losses[0] / 20
        assert session.run("predict", x[:3])[0].shape == (3, 1)
