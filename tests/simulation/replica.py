"""An operator process that believes it leads, and the network between it and the store."""

import asyncio
import collections
import contextlib
import dataclasses
from types import SimpleNamespace
from typing import NamedTuple

from baton.api.kinds import view
from baton.api.objects import pick
from baton.cache.store import Cache, watched
from baton.controllers.answering.answers import Answers
from baton.controllers.answering.reads import Reads
from baton.controllers.delivery.deliveries import Deliveries
from baton.controllers.reconciling.reconciler import Reconciler
from baton.controllers.reconciling.reporting import StatusReporter
from baton.controllers.reconciling.routing import ChangeRouter
from baton.controllers.reconciling.statuses import Statuses
from baton.controllers.serving.pipeline_metrics import PipelineMetrics
from baton.engine.questions import Runner
from baton.kube.client import Client
from baton.kube.errors import ApiError
from baton.kube.queue import Key, Queue
from baton.kube.shares import Shares
from baton.pipelines.plans import PLANS
from tests.simulation.store import ended, uid

WATCHED = ("PipelineRun", "TaskRun", "Pod", "CustomRun", "Approval")
KINDS = {
    f"{kind.lower()}s": kind for kind in (*WATCHED, "Pipeline", "ServiceAccount", "PersistentVolumeClaim", "Event")
} | {"priorityclasses": "PriorityClass"}
TIMEOUT = 30
"""After this a client gives up on a request, which may still arrive."""
WORKERS = 4


class Request(NamedTuple):
    method: str
    kind: str
    name: str
    body: dict | None
    selector: str


@dataclasses.dataclass(frozen=True)
class Weather:
    """The chance of each fault, for each request or watch event. With none, only the order of events varies."""

    delayed: float = 0
    stale: float = 0
    lost: float = 0
    crash: float = 0
    relist: float = 0
    outage: float = 0
    longest: float = 40


class Network(Client):
    """`hold(request)` may give the seconds that a request takes to arrive, and `lose(request)` drop its reply."""

    def __init__(self, replica):
        self.replica, self.world = replica, replica.world
        self.hold = self.lose = lambda request: None
        self._shares, self._failures = Shares(), contextlib.nullcontext()

    async def call(self, method, where, body=None, query=None, **_):
        plural, _, rest = (where.partition("/namespaces/test/")[2] or where.rpartition("/")[2]).partition("/")
        its_name = body["metadata"]["name"] if method == "POST" else rest.removesuffix("/status")
        request = Request(method, KINDS[plural], its_name, body, (query or {}).get("labelSelector", ""))
        world, reply = self.world, self.world.clock.create_future()
        delay = self.hold(request) or world.delay(world.weather.delayed)
        world.later(delay, self._arrive, request, reply)
        if delay > TIMEOUT:
            world.later(TIMEOUT, _answer, reply, ApiError(0, "TimeoutError"))
        return await reply

    def _arrive(self, request, reply):
        world = self.world
        try:
            answer = self._serve(request)
        except ApiError as error:
            answer = error
        world.note(self.replica, request, answer)
        wrote = request.method != "GET" and not reply.done()
        if wrote and world.happens("crash"):
            self.replica.stop()
            world.later(world.delay(1), world.start_replica)
        elif wrote and world.happens("outage"):
            world.outage(world.rng.choice([20, 70, 250]))
        elif self.lose(request) or world.happens("lost"):
            answer = ApiError(0, "ServerDisconnectedError")
        world.later(world.delay(world.weather.delayed), _answer, reply, answer)

    def _serve(self, request):
        store, (method, kind, its_name, body, selector) = self.world.store, request
        match method:
            case "GET" if its_name:
                return store.get(kind, its_name)
            case "GET":
                items = [each for each in store.every(kind) if _is_selected(each, selector)]
                return {"items": items, "metadata": {"resourceVersion": str(store.version)}}
            case "POST":
                return store.create(body)
            case "PATCH":
                return store.patch(kind, its_name, body)
            case "PUT":
                return store.put_status(kind, its_name, body)
        return store.delete(kind, its_name, **body["preconditions"])


def _is_selected(item, selector):
    """A selector with no value is that of `ListWithLabel`, which also leaves out the pods that have ended."""
    (key, equals, value), labels = selector.partition("="), item["metadata"].get("labels", {})
    if key and not equals:
        return key in labels and not (item["kind"] == "Pod" and ended(item))
    return labels.get(key, "") == value


def _answer(reply, answer):
    if not reply.done():
        (reply.set_exception if isinstance(answer, ApiError) else reply.set_result)(answer)


def _plan(observed, now):
    """Looked up each time, so that a test can replace one."""
    return PLANS[observed.run.kind](observed, now)


async def _runner(question):
    return Runner("amd64", "runner")


class Replica:
    """There is no election and no recovery: the fence has to hold with neither."""

    def __init__(self, world):
        self.world, self.number, self.alive = world, len(world.replicas), True
        self.network, self.cache, self._queue = Network(self), Cache(), Queue(WORKERS)
        self._router, self._events = ChangeRouter(self.cache), {kind: collections.deque() for kind in WATCHED}
        self.behind = dict.fromkeys(WATCHED, 0.0)
        """For each kind, the time before which its watch delivers nothing more."""
        self.cache.listener = self._changed
        runners, resolutions = SimpleNamespace(find=_runner), SimpleNamespace(forget=lambda uid: None)
        answers = Answers(self.network, self.cache, Reads(self.network, self.cache), runners, None, resolutions)
        plans, events = dict.fromkeys(PLANS, _plan), SimpleNamespace(post=lambda *_, **__: None)
        deliveries = Deliveries([], 0, self.network, self.cache, bool)
        statuses = Statuses(self.network, self.cache, StatusReporter(events, PipelineMetrics(0)), deliveries)
        reconciler = Reconciler(plans, world.settings, self.cache, self._router, answers, statuses, self.may_work_on)
        for kind in WATCHED:
            self._list(kind)
        world.store.watchers.append(self._watch)
        self.workers = [world.clock.create_task(reconciler.work(self._queue))]

    def may_work_on(self, key):
        return True

    def stop(self):
        """What it has already sent still arrives."""
        self.alive = False
        self._queue.close()
        for worker in self.workers:
            worker.cancel()

    async def stopped(self):
        for outcome in await asyncio.gather(*self.workers, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    def _changed(self, old, new, cause):
        for item in self._router.concerned(old, new):
            if item.uid != cause:
                self._queue.add(Key.for_object(item))

    def _list(self, kind):
        items = [item for item in self.world.store.every(kind) if watched(view(item))]
        self._events[kind].clear()
        for item in items:
            self.cache.put(item)
        self.cache.sweep(kind, None, {uid(item) for item in items}, self.world.store.version)

    def _watch(self, old, item, gone):
        """Each kind's events come in order, but one kind may be far behind another."""
        world, kind = self.world, item["kind"]
        if not watched(view(item)) and old and watched(view(old)):  # a watch with a selector reports that as a deletion
            item, gone = old | {"metadata": old["metadata"] | pick(item["metadata"], ["resourceVersion"])}, True
        if self.alive and watched(view(item)):
            self._events[kind].append((item, gone))
            self.behind[kind] = max(self.behind[kind], world.clock.now + world.delay(world.weather.stale))
            world.later(self.behind[kind] - world.clock.now, self._deliver, kind)

    def _deliver(self, kind):
        if not self.alive or not self._events[kind]:
            return
        if self.world.happens("relist"):
            self._list(kind)
        else:
            item, gone = self._events[kind].popleft()
            (self.cache.remove if gone else self.cache.put)(item)
