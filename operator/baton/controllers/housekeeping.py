"""Keeping the operator's memory in proportion to what the cluster holds now, and not to its busiest hour."""

from __future__ import annotations

import asyncio
import ctypes
import gc

from baton.api.pipeline import PipelineRunSpec, PipelineSpec
from baton.api.task import TaskRunSpec, TaskSpec
from baton.controllers.reads import Reads
from baton.kube.cache import Cache
from baton.kube.deferred import Deferred
from baton.pipelines.options import Options
from baton.runs import memory
from baton.tasks.reports import Report

EVERY = 30


def build_models() -> None:
    """pydantic would when each is first used, which for a standby is just as it takes over."""
    for model in PipelineRunSpec, PipelineSpec, TaskRunSpec, TaskSpec, Options, Report:
        model.model_rebuild()


def tune_collector() -> None:
    """The cache is a large heap with no cycles, which the collector would walk again and again for nothing."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)


async def keep_house(cache: Cache, reads: Reads, deferred: Deferred) -> None:
    """What expires is dropped only when its cache is used, and an idle operator uses none."""
    # glibc keeps freed memory that lies below any that is in use, unless it is asked. Other C libraries lack the call.
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while True:
        await asyncio.sleep(EVERY)
        deferred.take_all()
        memory.forget_expired()
        cache.forget_expired()
        reads.forget_expired()
        gc.collect(1)
        if trim:
            trim(0)
