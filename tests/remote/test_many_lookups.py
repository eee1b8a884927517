"""One run with many remote references: its turns at a server, its total size, and costly files."""

import asyncio
import random
import time

import pytest

from baton.api import limits
from baton.api.resolver_settings import ResolverSettings
from baton.controllers.answering import lookups
from baton.controllers.answering.resolutions import Resolutions
from baton.controllers.answering.workers import Workers
from baton.definitions.resolvers.http import HttpRef
from baton.engine.questions import FetchDefinition, Resolved, Source
from baton.engine.refusals import Code, Pending, Refusal
from baton.outside.errors import OutsideError
from baton.outside.resolvers.client import ResolverClient
from baton.outside.settings import NetworkSettings
from tests.remote.resolving import LOCAL


def outcomes(site, count, **settings):
    """Ask as a run's plans do. Return each file's answer or Refusal, and how many plans it took."""
    settings = ResolverSettings.model_validate(LOCAL | settings)
    refs = [HttpRef.from_params("Task", {"url": f"{site.url}/{n}"}, settings) for n in range(count)]

    async def scenario():
        workers, woken, plans = Workers(), asyncio.Event(), 0
        resolutions = Resolutions(settings, NetworkSettings(), workers)
        try:
            while plans := plans + 1:
                woken.clear()
                asked = (resolutions.answer(FetchDefinition("team", "", ref), "uid", None, woken.set) for ref in refs)
                found = await asyncio.gather(*asked, return_exceptions=True)
                if not any(isinstance(each, Pending) for each in found):
                    return found, plans
                await woken.wait()
        finally:
            resolutions.close()
            await workers.close()

    return asyncio.run(scenario())


def test_a_lookups_time_begins_with_its_turn(site, monkeypatch):
    monkeypatch.setattr(lookups, "AT_ONCE_FOR_A_SERVER", 1)
    times = []

    async def answer(self, question, logins, since, parse):
        await asyncio.sleep(0.01)
        times.extend([since, time.monotonic()])
        return Resolved.from_document(b"1", Source("", ""))

    monkeypatch.setattr(ResolverClient, "answer", answer)
    outcomes(site, 3)
    assert (len(times), times) == (6, sorted(times))


def test_once_a_server_has_had_its_time_the_run_waits_for_no_more(site, monkeypatch):
    made = []

    async def answer(self, question, logins, since, parse):
        made.append(question)
        await asyncio.sleep(0.05)
        raise OutsideError("the server did not answer")

    monkeypatch.setattr(ResolverClient, "answer", answer)
    found, _ = outcomes(site, 100, timeout="50ms")
    assert all(isinstance(each, Refusal) and not each.passing for each in found)
    assert "had met the resolution timeout" in found[-1].message
    assert len(made) <= 2 * lookups.AT_ONCE_FOR_A_SERVER


def test_a_run_is_not_planned_for_each_file_that_arrives(site):
    site.pages |= {f"/{n}": str(n) for n in range(64)}
    found, plans = outcomes(site, 64)
    assert [each.document for each in found] == [str(n).encode() for n in range(64)]
    assert plans <= 8


def test_fetching_stops_once_the_files_are_more_than_a_snapshot_holds(site, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT", 5000)
    site.pages |= {f"/{n}": "x" * 1000 for n in range(200)}
    found, _ = outcomes(site, 200)
    assert sum(isinstance(each, Resolved) for each in found) == 5
    assert {each.code for each in found if isinstance(each, Refusal)} == {Code.TOO_LARGE}
    assert len(site.requests) < 50


@pytest.mark.parametrize(("is_noise", "is_refused"), [(True, True), (False, False)])
def test_a_run_that_waits_holds_its_files_compressed_and_only_so_much(site, monkeypatch, is_noise, is_refused):
    monkeypatch.setattr(limits, "FETCHED", 5000)
    site.pages |= {
        f"/{n}": "x" + (random.Random(n).randbytes(1000).hex() if is_noise else "x" * 2000) for n in range(60)
    }
    found, _ = outcomes(site, 60)
    refusals = {each.message for each in found if isinstance(each, Refusal)}
    assert refusals == (
        {"compressed, the run's remote definitions have more than the limit of 5000 bytes"} if is_refused else set()
    )
    assert sum(len(each.deflated) for each in found if isinstance(each, Resolved)) < 6200


@pytest.mark.parametrize(("end", "expected"), [("]", b"[" + b"1," * 4999 + b"1]"), ("", None)], ids=["sound", "cut"])
def test_a_large_file_is_read_by_a_worker(site, monkeypatch, end, expected):
    jobs, answer = [], Workers.answer
    monkeypatch.setattr(Workers, "answer", lambda self, job: jobs.append(job) or answer(self, job))
    site.pages["/0"] = "[" + "1,\n" * 5000 + end
    (found,), _ = outcomes(site, 1)
    assert found.document == expected if end else found.message.startswith("line 5001, column 1: not valid YAML")
    assert len(jobs) == 1
