import asyncio
import random

import pytest

from baton.kube.client import concurrently, path
from baton.kube.errors import ApiError
from baton.kube.queue import Key, Queue, backoff

A1, A2, A3, B1 = Key("a", "1"), Key("a", "2"), Key("a", "3"), Key("b", "1")


def filled(*keys, workers=16):
    queue = Queue(workers)
    for key in keys:
        queue.add(key)
    return queue


async def available(queue):
    """Every key that can be had without waiting."""
    keys = []
    while True:
        getting = asyncio.ensure_future(queue.get())
        await asyncio.sleep(0)
        if getting.cancel():
            return keys
        keys.append(getting.result())


def test_namespaces_take_turns_and_a_key_waits_once():
    assert asyncio.run(available(filled(A1, A2, A1, A3, B1))) == [A1, B1, A2, A3]


def test_routine_keys_take_turns_with_news_and_jump_their_line_when_woken():
    queue, old = Queue(8), [Key("a", f"old-{n}") for n in range(4)]
    for key in old:
        queue.add(key, routine=True)
    queue.add(A1)
    queue.add(old[3])
    queue.add(A1, routine=True)
    assert asyncio.run(available(queue)) == [old[0], A1, old[1], old[3], old[2]]


def test_a_key_that_is_woken_while_it_is_out_returns_once_it_is_back():
    async def main():
        queue = filled(A1)
        await queue.get()
        queue.add(A1)
        queue.add(A1)
        assert await available(queue) == []
        queue.done(A1)
        assert await available(queue) == [A1]

    asyncio.run(main())


def test_one_namespace_cannot_hold_every_worker():
    async def main():
        queue = filled(A1, A2, A3, workers=3)
        assert await available(queue) == [A1, A2]
        queue.add(B1)
        assert await available(queue) == [B1]
        queue.done(A1)
        queue.done(B1)
        assert await available(queue) == [A3]

    asyncio.run(main())


def test_nor_can_several_together():
    async def main():
        queue = filled(*(Key(namespace, str(n)) for namespace in "cdefghijkl" for n in range(20)))
        assert len(await available(queue)) == 14
        queue.add(B1)
        assert await available(queue) == [B1]

    asyncio.run(main())


@pytest.mark.parametrize(
    ("how", "woken", "returns"),
    [
        ({}, False, False),
        ({"after": 0.01}, False, True),
        ({"after": 3600}, False, False),
        ({"after": 3600}, True, True),
        ({"after": 3600, "failed": True}, False, True),
        ({"failed": True, "hold": 3600}, True, False),
        ({"failed": True, "hold": 0.01}, False, True),
    ],
)
def test_when_a_key_returns(how, woken, returns):
    async def main():
        queue = filled(A1)
        queue.done(await queue.get(), **how)
        if woken:
            queue.add(A1)
        await asyncio.sleep(0.11)
        return await available(queue)

    assert asyncio.run(main()) == [A1] * returns


@pytest.mark.parametrize(("failures", "longest"), [(1, 0.1), (2, 0.2), (5, 1.6), (8, 8), (100_000, 8)])
def test_backoff_doubles_up_to_a_cap(failures, longest):
    assert 0.79 * longest <= backoff(failures) <= longest


@pytest.mark.parametrize("seed", range(20))
def test_no_wake_is_lost_and_no_key_is_with_two_workers(seed):
    async def main():
        chance, queue, out, owed = random.Random(seed), Queue(2), set(), set()

        async def work():
            while True:
                key = await queue.get()
                assert key not in out
                out.add(key)
                owed.discard(key)
                for _ in range(chance.randrange(4)):
                    await asyncio.sleep(0)
                out.remove(key)
                queue.done(key)

        workers = [asyncio.create_task(work()) for _ in range(3)]
        for _ in range(300):
            owed.add(key := Key(chance.choice("abc"), chance.choice("1234")))
            queue.add(key, routine=chance.random() < 0.3)
            if chance.random() < 0.5:
                await asyncio.sleep(0)
        for _ in range(100):
            await asyncio.sleep(0)
        assert not owed and not len(queue)
        assert not any(worker.done() for worker in workers)

    asyncio.run(main())


def test_concurrent_work_is_bounded_and_ends_before_an_error_is_raised():
    going, most, begun = set(), [], []

    async def do(number):
        going.add(number)
        begun.append(number)
        most.append(len(going))
        await asyncio.sleep(0)
        going.remove(number)
        if number == 4:
            raise LookupError

    with pytest.raises(LookupError):
        asyncio.run(concurrently(do, range(100), limit=3))
    assert (max(most), going) == (3, set())
    assert len(begun) < 10


@pytest.mark.parametrize(
    ("code", "message", "passing"),
    [
        (0, "", True),
        (409, "", True),
        (429, "", True),
        (503, "", True),
        (403, 'pods "a" is forbidden: exceeded quota: small', True),
        (403, "unable to create new content in namespace a because it is being terminated", True),
        (403, 'error looking up service account a/default: serviceaccount "default" not found', True),
        (403, 'error looking up service account a/other: serviceaccount "other" not found', False),
        (403, "violates PodSecurity", False),
        (400, "", False),
        (413, "", False),
        (422, "", False),
        (500, "etcdserver: request is too large", False),
    ],
)
def test_which_errors_are_worth_a_retry(code, message, passing):
    assert ApiError(code, "Reason", message).passing == passing


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "a%2Fb"])
def test_a_name_cannot_leave_its_place_in_a_path(name):
    for address in ("team", name), (name, "build"):
        with pytest.raises(ApiError, match="404"):
            path("Task", *address)
    assert path("Secret", "team", "a?b#c") == "/api/v1/namespaces/team/secrets/a%3Fb%23c"


def test_reconciles_that_are_overdue_hold_up_only_their_own_namespaces(monkeypatch):
    monkeypatch.setattr("baton.kube.queue.OVERDUE", 0.05)

    async def main():
        queue = filled(*(Key(namespace, str(n)) for namespace in "xy" for n in range(8)), workers=8)
        held = [await queue.get() for _ in range(8)]
        queue.add(B1)
        assert await queue.get() == B1
        queue.done(B1)
        await asyncio.sleep(0.1)
        assert await available(queue) == []
        queue.done(held[0])
        assert len(await available(queue)) == 1

    asyncio.run(main())
