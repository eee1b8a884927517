"""The worker process, which carries out one costly job after another under limits that the kernel enforces.

Jobs come on standard input and replies go to standard output, each as a length and a pickle. Only the operator that
started it has the other ends, and it exits when they close.
"""

from __future__ import annotations

import io
import pickle
import resource
import signal
import struct
import sys
import time
from typing import Any, NamedTuple

from baton.api import limits
from baton.engine.questions import Compute, Computed

LENGTH = struct.Struct("!Q")
OUT_OF_TIME = signal.SIGPROF
"""The signal that ends a worker whose job has used its CPU time. It is not handled, so it ends C code too."""
OUT_OF_MEMORY = signal.SIGABRT
"""The signal that ends a worker which is refused memory, since that is what its C++ and Rust libraries raise."""


class Job(NamedTuple):
    question: Compute[Any]
    seconds: float
    """The CPU time that it may take."""


class Reply(NamedTuple):
    computed: Computed[Any]
    seconds: float
    """The CPU time that it took."""


class _Pickler(pickle.Pickler):
    """A pickler that also takes exceptions whose constructors have parameters of their own."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Exception):
            return _exception, (type(value), value.args), vars(value)
        return NotImplemented


def _exception(kind: type[Exception], args: tuple[Any, ...]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    return error


def framed(message: Job | Reply) -> memoryview:
    """Return a message as it travels. It may have tens of megabytes, so it is not copied."""
    buffer = io.BytesIO()
    buffer.seek(LENGTH.size)
    _Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(message)
    LENGTH.pack_into(whole := buffer.getbuffer(), 0, len(whole) - LENGTH.size)
    return whole


def _carry_out(job: Job) -> Reply:
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, job.seconds)
    computed = job.question.carry_out()
    signal.setitimer(signal.ITIMER_PROF, 0)
    if isinstance(computed.error, MemoryError):
        raise computed.error
    return Reply(computed, time.process_time() - began)


def serve() -> None:
    """Carry out jobs until standard input closes."""
    signal.signal(OUT_OF_TIME, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        memory = limits.WORKER_MEMORY if most == resource.RLIM_INFINITY else min(most, limits.WORKER_MEMORY)
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    jobs, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    try:
        while header := jobs.read(LENGTH.size):
            replies.write(framed(_carry_out(pickle.loads(jobs.read(*LENGTH.unpack(header))))))
            replies.flush()
    except MemoryError:
        signal.raise_signal(OUT_OF_MEMORY)
