import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tones import RATE, quick_options, run, speak

import doppio

SAID = "bad cab . ace . be dec"
SPEAKER_NETWORK = """\
input-node name=input dim=13
component name=sums type=StatisticsExtractionComponent input-dim=13 include-variance=true
component-node name=sums component=sums input=input
component name=pool type=StatisticsPoolingComponent input-dim=27 left-context=0 right-context=9999 output-stddevs=true
component-node name=pool component=pool input=sums
component name=embed type=AffineComponent input-dim=26 output-dim=4
component-node name=embed component=embed input=pool
output-node name=output input=embed
"""


def follow(model, pieces, **options):
    with model.stream(sample_rate=RATE, **options) as stream:
        return [result for piece in pieces for result in stream.accept(piece)] + [stream.flush()]


def cut(sequence, size):
    return [sequence[first : first + size] for first in range(0, len(sequence), size)]


def test_sentences_come_at_pauses_and_are_those_of_the_whole(model):
    samples = speak(SAID)
    sentences = follow(model, cut(samples, 800))
    assert [sentence.text for sentence in sentences] == ["bad cab", "ace", "be dec"]
    assert sum((sentence.words for sentence in sentences), ()) == model.transcribe(samples, RATE).words


def test_results_depend_on_neither_the_pieces_nor_their_form(model):
    samples = speak(SAID)
    whole = follow(model, [samples])
    assert follow(model, cut(samples / 32768, 77)) == whole
    assert follow(model, cut(samples.tobytes(), 333)) == whole
    assert follow(model, cut(memoryview(samples.tobytes()), 1001) + [b""]) == whole
    assert follow(model, [memoryview(samples / 32768)]) == whole
    assert follow(model, cut(np.stack([samples, samples], axis=1), 500)) == whole


def test_a_refused_piece_does_no_harm(model):
    first, second = np.array_split(speak("bad cab"), 2)
    with model.stream(RATE) as stream:
        stream.accept(first)
        with pytest.raises(doppio.BadInputError, match="NaN"):
            stream.accept(np.append(np.zeros(200_000), np.nan))
        with pytest.raises(doppio.BadInputError, match="2 channels.*had 1"):
            stream.accept(np.zeros((10, 2)))
        with pytest.raises(TypeError, match="not str"):
            stream.accept("a.wav")
        stream.accept(second)
        assert [stream.flush()] == follow(model, [first, second])


def test_partial_cut_and_flush(model):
    samples = np.append(speak("bad cab"), np.zeros(2000, np.int16))
    with model.stream(RATE, pause=9, alternatives=2) as stream:
        assert stream.accept(samples) == []
        assert stream.partial().text == "bad cab"
        first = stream.cut()
        assert (first.text, first.alternatives[0].text, stream.partial().text) == ("bad cab", "bad cab", "")
        stream.accept(speak("ace"))
        assert stream.flush().words[0].start > len(samples) / RATE
        stream.accept(speak("ace"))
        assert stream.flush().words[0].start < 0.5


def test_the_pause_that_ends_a_sentence_can_be_set(model):
    assert [result.text for result in follow(model, [speak(SAID)], pause=5)] == ["bad cab ace be dec"]


def test_a_batch_gives_what_each_stream_gives_alone(model):
    recordings = [speak(SAID, seed=seed) for seed in range(5)]
    streams = [model.stream(RATE) for _ in recordings]
    closed = model.stream(RATE)
    closed.close()
    for stream, samples in zip(streams, recordings):
        stream.queue(samples)
    assert [stream.take() for stream in streams] == [[]] * 5
    doppio.advance([*streams, closed, streams[0]])
    assert [stream.take() + [stream.flush()] for stream in streams] == [follow(model, [x]) for x in recordings]


def test_a_stream_outlives_its_model_and_refuses_use_once_closed(shared):
    stream = doppio.Model(shared / "model").stream(RATE)
    gc.collect()
    stream.accept(speak("ace"))
    assert stream.flush().text == "ace"
    stream.close()
    stream.close()
    for use in (stream.flush, stream.partial, stream.cut, stream.take, lambda: stream.accept(b"")):
        with pytest.raises(doppio.BadSettingError, match="closed"):
            use()


def test_threads_that_share_a_stream_take_turns(model):
    with model.stream(RATE) as stream, ThreadPoolExecutor(4) as pool:
        list(pool.map(stream.accept, [np.zeros(80)] * 2000))
        stream.accept(speak("ace"))
        assert stream.flush().words[0].start == pytest.approx(20.2, abs=0.15)


def test_a_model_that_needs_whole_recordings_cannot_stream(shared, tmp_path):
    options = quick_options(tmp_path) | {"cmvn": "utterance", "num_epochs": 1}
    model = doppio.fit(shared / "corpus", tmp_path / "model", threads=1, **options)
    with pytest.raises(doppio.UnsupportedError, match="normalizes features by utterance"):
        model.stream(RATE)


def test_a_speaker_model_gives_vectors(model, tmp_path):
    (tmp_path / "mfcc.conf").write_text("--sample-frequency=8000\n")
    (tmp_path / "mean.vec").write_text("[ 0 0 0 0 ]\n")
    (tmp_path / "transform.mat").write_text("[ 1 0 0 0\n 0 1 0 0\n 0 0 1 1 ]\n")
    (tmp_path / "config").write_text(SPEAKER_NETWORK)
    run("nnet3-init config final.ext.raw", tmp_path)
    (result,) = follow(model, [speak("bad cab ace")], speakers=doppio.SpeakerModel(tmp_path))
    assert len(result.speaker) == 3
    assert np.mean(np.square(result.speaker)) == pytest.approx(1)
    assert follow(model, [speak("bad cab ace")])[0].speaker is None
