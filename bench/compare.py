"""Runs Doppio, Kaldi and PyTorch in turn on the same work, and prints medians and ratios. Use a quiet machine."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import workloads
from timing import Contender, Peak, race
from workloads import CHUNK, Tdnnf

HERE = Path(__file__).resolve().parent
DOPPIO = Path(os.environ.get("DOPPIO_BIN", HERE.parent / "build/bin"))
FIXTURES = Path(os.environ.get("DOPPIO_SHARED", HERE.parent.parent / "shared")) / "kaldi-fixtures/an4-chain"
UTTERANCES, UTTERANCE_FRAMES = 160, 600
TRAIN = "nnet3-train --use-gpu=no {flags} 0.raw ark:merged.egs 1.raw"
COMPUTE = "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 {flags} 1.raw ark:test.ark ark:/dev/null"

# glibc otherwise hands PyTorch's large tensors back to the kernel after every operation.
PATIENT_MALLOC = "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=17179869184"


def processor(field: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(": ")[2] for line in lines if line.startswith(field)), platform.machine())


def peak_gigaflops(*arguments: str) -> float:
    return float(subprocess.check_output([DOPPIO.parent / "bench/peak-flops", *arguments]))


def doppio(command: str, flags: str = "", threads: int | None = 1) -> Contender:
    name = f"Doppio {flags}".strip() + {1: "", None: ", default threads"}.get(threads, f", {threads} threads")
    return Contender(name, DOPPIO, command.format(flags=flags), threads)


def on_two_ranks(command: str) -> list[Contender]:
    if shutil.which("mpirun") is None:
        return []
    launched = f"mpirun --allow-run-as-root -n 2 {command}"
    return [
        Contender(f"Doppio, 2 ranks, {mode}", DOPPIO, launched.format(flags=f"--distributed={mode}"))
        for mode in ("allreduce", "average")
    ]


def kaldi(command: str, flags: str = "") -> Contender:
    return Contender(f"Kaldi {flags}", Path(os.environ["DOPPIO_KALDI_BIN"]), command.format(flags=flags))


class Benchmarks:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.shape = Tdnnf(options.width)
        self.has_bf16 = "avx512_bf16" in processor("flags").split()

    def prepare(self, command: str) -> None:
        doppio(command, threads=None).run(self.folder)

    def race(self, title: str, contenders: Sequence[Contender], peak: Peak | None = None) -> None:
        """With --against, the first of Doppio's contenders also runs in the other build."""
        if self.options.against:
            ours = next(each for each in contenders if each.tools == DOPPIO)
            other = replace(ours, name="Doppio, the other build", tools=self.options.against.resolve())
            contenders = [*contenders, other]
        race(title, contenders, self.folder, self.options.repeats, peak)

    def has_fixtures(self, name: str) -> bool:
        if not FIXTURES.is_dir():
            print(f"\n{name}: skipped, since {FIXTURES} is missing")
        return FIXTURES.is_dir()

    def other_precision_and_pytorch(self, command: str, arguments: str) -> list[Contender]:
        others = [doppio(command, "--precision=bf16")] if self.has_bf16 else []
        if self.options.no_pytorch:
            return others
        for precision in ["fp32", "bf16"] if self.has_bf16 else ["fp32"]:
            peer = f"{PATIENT_MALLOC} '{sys.executable}' -B '{HERE}/torch_peer.py' {arguments}"
            peer += f" --width={self.shape.width} --precision={precision}"
            others.append(Contender(f"PyTorch, {precision}", DOPPIO, peer, times_itself=True))
        return others

    def make_examples(self, config: str, size: int, steps: int, left: int, right: int) -> None:
        (self.folder / "network.config").write_text(config)
        workloads.write_utterances(self.folder / "train.ark", self.folder / "labels.txt", size * steps, CHUNK)
        self.prepare(f"""
            nnet3-init network.config 0.raw
            nnet3-get-egs --num-pdfs={workloads.CLASSES} --num-frames={CHUNK} --frame-subsampling-factor=3 \\
                --left-context={left} --right-context={right} ark:train.ark ark:labels.txt ark:single.egs
            nnet3-merge-egs --minibatch-size={size} ark:single.egs ark:merged.egs""")

    def make_tdnnf_examples(self, shape: Tdnnf, size: int, steps: int) -> float:
        """Returns the operations that training on them needs, without natural gradient."""
        self.make_examples(workloads.tdnnf_config(shape), size, steps, shape.context(), shape.context())
        return shape.training_flops(CHUNK) * size * steps

    def make_utterances(self, count: int, frames: int) -> None:
        workloads.write_utterances(self.folder / "test.ark", self.folder / "unused.txt", count, frames)

    def train(self) -> None:
        size, steps = self.options.minibatch_size, self.options.steps
        flops = self.make_tdnnf_examples(self.shape, size, steps)
        others = self.other_precision_and_pytorch(TRAIN, f"train --steps={steps} --sequences={size}")
        contenders = [kaldi(TRAIN), doppio(TRAIN), *others]
        self.race(f"nnet3-train: {steps} minibatches of {size}", contenders, Peak(flops, peak_gigaflops()))

    def small(self) -> None:
        peak = Peak(self.make_tdnnf_examples(self.shape, 8, self.options.steps), peak_gigaflops())
        self.race(f"nnet3-train: {self.options.steps} minibatches of 8", [kaldi(TRAIN), doppio(TRAIN)], peak)

    def cores(self) -> None:
        self.make_tdnnf_examples(self.shape, self.options.minibatch_size, self.options.steps)
        self.race("nnet3-train on two cores", [doppio(TRAIN), doppio(TRAIN, threads=2), *on_two_ranks(TRAIN)])

    def plan(self) -> None:
        self.make_tdnnf_examples(self.shape, 1, 1)
        median = subprocess.check_output([DOPPIO.parent / "bench/time-planner", "0.raw"], cwd=self.folder, text=True)
        print(f"\nPlanning a training step of a new shape: {median}", end="")

    def jobs(self) -> None:
        self.make_tdnnf_examples(self.shape, self.options.minibatch_size, self.options.short_steps)
        command = """
            for job in 1 2 3 4; do nnet3-train 0.raw ark:merged.egs $job.raw & jobs+=($!); done
            for job in "${{jobs[@]}}"; do wait "$job"; done"""
        self.race("Four nnet3-train jobs at once", [doppio(command), doppio(command, threads=None)])

    def lstm(self) -> None:
        size, steps = self.options.minibatch_size, self.options.short_steps
        self.make_examples(workloads.lstmp_config(), size, steps, workloads.LSTM_CONTEXT, 1)
        self.race(f"nnet3-train: an LSTMP, {steps} minibatches of {size}", [kaldi(TRAIN), doppio(TRAIN)])

    def compute(self) -> None:
        self.make_tdnnf_examples(self.shape, 8, 2)
        self.prepare(TRAIN.format(flags=""))
        self.make_utterances(UTTERANCES, UTTERANCE_FRAMES)
        others = self.other_precision_and_pytorch(COMPUTE, f"compute --steps={UTTERANCES} --frames={UTTERANCE_FRAMES}")
        self.race(
            f"nnet3-compute: {UTTERANCES} utterances of {UTTERANCE_FRAMES} frames",
            [kaldi(COMPUTE), kaldi(COMPUTE, f"--frames-per-chunk={UTTERANCE_FRAMES}"), doppio(COMPUTE), *others],
            Peak(self.shape.forward_flops(UTTERANCE_FRAMES) * UTTERANCES, peak_gigaflops()),
        )

    def chain(self) -> None:
        if not self.has_fixtures("chain"):
            return
        self.prepare(f"""
            for copy in $(seq 10); do cat '{FIXTURES}/cegs.ark'; done |
                nnet3-chain-merge-egs --minibatch-size=32 ark:- ark:merged.cegs""")
        command = (
            "nnet3-chain-train --use-gpu=no --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 "
            f"'{FIXTURES}/final.mdl' '{FIXTURES}/den.fst' ark:merged.cegs chain.raw"
        )
        self.race("nnet3-chain-train: the AN4 model, minibatches of 32", [kaldi(command), doppio(command)])

    def decode(self) -> None:
        if not self.has_fixtures("decode"):
            return
        self.prepare(f"for copy in $(seq 20); do cat '{FIXTURES}/feats10.cmvn.ark'; done > decode.ark")
        command = (
            "nnet3-latgen-faster --frame-subsampling-factor=3 --frames-per-chunk=140 --acoustic-scale=1.0 --beam=15 "
            "--lattice-beam=8 --max-active=7000 --allow-partial=true "
            f"'{FIXTURES}/final.mdl' '{FIXTURES}/HCLG.fst' ark:decode.ark ark:/dev/null"
        )
        self.race("nnet3-latgen-faster: the AN4 model, 200 utterances", [kaldi(command), doppio(command)])

    def shapes(self) -> None:
        steps = self.options.short_steps
        for width, size in [(768, 8), (768, 128), (384, 64), (1536, 64)]:
            peak = Peak(self.make_tdnnf_examples(Tdnnf(width), size, steps), peak_gigaflops())
            self.race(f"nnet3-train: width {width}, {steps} minibatches of {size}", [kaldi(TRAIN), doppio(TRAIN)], peak)

    def avx2(self) -> None:
        if "avx2" not in processor("flags").split():
            print("\navx2: skipped, since the processor lacks it")
            return
        size, steps = self.options.minibatch_size, self.options.short_steps
        peak = Peak(self.make_tdnnf_examples(self.shape, size, steps), peak_gigaflops("avx2"))
        command = f"OPENBLAS_CORETYPE=Haswell {TRAIN}"
        contenders = [kaldi(command), doppio(command, "--avx512=false")]
        self.race(f"nnet3-train: AVX2 only, {steps} minibatches of {size}", contenders, peak)

    def growth(self) -> None:
        """Natural gradient works harder in its first steps, so the number of examples is varied past those."""
        small = Tdnnf(384)
        self.make_tdnnf_examples(small, 4, 200)
        self.prepare("nnet3-subset-egs --n=20 ark:merged.egs ark:few.egs")
        few = replace(doppio(TRAIN.replace("merged", "few")), name="20 minibatches")
        self.race("Ten times the examples", [few, replace(doppio(TRAIN), name="200 minibatches")])

        for name, frames in (("short", 6000), ("long", 60000)):
            self.make_utterances(2, frames)
            (self.folder / "test.ark").rename(self.folder / f"{name}.ark")
        runs = [replace(doppio(COMPUTE.replace("test", name)), name=name) for name in ("short", "long")]
        self.race("Ten times the utterance length: 1 and 10 minutes", runs)

        self.make_tdnnf_examples(small, 16, 3)
        for layers in (13, 130):
            (self.folder / "network.config").write_text(workloads.tdnnf_config(replace(small, layers=layers)))
            self.prepare(f"nnet3-init network.config {layers}.raw")
        runs = [replace(doppio(TRAIN.replace("0.raw", f"{n}.raw")), name=f"{n} layers") for n in (13, 130)]
        self.race("Ten times the layers", runs)


