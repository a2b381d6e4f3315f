#!/usr/bin/env python3
"""Checks the source tree against src/layers.txt: what each file includes, and which namespace it opens."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Includes that the order would allow, and the only folders that may have them.
RESERVED = {
    "fst/": ["wfst"],
    "libav": ["audio"],
    "cluster/": ["cluster", "train", "fit"],
    "base/flags.h": ["base", "recognizer", "fit", "nnet3bin"],
}
# These have namespaces of their own, since each back end compiles the same kernels.
BACK_ENDS = ("cudamatrix/cpu/", "cudamatrix/cuda/", "cudamatrix/kernels/")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
NAMESPACE = re.compile(r"^namespace doppio(?:::(\w+))?", re.MULTILINE)


def read_list(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if line.strip() and not line.startswith("#")]


class Layers:
    def __init__(self, src: Path) -> None:
        self.places = [str(Path(folder, sub)) for folder, *subs in read_list(src / "layers.txt") for sub in subs]
        self.public = {Path(file).with_suffix("") for line in read_list(src / "public-headers.txt") for file in line}

    def include_fault(self, file: Path, header: str) -> str:
        own, other = str(file.parent), str(Path(header).parent)
        if header.startswith("."):
            return f"include {header} by its path from src"
        for prefix, folders in RESERVED.items():
            if header.startswith(prefix) and file.parts[0] not in folders:
                return f"only {', '.join(folders)} may include {prefix}"
        if other in self.places and self.places.index(other) > self.places.index(own):
            return f"src/{own} may not include from src/{other}"
        return ""

    def has_its_namespace(self, file: Path, text: str) -> bool:
        folder = file.parts[0]
        # A public header may lie above the file that implements it.
        public = folder == "base" or {file.with_suffix(""), Path(folder, file.stem)} & self.public
        opened = NAMESPACE.findall(text)
        return bool(public) or str(file).startswith(BACK_ENDS) or not opened or folder in opened

    def faults(self, file: Path, text: str) -> Iterator[str]:
        if str(file.parent) not in self.places:
            yield f"src/{file}: src/{file.parent} is not in layers.txt"
            return
        if not self.has_its_namespace(file, text):
            yield f"src/{file}: expected namespace doppio::{file.parts[0]}, since it is not in public-headers.txt"
        for number, line in enumerate(text.splitlines(), 1):
            if (match := INCLUDE.match(line)) and (fault := self.include_fault(file, match[1])):
                yield f"src/{file}:{number}: {fault}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).resolve().parent.parent)
    src = parser.parse_args().root / "src"
    layers = Layers(src)
    files = sorted(path for path in src.rglob("*") if path.suffix in (".h", ".cc", ".cu", ".in"))
    faults = [fault for path in files for fault in layers.faults(path.relative_to(src), path.read_text())]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
