#!/usr/bin/env python3
"""Prints what is said into a microphone, until Ctrl-C. It needs `pip install sounddevice`, and PortAudio."""

import argparse
import contextlib
import queue
import shutil
import sys

import sounddevice

import doppio


def show(text: str, final: bool) -> None:
    """Sentences go to standard output. A terminal also shows the words so far, on a line that is written over."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print("\r\033[K" + ("" if final else text[-width:]), end="", file=sys.stderr, flush=True)
    if final and text:
        print(text, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("--device", help="a part of its name or its number, from 'python -m sounddevice'")
    arguments = parser.parse_args()
    device = int(arguments.device) if (arguments.device or "").isdigit() else arguments.device

    model = doppio.Model(arguments.model)
    rate = sounddevice.query_devices(device, "input")["default_samplerate"]
    # The card's thread only copies the audio, so that none is lost while a block is being decoded.
    blocks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    microphone = sounddevice.RawInputStream(
        samplerate=rate,
        blocksize=int(rate / 10),
        device=device,
        channels=1,
        dtype="int16",
        callback=lambda block, *_: blocks.put(bytes(block)),
    )
    with model.stream(sample_rate=rate) as stream:
        with microphone, contextlib.suppress(KeyboardInterrupt):
            while True:
                for sentence in stream.accept(blocks.get()):
                    show(sentence.text, final=True)
                show(stream.partial().text, final=False)
        while not blocks.empty():
            stream.queue(blocks.get())
        show(stream.flush().text, final=True)


if __name__ == "__main__":
    try:
        main()
    except (doppio.Error, sounddevice.PortAudioError, ValueError) as error:
        sys.exit(str(error))
