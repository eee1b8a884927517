"""Requests to the API server, on plain dicts. The `kubernetes` package's generated models are too slow for them."""

from __future__ import annotations

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import aiohttp
import orjson
from aiohttp.http import HttpProcessingError
from yarl import URL

from baton.api.base import Json
from baton.api.kinds import PAGE, kind_named
from baton.kube import replies
from baton.kube.access import Access
from baton.kube.errors import NO_REPLY, ApiError, NotLeading
from baton.kube.shares import REQUESTS, Address, Shares

T = TypeVar("T")

JSON = "application/json"
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
LONGEST_EVENT = 64 << 20


@dataclass(frozen=True)
class Page:
    items: list[Json]
    version: int
    """The resourceVersion of the whole list."""


def path(kind: str, namespace: str | None = None, name: str | None = None) -> str:
    """Return the URL path of a kind's collection, or of one object.

    Names come from users, so one that could step out of its place in the path names nothing.
    """
    for part in namespace, name:
        if part is not None and (part in ("", ".", "..") or "/" in part or "%" in part):
            raise ApiError(404, "NotFound", f'"{part}" is not a valid name')
    root = kind_named(kind).api_path
    scope = f"/namespaces/{quote(namespace)}" if namespace else ""
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    return f"{root}{scope}/{plural}{f'/{quote(name)}' if name else ''}"


def not_older_than(version: str) -> dict[str, str]:
    """Return the query for a list that the API server may take from its cache, if that has reached a version.

    Any other list by label can make it read every object of the kind in the namespace from etcd.
    """
    return {"resourceVersion": version, "resourceVersionMatch": "NotOlderThan"}


@dataclass(frozen=True)
class _Failures:
    """A block in which every failure of a request is reported by its code, and becomes an `ApiError`."""

    report: Callable[[int], object]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        if isinstance(error, ApiError):
            self.report(error.code)
        elif isinstance(error, aiohttp.ClientError | HttpProcessingError | OSError):
            self.report(NO_REPLY)
            name = type(error).__name__
            raise ApiError(NO_REPLY, name, f"no reply from the API server: {str(error) or name}") from error


