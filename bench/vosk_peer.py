"""Transcribes WAV files with Vosk, and prints what nnet3-transcribe --format=json would.

vosk_peer.py <model> <wav.scp>
"""

import json
import sys
import wave
from pathlib import Path

import vosk


def main(folder: str, script: str) -> None:
    vosk.SetLogLevel(-1)
    model = vosk.Model(folder)
    for key, path in (line.split(maxsplit=1) for line in Path(script).read_text().splitlines()):
        results = []
        with wave.open(path) as audio:
            recognizer = vosk.KaldiRecognizer(model, audio.getframerate())
            recognizer.SetWords(True)
            while samples := audio.readframes(audio.getframerate() // 4):
                if recognizer.AcceptWaveform(samples):
                    results.append(recognizer.Result())
        results.append(recognizer.FinalResult())
        words = [word for result in results for word in json.loads(result).get("result", [])]
        print(json.dumps({"id": key, "words": words}))


if __name__ == "__main__":
    main(*sys.argv[1:])
