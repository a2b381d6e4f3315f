"""Samples, features and the outputs of networks as arrays."""

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import BadInputError, BadSettingError
from ._inputs import Audio, Floats, Option, Path, as_flags, checked_rate, native_audio


def read_audio(path: Path, sample_rate: int | None = None) -> tuple[Floats, int]:
    """The samples of a file of any usual kind, as one channel of floats within ±1, and their rate.

    They are converted to `sample_rate` if that is given.
    """
    return _native.read_audio(path, None if sample_rate is None else checked_rate(sample_rate))


def mfcc(audio: Audio, sample_rate: int | None = None, **options: Option) -> Floats:
    """Kaldi's MFCC, with a row for each frame. Audio is as `Model` takes it.

    The options and their defaults are those of compute-mfcc-feats, such as num_ceps=13 or dither=1. The audio keeps
    its rate unless sample_frequency gives another. The dither is the same in every call.
    """
    return _native.compute_features(native_audio(audio, sample_rate), True, as_flags(options))


def fbank(audio: Audio, sample_rate: int | None = None, **options: Option) -> Floats:
    """Kaldi's log filterbank energies. All is as for `mfcc`, with the options of compute-fbank-feats."""
    return _native.compute_features(native_audio(audio, sample_rate), False, as_flags(options))


class Network:
    """The nnet3 network of a .raw or .mdl file, to run over features as nnet3-compute does. Threads may share it."""

    def __init__(self, path: Path, *, frame_subsampling_factor: int = 1, threads: int = 1) -> None:
        self._native = _native.open_network(path, frame_subsampling_factor, threads)

    def compute(self, features: ArrayLike, ivectors: ArrayLike | None = None, *, ivector_period: int = 0) -> Floats:
        """The output for a matrix with a row for each frame.

        A network that takes i-vectors gets one vector, or a matrix with a row every `ivector_period` frames.
        """
        rows = None if ivectors is None else _matrix(np.atleast_2d(ivectors), "ivectors")
        if ivector_period < 0 or (rows is not None and len(rows) > 1 and ivector_period == 0):
            raise BadSettingError("ivector_period must be the number of frames from one i-vector to the next")
        return self._native.compute(_matrix(features, "features"), rows, ivector_period)


def _matrix(values: ArrayLike, name: str) -> Floats:
    matrix = np.ascontiguousarray(values, np.float32)
    if matrix.ndim != 2:
        raise BadInputError(f"{name} has the shape {matrix.shape}, but must be a matrix")
    return matrix
