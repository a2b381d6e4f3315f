"""A made-up language that a tiny network learns in a second: a word is a tone for each of its letters."""

import subprocess
import wave

import numpy as np

RATE = 8000
WORDS = ["bad", "cab", "dec", "ace", "be"]
XCONFIG = """\
input name=input
batchrenorm-component name=norm
relu-batchrenorm-layer name=tdnn1 input=Append(-2,0,2) dim=32
tdnnf-layer name=tdnnf2 dim=32 bottleneck-dim=16 time-stride=3 dropout-proportion=0
output-layer name=output include-log-softmax=false
"""


def speak_with_times(text, rate=RATE, seed=0):
    """The samples, and each word's start and end. A full stop is three seconds of silence."""
    random = np.random.default_rng(seed)
    pieces, times = [], []

    def sound(frequency, seconds):
        t = np.arange(int(seconds * rate)) / rate
        pieces.append(4000 * np.sin(2 * np.pi * frequency * t) + random.uniform(-20, 20, len(t)))
        return sum(map(len, pieces)) / rate

    now = sound(0, 0.2)
    for word in text.split():
        if word != ".":
            ends = [sound(300 * 1.7 ** "abcde".index(letter), random.uniform(0.1, 0.15)) for letter in word]
            times.append((now, ends[-1]))
        now = sound(0, 3 if word == "." else random.uniform(0.1, 0.2))
    return np.concatenate(pieces).astype(np.int16), times


def speak(text, rate=RATE, seed=0):
    return speak_with_times(text, rate, seed)[0]


def write_wav(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


def write_corpus(folder, count, seed, rate=RATE):
    """Recordings with a .txt beside each, in a folder for each speaker."""
    random = np.random.default_rng(seed)
    for i in range(count):
        text = " ".join(random.choice(WORDS, random.integers(1, 4)))
        path = folder / ["anna", "ben", "cleo"][i % 3] / f"{i // 3 + 1:03}.wav"
        write_wav(path, speak(text, rate, 1000 * seed + i), rate).with_suffix(".txt").write_text(text + "\n")


def quick_options(folder):
    """Those of doppio.fit with which 60 such sentences train well."""
    (folder / "tiny.xconfig").write_text(XCONFIG)
    return {"network": folder / "tiny.xconfig", "frames_per_minibatch": 600, "num_epochs": 25, "precision": "fp32"}


def run(command, cwd):
    """The standard output of a shell command that must succeed."""
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=cwd, capture_output=True, text=True, input="")
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout
