"""Runs Vosk's small English model on LibriSpeech in Doppio, Vosk and Kaldi, with one thread. Use a quiet machine."""

import argparse
import difflib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import wave
from pathlib import Path
from typing import Any

import numpy as np
from timing import Contender, race

HERE = Path(__file__).resolve().parent
DOPPIO = Path(os.environ.get("DOPPIO_BIN", HERE.parent / "build/bin"))
SHARED = Path(os.environ.get("DOPPIO_SHARED", HERE.parent.parent / "shared"))
CORPUS = SHARED / "corpora/librispeech/test"
VOSK = f"{shlex.quote(sys.executable)} -B {shlex.quote(str(HERE / 'vosk_peer.py'))} model"
EXTRACTOR = (
    "--lda-matrix=model/ivector/final.mat --global-cmvn-stats=model/ivector/global_cmvn.stats "
    "--cmvn-config=model/ivector/online_cmvn.conf --splice-config=model/ivector/splice.conf "
    "--diag-ubm=model/ivector/final.dubm --ivector-extractor=model/ivector/final.ie"
)
Words = list[dict[str, Any]]


def shared_words(ours: Words, theirs: Words) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    a, b = ([word["word"] for word in words] for words in (ours, theirs))
    blocks = difflib.SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    return [(ours[block.a + i], theirs[block.b + i]) for block in blocks for i in range(block.size)]


