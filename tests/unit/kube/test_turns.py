"""Namespaces take turns by the CPU that they used. The clock is simulated, and a plan's CPU moves it."""

import asyncio
import time

import pytest

from baton.kube import turns
from baton.kube.queue import Key, Queue
from tests.simulation.clock import Clock


@pytest.fixture
def clock():
    with (clock := Clock()).installed():
        yield clock


async def plan(clock, queue, namespace, seconds):
    await queue.turns.wait(namespace)
    clock.now += seconds
    queue.turns.charge(namespace, seconds)
    await asyncio.sleep(0.002)  # a request


def beside(clock, heavy, light):
    """Return what light(queue) does, while each (namespace, seconds) of `heavy` makes plans of that length for ever."""
    queue = Queue(16)

    async def for_ever(namespace, seconds):
        while True:
            await plan(clock, queue, namespace, seconds)

    async def main():
        tasks = [asyncio.create_task(for_ever(*each)) for each in heavy]
        try:
            await asyncio.sleep(30)
            return await light(queue)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    return clock.run_until_complete(main())


@pytest.mark.parametrize("namespaces", [1, 4])
def test_thirty_short_plans_wait_for_few_long_ones(clock, namespaces):
    async def small_run(queue):
        began = time.monotonic()
        for _ in range(30):
            await plan(clock, queue, "light", 0.001)
        return time.monotonic() - began

    assert beside(clock, [(f"heavy-{n % namespaces}", 0.3) for n in range(14)], small_run) < 3 * 0.3


def test_many_namespaces_that_begin_together_soon_make_way(clock):
    queue = Queue(16)

    async def flood(namespace):
        while True:
            await plan(clock, queue, namespace, 0.04)

    async def main():
        tasks = [asyncio.create_task(flood(f"heavy-{n}")) for n in range(10)]
        for _ in range(30):
            await plan(clock, queue, "light", 0.001)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    clock.run_until_complete(main())
    assert clock.now < 30 * 0.04


def test_heavy_namespaces_that_always_have_a_plan_to_make_get_equal_cpu(clock):
    async def used(queue):
        return queue.turns.used("long"), queue.turns.used("short")

    long, short = beside(clock, [("long", 0.2)] * 9 + [("short", 0.05)] * 5, used)
    assert long == pytest.approx(short, rel=0.1)


def test_a_namespace_that_is_alone_is_not_slowed(clock):
    async def hundred_plans():
        queue = Queue(16)
        for _ in range(100):
            await plan(clock, queue, "alone", 0.1)

    clock.run_until_complete(hundred_plans())
    assert clock.now < 100 * 0.102 + 0.2


def test_the_namespace_that_used_least_gets_the_next_worker_and_use_is_forgotten(clock):
    async def order(queue):
        for namespace in "abc":
            queue.add(Key(namespace, "1"))
        keys = [await queue.get() for _ in range(3)]
        for key in keys:
            queue.done(key)
        return [key.namespace for key in keys]

    async def main():
        queue = Queue(16)
        queue.turns.charge("a", 3)
        queue.turns.charge("b", 2)
        assert await order(queue) == ["c", "b", "a"]
        await asyncio.sleep(20 * turns.HALF_LIFE)
        queue.turns.charge("c", 0.001)
        assert await order(queue) == ["a", "b", "c"]

    clock.run_until_complete(main())
