"""Every test here runs under the shared operator, and chooses how its pods end."""

import pytest


@pytest.fixture(autouse=True)
def _served(operator, kubelet):
    pass
