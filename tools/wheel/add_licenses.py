"""Gives an unpacked wheel the licence of each library that it has, and a list of the packages that they came from."""

import argparse
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

# Their code is compiled into ours from their headers.
HEADERS = ["nlohmann-json3-dev", "libhwy-dev", "libfmt-dev", "libfst-dev"]


def query(root: Path, *arguments: str) -> str:
    command = ["dpkg-query", f"--admindir={root / 'var/lib/dpkg'}", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("wheel", "ffmpeg", "root"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    (info,) = arguments.wheel.glob("*.dist-info")
    licenses = info / "licenses"

    shutil.copytree(arguments.ffmpeg / "share", licenses / "ffmpeg", ignore=shutil.ignore_patterns("ffmpeg"))
    shutil.copytree(arguments.root / "usr/share/common-licenses", licenses / "common-licenses")
    nanobind = [file for file in metadata.files("nanobind") or [] if file.name == "LICENSE"]
    if not nanobind:
        sys.exit("nanobind's licence is missing")
    (licenses / "nanobind.txt").write_text("\n".join(file.read_text() for file in nanobind))

    packages = dict.fromkeys(HEADERS, "headers")
    for library in sorted((arguments.wheel / "doppio.libs").iterdir()):
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # auditwheel adds a digest.
        if not (arguments.ffmpeg / "lib" / name).exists():
            packages[query(arguments.root, "--search", f"*/{name}").partition(": ")[0]] = name
    lines = ["FFmpeg is built by ffmpeg/build-ffmpeg.sh, from the source package that ffmpeg/*.dsc describes."]
    for package, name in packages.items():
        plain = package.partition(":")[0]
        shutil.copyfile(arguments.root / "usr/share/doc" / plain / "copyright", licenses / f"{plain}.txt")
        source = query(arguments.root, "--show", "--showformat=${source:Package} ${source:Version}", package)
        lines.append(f"{name}: {plain}.txt, from the source package {source}")
    (licenses / "CONTENTS.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
