"""Which lines of a watch reach kopf."""

import asyncio
import json

import aiohttp
import pytest

from baton.controllers.feed import Feed
from baton.kube.cache import Cache
from tests.support.stored import stored


def event(change, kind, version, name="known"):
    return {"type": change, "object": stored(kind, name, version, uid=f"{kind}-{name}")}


def bookmark(version):
    return {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": str(version)}}}


def sift(*events, error=None):
    """Through a cache that holds a TaskRun and a pod at version 5."""
    cache = Cache()
    for kind in "TaskRun", "Pod":
        cache.put(event("ADDED", kind, 5)["object"])

    async def lines():
        for each in events:
            yield json.dumps(each).encode()
        if error:
            raise error

    async def passed():
        return b"".join([line async for line in Feed(cache, {}).sift(lines())])

    return list(map(json.loads, asyncio.run(passed()).splitlines())), cache


@pytest.mark.parametrize(
    ("change", "version", "name", "passes"),
    [
        ("ADDED", 4, "known", False),
        ("MODIFIED", 5, "known", False),
        ("MODIFIED", 6, "known", True),
        ("ADDED", 4, "other", True),
        ("DELETED", 5, "known", True),
    ],
)
def test_only_news_of_a_run_reaches_kopf(change, version, name, passes):
    sent = event(change, "TaskRun", version, name)
    assert sift(sent)[0] == [sent] * passes + [bookmark(version)]


def test_pods_go_straight_to_the_cache():
    passed, cache = sift(event("ADDED", "Pod", 6, "other"), event("DELETED", "Pod", 7))
    assert passed == [bookmark(7)]
    assert [pod["metadata"]["name"] for pod in cache.every("Pod")] == ["other"]


@pytest.mark.parametrize("error", [aiohttp.ClientPayloadError(), aiohttp.ServerDisconnectedError(), TimeoutError()])
def test_a_broken_watch_resumes_after_what_kopf_never_saw(error):
    assert sift(event("MODIFIED", "Pod", 9), error=error)[0] == [bookmark(9)]
    assert sift(error=error)[0] == []


def test_what_the_server_says_of_the_watch_itself_reaches_kopf():
    expired = {"type": "ERROR", "object": {"kind": "Status", "metadata": {}, "code": 410}}
    assert sift(bookmark(8), expired)[0][:2] == [bookmark(8), expired]
