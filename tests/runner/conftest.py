import subprocess
from pathlib import Path

import pytest

from tests.runner.pod import Pod

SOURCES = Path(__file__).parents[2] / "operator/runner"


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    """Built with gcc, because zig has no AddressSanitizer runtime."""
    binary = tmp_path_factory.mktemp("runner") / "runner"
    flags = "-std=gnu11 -Wall -Wextra -Werror -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    subprocess.run(["gcc", *flags.split(), "-o", binary, *sorted(SOURCES.glob("*.c"))], check=True)
    return binary


@pytest.fixture
def pod(sanitized, tmp_path):
    with Pod(sanitized, tmp_path) as pod:
        yield pod
