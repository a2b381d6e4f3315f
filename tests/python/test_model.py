import dataclasses
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tones import RATE, run, speak, speak_with_times, write_wav

import doppio

SAID = "bad cab . ace be dec"
TEXT = "bad cab ace be dec"


def test_a_file_gives_what_the_tool_gives(shared, model, tmp_path):
    path = write_wav(tmp_path / "a.wav", speak(SAID))
    result = model.transcribe(path, alternatives=3)
    tool = json.loads(run(f"nnet3-transcribe --format=json --nbest=3 {shared}/model a.wav", tmp_path))
    assert result.text == str(result) == tool["text"] == TEXT
    assert [(word.text, word.start, word.end, round(word.confidence, 3)) for word in result.words] == [
        tuple(word.values()) for word in tool["words"]
    ]
    assert [(path.text, round(path.cost, 3)) for path in result.alternatives] == [
        (path["text"], path["cost"]) for path in tool["alternatives"]
    ]
    assert result.to_srt() == run(f"nnet3-transcribe --format=srt {shared}/model a.wav", tmp_path)
    assert result.to_vtt() == run(f"nnet3-transcribe --format=vtt {shared}/model a.wav", tmp_path)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        lambda x: x / 32768,
        lambda x: (x / 32768).astype(np.float32),
        lambda x: x.astype(">i2"),
        lambda x: np.repeat(x, 2)[::2],
        lambda x: x[:, np.newaxis],
        lambda x: np.stack([x, x], axis=1),
        lambda x: np.stack([x, x]).T,
        lambda x: np.frombuffer(x.tobytes(), np.int16),
        lambda x: (x / 32768).tolist(),
    ],
)
def test_every_form_of_array_gives_what_its_file_gives(model, tmp_path, form):
    samples = speak(SAID)
    assert model.transcribe(form(samples), RATE) == model.transcribe(write_wav(tmp_path / "a.wav", samples))


def test_other_rates_are_converted(model):
    assert model.sample_rate == RATE
    assert model.transcribe(speak(SAID, 44100), 44100.0).text == TEXT


@pytest.mark.parametrize(
    "options",
    ["a.flac", "a.mp3", "a.ogg", "a.opus", "a.m4a", "a.aac", "a.webm", "a.wma", "a.aiff", "a.au", "a.caf", "a.wv"]
    + ["-c:a pcm_mulaw b.wav", "-c:a adpcm_ima_wav b.wav", "-c:a alac b.m4a", "-ar 48000 a.ac3", "-ar 44100 a.ts"]
    + ["-f lavfi -i color=size=32x32:duration=6 -c:v mpeg4 film.mp4"],
)
def test_coded_files_are_read(model, tmp_path, options):
    write_wav(tmp_path / "a.wav", speak(SAID, 16000), 16000)
    run(f"ffmpeg -loglevel error -i a.wav {options}", tmp_path)
    assert model.transcribe(tmp_path / options.split()[-1]).text == TEXT


@pytest.mark.parametrize("name", ["-", "touch made |", "ark:a", "é ü.wav", os.fsdecode(b"\xff.wav")])
def test_a_name_is_taken_literally(model, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / name, speak("ace"))
    assert model.transcribe(name).text == "ace"
    assert os.listdir() == [name]


def test_no_audio_gives_no_words(model):
    result = model.transcribe(np.zeros(0, np.int16), RATE)
    assert (result.text, result.words, result.to_srt()) == ("", (), "")


@pytest.mark.parametrize(
    ("audio", "rate", "kind", "message"),
    [
        ("nowhere.wav", None, FileNotFoundError, "nowhere.wav"),
        (os.fsdecode(b"\xff.wav"), None, doppio.NotFoundError, r"\.wav"),
        (__file__, None, doppio.BadInputError, "test_model.py.*found text"),
        (np.zeros(9, np.int16), None, doppio.BadSettingError, "needs a sample_rate"),
        (np.zeros(9, np.int16), 16, ValueError, "sample_rate is 16"),
        (np.zeros(9, np.int16), float("nan"), doppio.BadSettingError, "sample_rate is nan"),
        (np.zeros(9, np.int32), RATE, TypeError, "not int32"),
        (b"RIFF", RATE, TypeError, "not bytes"),
        (None, RATE, TypeError, "not NoneType"),
        (np.array([0, np.nan]), RATE, doppio.BadInputError, "NaN"),
        (np.array([0, -np.inf]), RATE, doppio.BadInputError, "infinite"),
        (np.array([0, -4000.0]), RATE, doppio.BadInputError, "reach 4000.*divide"),
        (np.zeros((2, 999)), RATE, doppio.BadInputError, r"\(2, 999\).*\(samples, channels\)"),
    ],
)
def test_bad_audio_raises_its_kind(model, audio, rate, kind, message):
    with pytest.raises(kind, match=message):
        model.transcribe(audio, rate)


@pytest.mark.parametrize("settings", [{"beam": -1}, {"threads": -1}, {"precision": "fp8"}])
def test_bad_settings_are_refused(shared, settings):
    with pytest.raises(doppio.BadSettingError, match=next(iter(settings))):
        doppio.Model(shared / "model", **settings)


def test_a_missing_model_or_gpu_is_an_error(shared, tmp_path):
    with pytest.raises(doppio.NotFoundError, match="nowhere"):
        doppio.Model(tmp_path / "nowhere")
    with pytest.raises(AssertionError, match="DeviceError: there is no GPU"):
        run(f"CUDA_VISIBLE_DEVICES= {sys.executable} -c 'import doppio; doppio.Model(\"model\", gpu=True)'", shared)


