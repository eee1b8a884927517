"""Compiles the runner whenever a wheel is built, editable ones included.

The compiler comes from the `ziglang` package, a build requirement, so the machine needs none. The binaries run in
pods, not on the machine that installs the wheel, so the wheel stays `py3-none-any` and holds both architectures.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TARGETS = {"amd64": "x86_64-linux-musl", "arm64": "aarch64-linux-musl"}
FLAGS = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-Os", "-static", "-s", "-fstack-protector-strong"]


def compile_for(root: Path, architecture: str) -> None:
    sources = sorted((root / "operator/runner").glob("*.c"))
    folder = root / "operator/baton/bin"
    folder.mkdir(exist_ok=True)
    # Moved into place whole, since an operator may be running from this checkout.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "runner")
        compiler = [sys.executable, "-m", "ziglang", "cc", "-target", TARGETS[architecture]]
        # zig's cache of musl is keyed by its path from the working directory, so every build uses the same one.
        subprocess.run([*compiler, *FLAGS, "-o", draft, *sources], check=True, cwd=root.anchor)
        draft.replace(folder / f"runner-{architecture}")


def compile_runner(root: Path) -> None:
    """Side by side, because on its first use zig compiles musl for each target, on one core."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(compile_for, root), TARGETS))


class RunnerBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compile_runner(Path(self.root))


if __name__ == "__main__":
    compile_runner(Path(__file__).parents[2])
