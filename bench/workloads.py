"""The networks and data that the benchmarks run. Data is made up: the time does not depend on the values."""

import random
import struct
from array import array
from dataclasses import dataclass
from pathlib import Path

FEATURE_DIM = 40
CLASSES = 2048
SUBSAMPLING = 3
CHUNK = 150
LSTM_CONTEXT = 40


class Config:
    """Config lines in which each node reads the one before it, unless told otherwise."""

    def __init__(self) -> None:
        self.lines = [f"input-node name=input dim={FEATURE_DIM}"]
        self.last = "input"

    def add(self, name: str, kind: str, keys: str, source: str = "") -> None:
        self.lines.append(f"component name={name} type={kind}Component {keys}")
        self.lines.append(f"component-node name={name} component={name} input={source or self.last}")
        self.last = name

    def trained(self, name: str, kind: str, dims: tuple[int, int], keys: str = "", source: str = "") -> None:
        self.add(
            name, kind, f"input-dim={dims[0]} output-dim={dims[1]} l2-regularize=0.03 max-change=0.75 {keys}", source
        )

    def columns(self, name: str, first: int, dim: int) -> None:
        self.lines.append(f"dim-range-node name={name} input-node={self.last} dim-offset={first} dim={dim}")

    def relu_norm(self, name: str, dim: int) -> None:
        self.add(f"{name}.relu", "RectifiedLinear", f"dim={dim} self-repair-scale=1e-05")
        self.add(f"{name}.batchnorm", "BatchNorm", f"dim={dim}")

    def output(self, name: str, dim: int, log_softmax: bool = True) -> None:
        keys = f"input-dim={dim} output-dim={CLASSES} l2-regularize=0.015 max-change=1.5 param-stddev=0 bias-stddev=0"
        self.add(f"{name}.affine", "NaturalGradientAffine", keys)
        if log_softmax:
            self.add(f"{name}.log-softmax", "LogSoftmax", f"dim={CLASSES}")
        self.lines.append(f"output-node name={name} input={self.last}")

    def text(self) -> str:
        return "\n".join([*self.lines, ""])


@dataclass(frozen=True)
class Tdnnf:
    """By default 13 layers with context 28+28 and 4.33M parameters, like Kaldi's mini_librispeech model."""

    width: int = 768
    layers: int = 13

    def strides(self) -> list[int]:
        """Of the factorized layers. Those past the 13th add depth but no context."""
        return ([1, 1, 1, 0] + [3] * 8 + [0] * self.layers)[: self.layers - 1]

    def context(self) -> int:
        return 1 + sum(self.strides())

    def forward_flops(self, frames: int, with_first_layer: bool = True) -> int:
        """Of the matrix products that one sequence needs."""
        narrow, small = self.width // 8, self.width // 4
        needed = set(range(0, frames, SUBSAMPLING))
        products = len(needed) * small * (3 * self.width + CLASSES)
        for stride in reversed(self.strides()):
            for offset in (stride, -stride):
                products += len(needed) * self.width * narrow * (2 if stride else 1)
                needed |= {t + offset for t in needed}
        return 2 * (products + (len(needed) * 3 * FEATURE_DIM * self.width if with_first_layer else 0))

    def training_flops(self, frames: int) -> int:
        """Forward, gradient, and backward to all but the input."""
        return 2 * self.forward_flops(frames) + self.forward_flops(frames, with_first_layer=False)


