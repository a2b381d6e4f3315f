"""Training and fine-tuning."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from . import _native
from ._inputs import Option, Path, as_flags
from ._model import Model

Stage: TypeAlias = Literal["reading", "cutting", "training", "aligning", "graph", "checkpoint"]


@dataclass(frozen=True)
class Progress:
    """Where a run is. A figure that is not known is None.

    Attributes:
        stage: "training" after a step, "checkpoint" once one is written, and others while the corpus is read, long
            recordings are cut, the corpus is aligned or a graph is made.
        share: From 0 to 1, of the reading, the cutting or the aligning, and otherwise of the training.
        text: The line that nnet3-fit would show.
        epoch: How many have been trained.
        train_objective: At a checkpoint, the LF-MMI objective per frame since the last one.
        valid_objective: At a checkpoint, the same on the validation utterances.
        word_error_rate: At some checkpoints, in percent, on the validation utterances.
    """

    stage: Stage
    share: float
    text: str
    epoch: float | None = None
    train_objective: float | None = None
    valid_objective: float | None = None
    word_error_rate: float | None = None


def fit(
    corpus: Path | Iterable[Path],
    folder: Path,
    *,
    progress: Callable[[Progress], object] | None = None,
    threads: int = 0,
    gpu: bool = False,
    run_commands: bool = False,
    **options: Option,
) -> Model:
    """Trains a recogniser on one corpus or several, as nnet3-fit does, and returns the model that it leaves in folder.

    Ctrl-C stops the run at its next checkpoint, and a second Ctrl-C stops it at once. Either raises KeyboardInterrupt,
    and the same call or the same nnet3-fit command resumes.

    Args:
        corpus: A folder of recordings with transcripts, a Kaldi data directory, or another that nnet3-fit takes.
        folder: Where the model, the log and report.html go.
        progress: Is called often, on this thread. An exception from it ends the run, which can then be resumed.
        threads: How many to compute on, or 0 for all cores.
        gpu: Whether to train on a GPU. It is a DeviceError if there is none.
        run_commands: Whether the commands in a wav.scp may run. Ctrl-C then stops at once, since it ends them too.
        options: Those of nnet3-fit, such as lexicon="lexicon.txt", init="vosk-model" or num_epochs=20.
    """

    def report(stage: Stage, share: float, text: str, *figures: float) -> None:
        if progress is not None:
            progress(Progress(stage, share, text, *(None if math.isnan(figure) else figure for figure in figures)))

    corpora = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    _native.fit(corpora, folder, as_flags(options), report, threads, gpu, run_commands)
    return Model(folder, gpu=gpu)
