"""Times the Python package and its server, with Vosk's small English model on LibriSpeech. It needs two idle cores."""

import argparse
import asyncio
import contextlib
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from timing import Contender, race
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

import doppio

HERE = Path(__file__).resolve().parent
DOPPIO = Path(os.environ.get("DOPPIO_BIN", HERE.parent / "build/bin"))
SHARED = Path(os.environ.get("DOPPIO_SHARED", HERE.parent.parent / "shared"))
RATE = 16000
MESSAGE_SECONDS = 0.2


def beside_the_tool(model: Path, files: list[Path], repeats: int) -> None:
    arguments = shlex.join(map(str, [model, *files]))
    program = "import doppio, sys; print(*doppio.Model(sys.argv[1]).transcribe_all(sys.argv[2:]), sep='\\n')"
    contenders = [
        Contender("nnet3-transcribe", DOPPIO, f"nnet3-transcribe {arguments}"),
        Contender("Python", DOPPIO, f"{shlex.join([sys.executable, '-c', program])} {arguments}"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        race(f"{len(files)} files on one thread, as whole processes", contenders, Path(folder), repeats, None)


def seconds_on_threads(folder: Path, files: list[Path], threads: int) -> float:
    """Each run has a new model, so that none finds the graph's cache filled by another."""
    model = doppio.Model(folder)
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(model.transcribe, files))
    return time.perf_counter() - start


def two_threads(folder: Path, files: list[Path], repeats: int) -> None:
    """Two processes that share nothing, and each do all the work, show what the machine allows."""
    print(f"\nModel.transcribe on {len(files)} files: throughput against one thread")
    with ProcessPoolExecutor(2) as processes:
        for _ in range(repeats):
            one, two = (seconds_on_threads(folder, files, threads) for threads in (1, 2))
            apart = sum(one / each for each in processes.map(seconds_on_threads, [folder] * 2, [files] * 2, [1] * 2))
            print(f"  one thread {one:.2f} s, two threads {one / two:.2f}x, two processes {apart:.2f}x", flush=True)


async def in_real_time(audio: bytes, start: float) -> AsyncIterator[tuple[bytes, float]]:
    """Each message once it has been spoken, and when that was."""
    size = 2 * int(MESSAGE_SECONDS * RATE)
    for number, first in enumerate(range(0, len(audio), size), 1):
        due = start + number * MESSAGE_SECONDS
        await asyncio.sleep(due - time.monotonic())
        yield audio[first : first + size], due


async def speak(url: str, audio: bytes, start: float, lags: list[float]) -> int:
    """Returns the number of words that came back."""
    words = 0
    async with connect(url, proxy=None) as server:
        async for message, due in in_real_time(audio, start):
            await server.send(message)
            words += len(json.loads(await server.recv()).get("result", []))
            lags.append(time.monotonic() - due)
        await server.send('{"eof" : 1}')
        return words + len(json.loads(await server.recv()).get("result", []))


async def misbehave(url: str, audio: bytes, until: float) -> None:
    """Every second, one client vanishes in mid-speech, one sends rubbish, and one stalls."""
    stalled = []
    while time.monotonic() < until:
        vanishing, rude = await connect(url, proxy=None), await connect(url, proxy=None)
        stalled.append(await connect(url, proxy=None))
        with contextlib.suppress(ConnectionClosed):
            await vanishing.send(audio[:RATE])
            await rude.send("rubbish")
        vanishing.transport.abort()
        await asyncio.sleep(1)


async def load(url: str, speech: bytes, clients: int, seconds: int) -> tuple[list[float], int]:
    size, start = 2 * RATE * seconds, time.monotonic() + 1
    firsts = [2 * ((len(speech) - size) // 2 * i // clients) for i in range(clients)]
    lags: list[float] = []
    nuisance = asyncio.create_task(misbehave(url, speech, start + seconds))
    words = await asyncio.gather(
        *(speak(url, speech[first : first + size], start + i / clients, lags) for i, first in enumerate(firsts))
    )
    await nuisance
    return lags, sum(words)


def server(model: Path, files: list[Path], clients: int, seconds: int) -> None:
    speech = b"".join((doppio.read_audio(file, RATE)[0] * 32767).astype("<i2").tobytes() for file in files)
    core, *others = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others)
    example = HERE.parent / "examples/python/server.py"
    command = ["taskset", "-c", str(core), sys.executable, str(example), str(model), "--port=0", "--timeout=10"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = process.stdout.readline().split()[-1]
            lags, words = asyncio.run(load(f"ws://127.0.0.1:{port}", speech, clients, seconds))
        finally:
            process.terminate()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / seconds
    median, high, most = np.percentile(lags, [50, 99, 100])
    print(f"\n{clients} live clients of the server on one core for {seconds} s, beside some that misbehave")
    print(f"  {words} words; the core is {busy:.0%} busy")
    print(
        f"  an answer lags by {median:.2f} s at the median, {high:.2f} s at the 99th percentile, {most:.2f} s at most"
    )


def main() -> None:
    names = ["tool", "threads", "server"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="the benchmarks to run")
    parser.add_argument("--repeats", type=int, default=3, help="of 'tool' and 'threads'")
    parser.add_argument("--clients", type=int, default=40, help="of the server")
    options = parser.parse_args()
    files = sorted((SHARED / "corpora/librispeech/test").rglob("*.flac"))
    if not files:
        sys.exit(f"{SHARED} lacks LibriSpeech's test speakers")
    model = Path(subprocess.check_output([SHARED / "tools/get-vosk-model"], text=True).strip())
    if "tool" in options.only:
        beside_the_tool(model, files, options.repeats)
    if "threads" in options.only:
        two_threads(model, files[::3], options.repeats)
    if "server" in options.only:
        server(model, files, options.clients, seconds=60)


if __name__ == "__main__":
    main()
