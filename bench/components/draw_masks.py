#!/usr/bin/env python3
"""Draws docs/spec-augment.png: filterbank features of made-up vowels, and what SpecAugmentComponent makes of them.

First build the tools and the program that runs a component: cmake --build build --target tools run-component
"""

import argparse
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[2]
RATE = 16000
BINS = 80
FORMANTS = [(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (300, 870, 2240), (660, 1720, 2410)]
PANELS = {"the defaults": ("", 1), "policy=SM, which also warps time": ("policy=SM", 2)}  # Keys and seed.


def write_vowels(path: Path, seconds: float) -> None:
    t = np.arange(int(RATE * seconds)) / RATE
    pitch = 170 + 35 * np.sin(2.3 * t)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    targets = np.array(FORMANTS * 2)
    formants = [np.interp(t, np.linspace(0, seconds, len(targets)), track) for track in targets.T]
    voice = sum(np.sin(k * phase) * sum(1 / (1 + ((k * pitch - f) / 90) ** 2) for f in formants) for k in range(1, 36))
    samples = 3000 * voice * np.clip(np.sin(13 * t) + 0.6, 0, 1) + np.random.default_rng(0).normal(0, 12, len(t))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())


def parse_matrix(text: str) -> np.ndarray:
    return np.array(text[text.index("[") + 1 : text.index("]")].split(), dtype=float).reshape(-1, BINS)


def picture_of(features: np.ndarray) -> Image.Image:
    """Time runs to the right and frequency upward. Masked cells are orange."""
    cells = features.T[::-1]
    pixels = np.repeat(np.interp(cells, (-1.5, 2.5), (255, 0))[:, :, None], 3, axis=2)
    pixels[cells == 0] = (240, 150, 60)
    return Image.fromarray(pixels.astype(np.uint8).repeat(2, axis=1)).quantize(32).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    build = parser.parse_args().build
    with tempfile.TemporaryDirectory() as folder:
        audio = Path(folder) / "vowels.wav"
        write_vowels(audio, 3.6)
        fbank = [build / "bin/compute-fbank-feats", f"--num-mel-bins={BINS}", "--dither=0", "scp:-", "ark,t:-"]
        features = parse_matrix(subprocess.check_output(fbank, input=f"vowels {audio}\n", text=True))
    features = (features - features.mean(axis=0)) / features.std()
    text = "[\n" + "\n".join(" ".join(map(str, row)) for row in features) + " ]\n"

    panels = {"the input": features}
    for title, (keys, seed) in PANELS.items():
        component = f"type=SpecAugmentComponent dim={BINS} {keys}"
        command = [build / "bench/run-component", "apply", "-", "-", str(seed), component]
        panels[title] = parse_matrix(subprocess.check_output(command, input=text, text=True))

    height = BINS + 24
    image = Image.new("RGB", (2 * len(features), height * len(panels)), "white")
    for i, (title, panel) in enumerate(panels.items()):
        ImageDraw.Draw(image).text((2, i * height + 6), title, "black", ImageFont.load_default(13))
        image.paste(picture_of(panel), (0, i * height + 24))
    image.quantize(64).save(ROOT / "docs/spec-augment.png", optimize=True)


if __name__ == "__main__":
    main()
