"""An exception for each of the library's kinds of error. Most are also the built-in one that Python would raise."""

from collections.abc import Sequence

from ._results import Result


class Error(Exception):
    """The base of all. The message names the file, the line or key, and the cause."""

    outcomes: Sequence["Result | Error"] = ()
    """From `Model.transcribe_all`: what each recording gave, so that one bad file loses no other's result."""


class BadInputError(Error, ValueError):
    """A file or an array is malformed, or does not fit the others."""


class BadSettingError(Error, ValueError):
    """An option or argument is out of range, or a call is out of order."""


class NotFoundError(Error, FileNotFoundError):
    """A file or folder does not exist."""


class SystemCallError(Error, OSError):
    """The system refused something, as on a full disk, or a command failed."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory."""


class UnsupportedError(Error):
    """The input may be sound, but this release cannot handle it."""


class NumericalError(Error, ArithmeticError):
    """NaN or infinity came up in a computation."""


class DeviceError(Error):
    """The GPU is missing, busy or faulty."""


class NothingDoneError(Error):
    """There was nothing to work on."""


# The numbers are those of doppio::ErrorKind.
BY_KIND: dict[int, type[Error]] = {
    1: BadInputError,
    2: BadSettingError,
    3: NotFoundError,
    4: SystemCallError,
    5: OutOfMemoryError,
    6: UnsupportedError,
    7: NumericalError,
    8: DeviceError,
    9: NothingDoneError,
}
