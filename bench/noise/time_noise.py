#!/usr/bin/env python3
"""Times wav-add-noise beside audiomentations and torch-audiomentations, all on one thread.

The noise is 2,000 files at 44.1 kHz and the speech is at 16 kHz, so every excerpt needs resampling. Both are random
samples, since the work does not depend on their values, and all files are in the page cache. The comparison favours
the peers: they are timed after a warm-up, on speech that is already in memory, and write nothing. Doppio is timed as a
whole process that starts with an empty cache, reads WAV and writes WAV.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
import wave
from collections.abc import Callable
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

NOISE_RATE = 44100
SPEECH_RATE = 16000
SPEECH_FILES = 50
MIN_SNR = 3
MAX_SNR = 30


def write_random_wav(path: Path, rate: int, seconds: float) -> None:
    import numpy as np

    samples = np.random.default_rng().integers(-3000, 3000, int(rate * seconds), dtype=np.int16)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())


def make_data(folder: Path, args: argparse.Namespace) -> None:
    (folder / "noise").mkdir()
    for i in range(args.noise_files):
        write_random_wav(folder / f"noise/{i}.wav", NOISE_RATE, args.noise_seconds)
    (folder / "noise.scp").write_text("".join(f"n{i} noise/{i}.wav\n" for i in range(args.noise_files)))
    for i in range(SPEECH_FILES):
        write_random_wav(folder / f"{i}.wav", SPEECH_RATE, args.speech_seconds)


def doppio_rate(folder: Path, tool: Path, arguments: list[str], utterances: int) -> float:
    """Utterances a second."""
    (folder / "wav.scp").write_text("".join(f"u{i} {i % SPEECH_FILES}.wav\n" for i in range(utterances)))
    options = ["--probability=1", f"--min-snr={MIN_SNR}", f"--max-snr={MAX_SNR}", "--print-args=false"]
    start = time.perf_counter()
    subprocess.run([tool, *options, *arguments, "scp:wav.scp", "ark:/dev/null"], cwd=folder, check=True)
    return utterances / (time.perf_counter() - start)


def steady_rate(mix_once: Callable[[], object], seconds: float) -> float:
    for _ in range(20):
        mix_once()
    count = 0
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        mix_once()
        count += 1
    return count / (time.perf_counter() - start)


def peer_rates(folder: Path, seconds: float) -> dict[str, float]:
    warnings.simplefilter("ignore")  # They warn at every resampling.
    import audiomentations
    import soundfile
    import torch
    import torch_audiomentations

    torch.set_num_threads(1)
    speech, _ = soundfile.read(folder / "0.wav", dtype="float32")
    plain = audiomentations.AddBackgroundNoise(folder / "noise", min_snr_db=MIN_SNR, max_snr_db=MAX_SNR, p=1)
    batched = torch_audiomentations.AddBackgroundNoise(
        folder / "noise", MIN_SNR, MAX_SNR, p=1, sample_rate=SPEECH_RATE, output_type="tensor"
    )
    batch = torch.from_numpy(speech).repeat(4, 1, 1)
    return {
        "audiomentations": steady_rate(lambda: plain(speech, SPEECH_RATE), seconds),
        "torch-audiomentations": len(batch) * steady_rate(lambda: batched(batch), seconds),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    default_bin = os.environ.get("DOPPIO_BIN", Path(__file__).resolve().parents[2] / "build/bin")
    parser.add_argument("--bin", type=Path, default=default_bin, help="the folder of Doppio's tools")
    parser.add_argument("--noise-files", type=int, default=2000)
    parser.add_argument("--noise-seconds", type=float, default=8)
    parser.add_argument("--speech-seconds", type=float, default=5)
    parser.add_argument("--utterances", type=int, default=40000, help="for the cached runs; a tenth for the other")
    parser.add_argument("--peer-seconds", type=float, default=4)
    args = parser.parse_args()
    tools = args.bin.resolve()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_data(folder, args)
        subprocess.run([tools / "wav-pack-noise", "scp:noise.scp", "noise.pack"], cwd=folder, check=True)
        os.sync()
        peers = peer_rates(folder, args.peer_seconds)
        tool = tools / "wav-add-noise"
        ours = {
            "Doppio, all cached": doppio_rate(folder, tool, ["scp:noise.scp"], args.utterances),
            "Doppio, from a pack": doppio_rate(folder, tool, ["noise.pack"], args.utterances),
            "Doppio, no cache": doppio_rate(folder, tool, ["--cache-mb=0", "scp:noise.scp"], args.utterances // 10),
        }

    print(f"{'':24}{'utterances/s':>14}" + "".join(f"{'vs ' + peer:>26}" for peer in peers))
    for label, rate in (peers | ours).items():
        print(f"{label:24}{rate:14.0f}" + "".join(f"{rate / peer:25.1f}x" for peer in peers.values()))


if __name__ == "__main__":
    main()
