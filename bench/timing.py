"""Whole-process timing of commands that take turns, so that a drifting machine affects all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

# These make some OpenBLAS builds use slower kernels, which would flatter Doppio.
SLOWING_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass
class Contender:
    """A shell command, run with one folder of tools first on the PATH."""

    name: str
    tools: Path
    command: str
    threads: int | None = 1  # None leaves the choice to the tools.
    times_itself: bool = False  # If so, its last line of output is the seconds.
    seconds: list[float] = field(default_factory=list, init=False)
    megabytes: float = 0.0
    processor_seconds: float = 0.0  # Of the last run.

    def run(self, folder: Path) -> None:
        env = {name: value for name, value in os.environ.items() if name not in SLOWING_VARIABLES}
        env["PATH"] = f"{self.tools}:{env['PATH']}"
        if self.threads is not None:
            env["OMP_NUM_THREADS"] = env["OPENBLAS_NUM_THREADS"] = str(self.threads)
        log = folder / "last.log"
        with log.open("w") as output:
            start = time.perf_counter()
            process = subprocess.Popen(["bash", "-ec", self.command], cwd=folder, env=env, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            self.seconds.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"{self.name} failed: {self.command}\n{log.read_text()}")
        if self.times_itself:
            self.seconds[-1] = float(log.read_text().split()[-1])
        self.processor_seconds = usage.ru_utime + usage.ru_stime
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)

    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Peak:
    """The operations that the work needs, and the GFLOP/s of one core."""

    flops: float
    gigaflops: float

    def share(self, contender: Contender) -> float:
        return self.flops / (1e9 * self.gigaflops * (contender.threads or 1) * contender.median())


def race(title: str, contenders: Sequence[Contender], folder: Path, repeats: int, peak: Peak | None) -> None:
    """Prints each one's median time, and its speed relative to the first."""
    for _ in range(repeats):
        for contender in contenders:
            contender.run(folder)
    print(f"\n{title}")
    for contender in contenders:
        speed = contenders[0].median() / contender.median()
        line = f"  {contender.name:<32}{contender.median():8.2f} s{speed:7.2f}x{contender.megabytes:7.0f} MB"
        print(line + (f"{peak.share(contender):7.0%}" if peak else ""), flush=True)
