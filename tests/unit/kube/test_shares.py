"""A namespace has few requests under way, and one about a large object. Only large ones wait for another's."""

import asyncio
import time

import pytest

from baton.kube import shares
from baton.kube.shares import Address, Shares
from tests.simulation.clock import Clock

VAST, LONG, DENSE, SMALL = "x" * 1_000_000, "x" * 500_000, [1] * 15_000, "x" * 100_000


def item(namespace, spec, name="a"):
    return {"kind": "Pod", "metadata": {"namespace": namespace, "name": name}, "spec": spec}


def written_together(*writes):
    """Return the numbers of those writes that have begun while none has ended."""

    async def main():
        turns, begun = Shares(), []

        async def write(number, namespace, spec):
            async with turns.write(item(namespace, spec, str(number))):
                begun.append(number)
                await asyncio.sleep(0)

        tasks = [asyncio.create_task(write(number, *each)) for number, each in enumerate(writes)]
        await asyncio.sleep(0)
        first = list(begun)
        await asyncio.gather(*tasks)
        assert sorted(begun) == list(range(len(writes)))
        return first

    return asyncio.run(main())


@pytest.mark.parametrize("large", [LONG, DENSE], ids=["one long text", "many small values"])
def test_only_a_large_write_of_the_same_namespace_waits(large):
    assert written_together(("a", large), ("a", large), ("a", SMALL), ("b", large), ("a", large)) == [0, 2, 3]


@pytest.mark.parametrize(
    ("specs", "begun"),
    [([LONG, LONG, LONG, SMALL], [0, 1, 3]), ([VAST, LONG, SMALL], [0, 2]), ([LONG, VAST, LONG], [0])],
)
def test_all_namespaces_together_write_few_large_objects_at_once(specs, begun):
    assert written_together(*zip("abcd", specs, strict=False)) == begun


@pytest.mark.parametrize(("spec", "is_held"), [(LONG, True), (SMALL, False)], ids=["large", "small"])
def test_a_patch_counts_as_its_object_did_when_it_was_last_written(spec, is_held):
    async def main():
        turns = Shares()

        async def patch():
            async with turns.about(Address("Pod", "a", "patched")):
                pass

        for each in LONG, spec:
            async with turns.write(item("a", each, "patched")):
                pass
        async with turns.write(item("a", LONG)):
            patching = asyncio.create_task(patch())
            await asyncio.sleep(0)
            was_held = not patching.done()
        await patching
        return was_held

    assert asyncio.run(main()) is is_held


@pytest.mark.parametrize(("other", "seconds"), [("a", 1.2), ("b", 2.0)], ids=["alone", "beside another"])
def test_a_rest_follows_each_large_request_while_another_namespace_is_at_work(other, seconds):
    async def main():
        turns = Shares()
        async with turns.request("a"):
            await asyncio.sleep(10)
        began = time.monotonic()
        for _ in range(3):
            async with turns.write(item("a", LONG)), turns.request("a"), turns.request(other):
                await asyncio.sleep(0.4)
        return time.monotonic() - began

    with (clock := Clock()).installed():
        assert clock.run_until_complete(main()) == pytest.approx(seconds, abs=0.01)


def test_a_write_that_hangs_or_fails_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr(shares, "LONGEST_LARGE_TURN", 0.01)
    monkeypatch.setattr(shares, "LONGEST_SHARED_TURN", 0.01)
    turns, vast = Shares(), item("a", VAST)

    async def main():
        done = []
        async with asyncio.timeout(60), turns.write(vast):
            with pytest.raises(OSError, match="no reply"):
                async with turns.write(vast):
                    raise OSError("no reply")
            async with turns.write(vast):
                done.append("the third")
        return done

    assert asyncio.run(main()) == ["the third"]


def test_a_flood_of_requests_waits_only_for_its_own_namespace():
    async def main():
        turns, begun = Shares(), []

        async def request(namespace):
            async with turns.request(namespace):
                begun.append(namespace)
                await asyncio.sleep(0)

        tasks = [asyncio.create_task(request(each)) for each in "a" * 100 + "b"]
        await asyncio.sleep(0)
        first = "".join(begun)
        await asyncio.gather(*tasks)
        return first, len(begun)

    assert asyncio.run(main()) == ("a" * shares.REQUESTS + "b", 101)
