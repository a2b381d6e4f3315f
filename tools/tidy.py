#!/usr/bin/env python3
"""Runs clang-tidy over source files, several to a unit.

Nearly all of clang-tidy's time goes on the system's headers, so files with the same compiler flags are checked as one
translation unit. Files that do not compile together, say for two private functions of one name, are checked apart.
Headers are checked through the files that include them.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILES_PER_UNIT = 16
COMPILE_ERROR = re.compile(r"^(\S+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)

Flags = tuple[str, ...]


def parser_flags(command: str) -> Flags:
    """The flags of a compile command that decide how the source is parsed."""
    words = shlex.split(command)
    flags = ["-DHWY_COMPILE_ONLY_STATIC"]  # One instruction set of the vector kernels stands for all.
    for previous, word in zip(words, words[1:]):
        if word.startswith(("-D", "-I", "-std=", "-isystem", "-fopenmp")) or previous == "-isystem":
            flags.append(word)
    return tuple(flags)


def check(files: list[Path], flags: Flags) -> str:
    """What clang-tidy finds in the files; empty if they are clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files)
        unit.flush()
        command = ["clang-tidy-14", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    broken = {Path(name) for name in COMPILE_ERROR.findall(result.stdout)}
    if not broken or len(files) == 1:
        return result.stdout or result.stderr or f"clang-tidy failed on {files[0]}\n"
    apart = [file for file in files if file in broken]
    if len(apart) in (0, len(files)):
        apart = files[: len(files) // 2]
    return check(apart, flags) + check([file for file in files if file not in apart], flags)


def make_units(sources: list[Path], build: Path) -> list[tuple[list[Path], Flags]]:
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    units = []
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for source in sorted(sources):
        if source not in commands:
            print(f"{source}: not part of this build, so not checked")
        elif "HWY_TARGET_INCLUDE" in source.read_text():  # It includes itself.
            units.append(([source], parser_flags(commands[source])))
        else:
            groups[parser_flags(commands[source])].append(source)
    for flags, files in groups.items():
        units += [(files[i : i + FILES_PER_UNIT], flags) for i in range(0, len(files), FILES_PER_UNIT)]
    return sorted(units, key=lambda unit: -len(unit[0]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build folder")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()

    units = make_units([file.resolve() for file in options.files if file.suffix == ".cc"], options.build)
    clean = True
    with ThreadPoolExecutor(options.jobs) as pool:
        for findings in pool.map(lambda unit: check(*unit), units):
            print(findings, end="", flush=True)
            clean = clean and not findings
    print(f"{sum(len(files) for files, _ in units)} files in {len(units)} units")
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
