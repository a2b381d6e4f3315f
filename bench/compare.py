"""Runs Doppio and Kaldi in turn on the same files, and prints medians and ratios. Use a quiet machine."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import workloads
from timing import Contender, race

ROOT = Path(__file__).resolve().parent.parent
DOPPIO = Path(os.environ.get("DOPPIO_BIN", ROOT / "build/bin"))
FIXTURES = Path(os.environ.get("DOPPIO_SHARED", ROOT.parent / "shared")) / "kaldi-fixtures/an4-chain"


class Benchmarks:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.kaldi = Path(os.environ["DOPPIO_KALDI_BIN"])

    def prepare(self, command: str) -> None:
        Contender("preparation", DOPPIO, command, threads=None).run(self.folder)

    def race(self, title: str, command: str, *others: Contender) -> None:
        both = [Contender("Kaldi, 1 thread", self.kaldi, command), Contender("Doppio, 1 thread", DOPPIO, command)]
        race(title, [*both, *others], self.folder, self.options.repeats)

    def has_fixtures(self, name: str) -> bool:
        if not FIXTURES.is_dir():
            print(f"\n{name}: skipped, since {FIXTURES} is missing")
        return FIXTURES.is_dir()

    def make_training_files(self) -> None:
        if (self.folder / "merged.egs").exists():
            return
        size, context = self.options.minibatch_size, workloads.CONTEXT
        config = self.options.config.read_text() if self.options.config else workloads.tdnnf_config(self.options.width)
        (self.folder / "tdnnf.config").write_text(config)
        workloads.write_utterances(
            self.folder / "train.ark", self.folder / "labels.txt", size * self.options.steps, 150
        )
        self.prepare(f"""
            nnet3-init tdnnf.config 0.raw
            nnet3-get-egs --num-pdfs={workloads.CLASSES} --num-frames=150 --frame-subsampling-factor=3 \\
                --left-context={context} --right-context={context} ark:train.ark ark:labels.txt ark:single.egs
            nnet3-merge-egs --minibatch-size={size} ark:single.egs ark:merged.egs""")

    def train(self) -> None:
        self.make_training_files()
        command = "nnet3-train --use-gpu=no 0.raw ark:merged.egs 1.raw"
        title = f"nnet3-train: {self.options.steps} minibatches of {self.options.minibatch_size} x 150 frames"
        self.race(title, command, Contender("Doppio, 2 threads", DOPPIO, command, threads=2))

    def jobs(self) -> None:
        self.make_training_files()
        command = """
            nnet3-subset-egs --n=4 ark:merged.egs ark:few.egs
            for job in 1 2 3 4; do nnet3-train 0.raw ark:few.egs $job.raw & done
            for job in 1 2 3 4; do wait -n; done"""
        contenders = [Contender("1 thread each", DOPPIO, command), Contender("default threads", DOPPIO, command, None)]
        race("Four nnet3-train jobs of 4 minibatches at once", contenders, self.folder, self.options.repeats)

    def compute(self) -> None:
        self.make_training_files()
        workloads.write_utterances(self.folder / "test.ark", self.folder / "unused.txt", 160, 600)
        self.prepare("nnet3-train 0.raw 'ark:nnet3-subset-egs --n=2 ark:merged.egs ark:- |' trained.raw")
        command = "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 {} trained.raw ark:test.ark ark:/dev/null"
        best = Contender(
            "Kaldi, 1 thread, --frames-per-chunk=600", self.kaldi, command.format("--frames-per-chunk=600")
        )
        self.race("nnet3-compute: 160 utterances of 600 frames", command.format(""), best)

    def chain(self) -> None:
        if not self.has_fixtures("chain"):
            return
        self.prepare(f"""
            for copy in $(seq 10); do cat '{FIXTURES}/cegs.ark'; done |
                nnet3-chain-merge-egs --minibatch-size=32 ark:- ark:merged.cegs""")
        self.race(
            "nnet3-chain-train: the AN4 model, minibatches of 32",
            "nnet3-chain-train --use-gpu=no --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 "
            f"'{FIXTURES}/final.mdl' '{FIXTURES}/den.fst' ark:merged.cegs chain.raw",
        )

    def decode(self) -> None:
        if not self.has_fixtures("decode"):
            return
        self.prepare(f"for copy in $(seq 20); do cat '{FIXTURES}/feats10.cmvn.ark'; done > decode.ark")
        self.race(
            "nnet3-latgen-faster: the AN4 model, 200 utterances",
            "nnet3-latgen-faster --frame-subsampling-factor=3 --frames-per-chunk=140 --acoustic-scale=1.0 --beam=15 "
            "--lattice-beam=8 --max-active=7000 --allow-partial=true "
            f"'{FIXTURES}/final.mdl' '{FIXTURES}/HCLG.fst' ark:decode.ark ark:/dev/null",
        )


def processor_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())


def main() -> None:
    names = ["train", "jobs", "compute", "chain", "decode"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the benchmarks to run")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command")
    parser.add_argument("--steps", type=int, default=20, help="minibatches to train on")
    parser.add_argument("--minibatch-size", type=int, default=64)
    parser.add_argument("--width", type=int, default=768, help="of the TDNN-F's layers")
    parser.add_argument("--config", type=Path, help="another network with the same input, output and context")
    parser.add_argument("--keep", type=Path, help="a folder for the files, which is kept")
    options = parser.parse_args()

    print(f"{processor_name()}, {len(os.sched_getaffinity(0))} cores.")
    print("The columns are the median time, the speed relative to the first row, and the peak memory.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        benchmarks = Benchmarks(options, folder)
        for name in options.only:
            getattr(benchmarks, name)()


if __name__ == "__main__":
    main()
