"""Baton as pip installs it outside the checkout, on a machine with no compiler."""

import importlib.resources
import os
import platform
import shutil
import struct
import sys
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.cluster import ARCHITECTURE, run

ELF_MACHINES = {"amd64": 62, "arm64": 183}


def wheel():
    return max(ROOT.glob("dist/baton-*.whl"), default=None) or pytest.skip("needs the wheel that `make image` builds")


def git():
    """What is committed, since pip clones it."""
    return f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else pytest.skip("needs a git checkout")


@pytest.mark.parametrize("source", [wheel, git])
def test_pip_installs_baton_with_its_runner(source, tmp_path):
    # CI names a folder, and then runs the conformance cases on these installs.
    venv = Path(os.environ.get("TEST_INSTALLS", tmp_path), source.__name__)
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("git", "sh", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    bare = {"cwd": tmp_path, "env": {**os.environ, "PATH": str(programs), "PYTHONPATH": ""}}
    # The build fetches its own zig. Pointing it at this copy of zig's library saves compiling musl a second time.
    bare["env"]["ZIG_LIB_DIR"] = str(importlib.resources.files("ziglang") / "lib")

    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", source(), **bare)

    assert "--lease-namespace" in run(venv / "bin/baton", "operator", "--help", **bare).stdout
    package = Path(run(venv / "bin/python", "-c", "import baton; print(*baton.__path__)", **bare).stdout.strip())
    assert package.is_relative_to(venv)
    for architecture, machine in ELF_MACHINES.items():
        assert struct.unpack_from("4s14xH", (package / f"bin/runner-{architecture}").read_bytes()) == (
            b"\x7fELF",
            machine,
        )
    if platform.system() == "Linux":
        assert "runner" in run(package / f"bin/runner-{ARCHITECTURE}", check=False, **bare).stderr
