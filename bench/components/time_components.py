#!/usr/bin/env python3
"""Times SpecAugment beside PyTorch and a plain copy, and sequence reversal beside memcpy, all on one thread.

First build the program that runs a component: cmake --build build --target run-component

Each SpecAugment draws 2 frequency and 10 time masks for every sequence of a 64 x 1000 x 80 batch, and applies them.
Both PyTorch versions are written here: a loop with a slice assignment for each mask, and one that builds all masks by
comparing indexes. Each is timed in place, and into a second batch that is already allocated. All times
are medians of processor time.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from random import randint

import torch

SEQUENCES, FRAMES, BINS = 64, 1000, 80
FREQ_MASKS, MAX_BINS = 2, 27
TIME_MASKS, MAX_FRAMES = 10, 50


def mask_in_a_loop(batch: torch.Tensor, out: torch.Tensor) -> None:
    if out is not batch:
        out.copy_(batch)
    for n in range(SEQUENCES):
        for _ in range(FREQ_MASKS):
            width = randint(0, MAX_BINS)
            start = randint(0, BINS - width)
            out[n, :, start : start + width] = 0
        for _ in range(TIME_MASKS):
            width = randint(0, MAX_FRAMES)
            start = randint(0, FRAMES - width)
            out[n, start : start + width] = 0


def covered(length: int, masks: int, widest: int) -> torch.Tensor:
    """Sequences x length: whether any mask covers the position."""
    widths = torch.randint(widest + 1, (SEQUENCES, masks, 1))
    starts = (torch.rand(SEQUENCES, masks, 1) * (length - widths + 1)).long()
    positions = torch.arange(length)
    return ((positions >= starts) & (positions < starts + widths)).any(dim=1)


def mask_vectorized(batch: torch.Tensor, out: torch.Tensor) -> None:
    # On a CPU, two multiplications are faster than masked_fill.
    torch.mul(batch, (~covered(FRAMES, TIME_MASKS, MAX_FRAMES)).float()[:, :, None], out=out)
    out.mul_((~covered(BINS, FREQ_MASKS, MAX_BINS)).float()[:, None, :])


def median_seconds(mask: Callable[[torch.Tensor, torch.Tensor], None], in_place: bool) -> float:
    batch = torch.randn(SEQUENCES, FRAMES, BINS)
    out = batch if in_place else batch.clone()
    seconds = []
    for _ in range(41):
        start = time.process_time()
        mask(batch, out)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def doppio_seconds(program: Path, frames: int, shortest: int, keys: str) -> list[float]:
    """Of a copy, a forward pass, one in place, and a backward pass."""
    command = [str(program), "time", str(frames), str(SEQUENCES), str(shortest), keys]
    return [float(word) for word in subprocess.check_output(command).split()]


def compare_spec_augment(program: Path) -> None:
    keys = (
        f"type=SpecAugmentComponent dim={BINS} freq-masks={FREQ_MASKS} freq-max-proportion=1 freq-max-bins={MAX_BINS} "
        f"time-masks={TIME_MASKS} time-max-proportion=1 time-max-frames={MAX_FRAMES}"
    )
    copy, apart, in_place, _ = doppio_seconds(program, FRAMES, FRAMES, keys)
    rows = {"Doppio": (in_place, apart)}
    for name, mask in ("PyTorch, loop", mask_in_a_loop), ("PyTorch, vectorized", mask_vectorized):
        rows[name] = median_seconds(mask, True), median_seconds(mask, False)
    print(f"SpecAugment beside PyTorch {torch.__version__}; a plain copy takes {1000 * copy:.2f} ms")
    print(f"{'':20}" + "".join(f"{mode:>14}{'copies':>8}{'x Doppio':>10}" for mode in ("in place, ms", "apart, ms")))
    for name, times in rows.items():
        cells = (f"{1000 * t:14.2f}{t / copy:8.2f}{t / ours:10.1f}" for t, ours in zip(times, rows["Doppio"]))
        print(f"{name:20}" + "".join(cells))


def compare_reverse(program: Path) -> None:
    print(f"\nSequence reversal of {SEQUENCES} sequences, as a share of memcpy's speed")
    print(f"{'frames':>12}{'dim':>6}{'memcpy, ms':>12}{'forward':>9}{'backward':>10}")
    for frames, dim in (150, 512), (1000, 512), (1000, 80):
        for shortest in frames, frames // 2:
            copy, forward, _, backward = doppio_seconds(
                program, frames, shortest, f"type=SequenceReverseComponent dim={dim}"
            )
            lengths = f"{shortest}-{frames}" if shortest < frames else str(frames)
            print(f"{lengths:>12}{dim:6}{1000 * copy:12.2f}{copy / forward:9.0%}{copy / backward:10.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    program = parser.parse_args().build / "bench/run-component"
    if not program.exists():
        parser.error(f"{program} is missing; build the target run-component")
    torch.set_num_threads(1)
    compare_spec_augment(program)
    compare_reverse(program)


if __name__ == "__main__":
    main()
