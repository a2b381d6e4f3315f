"""Uses each call of the vosk package that Vosk's own library has on a CPU, and prints what they return.

usage: call_vosk.py <model> <speaker model> <wav> <phrase>

Each answer follows a line that begins with "== " and names it.
"""

import json
import sys
import wave
from collections.abc import Iterator
from typing import Any

import vosk


def show(name: str, answer: object) -> None:
    print(f"== {name}\n{answer}")


def blocks(path: str) -> Iterator[bytes]:
    with wave.open(path) as audio:
        while block := audio.readframes(audio.getframerate() // 4):
            yield block


def listen(name: str, recognizer: Any, path: str) -> None:
    for block in blocks(path):
        if recognizer.AcceptWaveform(block):
            show(f"{name}: result", recognizer.Result())
    show(f"{name}: final", recognizer.FinalResult())
    show(f"{name}: afterwards", recognizer.Result() + recognizer.PartialResult() + recognizer.FinalResult())


def main(folder: str, speakers: str, path: str, phrase: str) -> None:
    vosk.SetLogLevel(-1)
    vosk.GpuInit()
    vosk.GpuThreadInit()
    model = vosk.Model(folder)
    word = phrase.split()[0]
    show("words", [model.vosk_model_find_word(each) for each in (word, word.upper(), "zzzz")])
    with wave.open(path) as audio:
        rate = audio.getframerate()

    recognizer = vosk.KaldiRecognizer(model, rate)
    show("before audio", recognizer.PartialResult() + recognizer.FinalResult())
    listen("plain", recognizer, path)
    recognizer.SetWords(True)
    listen("times go on", recognizer, path)
    recognizer.SetMaxAlternatives(1)
    listen("alternatives", recognizer, path)
    recognizer.SetNLSML(True)
    listen("nlsml", recognizer, path)

    recognizer = vosk.KaldiRecognizer(model, rate)
    for _ in range(24):
        if recognizer.AcceptWaveform(bytes(rate // 2)):
            show("silence", recognizer.Result())
    show("silence: partial", recognizer.PartialResult())
    for block in blocks(path):
        recognizer.AcceptWaveform(block)
    recognizer.AcceptWaveform(bytes(8 * rate))
    show("partial", recognizer.PartialResult())
    recognizer.Reset()
    recognizer.AcceptWaveform(bytes(rate))
    show("after a reset", recognizer.FinalResult())

    recognizer = vosk.KaldiRecognizer(model, rate)
    recognizer.SetPartialWords(True)
    for block in [*blocks(path), *[bytes(rate // 2)] * 16]:
        recognizer.AcceptWaveform(block)
    show("partial words", recognizer.PartialResult())

    recognizer = vosk.KaldiRecognizer(model, rate, json.dumps([phrase]))
    listen("grammar", recognizer, path)
    recognizer.SetGrammar("[]")
    listen("no grammar", recognizer, path)

    listen("speaker", vosk.KaldiRecognizer(model, rate, vosk.SpkModel(speakers)), path)
    recognizer = vosk.KaldiRecognizer(model, rate)
    recognizer.SetSpkModel(vosk.SpkModel(speakers))
    recognizer.SetMaxAlternatives(1)
    listen("speaker with alternatives", recognizer, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
