"""The benchmark's TDNN-F in PyTorch, on one thread or a GPU. Prints the work's seconds, without start-up.

It is given every advantage: plain SGD, data already in memory, a warm-up step, no spliced copies, and only the frames
that the output needs.
"""

import argparse
import time

import torch
from torch import Tensor, nn
from torch.nn import functional
from workloads import CHUNK, CLASSES, FEATURE_DIM, SUBSAMPLING, Tdnnf


class Delayed(nn.Module):
    """Sums a product of each of the inputs, which are frames x sequences x columns."""

    def __init__(self, inputs: int, outputs: int, pieces: int, bias: bool) -> None:
        super().__init__()
        self.parts = nn.ModuleList(nn.Linear(inputs, outputs, bias and piece == 0) for piece in range(pieces))

    def forward(self, *pieces: Tensor) -> Tensor:
        total: Tensor = self.parts[0](pieces[0])
        for index, piece in enumerate(pieces[1:], start=1):
            total += self.parts[index](piece)
        return total


class Norm(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(dim, eps=1e-3, affine=False)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.norm(x.flatten(0, 1))
        return y.view(x.shape)


class Factorized(nn.Module):
    """`offset` is 0 or 1 of the input's frames. With a step of 3 it subsamples."""

    def __init__(self, width: int, offset: int, step: int) -> None:
        super().__init__()
        self.offset, self.step = offset, step
        self.linear = Delayed(width, width // 8, 1 + offset, bias=False)
        self.affine = Delayed(width // 8, width, 1 + offset, bias=True)
        self.norm = Norm(width)

    def forward(self, x: Tensor) -> Tensor:
        if self.offset == 0:
            y = self.affine(self.linear(x))
        elif self.step == 1:
            narrow = self.linear(x[:-1], x[1:])
            y, x = self.affine(narrow[:-1], narrow[1:]), x[1:-1]
        else:
            before, x, after = x.unflatten(0, (-1, self.step)).unbind(1)
            y = self.affine(self.linear(before, x), self.linear(x, after))
        return torch.add(self.norm(y.relu_()), x, alpha=0.66)


class Network(nn.Module):
    def __init__(self, shape: Tdnnf) -> None:
        super().__init__()
        width, small = shape.width, shape.width // 4
        hidden = [Factorized(width, min(s, 1), SUBSAMPLING if i == 2 else 1) for i, s in enumerate(shape.strides())]
        self.layers = nn.Sequential(
            *(nn.Linear(3 * FEATURE_DIM, width), nn.ReLU(inplace=True), Norm(width), *hidden),
            *(nn.Linear(width, small, bias=False), nn.Linear(small, width), nn.ReLU(inplace=True), Norm(width)),
            *(nn.Linear(width, small, bias=False), Norm(small), nn.Linear(small, CLASSES)),
        )

    def forward(self, x: Tensor) -> Tensor:
        return functional.log_softmax(self.layers(torch.cat([x[:-2], x[1:-1], x[2:]], dim=2)).float(), dim=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["train", "compute"])
    parser.add_argument("--precision", choices=["fp32", "tf32", "bf16"], default="fp32")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--steps", type=int, required=True, help="minibatches or utterances")
    parser.add_argument("--sequences", type=int, default=1)
    parser.add_argument("--frames", type=int, default=CHUNK)
    parser.add_argument("--compile", action="store_true", help="with torch.compile, whose own time is left out")
    options = parser.parse_args()

    torch.set_num_threads(1)
    torch.set_float32_matmul_precision("high" if options.precision == "tf32" else "highest")
    training = options.work == "train"
    shape = Tdnnf(options.width)
    network = Network(shape).to(options.device).train(training)
    if options.compile:
        network.compile()
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-3)
    features = torch.randn(options.frames - SUBSAMPLING + 1 + 2 * shape.context(), options.sequences, FEATURE_DIM)
    labels = torch.randint(CLASSES, (options.frames // SUBSAMPLING * options.sequences,))
    features, labels = features.to(options.device), labels.to(options.device)
    autocast = torch.autocast(options.device, torch.bfloat16, enabled=options.precision == "bf16")

    def run(steps: int) -> None:
        if not training:
            with torch.no_grad(), autocast:
                for _ in range(steps):
                    network(features)
            return
        for _ in range(steps):
            optimizer.zero_grad()
            with autocast:
                loss = functional.nll_loss(network(features).flatten(0, 1), labels)
            torch.autograd.backward(loss)
            optimizer.step()

    def now() -> float:
        if options.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    run(3 if options.device == "cuda" else 1)
    start = now()
    run(options.steps)
    print(now() - start)


if __name__ == "__main__":
    main()
