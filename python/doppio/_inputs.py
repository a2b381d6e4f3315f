"""Checks what callers give, and puts it in the forms that the native module takes."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import BadInputError, BadSettingError

Path: TypeAlias = str | os.PathLike[str]
Samples: TypeAlias = NDArray[np.int16] | NDArray[np.floating[Any]]
Audio: TypeAlias = Path | Samples
Floats: TypeAlias = NDArray[np.float32]
Option: TypeAlias = Path | bool | int | float | None

FULL_SCALE = 32768
MOST_CHANNELS = 64
# Decoders and filters overshoot full scale a little. Floats far beyond it are on the scale of integers.
LARGEST_FLOAT = 16


def checked_rate(sample_rate: float) -> int:
    """Sound cards report their rates as floats, so a whole float will do."""
    if not (1000 <= sample_rate <= 768_000 and sample_rate == int(sample_rate)):
        raise BadSettingError(f"sample_rate is {sample_rate}, but must be a whole number from 1000 to 768000 Hz")
    return int(sample_rate)


def checked_samples(samples: Samples) -> Samples:
    """The same samples as [sample][channel]."""
    array: NDArray[Any] = np.asarray(samples)
    if array.dtype.kind != "f" and (array.dtype.kind, array.dtype.itemsize) != ("i", 2):
        found = array.dtype if array.ndim > 0 and array.dtype.kind in "biuc" else type(samples).__name__
        raise TypeError(f"samples must be an array of int16, or of floats within ±1, not {found}")
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2 or not 1 <= array.shape[1] <= MOST_CHANNELS:
        raise BadInputError(
            f"the samples have the shape {array.shape}, but need (samples,), or (samples, channels) with at most "
            f"{MOST_CHANNELS} channels"
        )
    if array.dtype.kind == "f" and array.size > 0:
        peak = max(float(array.max()), -float(array.min()))
        if not np.isfinite(peak):
            raise BadInputError("some samples are NaN or infinite")
        if peak > LARGEST_FLOAT:
            raise BadInputError(f"the samples reach {peak:g}, but floats must be within ±1; divide them by 32768")
    return array


def on_library_scale(checked: Samples) -> Floats:
    scale = FULL_SCALE if checked.dtype.kind == "f" else 1
    scaled: Floats = np.multiply(checked, scale, dtype=np.float32, order="C")
    return scaled


def native_audio(audio: Audio, sample_rate: float | None) -> Path | tuple[Floats, int]:
    if isinstance(audio, str | os.PathLike):
        return audio
    samples = checked_samples(audio)
    if sample_rate is None:
        raise BadSettingError("an array of samples needs a sample_rate")
    return on_library_scale(samples), checked_rate(sample_rate)


def as_flags(options: Mapping[str, Option]) -> list[str]:
    """Keywords as a tool's options. None leaves one at its default."""
    flags = []
    for name, value in options.items():
        if isinstance(value, bool | np.bool_):
            flags.append(f"--{name}={str(value).lower()}")
        elif isinstance(value, os.PathLike):
            flags.append(f"--{name}={os.fsdecode(value)}")
        elif isinstance(value, str | int | float | np.number):
            flags.append(f"--{name}={value}")
        elif value is not None:
            raise TypeError(f"{name} must be a string, a path, a number or a bool, not {type(value).__name__}")
    return flags
