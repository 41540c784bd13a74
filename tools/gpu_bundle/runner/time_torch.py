"""The benchmarks in PyTorch, whose products are those of cuBLAS.

Usage: time_torch DEVICE (matmul | eager | graph | compiled)
"""

import sys
from collections.abc import Callable
from functools import partial

import torch
from torch import nn

from . import timing

Step = Callable[[], torch.Tensor]
CAPTURE_WARM_UP_STEPS = 3


def wait(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def make_step(device: str, is_compiled: bool) -> Step:
    """examples/mnist.json. The step returns the loss and the accuracy in one tensor."""
    images, labels = (torch.from_numpy(array).to(device) for array in timing.make_examples())
    # Pooling before ReLU gives the same values from fewer elements, as Ingot does it.
    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(32, 64, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(1600, 1024)),
        *(nn.Dropout(timing.DROPOUT_RATE), nn.Linear(1024, 10)),
    ).to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(
        model.parameters(), timing.LEARNING_RATE, fused=True, capturable=device == "cuda"
    )

    def evaluate(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits = model((images[rows] / 255).unsqueeze(-1).permute(0, 3, 1, 2))
        truth = labels[rows].long()
        loss = nn.functional.cross_entropy(logits, truth)
        accuracy = (logits.argmax(1) == truth).float().mean()
        return loss, torch.stack([loss, accuracy]).detach()

    forward = torch.compile(evaluate, fullgraph=True) if is_compiled else evaluate

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        loss, results = forward(torch.randint(len(images), (timing.BATCH,), device=device))
        loss.backward()
        optimizer.step()
        return results

    return step


def capture(step: Step) -> Step:
    """One CUDA graph of the whole step, the optimizer included. `step` must outlive it."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(CAPTURE_WARM_UP_STEPS):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = step()

    def replay() -> torch.Tensor:
        graph.replay()
        return results

    return replay


def time_training(device: str, variant: str) -> None:
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cudnn.benchmark = True
    plain_step = make_step(device, is_compiled=variant == "compiled")
    step = capture(plain_step) if variant != "eager" and device == "cuda" else plain_step
    timing.report_training(variant, lambda: float(step().tolist()[0]))
    timing.report_queued_training(variant, step, partial(wait, device))


def time_matmul(device: str, precision: str) -> None:
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    factors = timing.make_factors(precision)
    left, right = (torch.from_numpy(factor).to(device) for factor in factors)
    product = torch.empty_like(left)
    multiply = partial(torch.mm, left, right, out=product)
    times = timing.time_calls(multiply, partial(wait, device), timing.SIZES["products"])
    timing.report_matmul(precision, factors, product.cpu().numpy(), times)


if __name__ == "__main__":
    _, device_name, task = sys.argv
    if task == "matmul":
        for name in timing.DTYPES:
            time_matmul(device_name, name)
    else:
        time_training(device_name, task)
