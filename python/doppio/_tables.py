"""Kaldi's archives and script files as arrays."""

from collections.abc import Generator, Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import BadInputError

Kind: TypeAlias = Literal["matrix", "double_matrix", "vector", "double_vector", "integers"]


def read_table(
    rspecifier: str, kind: Kind = "matrix", *, run_commands: bool = False
) -> Generator[tuple[str, NDArray[Any]], None, None]:
    """Yields the keys and arrays of a table such as "scp:feats.scp" or "ark:ali.ark", in order.

    Values are float32 unless the kind says double, and "integers" gives int32. Compressed matrices are expanded.
    A command in the rspecifier runs, as in "ark:gunzip -c ali.gz |", but one in a script file needs `run_commands`.
    """
    table = _native.open_reader(rspecifier, kind, run_commands)
    try:
        while entry := table.next():
            yield entry
        table.close(finish=True)
    finally:
        table.close(finish=False)


class Table:
    """Looks arrays up by key, as in `Table("scp:feats.scp")["utt1"]`. The arguments are as for `read_table`.

    A script file reads only the value that is asked for. An archive is held in memory as far as it has been read.
    """

    __iter__ = None  # read_table() goes through a table.

    def __init__(self, rspecifier: str, kind: Kind = "matrix", *, run_commands: bool = False) -> None:
        self._native = _native.open_lookup(rspecifier, kind, run_commands)

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._native.close(finish=kind is None)

    def __getitem__(self, key: str) -> NDArray[Any]:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str) -> NDArray[Any] | None:
        """The key's value, or None."""
        return self._native.find(key)

    def close(self) -> None:
        """Closes the table. It raises an Error for a command that failed, or for a key that was there twice."""
        self._native.close(finish=True)


def write_table(wspecifier: str, entries: Mapping[str, ArrayLike] | Iterable[tuple[str, ArrayLike]]) -> None:
    """Writes matrices, vectors or lists of integers to a table such as "ark,scp:feats.ark,feats.scp".

    float64 is stored as doubles, and other floats in single precision. The files appear only once all is written.
    """
    table = _native.open_sink(wspecifier)
    try:
        for key, value in entries.items() if isinstance(entries, Mapping) else entries:
            _write(table, key, np.asarray(value))
        table.close(finish=True)
    finally:
        table.close(finish=False)


def _write(table: _native.Sink, key: str, array: NDArray[Any]) -> None:
    if array.ndim == 1 and array.dtype.kind in "iu":
        integers = np.ascontiguousarray(array, np.int32)
        if not np.array_equal(integers, array):
            raise BadInputError(f"key {key!r}: its integers do not fit in 32 bits")
        table.write_integers(key, integers)
    elif array.ndim not in (1, 2) or array.dtype.kind != "f":
        raise BadInputError(
            f"key {key!r}: found {array.dtype} of shape {array.shape}, but a table takes a matrix or a vector of "
            "floats, or a vector of integers"
        )
    elif array.dtype.itemsize > 4:
        doubles = np.ascontiguousarray(array, np.float64)
        (table.write_double_vector if array.ndim == 1 else table.write_double_matrix)(key, doubles)
    else:
        floats = np.ascontiguousarray(array, np.float32)
        (table.write_vector if array.ndim == 1 else table.write_matrix)(key, floats)
