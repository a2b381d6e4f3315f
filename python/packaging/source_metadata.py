"""Gives the build the version and the tools' names, so that pyproject.toml repeats neither."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def dynamic_metadata(_settings: object, _project: object) -> dict[str, object]:
    (version,) = re.findall(r"project\(Doppio VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    sources = sorted(ROOT.glob("src/nnet3bin/*/*.cc"))
    tools = [file.stem for file in sources if file.parent.name != "launcher" and not file.with_suffix(".h").exists()]
    return {"version": version, "scripts": dict.fromkeys(["doppio", *tools], "_doppio_tools:main")}
