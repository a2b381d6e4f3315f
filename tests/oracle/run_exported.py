"""Runs what nnet3-export wrote in the programs that it is meant for.

run_exported.py vosk <folder> <wav.scp> [<grammar>]      prints each utterance's id and words
run_exported.py onnx <file> <features> [<i-vectors>]     reads and prints text archives of matrices
"""

import json
import sys
import wave
from typing import Any


def run_vosk(folder: str, script: str, *grammar: str) -> None:
    import vosk

    vosk.SetLogLevel(-1)
    model = vosk.Model(folder)
    with open(script) as lines:
        for key, path in (line.split() for line in lines):
            with wave.open(path) as audio:
                recognizer = vosk.KaldiRecognizer(model, audio.getframerate(), *grammar)
                recognizer.SetWords(True)
                while samples := audio.readframes(4000):
                    recognizer.AcceptWaveform(samples)
            print(key, json.loads(recognizer.FinalResult())["text"])


def read_archive(path: str) -> dict[str, Any]:
    import numpy

    with open(path) as archive:
        entries = [entry.split("[") for entry in archive.read().split("]")[:-1]]
    return {key.strip(): numpy.loadtxt(rows.splitlines(), "float32", ndmin=2) for key, rows in entries}


def run_onnx(path: str, features: str, ivectors: str = "") -> None:
    import numpy
    import onnx
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    for key, frames in read_archive(features).items():
        # The second of a batch of two, so that a mix-up of sequences would show.
        inputs = {"input": numpy.stack([-frames, frames])}
        if ivectors:
            inputs["ivector"] = read_archive(ivectors)[key] * numpy.float32([[-1], [1]])
        print(key, "[")
        numpy.savetxt(sys.stdout, session.run(["output"], inputs)[0][1])
        print("]")


if __name__ == "__main__":
    (run_vosk if sys.argv[1] == "vosk" else run_onnx)(*sys.argv[2:])