class Benchmarks:
    def __init__(self, folder: Path, hours: float) -> None:
        self.folder = folder
        self.hours = hours
        self.kaldi = Path(os.environ["DOPPIO_KALDI_BIN"])

    def prepare(self, model: Path) -> None:
        (self.folder / "model").symlink_to(model.resolve())
        source = self.folder / "source"
        source.mkdir()
        (source / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in sorted(CORPUS.rglob("*.flac"))))
        (source / "text").write_text("".join(path.read_text().lower() for path in sorted(CORPUS.rglob("*.txt"))))
        subprocess.run([sys.executable, SHARED / "tools/make-conditions", source, self.folder], check=True)

    def run(self, command: str, tools: Path = DOPPIO) -> Contender:
        contender = Contender("", tools, command)
        contender.run(self.folder)
        return contender

    def output(self, command: str) -> str:
        self.run(f"{command} >output.txt")
        return (self.folder / "output.txt").read_text()

    def results(self, name: str) -> dict[str, Words]:
        objects = map(json.loads, (self.folder / name).read_text().splitlines())
        return {each["id"]: each["words"] for each in objects}

    def error_rate(self, name: str) -> str:
        lines = (" ".join([key, *(word["word"] for word in words)]) for key, words in self.results(name).items())
        (self.folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
        self.run(f"compute-wer --text ark:clean/text ark:{name}.txt >{name}.wer")
        return (self.folder / f"{name}.wer").read_text().split()[1]

    def beside_vosk(self, condition: str) -> None:
        print(f"\nLibriSpeech, {condition}: processor time, peak memory, word error rate")
        commands = {
            "Vosk": f"{VOSK} {condition}/wav.scp",
            "Doppio": f"nnet3-transcribe --format=json model {condition}",
        }
        runs = {name: self.run(f"{command} >{condition}.{name}") for name, command in commands.items()}
        for name, run in runs.items():
            share = run.processor_seconds / runs["Vosk"].processor_seconds
            rate = self.error_rate(f"{condition}.{name}")
            print(f"  {name:<8}{run.processor_seconds:8.1f} s{share:7.3f}x{run.megabytes:6.0f} MB{rate:>7}%")
        ours, theirs = self.results(f"{condition}.Doppio"), self.results(f"{condition}.Vosk")
        pairs = [pair for key in ours for pair in shared_words(ours[key], theirs[key])]
        near = np.mean([max(abs(a[end] - b[end]) for end in ("start", "end")) < 0.0601 for a, b in pairs])
        print(f"  of the {len(pairs)} words that both find, {near:.1%} begin and end within 60 ms", flush=True)

    def clean(self) -> None:
        self.beside_vosk("clean")

    def noisy(self) -> None:
        self.beside_vosk("noisy")

    def room(self) -> None:
        self.beside_vosk("room")

    def int8(self) -> None:
        """The network's time does not depend on the i-vectors, so they are zeros."""
        self.run("compute-mfcc-feats --config=model/conf/mfcc.conf scp:clean/wav.scp ark:feats.ark")
        keys = [line.split()[0] for line in (self.folder / "clean/wav.scp").read_text().splitlines()]
        dim = self.output("nnet3-info model/am/final.mdl | sed -n 's/^input-node name=ivector dim=//p'")
        (self.folder / "zeros.ark").write_text("".join(f"{key} [ {'0 ' * int(dim)}]\n" for key in keys))
        command = (
            "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 --ivectors=ark:zeros.ark --precision={} "
            "model/am/final.mdl ark:feats.ark ark:/dev/null"
        )
        precisions = ("fp32", "int8")
        contenders = [Contender(precision, DOPPIO, command.format(precision)) for precision in precisions]
        race("nnet3-compute on the clean set", contenders, self.folder, 7, None)
        print("\nnnet3-transcribe: processor time, peak memory, word error rate")
        for condition in ("clean", "noisy"):
            for precision in precisions:
                name = f"{condition}.{precision}"
                run = self.run(f"nnet3-transcribe --precision={precision} --format=json model {condition} >{name}")
                figures = f"{run.processor_seconds:8.1f} s{run.megabytes:6.0f} MB{self.error_rate(name):>7}%"
                print(f"  {condition}, {precision}{figures}", flush=True)

    def start(self) -> None:
        self.run("sox clean/$(ls clean | head -n 1) short.wav trim 0 3; echo short short.wav >short.scp")
        vosk = Contender("Vosk", DOPPIO, f"{VOSK} short.scp")
        doppio = Contender("Doppio", DOPPIO, "nnet3-transcribe model short.wav")
        race("From the start of the process to the result of a 3-second file", [vosk, doppio], self.folder, 5, None)

    def online(self) -> None:
        """Kaldi's decoder takes only a static graph, so both get one that its tools compose."""
        self.run(
            f"""export LD_LIBRARY_PATH={shlex.quote(str(self.kaldi))}/../lib/fst:{shlex.quote(str(self.kaldi))}/../lib
            [ -s HCLG.fst ] || fstsymbols --clear_isymbols --clear_osymbols model/graph/Gr.fst |
                fstcompose model/graph/HCLr.fst - |
                fstrmsymbols model/graph/disambig_tid.int | fstconvert --fst_type=const >HCLG.fst
            cat model/conf/mfcc.conf - <<<--dither=0 >mfcc.conf
            printf '%s\\n' {EXTRACTOR} --max-count=100 >ivector.conf
            awk '{{ split($1, id, "-"); all[id[1]] = all[id[1]] " " $1 }} END {{ for (s in all) print s all[s] }}' \\
                clean/wav.scp | sort >spk2utt""",
            self.kaldi,
        )
        command = (
            "online2-wav-nnet3-latgen-faster --config=model/conf/model.conf --mfcc-config=mfcc.conf "
            "--ivector-extraction-config=ivector.conf --ivector-silence-weighting.silence-phones=1:2:3:4:5 "
            "--ivector-silence-weighting.silence-weight=0.001 model/am/final.mdl HCLG.fst ark:spk2utt "
            "scp:clean/wav.scp ark:{0}.lat; lattice-best-path ark:{0}.lat ark,t:{0}.words"
        )
        tools = {"Kaldi": self.kaldi, "Doppio": DOPPIO}
        contenders = [Contender(name, folder, command.format(name)) for name, folder in tools.items()]
        race("online2-wav-nnet3-latgen-faster on a static graph, without dither", contenders, self.folder, 1, None)
        theirs, ours = ((self.folder / f"{name}.words").read_text().splitlines() for name in tools)
        same = sum(a.split() == b.split() for a, b in zip(ours, theirs, strict=True))
        print(f"  the same words in {same} of {len(theirs)} utterances", flush=True)

    def streams(self) -> None:
        print("\nLive streams on one core", flush=True)
        program = DOPPIO.parent / "bench/time-streams"
        subprocess.run(
            [program, "model", "40", "60", *sorted(self.folder.glob("clean/*.wav"))], cwd=self.folder, check=True
        )

    def long(self) -> None:
        """The same ten minutes over and over, so that the last must have the times of the second."""
        self.run("sox clean/*.wav -r 44100 -c 2 ten.wav trim 0 600")
        with wave.open(str(self.folder / "ten.wav")) as audio:
            (self.folder / "ten.raw").write_bytes(audio.readframes(audio.getnframes()))
        print("\nOne recording of 44.1 kHz stereo WAV, through a pipe")
        most = round(6 * self.hours)
        for copies in (1, most):
            run = self.run(
                f"for copy in $(seq {copies}); do cat ten.raw; done | sox -t s16 -r 44100 -c 2 - -t wav - | "
                f"nnet3-transcribe --format=json model - >long{copies}.json"
            )
            print(f"  {10 * copies:5} minutes{run.median():8.1f} s{run.megabytes:6.0f} MB", flush=True)
        words = self.results(f"long{most}.json")["-"]
        second, last = ([word for word in words if word["start"] // 600 == copy] for copy in (1, most - 1))
        drifts = [b["start"] - a["start"] - 600 * (most - 2) for a, b in shared_words(second, last)]
        print(f"  {len(drifts)} words of the last ten minutes lie {1000 * np.median(drifts):.0f} ms from their places")


def main() -> None:
    names = ["clean", "noisy", "room", "int8", "start", "online", "streams", "long"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the benchmarks to run")
    parser.add_argument("--model", type=Path, help="the model's folder; by default, that of the reference data")
    parser.add_argument("--hours", type=float, default=10, help="of the recording in 'long'")
    parser.add_argument("--keep", type=Path, help="a folder for the files, which is kept")
    options = parser.parse_args()
    if not CORPUS.is_dir():
        print(f"\nPublished models: skipped, since {CORPUS} is missing")
        return
    model = options.model or Path(subprocess.check_output([SHARED / "tools/get-vosk-model"], text=True).strip())
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        benchmarks = Benchmarks(folder, options.hours)
        if not (folder / "model").exists():
            benchmarks.prepare(model)
        for name in options.only:
            getattr(benchmarks, name)()


if __name__ == "__main__":
    main()
