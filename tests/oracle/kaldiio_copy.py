"""Copies a table with kaldiio.

usage: kaldiio_copy.py <rspecifier> <wspecifier> [<compression method>]
"""

import sys

import kaldiio  # type: ignore[import-not-found, import-untyped, unused-ignore]

method = int(sys.argv[3]) if len(sys.argv) > 3 else None
with kaldiio.ReadHelper(sys.argv[1]) as reader, kaldiio.WriteHelper(sys.argv[2], compression_method=method) as writer:
    for key, value in reader:
        writer(key, value)
