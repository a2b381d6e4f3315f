#!/usr/bin/env python3
"""A WebSocket server that speaks vosk-server's protocol. It needs `pip install websockets`.

A client may begin with the text {"config": {...}}, with sample_rate, phrase_list, words and max_alternatives. It then
sends 16-bit mono PCM in binary messages, and each gets a partial or a result. {"eof" : 1} gets the final result.

There is no authentication or encryption. To serve other machines, put a proxy that has both in front of it.
"""

import argparse
import asyncio
import contextlib
import json
import logging
import signal
import sys
from dataclasses import dataclass, field

from websockets import CloseCode, ConnectionClosed
from websockets.asyncio.server import ServerConnection, serve

import doppio

# A message is decoded in slices of this many seconds, so that a long one cannot hold up the other clients.
SLICE = 0.5
LOWEST_RATE = 8000
MOST_ALTERNATIVES = 20


class BadMessage(Exception):
    """The client has broken the protocol."""


@dataclass(frozen=True)
class Config:
    sample_rate: int
    phrase_list: list[str] = field(default_factory=list)
    words: bool = True
    max_alternatives: int = 0

    def changed(self, given: object) -> "Config":
        """Other keys are ignored. That includes vosk-server's "model", with which a client could open any folder."""
        if not isinstance(given, dict):
            raise BadMessage("config must be an object")
        rate = given.get("sample_rate", self.sample_rate)
        phrases = given.get("phrase_list", self.phrase_list) or []
        alternatives = given.get("max_alternatives", self.max_alternatives)
        if not (isinstance(rate, int | float) and LOWEST_RATE <= rate <= 192_000):
            raise BadMessage(f"sample_rate must be a number from {LOWEST_RATE} to 192000")
        if not (
            isinstance(phrases, list) and all(isinstance(phrase, str) and phrase.isprintable() for phrase in phrases)
        ):
            raise BadMessage("phrase_list must be an array of printable strings")
        if not (isinstance(alternatives, int) and 0 <= alternatives <= MOST_ALTERNATIVES):
            raise BadMessage(f"max_alternatives must be from 0 to {MOST_ALTERNATIVES}")
        return Config(round(rate), phrases, bool(given.get("words", self.words)), alternatives)

    def open_stream(self, model: doppio.Model) -> doppio.Stream:
        if self.phrase_list:
            model = model.with_grammar(self.phrase_list)
        return model.stream(self.sample_rate, alternatives=self.max_alternatives)


def in_vosk_form(result: doppio.Result, config: Config) -> dict[str, object]:
    def described(path: doppio.Transcript, confidences: bool) -> dict[str, object]:
        words = [
            ({"conf": round(word.confidence, 6)} if confidences else {})
            | {"end": word.end, "start": word.start, "word": word.text}
            for word in path.words
        ]
        return {"result": words, "text": path.text} if config.words and words else {"text": path.text}

    if config.max_alternatives == 0:
        return described(result, confidences=True)
    paths = result.alternatives or [result]
    return {"alternatives": [{"confidence": -path.cost} | described(path, confidences=False) for path in paths]}


def parse(message: str) -> dict[str, object]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(command := json.loads(message), dict):
            return command
    raise BadMessage("a text message must be a JSON object")


class Batcher:
    """Decodes all streams that have audio together, on a thread, which costs far less than each by itself."""

    def __init__(self) -> None:
        self.waiting: dict[doppio.Stream, asyncio.Future[asyncio.Task[None]]] = {}
        self.wanted = asyncio.Event()

    async def decode(self, stream: doppio.Stream, audio: bytes) -> None:
        stream.queue(audio)
        self.waiting[stream] = done = asyncio.get_running_loop().create_future()
        self.wanted.set()
        (await done).result()  # If the whole batch failed, each of its clients gets the error.

    async def run(self) -> None:
        while await self.wanted.wait():
            self.wanted.clear()
            batch, self.waiting = self.waiting, {}
            work = asyncio.create_task(asyncio.to_thread(doppio.advance, batch))
            await asyncio.wait([work])
            for done in batch.values():
                if not done.cancelled():
                    done.set_result(work)


