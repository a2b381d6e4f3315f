import logging
import signal

import pytest
from tones import RATE, quick_options, run, speak, write_corpus

import doppio


def fit(shared, folder, **more):
    return doppio.fit(shared / "corpus", folder / "model", threads=1, **quick_options(folder) | more)


def network(folder):
    return (folder / "model/final.mdl").read_bytes()


def test_it_trains_what_the_tool_trains(shared, tmp_path):
    flags = " ".join(f"--{name.replace('_', '-')}={value}" for name, value in quick_options(tmp_path).items())
    run(f"nnet3-fit --num-threads=1 {flags} {shared}/corpus model", tmp_path)
    assert network(tmp_path) == network(shared)


def test_progress_and_the_log(shared, tmp_path, caplog, capfd):
    seen = []
    with caplog.at_level(logging.INFO, "doppio"):
        model = fit(shared, tmp_path, progress=seen.append, bidirectional=False, lexicon=None)
    assert model.transcribe(speak("bad ace"), RATE).text == "bad ace"
    assert {step.stage for step in seen} == {"reading", "training", "checkpoint", "graph"}
    epochs = [step.epoch for step in seen if step.stage == "training"]
    assert epochs == sorted(epochs)
    saved = [step for step in seen if step.stage == "checkpoint"]
    assert (saved[-1].share, saved[-1].epoch, saved[-1].word_error_rate) == (1, 25, 0)
    assert saved[0].train_objective < saved[-1].train_objective
    assert saved[-1].text in caplog.messages
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_stops_at_the_next_checkpoint_or_if_repeated_at_once(shared, tmp_path, presses):
    seen = []

    def press(progress):
        seen.append(progress)
        since = [step.stage for step in seen].count("checkpoint")
        if since == 1 and progress.stage == "training" and len(pressed) < presses:
            pressed.append(progress)
            signal.raise_signal(signal.SIGINT)

    pressed = []
    with pytest.raises(KeyboardInterrupt):
        fit(shared, tmp_path, progress=press)
    saved = [step for step in seen if step.stage == "checkpoint"]
    assert (len(saved), seen[-1].stage) == ((2, "checkpoint") if presses == 1 else (1, "training"))
    assert not (tmp_path / "model/final.mdl").exists()

    resumed = []
    fit(shared, tmp_path, progress=resumed.append)
    assert next(step.epoch for step in resumed if step.stage == "training") == pytest.approx(saved[-1].epoch, abs=0.2)
    assert network(tmp_path) == network(shared)


def test_an_exception_from_the_callback_comes_out_as_it_is(shared, tmp_path):
    def fail(progress):
        if progress.stage == "training":
            raise LookupError("mine")

    with pytest.raises(LookupError, match="^mine$"):
        fit(shared, tmp_path, progress=fail)
    fit(shared, tmp_path)
    assert network(tmp_path) == network(shared)


def test_several_corpora_and_fine_tuning(shared, tmp_path):
    write_corpus(tmp_path / "more", 12, seed=2)
    corpora = (shared / "corpus/anna", str(tmp_path / "more"))
    tuned = doppio.fit(corpora, tmp_path / "model", threads=1, init=shared / "model", num_epochs=1, num_valid_utts=0)
    assert "in 32 utterances" in (tmp_path / "model/fit.log").read_text()
    assert tuned.transcribe(speak("cab be"), RATE).text == "cab be"


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"num_epoch": 3}, doppio.BadSettingError, "num_epoch.*Did you mean 'num_epochs'"),
        ({"lm_order": 99}, doppio.BadSettingError, "lm_order"),
        ({"lexicon": "no--where.txt"}, doppio.NotFoundError, "no--where.txt"),
        ({"freeze": ["a"]}, TypeError, "freeze must be"),
    ],
)
def test_bad_options_are_named_as_keywords(shared, tmp_path, options, kind, message):
    with pytest.raises(kind, match=message):
        fit(shared, tmp_path, **options)


def test_a_missing_corpus_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        doppio.fit(tmp_path / "nowhere", tmp_path / "model")


def test_commands_in_the_data_run_only_if_allowed(shared, tmp_path):
    names = [f"{i:03}" for i in range(1, 21)]
    anna = shared / "corpus/anna"
    (tmp_path / "wav.scp").write_text("".join(f"{n} touch {tmp_path}/ran; cat {anna}/{n}.wav |\n" for n in names))
    (tmp_path / "text").write_text("".join(f"{n} {(anna / n).with_suffix('.txt').read_text()}" for n in names))
    options = quick_options(tmp_path) | {"num_epochs": 1, "threads": 1}
    with pytest.raises(doppio.Error, match="run_commands"):
        doppio.fit(tmp_path, tmp_path / "model", **options)
    assert not (tmp_path / "ran").exists()
    doppio.fit(tmp_path, tmp_path / "model", run_commands=True, **options)
    assert (tmp_path / "ran").exists()
