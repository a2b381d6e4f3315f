"""Trained models, and what they do with whole recordings."""

import copy
import os
from collections.abc import Iterable
from typing import Literal

from . import _native
from ._errors import BY_KIND, Error
from ._inputs import Audio, Floats, Path, checked_rate, native_audio
from ._results import Alignment, Result, result_of, words_of
from ._stream import Stream


class SpeakerModel:
    """An x-vector model as Vosk publishes them. Give it to `Model.stream` to get a vector for each result's voice."""

    def __init__(self, folder: Path) -> None:
        self._native = _native.open_speaker_model(folder)


class Model:
    """A model from Vosk, from Kaldi's online recipes or from `fit`. It never changes, so threads may share it.

    Audio is the path of a file of any usual kind, or an array with its `sample_rate`. An array has int16, or floats
    within ±1, and the shape (samples,) or (samples, channels). Channels are mixed, and any rate is converted.

    Args:
        folder: The model, as it was downloaded or trained.
        graph: A folder with HCLG.fst and words.txt, in place of the model's own.
        beam: The width of the search, or 0 for the model's own.
        acoustic_scale: The weight of the audio against the language model, or 0 for the model's own.
        precision: Of the network's products. "int8" is faster, for nearly the same words.
        threads: How many one call may use, or 0 for all cores. One suits a program that has threads of its own.
        gpu: Whether the network runs on a GPU. It is a DeviceError if there is none.
    """

    def __init__(
        self,
        folder: Path,
        *,
        graph: Path | None = None,
        beam: float = 0,
        acoustic_scale: float = 0,
        precision: Literal["fp32", "tf32", "bf16", "bf16-emulated", "int8"] = "fp32",
        threads: int = 1,
        gpu: bool = False,
    ) -> None:
        self._native = _native.open_model(folder, graph, beam, acoustic_scale, precision, threads, gpu)
        self._folder = os.fspath(folder)

    def __repr__(self) -> str:
        return f"<doppio.Model {self._folder!r}>"

    def __contains__(self, word: str) -> bool:
        """Whether the model has a word that is spelt exactly so."""
        return self._native.has_word(word)

    @property
    def sample_rate(self) -> int:
        """The rate that audio is converted to."""
        return self._native.sample_rate()

    @property
    def output_period(self) -> float:
        """The seconds from one row of `outputs` to the next, which is also the step of word times."""
        return self._native.output_period()

    def with_grammar(self, phrases: Iterable[str]) -> "Model":
        """The same model, sharing its memory, that listens only for the words of these phrases.

        It favours their order. The phrase "[unk]" absorbs other speech. A word that the model lacks is left out with
        a warning.
        """
        if isinstance(phrases, str):
            raise TypeError("phrases must be a list of strings, not one string")
        model = copy.copy(self)
        model._native = self._native.with_grammar(list(phrases))
        return model

    def transcribe(self, audio: Audio, sample_rate: int | None = None, *, alternatives: int = 0) -> Result:
        """The words of one recording of any length, and up to so many of the best paths."""
        (outcome,) = self._transcribe([audio], sample_rate, alternatives, threads=None)
        if isinstance(outcome, Error):
            raise outcome
        return outcome

    def transcribe_all(
        self, recordings: Iterable[Audio], sample_rate: int | None = None, *, alternatives: int = 0, threads: int = 0
    ) -> list[Result]:
        """A result for each recording, in order. It is faster than a loop, since it runs them in batches.

        It uses all cores unless `threads` says otherwise. A recording that fails does not stop the others. The first
        such Error is raised at the end, and its `outcomes` has the Result or the Error of each.
        """
        if isinstance(recordings, str):
            raise TypeError("recordings must be a list; transcribe() takes a single one")
        outcomes = self._transcribe(recordings, sample_rate, alternatives, threads)
        results = []
        for outcome in outcomes:
            if isinstance(outcome, Error):
                outcome.outcomes = outcomes
                raise outcome
            results.append(outcome)
        return results

    def _transcribe(
        self, recordings: Iterable[Audio], sample_rate: int | None, alternatives: int, threads: int | None
    ) -> list[Result | Error]:
        audios = [native_audio(audio, sample_rate) for audio in recordings]
        return [
            BY_KIND[outcome[0]](outcome[1]) if len(outcome) == 2 else result_of(outcome)
            for outcome in self._native.transcribe(audios, alternatives, threads)
        ]

    def stream(
        self,
        sample_rate: int,
        *,
        alternatives: int = 0,
        pause: float = 0,
        longest: float = 0,
        speakers: SpeakerModel | None = None,
    ) -> Stream:
        """Opens a stream for audio that comes in pieces. A model that needs whole recordings is refused.

        Args:
            sample_rate: Of the audio.
            alternatives: How many of the best paths a result lists.
            pause: The seconds of silence that end a complete sentence, or 0 for the model's own. A doubtful sentence
                waits up to a second more.
            longest: A sentence that has lasted this many seconds ends at the next short pause; 0 for the model's own.
            speakers: With it, results get speaker vectors.
        """
        rate = checked_rate(sample_rate)
        return Stream(self._native.stream(rate, alternatives, pause, longest, speakers._native if speakers else None))

    def align(self, audio: Audio, text: str, sample_rate: int | None = None, *, beam: float = 60) -> Alignment:
        """The times of the words and phones of a known transcript, whatever its case and punctuation.

        The search may pass over words that are not spoken, and over speech that the text lacks. A wider beam gets
        past longer faults. It is a BadInputError if no more than half of the words are heard.
        """
        text = text.removeprefix("\ufeff")  # open() leaves the byte order mark that Windows writes.
        words, phones, duration = self._native.align(native_audio(audio, sample_rate), text, beam)
        return Alignment(words_of(words), words_of(phones), duration)

    def features(self, audio: Audio, sample_rate: int | None = None) -> Floats:
        """The network's input, with a row for each frame, normalized as the model wants it."""
        return self._native.features(native_audio(audio, sample_rate))

    def outputs(self, audio: Audio, sample_rate: int | None = None) -> Floats:
        """The network's output, less the log priors if it has any, with a row every `output_period` seconds.

        A model with an extractor gets one i-vector for the whole recording.
        """
        return self._native.outputs(native_audio(audio, sample_rate))
