"""What recognition and alignment give. All are immutable, and can be compared and pickled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from . import _native

NativeWords: TypeAlias = Sequence[tuple[str, float, float, float]]
NativeResult: TypeAlias = tuple[NativeWords, float, Sequence[tuple[NativeWords, float]], Sequence[float]]


@dataclass(frozen=True, slots=True)
class Word:
    """A word or a phone, with its times in seconds from the start of the audio.

    The confidence, from 0 to 1, is the share of the lattice's probability that has the word in this place.
    """

    text: str
    start: float
    end: float
    confidence: float = 1.0


@dataclass(frozen=True)
class Transcript:
    """Words in order of time, and as `text` with a space between them."""

    text: str = field(init=False)
    words: Sequence[Word]

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", tuple(self.words))
        object.__setattr__(self, "text", " ".join(word.text for word in self.words))

    def __str__(self) -> str:
        return self.text

    def to_srt(self) -> str:
        """SubRip subtitles. A cue ends at a pause, and has at most two lines of 42 columns and 7 seconds."""
        return _native.subtitles(_to_native(self.words), web=False)

    def to_vtt(self) -> str:
        """The same cues as WebVTT."""
        return _native.subtitles(_to_native(self.words), web=True)


@dataclass(frozen=True)
class Hypothesis(Transcript):
    """One path of the search. Its cost is minus the logarithm of a score, so only differences mean anything."""

    cost: float


@dataclass(frozen=True)
class Result(Hypothesis):
    """The words with the fewest expected errors, and the cost of the best path.

    `alternatives` has the best paths in order, if they were asked for. With a speaker model and half a second of
    words, `speaker` is a vector to compare by its cosine.
    """

    alternatives: Sequence[Hypothesis] = ()
    speaker: Sequence[float] | None = None


@dataclass(frozen=True)
class Alignment(Transcript):
    """The words of a known transcript as it spells them, their phones, and the audio's length in seconds.

    A word that the model lacks, or that was not heard, has a confidence of 0 and lies between its neighbours.
    """

    phones: Sequence[Word]
    duration: float

    def to_textgrid(self) -> str:
        """A TextGrid for Praat, with a tier of words and one of phones."""
        return _native.text_grid(_to_native(self.words), _to_native(self.phones), self.duration)


def _to_native(words: Iterable[Word]) -> NativeWords:
    return [(word.text, word.start, word.end, word.confidence) for word in words]


def words_of(native: NativeWords) -> tuple[Word, ...]:
    return tuple(Word(*word) for word in native)


def result_of(native: NativeResult) -> Result:
    words, cost, paths, speaker = native
    alternatives = tuple(Hypothesis(words_of(path), its_cost) for path, its_cost in paths)
    return Result(words_of(words), cost, alternatives, tuple(speaker) or None)
