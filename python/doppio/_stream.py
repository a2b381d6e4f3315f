"""Recognition of audio as it comes."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from . import _native
from ._inputs import Samples, checked_samples, on_library_scale
from ._results import Result, Transcript, result_of, words_of

Piece: TypeAlias = Samples | bytes | bytearray | memoryview

# A long piece goes in blocks, so that it is not copied whole, and Ctrl-C gets through.
BLOCK = 1 << 16


class Stream:
    """One source of speech, from `Model.stream`. Its results do not depend on how the audio is cut into pieces.

    A piece is an array as `Model` takes it, or bytes of one channel of 16-bit little-endian samples, which may be cut
    anywhere. Call `flush` at the end of the audio, since the last sentence is not complete until then.
    """

    def __init__(self, native: _native.Stream) -> None:
        self._native = native
        self._odd_byte = b""

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def accept(self, piece: Piece) -> list[Result]:
        """Decodes the audio, and returns the sentences that pauses have ended. A piece that is refused does no harm."""
        self._feed(piece, decode=True)
        return self.take()

    def queue(self, piece: Piece) -> None:
        """Takes audio, and leaves the decoding to `doppio.advance`, which is quicker for many streams together."""
        self._feed(piece, decode=False)

    def take(self) -> list[Result]:
        """The sentences that have ended, and have not been returned before."""
        return [result_of(sentence) for sentence in self._native.take()]

    def partial(self) -> Transcript:
        """The best guess at the words that have not been returned yet. Later audio may change them."""
        return Transcript(words_of(self._native.partial()))

    def at_endpoint(self) -> bool:
        """For use with `queue` and `cut`: whether the speaker has stopped, or has been silent or gone on for long."""
        return self._native.at_endpoint()

    def cut(self) -> Result:
        """Ends the sentence that is under way, and returns all that is left as one result. The audio goes on."""
        return result_of(self._native.cut())

    def flush(self) -> Result:
        """Ends the audio, and returns all that is left as one result, which may have no words.

        The stream is then ready for more of the same speaker, with times that start again at 0.
        """
        self._odd_byte = b""
        return result_of(self._native.flush())

    def close(self) -> None:
        """Frees the stream's memory. Any later use is a BadSettingError."""
        self._native.close()

    def _feed(self, piece: Piece, decode: bool) -> None:
        if isinstance(piece, memoryview) and piece.itemsize > 1:
            piece = np.asarray(piece)
        if isinstance(piece, bytes | bytearray | memoryview):
            data = self._odd_byte + bytes(piece)
            self._odd_byte = data[len(data) // 2 * 2 :]
            piece = np.frombuffer(data, "<i2", len(data) // 2)
        samples = checked_samples(piece)
        for first in range(0, max(len(samples), 1), BLOCK):
            self._native.queue(on_library_scale(samples[first : first + BLOCK]), decode)


def advance(streams: Iterable[Stream]) -> None:
    """Decodes what has been queued on these streams, in batches. It passes over those that are closed.

    An error in one stream does not stop the others. That stream raises it when its results are asked for.
    """
    _native.advance([stream._native for stream in streams])
