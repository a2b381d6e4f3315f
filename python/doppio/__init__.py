"""Speech recognition with Kaldi's and Vosk's models, and training of your own.

>>> model = doppio.Model("vosk-model-small-en-us")
>>> print(model.transcribe("talk.mp3").text)

Long work releases the GIL, failures raise subclasses of `Error`, and messages go to the logger "doppio".
"""

from . import _native
from ._arrays import Network, fbank, mfcc, read_audio
from ._errors import (
    BadInputError,
    BadSettingError,
    DeviceError,
    Error,
    NotFoundError,
    NothingDoneError,
    NumericalError,
    OutOfMemoryError,
    SystemCallError,
    UnsupportedError,
)
from ._fit import Progress, fit
from ._model import Model, SpeakerModel
from ._results import Alignment, Hypothesis, Result, Transcript, Word
from ._stream import Stream, advance
from ._tables import Table, read_table, write_table

__version__ = _native.version()

__all__ = [
    "Alignment",
    "BadInputError",
    "BadSettingError",
    "DeviceError",
    "Error",
    "Hypothesis",
    "Model",
    "Network",
    "NotFoundError",
    "NothingDoneError",
    "NumericalError",
    "OutOfMemoryError",
    "Progress",
    "Result",
    "SpeakerModel",
    "Stream",
    "SystemCallError",
    "Table",
    "Transcript",
    "UnsupportedError",
    "Word",
    "advance",
    "fbank",
    "fit",
    "mfcc",
    "read_audio",
    "read_table",
    "write_table",
]