class Client:
    """Makes requests to the API server, and raises `ApiError` for each failure.

    Nothing is retried here: a caller that waits would hold a worker, so it requeues its key instead.
    """

    def __init__(
        self,
        access: Access,
        may_write: Callable[[str], bool] = lambda namespace: True,
        on_error: Callable[[int], object] = lambda code: None,
        timeout: float = 30,
        requests_a_namespace: int = REQUESTS,
    ) -> None:
        self.server, self._may_write, self._failures = access.server, may_write, _Failures(on_error)
        self._session = access.session(timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=5))
        self._shares = Shares(requests_a_namespace)

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self,
        method: str,
        where: str,
        body: Json | None = None,
        query: Mapping[str, str | int] | None = None,
        accept: str = JSON,
        content_type: str = JSON,
    ) -> bytes:
        namespace = where.partition("/namespaces/")[2].partition("/")[0]
        async with self._shares.request(namespace):
            if method != "GET" and not self._may_write(namespace):
                raise NotLeading
            data = None if body is None else orjson.dumps(body)
            headers = {"Accept": accept, "Content-Type": content_type}
            with self._failures:
                async with self._request(method, where, query, data=data, headers=headers) as response:
                    await replies.check_status(response)
                    return await response.read()

    async def call(self, method: str, where: str, body: Json | None = None, **options: Any) -> Json:
        """Return the reply to a request, which is a JSON object with any fields."""
        reply = await self.send(method, where, body, **options)
        with self._failures:
            return replies.decode(reply)

    async def _object(self, kind: str, method: str, where: str, body: Json | None = None, **options: Any) -> Json:
        """Return the reply to a request, which is a stored object of the kind."""
        reply = await self.call(method, where, body, **options)
        with self._failures:
            return replies.stored_object(reply, kind, is_whole=options.get("accept") != METADATA)

    def expect(self, kind: str, namespace: str, name: str, weight: int) -> None:
        """Say what an object weighs before it is read, so that large ones are read in turn."""
        self._shares.note_weight(Address(kind, namespace, name), weight)

    async def get(self, kind: str, namespace: str, name: str, accept: str = JSON) -> Json | None:
        try:
            async with self._shares.about(Address(kind, namespace, name)):
                return await self._object(kind, "GET", path(kind, namespace, name), accept=accept)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    async def pages(
        self, kind: str, namespace: str | None, accept: str = JSON, **selectors: str
    ) -> AsyncIterator[Page]:
        is_whole = accept != METADATA_LIST
        query: dict[str, str | int] = {"limit": kind_named(kind).page_size if is_whole else PAGE, **selectors}
        while True:
            reply = await self.call("GET", path(kind, namespace), query=query, accept=accept)
            with self._failures:
                page = replies.shaped(reply, replies.ListReply)
                items = [replies.stored_object(item | {"kind": kind}, kind, is_whole) for item in page.items or ()]
            yield Page(items, int(page.metadata.resource_version))
            if not page.metadata.next_page:
                return
            query = {key: value for key, value in query.items() if not key.startswith("resourceVersion")}
            query["continue"] = page.metadata.next_page

    async def items(
        self, kind: str, namespace: str | None, accept: str = JSON, **selectors: str
    ) -> AsyncIterator[Json]:
        async for page in self.pages(kind, namespace, accept, **selectors):
            for item in page.items:
                yield item

    async def watch(self, kind: str, namespace: str, name: str) -> AsyncIterator[Json]:
        """Yield one object's present state and its changes, for as long as the server sends them."""
        async for header, line in self.events(kind, namespace, fieldSelector=f"metadata.name={name}"):
            event = replies.decode(line)
            if header.type != "ERROR":
                replies.stored_object(event["object"], kind)
            yield event

    async def events(
        self, kind: str, namespace: str | None, patience: float | None = None, **query: str | int
    ) -> AsyncIterator[tuple[replies.EventHeader, bytes]]:
        """Yield the header and the JSON of a watch's events. It fails if nothing comes for `patience` seconds."""
        async with self._streamed(path(kind, namespace), {"watch": "true", **query}, patience) as response:
            while line := await response.content.readline(max_line_length=LONGEST_EVENT):
                yield replies.event_header(line, kind), line

    async def stream(self, where: str, query: Mapping[str, str], patience: float | None) -> AsyncIterator[bytes]:
        """Yield a reply of any length, in pieces. It fails if nothing at all comes for `patience` seconds."""
        async with self._streamed(where, query, patience) as response:
            async for chunk in response.content.iter_any():
                yield chunk

    async def create(self, manifest: Json, accept: str = JSON) -> Json:
        kind = manifest["kind"]
        where = path(kind, manifest["metadata"]["namespace"])
        async with self._shares.write(manifest):
            return await self._object(kind, "POST", where, manifest, query={"fieldValidation": "Strict"}, accept=accept)

    async def replace(self, item: Json) -> Json:
        """Replace an object unless it has changed since the version in `item`, and return what was stored."""
        kind, metadata = item["kind"], item["metadata"]
        return await self._object(kind, "PUT", path(kind, metadata["namespace"], metadata["name"]), item)

    async def patch(self, kind: str, namespace: str, name: str, body: Json, subresource: str = "") -> Json:
        is_strategic = kind_named(kind).is_patched_strategically
        how = "application/strategic-merge-patch+json" if is_strategic else "application/merge-patch+json"
        where = path(kind, namespace, name) + (f"/{subresource}" if subresource else "")
        async with self._shares.about(Address(kind, namespace, name)):
            return await self._object(kind, "PATCH", where, body, content_type=how)

    async def delete(self, kind: str, namespace: str, name: str, uid: str, version: str | None = None) -> Json:
        preconditions = {"uid": uid} | ({"resourceVersion": version} if version else {})
        options = {"preconditions": preconditions, "propagationPolicy": "Background"}
        async with self._shares.about(Address(kind, namespace, name)):
            reply = await self.call("DELETE", path(kind, namespace, name), options)
        is_gone = reply.get("kind") == "Status" and reply.get("status") == "Success"
        return reply if is_gone else replies.stored_object(reply, kind)

    async def put_status(self, item: Json, status: Json) -> Json:
        """Replace the status unless the object has changed. The spec travels neither way.

        The metadata must. The API server would keep what is left out of it, but forget who manages that, and then
        server-side apply could never remove it: a label in git, say, or the finalizer of Chains.
        """
        kind, metadata = item["kind"], item["metadata"]
        body = {"apiVersion": kind_named(kind).api_version, "kind": kind, "metadata": metadata, "status": status}
        where = path(kind, metadata["namespace"], metadata["name"]) + "/status"
        async with self._shares.write(item | {"status": status}):
            reply = await self._object(kind, "PUT", where, body, accept=METADATA)
        version = {"resourceVersion": reply["metadata"]["resourceVersion"]}
        return item | {"metadata": item["metadata"] | version, "status": status}

    async def kubernetes_version(self) -> tuple[int, ...]:
        """Return the server's major and minor version, such as (1, 29). Hosted clusters write the second as "29+"."""
        reply = replies.shaped(await self.call("GET", "/version"), replies.VersionReply)
        return tuple(int(number) for number in re.findall(r"[0-9]{1,9}", f"{reply.major}.{reply.minor}"))

    def _request(
        self, method: str, where: str, query: Mapping[str, str | int] | None, **options: Any
    ) -> contextlib.AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """Begin a request. No redirect is followed, since it would take the credentials along."""
        url = URL(f"{self.server}{where}?{urlencode(query)}" if query else self.server + where, encoded=True)
        return self._session.request(method, url, allow_redirects=False, **options)

    @contextlib.asynccontextmanager
    async def _streamed(
        self, where: str, query: Mapping[str, str | int], patience: float | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Give the successful response to a read that may take any time."""
        timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=patience)
        with self._failures:
            async with self._request("GET", where, query, timeout=timeout) as response:
                await replies.check_status(response)
                yield response


async def concurrently(do: Callable[[T], Awaitable[object]], items: Iterable[T], limit: int = 8) -> None:
    """Do each item, a few at a time. After an error no more are begun, and it is raised when the others have ended."""
    left = list(items)[::-1]
    if len(left) == 1:
        await do(left[0])
        return

    async def work() -> None:
        try:
            while left:
                await do(left.pop())
        finally:
            left.clear()

    for error in await asyncio.gather(*(work() for _ in left[:limit]), return_exceptions=True):
        if error:
            raise error
