"""Giving costly jobs to worker processes, so that the event loop stays free for everyone else.

A worker starts when there is a job and no worker is idle, and ends when it has been idle for a while. A namespace has
one job under way at a time, and then goes to the back of the line.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from baton.api import limits
from baton.controllers.answering import worker
from baton.controllers.answering.places import Places
from baton.controllers.answering.worker import Job, Reply
from baton.engine.questions import Compute, Computed, EvaluateGuards
from baton.engine.refusals import Code, Refusal

log = logging.getLogger(__name__)

T = TypeVar("T")

WORKERS = 2
IDLE_SECONDS = 20
LARGE_JOB = 8192 * limits.KIB
"""A worker ends after a job of more bytes than this, since it would keep the memory that the job took."""
NICENESS = 10
# In a process group of its own it gets no Ctrl-C, which is the operator's to act on. In a session of its own, Linux
# would schedule it apart from the operator, and its niceness would count for nothing.
PROGRAM = f"import os; os.setpgid(0, 0); os.nice({NICENESS}); import {worker.__name__} as worker; worker.serve()"
COMMAND = sys.executable, "-P", "-c", PROGRAM


@dataclass
class _GuardAccount:
    """What one run's guards have cost."""

    seconds_left: float
    judged: dict[Compute[Any], Computed[Any]] = field(default_factory=dict)
    """A task that waits is decided again and again, and its guards are paid for once."""
    refusal: str = ""
    """Set once a limit has been reached."""


class Workers:
    """The worker processes of one operator. `is_open` says whether the run with a UID has yet to end."""

    def __init__(self, is_open: Callable[[str], bool] = lambda uid: True) -> None:
        self._is_open = is_open
        self._places = Places(WORKERS)
        self._started: list[Process] = []
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._accounts: dict[str, _GuardAccount] = {}

    async def answer(self, question: Compute[T], uid: str = "") -> Computed[T]:
        """Return the outcome of a job for the object with this UID. Raise a Refusal that names a limit that it met."""
        if not isinstance(question, EvaluateGuards):
            async with self._places.taken_by(question.namespace):
                return (await self._carry_out(Job(question, limits.CHECK_CPU))).computed
        if uid not in self._accounts:
            self._forget_ended()
        account = self._accounts.setdefault(uid, _GuardAccount(limits.GUARD_CPU))
        if question not in account.judged and not account.refusal:
            async with self._places.taken_by(question.namespace):
                await self._charge(account, question)
        if question not in account.judged:
            raise Refusal(account.refusal)
        return account.judged[question]

    async def close(self) -> None:
        """End every worker."""
        while self._take_idle():
            pass
        for process in self._started:
            _kill(process)
            await process.wait()

    async def _charge(self, account: _GuardAccount, question: Compute[Any]) -> None:
        if account.seconds_left <= 0:
            account.refusal = account.refusal or question.out_of_time
        if account.refusal:
            return
        try:
            reply = await self._carry_out(Job(question, account.seconds_left))
        except Refusal as refusal:
            if refusal.passing:
                raise
            account.refusal = refusal.message
        else:
            account.seconds_left -= reply.seconds
            account.judged[question] = reply.computed

    async def _carry_out(self, job: Job) -> Reply:
        if used := self._take_idle():
            if reply := await self._give(job, used):
                return reply
            # It may have been short of memory only for what earlier jobs left, so a new worker has the last word.
            if used.returncode == -worker.OUT_OF_TIME:
                raise Refusal(job.question.out_of_time)
        process = await self._start()
        if reply := await self._give(job, process):
            return reply
        raise _refusal(job.question, await process.wait())

    async def _give(self, job: Job, process: Process) -> Reply | None:
        """Return a worker's reply to a job, or None if the worker has ended without one."""
        assert process.stdin and process.stdout
        try:
            size = _send(job, process.stdin)
            await process.stdin.drain()
            (length,) = worker.LENGTH.unpack(await process.stdout.readexactly(worker.LENGTH.size))
            reply: Reply = pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            await process.wait()
            return None
        except BaseException:
            _kill(process)
            raise
        self._idle[process] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, process)
        if size > LARGE_JOB:
            self._retire(process)
        return reply

    def _take_idle(self) -> Process | None:
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
        return None

    async def _start(self) -> Process:
        try:
            process = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE)
        except OSError as error:
            log.error("cannot start a worker process: %s", error)
            raise Refusal(f"Baton cannot start a worker process: {error.strerror}", Code.UNAVAILABLE) from None
        self._started = [each for each in self._started if each.returncode is None] + [process]
        return process

    def _retire(self, process: Process) -> None:
        self._idle.pop(process).cancel()
        _kill(process)
        self._forget_ended()

    def _forget_ended(self) -> None:
        self._accounts = {uid: account for uid, account in self._accounts.items() if self._is_open(uid)}


def _send(job: Job, pipe: asyncio.StreamWriter) -> int:
    """Begin to send a job, and return its bytes. They are freed once they are sent, while the worker works."""
    try:
        message = worker.framed(job)
    except RecursionError:
        raise Refusal(f"{job.question.what} met a spec that is nested more than {limits.NESTING} deep") from None
    pipe.write(message)
    return len(message)


def _kill(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()


def _refusal(question: Compute[Any], status: int) -> Refusal:
    """Return why a job has no outcome, from the exit status of its worker."""
    if status == -worker.OUT_OF_TIME:
        return Refusal(question.out_of_time)
    if status == -worker.OUT_OF_MEMORY:
        return Refusal(f"the memory for {question.what} is more than the limit of {limits.WORKER_MEMORY} bytes")
    log.error("a worker process ended with the status %d", status)
    return Refusal(f"the worker process for {question.what} ended with the status {status}", Code.UNAVAILABLE)
