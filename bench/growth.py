#!/usr/bin/env python3
"""Shows how processor time and memory grow with a recording's length, a list's lines and a network's depth.

Each command runs on one thread, at the full size and at a tenth of it. The files take 4 GB in $TMPDIR.
"""

import argparse
import math
import os
import random
import resource
import shlex
import struct
import tempfile
import wave
from collections.abc import Callable
from pathlib import Path

from timing import Contender

SOURCE = Path(__file__).resolve().parents[1]
RATE = 16000
OUTPUT_LAYER = "output-layer name=output dim=100"


def write_network(folder: Path, layers: int, dim: int) -> None:
    lines = ["input name=input dim=23", f"relu-batchnorm-layer name=first dim={dim}"]
    lines += [f"tdnnf-layer name=l{i} dim={dim} bottleneck-dim={dim // 4} time-stride={i % 2}" for i in range(layers)]
    (folder / "network.xconfig").write_text("\n".join([*lines, OUTPUT_LAYER]))


def write_audio(folder: Path, seconds: int) -> None:
    noise = random.Random(0)
    second = b"".join(struct.pack("<h", round(3000 * math.sin(i * i / 5e4) + noise.gauss(0, 99))) for i in range(RATE))
    with wave.open(str(folder / "a.wav"), "wb") as audio:
        audio.setparams((1, 2, RATE, seconds * RATE, "NONE", ""))
        for _ in range(seconds):
            audio.writeframesraw(second)
    (folder / "wav.scp").write_text("a a.wav\n")


def recording(folder: Path, hours: int) -> dict[str, str]:
    write_audio(folder, 3600 * hours)
    write_network(folder, 2, 64)
    (folder / "segments").write_text("".join(f"u{t:06} a {t} {t + 6}\n" for t in range(0, 3600 * hours, 6)))
    return {
        "compute-fbank-feats": "compute-fbank-feats scp:wav.scp ark:feats.ark",
        "extract-segments": "extract-segments scp:wav.scp segments ark:/dev/null",
        "copy-feats --compress": "copy-feats --compress=true ark:feats.ark ark:/dev/null",
        "nnet3-compute": "nnet3-xconfig network.xconfig - | nnet3-init - 0.raw; "
        "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 0.raw ark:feats.ark ark:/dev/null",
        "nnet3-transcribe": f"nnet3-transcribe {shlex.quote(str(SOURCE / 'tests/released/0.1.0/model'))} a.wav",
    }


def lists(folder: Path, lines: int) -> dict[str, str]:
    for name, value in {"in.txt": "[ 1 2 3 ]", "text": "one two three", "utt2spk": "s{:06}"}.items():
        with (folder / name).open("w") as table:
            table.writelines(f"s{i // 10:06}-{i % 10} {value.format(i // 10)}\n" for i in range(lines))
    return {
        "copy-feats, writing the script": "copy-feats ark:in.txt ark,scp:feats.ark,feats.scp",
        "copy-feats, reading it": "copy-feats scp:feats.scp ark:/dev/null",
        "fix-data-dir": "fix-data-dir .",
        "validate-data-dir": "validate-data-dir --no-wav .",
        "compute-cmvn-stats, by look-up": "compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark:/dev/null",
        "compute-wer": "compute-wer ark:text ark:text",
    }


def network(folder: Path, layers: int) -> dict[str, str]:
    write_audio(folder, 20)
    write_network(folder, layers, 256)
    (folder / "ali.txt").write_text("a" + " 7" * 1998 + "\n")
    context = f"--left-context={layers // 2} --right-context={layers // 2}"
    return {
        "nnet3-xconfig, nnet3-init": "nnet3-xconfig network.xconfig - | nnet3-init - 0.raw",
        "nnet3-info": "nnet3-info 0.raw",
        "nnet3-compute": "compute-fbank-feats scp:wav.scp ark:feats.ark; "
        "nnet3-compute --use-gpu=no 0.raw ark:feats.ark ark:/dev/null",
        "nnet3-train": f"ali-to-post ark:ali.txt ark:post; nnet3-get-egs --num-pdfs=100 --num-frames=999 {context} "
        "ark:feats.ark ark:post ark:- | nnet3-train --use-gpu=no 0.raw ark:- 1.raw",
    }


def measure(tools: Path, prepare: Callable[[Path, int], dict[str, str]], size: int) -> dict[str, tuple[float, float]]:
    """The seconds and megabytes of each command."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in prepare(Path(folder), size).items():
            contender = Contender(name, tools, command)
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            contender.run(Path(folder))
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            results[name] = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, contender.megabytes)
    return results


def main() -> None:
    parts = {"hours": (recording, 10), "lines": (lists, 1_000_000), "layers": (network, 200)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    tools = Path(os.environ.get("DOPPIO_BIN", SOURCE / "build/bin")).resolve()
    for unit in parser.parse_args().only:
        prepare, size = parts[unit]
        small, large = (measure(tools, prepare, each) for each in (size // 10, size))
        print(f"\n{size:,} {unit}, and how many times that is of {size // 10:,}")
        for name, (seconds, megabytes) in large.items():
            time_ratio, memory_ratio = seconds / small[name][0], megabytes / small[name][1]
            print(f"  {name:<32}{seconds:7.2f} s{time_ratio:6.1f}x{megabytes:7.0f} MB{memory_ratio:6.1f}x", flush=True)


if __name__ == "__main__":
    main()
