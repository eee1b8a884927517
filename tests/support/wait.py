"""Waiting for a state, so that no test depends on how long something takes."""

import time


def until(check, what, timeout=120, every=0.1):
    """The first true value of check(). `what` names it in the failure, and may be a function, called only then."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(every)
    return value


def stays(check, what, seconds=2, every=0.1):
    """For showing that something does not happen. Costs its whole time, so prefer waiting for a later event."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert check(), f"stopped being true: {what}"
        time.sleep(every)