def tdnnf_config(shape: Tdnnf, lf_mmi: bool = False) -> str:
    """For LF-MMI it has a second branch, which ends in the cross-entropy output."""
    width, narrow, small = shape.width, shape.width // 8, shape.width // 4
    floating = "orthonormal-constraint=-1"
    net = Config()
    spliced = "Append(Offset(input, -1), input, Offset(input, 1))"
    net.trained("tdnn1.affine", "NaturalGradientAffine", (3 * FEATURE_DIM, width), source=spliced)
    net.relu_norm("tdnn1", width)
    for layer, stride in enumerate(shape.strides(), start=2):
        name, bypass = f"tdnnf{layer}", net.last
        left, right = (f"-{stride},0", f"0,{stride}") if stride else ("0", "0")
        net.trained(f"{name}.linear", "Tdnn", (width, narrow), f"use-bias=false time-offsets={left} {floating}")
        net.trained(f"{name}.affine", "Tdnn", (narrow, width), f"time-offsets={right}")
        net.relu_norm(name, width)
        net.add(f"{name}.noop", "NoOp", f"dim={width}", f"Sum(Scale(0.66, {bypass}), {net.last})")
    net.trained("prefinal-l", "Linear", (width, small), floating)
    for suffix in ("", "-xent") if lf_mmi else ("",):
        name = f"prefinal{suffix}"
        net.trained(f"{name}.affine", "NaturalGradientAffine", (small, width), source="prefinal-l")
        net.relu_norm(name, width)
        net.trained(f"{name}.linear", "Linear", (width, small), floating)
        net.add(f"{name}.batchnorm2", "BatchNorm", f"dim={small}")
        net.output(f"output{suffix}", small, log_softmax=bool(suffix) or not lf_mmi)
    return net.text()


def lstmp_config(cells: int = 512, recurrent: int = 128, layers: int = 3) -> str:
    """Projected LSTM layers with a delay of 3, as in Kaldi's chain recipes. The defaults give 3.3M parameters."""
    net = Config()
    spliced = "Append(Offset(input, -1), input, Offset(input, 1))"
    net.trained("first", "NaturalGradientAffine", (3 * FEATURE_DIM, 2 * recurrent), source=spliced)
    net.relu_norm("first", 2 * recurrent)
    for layer in range(1, layers + 1):
        name = f"lstm{layer}"
        source = f"Append({net.last}, IfDefined(Offset({name}.r_trunc, -3)))"
        net.trained(f"{name}.gates", "NaturalGradientAffine", (3 * recurrent, 4 * cells), source=source)
        source = f"Append({net.last}, IfDefined(Offset({name}.c_trunc, -3)))"
        net.add(f"{name}.cell", "LstmNonlinearity", f"cell-dim={cells} max-change=0.75", source)
        net.columns(f"{name}.c", 0, cells)
        net.columns(f"{name}.m", cells, cells)
        net.trained(f"{name}.rp", "NaturalGradientAffine", (cells, 2 * recurrent), source=f"{name}.m")
        net.columns(f"{name}.r", 0, recurrent)
        keys = f"dim={cells + recurrent} clipping-threshold=30 zeroing-threshold=15 zeroing-interval=20"
        net.add(f"{name}.trunc", "BackpropTruncation", f"{keys} recurrence-interval=3", f"Append({name}.c, {name}.r)")
        net.columns(f"{name}.c_trunc", 0, cells)
        net.columns(f"{name}.r_trunc", cells, recurrent)
        net.last = f"{name}.rp"
    net.output("output", 2 * recurrent)
    return net.text()


def write_utterances(features: Path, labels: Path, count: int, frames: int) -> None:
    """Gaussian frames from a pool, with a label for every third that can be learned from the frame."""
    rng = random.Random(1)
    pool = [array("f", (rng.gauss(0, 1) for _ in range(FEATURE_DIM))).tobytes() for _ in range(4 * CLASSES)]
    with features.open("wb") as feature_file, labels.open("w") as label_file:
        for utterance in range(count):
            rows = rng.choices(range(len(pool)), k=frames)
            header = struct.pack("<bibi", 4, frames, 4, FEATURE_DIM)
            feature_file.write(b"u%05d \0BFM " % utterance + header + b"".join(pool[row] for row in rows))
            print(f"u{utterance:05d}", *(f"[ {row % CLASSES} 1 ]" for row in rows[::SUBSAMPLING]), file=label_file)
