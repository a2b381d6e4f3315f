import ast
import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

from nanobind.stubgen import StubGen
from tones import run

import doppio

SOURCE = Path(__file__).resolve().parents[2]


def declarations(scope):
    """The parameters of each function, and the same for each class."""
    return {
        node.name: declarations(node) if isinstance(node, ast.ClassDef) else [arg.arg for arg in node.args.args]
        for node in scope.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }


def test_the_stub_is_that_of_the_native_module():
    generator = StubGen(doppio._native, include_docstrings=False)
    generator.put(doppio._native)
    stub = Path(doppio.__file__).with_name("_native.pyi").read_text()
    assert declarations(ast.parse(stub)) == declarations(ast.parse(generator.get()))


def test_every_public_name_has_a_docstring():
    public = [getattr(doppio, name) for name in doppio.__all__]
    members = [
        member
        for owner in filter(inspect.isclass, public)
        for name, member in vars(owner).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    ]
    assert len(members) > 20
    assert [thing for thing in public + members if not thing.__doc__] == []


def test_each_kind_of_error_has_its_class():
    kinds = re.findall(r"k(\w+) = (\d+),", (SOURCE / "src/base/error.h").read_text())
    expected = {int(number): name.replace("System", "SystemCall") + "Error" for name, number in kinds}
    assert {number: kind.__name__ for number, kind in doppio._errors.BY_KIND.items()} == expected


def test_the_wheel_has_the_version_and_a_script_for_each_tool(tmp_path):
    metadata = runpy.run_path(SOURCE / "python/packaging/source_metadata.py")["dynamic_metadata"]({}, {})
    heading, tools = run("doppio", tmp_path).split("\n\n")
    assert sorted(metadata["scripts"]) == sorted(["doppio", *tools.split()])
    assert metadata["version"] == doppio.__version__ == heading.split()[1].rstrip(".")


def test_a_script_becomes_its_tool_with_the_usual_signals(tmp_path):
    script = tmp_path / "copy-feats"
    script.write_text("import _doppio_tools\n_doppio_tools.main()\n")
    command = [sys.executable, script, "ark:grep SigIgn /proc/$PPID/status >&2; echo 'a [ 1 2 ]' |", "ark,t:-"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["a", "[", "1", "2", "]"]
    (ignored,) = re.findall(r"SigIgn:\s+(\w+)\n", done.stderr)
    assert not int(ignored, 16) >> 12 & 1  # SIGPIPE


def test_a_build_names_all_the_packages_that_it_lacks(tmp_path):
    hidden = f"-DCMAKE_FIND_ROOT_PATH={tmp_path} -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"
    options = "-DDOPPIO_CUDA=OFF -DDOPPIO_MPI=OFF -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"
    printed = run(f"! PKG_CONFIG_LIBDIR=/nowhere cmake -S {SOURCE} -B . -G Ninja {hidden} {options} 2>&1", tmp_path)
    (command,) = re.findall(r"apt-get install (.*)", printed)
    listed = re.findall(r"^build +(\S+)", (SOURCE / "tools/packages.txt").read_text(), re.MULTILINE)
    assert {"libfmt-dev", "libfst-dev", "libdnnl-dev", "libavformat-dev"} <= set(command.split()) <= set(listed)
    assert printed.count("CMake Error") == 1
