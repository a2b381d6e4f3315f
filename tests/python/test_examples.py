import contextlib
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tones import RATE, speak
from websockets import ConnectionClosed
from websockets.sync.client import connect

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"
EOF = '{"eof" : 1}'
SAID = "bad cab . ace be"


@contextlib.contextmanager
def serving(shared, *options):
    """Yields the address. The server must then stop cleanly, and must have printed no traceback."""
    command = [sys.executable, EXAMPLES / "server.py", shared / "model", "--port=0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            _, _, host, _, port = server.stdout.readline().split()
            assert host == "127.0.0.1"
            yield host, int(port)
        finally:
            server.terminate()
            errors = server.communicate(timeout=60)[1]
        assert server.returncode == 0
        assert "Traceback" not in errors


@pytest.fixture(scope="module")
def address(shared):
    with serving(shared) as found:
        yield found


def client(address, **options):
    return connect("ws://{}:{}".format(*address), proxy=None, **options)


def converse(address, samples, config=None, size=4001):
    with client(address) as connection:
        if config is not None:
            connection.send(json.dumps({"config": config}))
        audio, answers = samples.tobytes(), []
        for message in [audio[first : first + size] for first in range(0, len(audio), size)] + [EOF]:
            connection.send(message)
            answers.append(json.loads(connection.recv(60)))
        assert closing(connection) == (1000, "")
    return answers


def closing(connection):
    with pytest.raises(ConnectionClosed) as caught:
        connection.recv(60)
    return caught.value.rcvd.code, caught.value.rcvd.reason


def sentences(answers):
    return [answer["text"] for answer in answers if answer.get("text")]


def once_there_is_room(address):
    for _ in range(600):
        with contextlib.suppress(ConnectionClosed):
            return sentences(converse(address, speak("ace")))
        time.sleep(0.1)


def test_each_message_gets_a_partial_or_a_result(address, model):
    answers = converse(address, speak(SAID))
    assert sentences(answers) == ["bad cab", "ace be"]
    assert {"partial": "bad"} in answers
    assert {tuple(answer) for answer in answers} <= {("partial",), ("result", "text"), ("text",)}
    assert [word for answer in answers for word in answer.get("result", [])] == [
        {"conf": pytest.approx(word.confidence, abs=1e-6), "end": word.end, "start": word.start, "word": word.text}
        for word in model.transcribe(speak(SAID), RATE).words
    ]


def test_the_config_is_followed(address):
    config = {"sample_rate": 44100.0, "words": 0, "model": "/nowhere"}
    assert converse(address, speak("cab", 44100), config)[-1] == {"text": "cab"}
    assert converse(address, speak("cab be"), {"phrase_list": ["be", "bad"]})[-1]["text"] in ("bad be", "be", "be be")
    (best, *others) = converse(address, speak("cab"), {"max_alternatives": 3})[-1]["alternatives"]
    assert (best["text"], list(best), list(best["result"][0])) == (
        "cab",
        ["confidence", "result", "text"],
        ["end", "start", "word"],
    )
    assert all(other["confidence"] <= best["confidence"] for other in others)


def test_one_long_message_or_none_will_do(address):
    assert " ".join(sentences(converse(address, speak(SAID), size=1 << 20))) == "bad cab ace be"
    assert converse(address, speak("ace")[:0]) == [{"text": ""}]


def test_many_clients_each_get_their_own_words(address):
    texts = ["bad", "cab ace", "be dec", "ace"] * 10
    with ThreadPoolExecutor(len(texts)) as pool:
        answers = pool.map(lambda text: sentences(converse(address, speak(text))), texts)
        assert list(answers) == [[text] for text in texts]


@pytest.mark.parametrize(
    ("message", "code", "reason"),
    [
        ("rubbish", 1008, "JSON object"),
        ("[" * 100_000, 1008, "JSON object"),
        ('{"hello": 1}', 1008, "expected audio"),
        ('{"config": 3}', 1008, "must be an object"),
        ('{"config": {"sample_rate": NaN}}', 1008, "sample_rate"),
        ('{"config": {"sample_rate": 1}}', 1008, "sample_rate"),
        ('{"config": {"max_alternatives": 1000}}', 1008, "max_alternatives"),
        ('{"config": {"phrase_list": [1]}}', 1008, "phrase_list"),
        ('{"config": {"phrase_list": ["\\ud800"]}}', 1008, "phrase_list"),
        ('{"config": {"phrase_list": ["zebra"]}}', 1008, "no word that the model knows"),
        (bytes(2 << 20), 1009, "exceeds limit"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_rubbish_closes_only_its_own_connection(address, message, code, reason):
    with client(address) as good, client(address) as bad:
        good.send(speak("dec").tobytes())
        good.recv(60)
        with contextlib.suppress(ConnectionClosed):
            bad.send(message)
            bad.send(EOF)
        found_code, found_reason = closing(bad)
        assert (found_code, reason in found_reason) == (code, True)
        good.send(EOF)
        assert json.loads(good.recv(60))["text"] == "dec"


def test_clients_beyond_the_limit_are_turned_away_until_one_vanishes(shared):
    with serving(shared, "--max-streams=1") as address, client(address) as first:
        first.send(speak(SAID).tobytes())
        first.recv(60)
        with client(address) as second:
            assert closing(second) == (1013, "too many streams")
        first.send(speak(SAID).tobytes())
        first.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        first.socket.shutdown(socket.SHUT_RDWR)
        assert once_there_is_room(address) == ["ace"]


def test_a_client_that_stalls_loses_its_place(shared):
    with serving(shared, "--max-streams=1", "--timeout=2") as address:
        with client(address) as silent:
            assert closing(silent) == (1008, "stalled for 2 s")
        with socket.create_connection(address) as deaf:
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            deaf.sendall(
                b"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
            )
            assert b" 101 " in deaf.recv(1000)
            with pytest.raises(ConnectionError):  # It sends pings and empty audio for ever, and reads no answer.
                while True:
                    deaf.sendall((b"\x89\xfd" + bytes(4 + 125)) * 50 + b"\x82\x80" + bytes(4))
        assert once_there_is_room(address) == ["ace"]


def test_what_is_not_websocket_does_no_harm(address):
    for rubbish in (b"", b"GET / HTTP/1.1\r\n\r\n", os.urandom(5000)):
        with socket.create_connection(address) as raw:
            raw.sendall(rubbish)
    assert sentences(converse(address, speak("ace"))) == ["ace"]


FAKE_SOUND_CARD = """
import pathlib
class PortAudioError(Exception): pass
def query_devices(device, kind): return {"default_samplerate": 44100.0}
class RawInputStream:
    def __init__(self, *, samplerate, blocksize, device, channels, dtype, callback):
        assert (samplerate, device, channels, dtype) == (44100, 3, 1, "int16")
        self.size, self.callback = 2 * blocksize, callback
    def __enter__(self):
        audio = memoryview(pathlib.Path(__file__).with_name("audio").read_bytes())
        for first in range(0, len(audio), self.size):
            self.callback(audio[first : first + self.size], self.size // 2, None, 0)
    def __exit__(self, *exception): pass
"""


def test_the_microphone_prints_each_sentence_and_the_last_at_ctrl_c(shared, tmp_path):
    (tmp_path / "sounddevice.py").write_text(FAKE_SOUND_CARD)
    (tmp_path / "audio").write_bytes(speak(SAID, 44100).tobytes())
    command = [sys.executable, EXAMPLES / "microphone.py", shared / "model", "--device=3"]
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        assert child.stdout.readline() == "bad cab\n"
        time.sleep(1)
        child.send_signal(signal.SIGINT)
        assert (child.stdout.read(), child.wait()) == ("ace be\n", 0)
