"""The MNIST example in PyTorch, tuned for speed. Prints the seconds that each step takes.

Usage: torch_mnist.py IMAGES LABELS THREADS STEPS
"""

import ctypes
import sys
import time

import numpy as np
import torch
from torch import nn

BATCH = 128
WARM_UP_STEPS = 10


def keep_freed_memory() -> None:
    """Otherwise glibc hands each step's large buffers back to the kernel."""
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(mmap_threshold, 32 << 20)


def main() -> None:
    keep_freed_memory()
    torch.set_num_threads(int(sys.argv[3]))
    torch.set_flush_denormal(True)
    images = torch.from_numpy(np.fromfile(sys.argv[1], np.uint8, offset=16)).view(-1, 28, 28, 1)
    labels = torch.from_numpy(np.fromfile(sys.argv[2], np.uint8, offset=8)).long()
    # Pooling before ReLU gives the same values from fewer elements, as Ingot does it.
    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(32, 64, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(1600, 1024), nn.Dropout(0.75), nn.Linear(1024, 10)),
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), 0.001, fused=True)

    for step in range(WARM_UP_STEPS + int(sys.argv[4])):
        start = time.perf_counter()
        rows = torch.randint(len(images), (BATCH,))
        logits = model((images[rows] / 255).permute(0, 3, 1, 2))
        nn.functional.cross_entropy(logits, labels[rows]).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step >= WARM_UP_STEPS:
            print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