def main() -> None:
    names = [
        "train",
        "small",
        "cores",
        "plan",
        "jobs",
        "lstm",
        "compute",
        "chain",
        "decode",
        "shapes",
        "avx2",
        "growth",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the benchmarks to run")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command")
    parser.add_argument("--steps", type=int, default=20, help="minibatches in 'train', 'small' and 'cores'")
    parser.add_argument("--short-steps", type=int, default=3, help="minibatches in 'jobs', 'lstm', 'shapes' and 'avx2'")
    parser.add_argument("--minibatch-size", type=int, default=64)
    parser.add_argument("--width", type=int, default=768, help="of the TDNN-F's layers")
    parser.add_argument("--against", type=Path, help="the folder of another build's tools, to time as well")
    parser.add_argument("--no-pytorch", action="store_true", help="leave PyTorch out")
    parser.add_argument("--keep", type=Path, help="a folder for the files, which is kept")
    options = parser.parse_args()

    print(
        f"{processor('model name')}, {len(os.sched_getaffinity(0))} cores, {peak_gigaflops():.0f} GFLOP/s each in fp32."
    )
    print(
        "One thread unless stated. Columns: median time, speed relative to the first row, peak memory, share of peak."
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        benchmarks = Benchmarks(options, folder)
        if not benchmarks.has_bf16:
            print("bf16 is left out, since the processor lacks it.")
        for name in options.only:
            getattr(benchmarks, name)()


if __name__ == "__main__":
    main()
