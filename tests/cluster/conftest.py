"""Every test here runs real pods under the shared operator."""

import pytest


@pytest.fixture(autouse=True)
def _served(operator):
    pass