def test_one_bad_recording_loses_no_other(model, tmp_path):
    good = [write_wav(tmp_path / f"{i}.wav", speak(text)) for i, text in enumerate(["ace", "be bad", "cab"] * 6)]
    results = model.transcribe_all(iter(good), threads=2)
    assert results == [model.transcribe(path) for path in good]
    with pytest.raises(doppio.NotFoundError, match="nowhere") as caught:
        model.transcribe_all([good[0], "nowhere.wav", speak("ace")], RATE)
    assert caught.value.outcomes == [results[0], caught.value, results[0]]
    assert model.transcribe_all([]) == []


def test_results_are_plain_values(model):
    result = model.transcribe(speak(SAID), RATE, alternatives=2)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(dataclasses.asdict(result)))["words"][1]["text"] == "cab"


def test_subtitles_keep_text_as_text_and_refuse_bad_times():
    assert "&lt;b&gt;" in doppio.Transcript([doppio.Word("<b>", 0, 1)]).to_vtt()
    with pytest.raises(doppio.BadInputError, match="'a' cannot last from nan"):
        doppio.Transcript([doppio.Word("a", float("nan"), 1)]).to_srt()
    with pytest.raises(doppio.UnsupportedError, match="no times"):
        doppio.Transcript([doppio.Word("a", 0, 0)]).to_srt()


def test_a_grammar_limits_the_words_and_warns_through_logging(model, caplog):
    limited = model.with_grammar(["bad", "be zebra"])
    assert [(record.name, record.levelname) for record in caplog.records] == [("doppio", "WARNING")]
    assert "zebra" in caplog.text
    assert set(limited.transcribe(speak(SAID), RATE).text.split()) == {"bad", "be"}
    assert model.transcribe(speak(SAID), RATE).text == TEXT
    assert ("ace" in model, "zebra" in model) == (True, False)
    with pytest.raises(TypeError, match="not one string"):
        model.with_grammar("bad")


def test_audio_that_lacks_the_top_of_the_band_is_warned_of_once(shared, caplog):
    model = doppio.Model(shared / "model")
    model.transcribe_all([speak("bad", 4000)] * 2, 4000)
    assert ["sampled at 4000 Hz" in record.message for record in caplog.records] == [True]


def test_alignment_finds_the_times(shared, model, tmp_path):
    samples, times = speak_with_times(SAID)
    text = "Bad, cab! Ace be\ndec."
    found = model.align(samples, "\ufeff" + text, RATE)
    assert found.text.split() == text.split()
    assert np.abs(np.array([(word.start, word.end) for word in found.words]) - times).max() < 0.15
    assert "".join(phone.text for phone in found.phones if len(phone.text) == 1) == TEXT.replace(" ", "")
    assert found.duration == pytest.approx(len(samples) / RATE)
    write_wav(tmp_path / "a.wav", samples).with_suffix(".txt").write_text(text)
    assert found.to_textgrid() == run(f"nnet3-align --format=textgrid {shared}/model a.wav a.txt", tmp_path)
    with pytest.raises(doppio.BadInputError, match="knows no word"):
        model.align(samples, "zebra", RATE)


def test_threads_share_a_model(model):
    recordings = [speak(SAID, seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(model.transcribe, recordings, [RATE] * 12))
    assert together == [model.transcribe(samples, RATE) for samples in recordings]


def test_the_gil_is_released_while_it_works(model, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = write_wav(tmp_path / "a.wav", speak(SAID + " . ." * 3)).read_bytes()
    assert len(content) > 1 << 18  # More than a pipe holds, so the writer must go on after the reader has begun.

    def write():
        with pipe.open("wb") as file:
            for first in range(0, len(content), 4096):
                file.write(content[first : first + 4096])

    threading.Thread(target=write, daemon=True).start()
    assert model.transcribe(pipe).text == TEXT


def python(program, cwd, **options):
    command = [sys.executable, "-c", "import doppio, numpy as np, os, sys, threading\n" + program]
    return subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize("call", ["transcribe('/dev/stdin')", "align('/dev/stdin', 'ace')"])
def test_ctrl_c_stops_a_recording_that_never_ends(shared, tmp_path, call):
    header = write_wav(tmp_path / "a.wav", speak("ace")).read_bytes()[:40] + b"\xff\xff\xff\xff"
    with python(f"doppio.Model('model').{call}", shared, stdin=subprocess.PIPE, bufsize=0) as child:
        child.stdin.write(header[:4] + b"\xff\xff\xff\xff" + header[8:] + bytes(1 << 21))
        child.send_signal(signal.SIGINT)
        with pytest.raises(BrokenPipeError):
            for _ in range(1000):
                child.stdin.write(bytes(1 << 20))
        assert child.stderr.read().endswith(b"KeyboardInterrupt\n")


def test_a_forked_child_can_use_threads_too(shared):
    program = """
model, audio = doppio.Model('model'), [np.zeros(8000)] * 4
model.transcribe_all(audio, 8000, threads=2)
if os.fork() == 0:
    import signal; signal.alarm(60)
    os._exit(len(model.transcribe_all(audio, 8000, threads=2)))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    with python(program, shared) as child:
        assert child.wait() == 4


def test_exit_is_clean_while_daemon_threads_work(shared):
    program = """
model, begun = doppio.Model('model'), threading.Barrier(3)
def work():
    stream = model.stream(8000)
    begun.wait()
    while True:
        stream.accept(np.zeros(800))
        model.transcribe(np.zeros(800), 8000)
for _ in range(2): threading.Thread(target=work, daemon=True).start()
begun.wait()
model.transcribe(np.zeros(80000), 8000)
"""
    for _ in range(3):
        with python(program, shared) as child:
            assert (child.stderr.read(), child.wait()) == (b"", 0)