class Server:
    def __init__(self, model: doppio.Model, options: argparse.Namespace) -> None:
        self.model = model
        self.options = options
        self.batcher = Batcher()
        self.streams = 0

    async def handle(self, client: ServerConnection) -> None:
        if self.streams >= self.options.max_streams:
            return await client.close(CloseCode.TRY_AGAIN_LATER, "too many streams")
        self.streams += 1
        code, reason = CloseCode.NORMAL_CLOSURE, ""
        try:
            await self.converse(client)
        except ConnectionClosed:
            pass
        except asyncio.TimeoutError:
            code, reason = CloseCode.POLICY_VIOLATION, f"stalled for {self.options.timeout:g} s"
        except (BadMessage, doppio.Error) as error:
            code, reason = CloseCode.POLICY_VIOLATION, str(error)
        finally:
            self.streams -= 1
        # A frame has room for 123 bytes of reason. Closing waits until all is sent, which a deaf client could prevent.
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(
                client.close(code, reason.encode()[:123].decode(errors="ignore")), self.options.timeout
            )
        client.transport.abort()

    async def converse(self, client: ServerConnection) -> None:
        async def receive() -> bytes | dict[str, object]:
            message = await asyncio.wait_for(client.recv(), self.options.timeout)
            return parse(message) if isinstance(message, str) else message

        async def send(answer: dict[str, object]) -> None:
            text = json.dumps(answer, ensure_ascii=False, indent=2, separators=(",", " : "))
            await asyncio.wait_for(client.send(text), self.options.timeout)

        config = Config(self.options.sample_rate or self.model.sample_rate)
        message = await receive()
        while isinstance(message, dict) and "config" in message:
            config = config.changed(message["config"])
            message = await receive()
        with await asyncio.to_thread(config.open_stream, self.model) as stream:
            while isinstance(message, bytes):
                await send(await self.answer(stream, message, config))
                message = await receive()
            if not message.get("eof"):
                raise BadMessage('expected audio or {"eof" : 1}')
            await send(in_vosk_form(await asyncio.to_thread(stream.flush), config))

    async def answer(self, stream: doppio.Stream, audio: bytes, config: Config) -> dict[str, object]:
        step = 2 * int(SLICE * config.sample_rate)
        for first in range(0, len(audio), step):
            await self.batcher.decode(stream, audio[first : first + step])
        return in_vosk_form(stream.cut(), config) if stream.at_endpoint() else {"partial": stream.partial().text}

    async def run(self) -> None:
        options = self.options
        batching = asyncio.create_task(self.batcher.run())
        async with serve(
            self.handle,
            options.host,
            options.port,
            compression=None,
            max_size=options.max_message,
            max_queue=4,
            ping_interval=None,  # The timeout finds dead clients. A pong could wait too long behind queued audio.
        ) as server:
            host, port = next(iter(server.sockets)).getsockname()[:2]
            print(f"Listening on {host} port {port}", flush=True)
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, server.close)
            await server.wait_closed()
        batching.cancel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
    parser.add_argument("--port", type=int, default=2700, help="0 for any free one (%(default)s)")
    parser.add_argument("--sample-rate", type=int, help="for a client that gives none (the model's)")
    parser.add_argument("--max-streams", type=int, default=64, help="more clients are turned away (%(default)s)")
    parser.add_argument("--max-message", type=int, default=1 << 20, help="in bytes (%(default)s)")
    parser.add_argument("--timeout", type=float, default=30, help="seconds that a client may stall (%(default)s)")
    parser.add_argument("--threads", type=int, default=1, help="to decode on; 0 for all cores (%(default)s)")
    options = parser.parse_args()
    logging.basicConfig()
    model = doppio.Model(options.model, threads=options.threads)
    model.stream(options.sample_rate or model.sample_rate).close()  # A model that cannot stream fails now.
    asyncio.run(Server(model, options).run())


if __name__ == "__main__":
    try:
        main()
    except (doppio.Error, OSError) as error:
        sys.exit(str(error))
