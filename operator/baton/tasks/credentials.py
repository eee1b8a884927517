"""The files that give git, ssh and docker the credentials in a service account's Secrets, by Tekton's rules."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

import orjson

from baton.api.base import Json

FOLDER = "/tekton/creds"
"""Where every step has a copy of the files. ssh's config names keys there, since ssh's `~` need not be $HOME."""
BASIC, SSH = "kubernetes.io/basic-auth", "kubernetes.io/ssh-auth"
DOCKER_KEYS = {"kubernetes.io/dockercfg": ".dockercfg", "kubernetes.io/dockerconfigjson": ".dockerconfigjson"}
ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-zA-Z][\w+.-]*)://)?(?:[\w.+%-]+@)?"
    r"(?P<host>\w[\w.-]*|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<path>[\w./~+%@=,-]*))?",
    re.ASCII,
)


class Address(NamedTuple):
    scheme: str
    host: str
    port: str
    path: str

    @property
    def server(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


def render(secrets: list[Json]) -> dict[str, bytes]:
    """Files by their path under $HOME. Raises ValueError, which names the Secret and never quotes its data."""
    secrets = list({_name(secret): secret for secret in secrets}.values())
    files = _git(secrets)
    for path, content in _ssh(secrets):
        files[path] = files.get(path, b"") + content
    return files | _docker(secrets)


def docker_auths(secret: Json) -> dict[str, Json]:
    """The entries of a dockercfg or dockerconfigjson Secret, by registry. Other types have none."""
    if not (key := DOCKER_KEYS.get(secret.get("type", ""))):
        return {}
    try:
        auths = orjson.loads(_data(secret, key))
    except orjson.JSONDecodeError:
        raise _fault(secret, f'"{key}" is not JSON') from None
    if key == ".dockerconfigjson" and isinstance(auths, dict):
        auths = auths.get("auths") or {}
    if not isinstance(auths, dict) or not all(isinstance(entry, dict) for entry in auths.values()):
        raise _fault(secret, f'"{key}" must have an object for each registry')
    return auths


def _name(secret: Json) -> str:
    return str(secret["metadata"]["name"])


def _fault(secret: Json, cause: str) -> ValueError:
    return ValueError(f'Secret "{_name(secret)}": {cause}')


def _data(secret: Json, key: str, default: bytes | None = None) -> bytes:
    encoded = (secret.get("data") or {}).get(key)
    if encoded is not None:
        return base64.b64decode(encoded)
    if default is None:
        raise _fault(secret, f'it has no key "{key}"')
    return default


def _text(secret: Json, key: str) -> str:
    try:
        text = _data(secret, key).decode()
    except UnicodeDecodeError:
        raise _fault(secret, f'"{key}" is not UTF-8 text') from None
    if "\0" in text:
        raise _fault(secret, f'"{key}" holds a NUL character')
    return text


def _annotated(secrets: list[Json], kind: str, prefix: str) -> Iterator[tuple[Json, str, str]]:
    for secret in secrets:
        if secret.get("type") == kind:
            for key, value in sorted((secret["metadata"].get("annotations") or {}).items()):
                if key.startswith(prefix):
                    yield secret, key, value.strip()


def _addresses(secrets: list[Json], kind: str) -> dict[Address, list[Json]]:
    """Whole hosts come first, so that a repository's own entry overrides its host's."""
    found: dict[Address, list[Json]] = {}
    for secret, key, value in _annotated(secrets, kind, "tekton.dev/git-"):
        if not (match := ADDRESS.fullmatch(value)):
            example = "https://git.example.com" if kind == BASIC else "git.example.com:2222"
            raise _fault(secret, f'the annotation "{key}" is not an address such as {example}')
        scheme = (match["scheme"] or "https") if kind == BASIC else "ssh"
        address = Address(scheme, match["host"], match["port"] or "", (match["path"] or "").strip("/"))
        owners = found.setdefault(address, [])
        if secret not in owners:
            owners.append(secret)
    return dict(sorted(found.items(), key=lambda item: bool(item[0].path)))


def _git(secrets: list[Json]) -> dict[str, bytes]:
    config, store = "[credential]\n\thelper = store\n", ""
    for address, (secret, *others) in _addresses(secrets, BASIC).items():
        place = f"{address.server}/{address.path}".rstrip("/")
        if others:
            raise _fault(others[0], f'Secret "{_name(secret)}" already has the git credentials for {place}')
        user, password = _text(secret, "username"), _text(secret, "password")
        quoted = user.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        config += f'[credential "{address.scheme}://{place}"]\n\tusername = "{quoted}"\n'
        if address.path:
            config += "\tuseHttpPath = true\n"
        store += f"{address.scheme}://{quote(user, safe='')}:{quote(password, safe='')}@{place}\n"
    return {".gitconfig": config.encode(), ".git-credentials": store.encode()} if store else {}


def _ssh(secrets: list[Json]) -> Iterator[tuple[str, bytes]]:
    """Pieces of files. ssh picks keys by host, so a repository with its own key gets a host alias that git uses."""
    used: dict[str, Json] = {}
    for address, owners in _addresses(secrets, SSH).items():
        alias = host = address.host.strip("[]")
        if path := address.path.removesuffix(".git"):
            alias = re.sub(r"[^\w.-]", "_", f"{host}/{path}".replace("/", "--"))
            server = address.host if address.port == "22" else address.server
            for old, new in [
                (f"git@{address.host}:", f"git@{alias}:"),
                (f"ssh://{server}/", f"ssh://{alias}/"),
                (f"ssh://git@{server}/", f"ssh://git@{alias}/"),
            ]:
                yield ".gitconfig", f'[url "{new}{path}.git"]\n\tinsteadOf = {old}{path}.git\n'.encode()
        yield ".ssh/config", f"Host {alias}\n    HostName {host}\n    Port {address.port or 22}\n".encode()
        for secret in owners:
            used[_name(secret)] = secret
            yield ".ssh/config", f"    IdentityFile {FOLDER}/.ssh/id_{_name(secret)}\n".encode()
    for name, secret in used.items():
        yield f".ssh/id_{name}", _data(secret, "ssh-privatekey")
        if hosts := _data(secret, "known_hosts", b""):
            yield ".ssh/known_hosts", hosts.rstrip(b"\n") + b"\n"


def _docker(secrets: list[Json]) -> dict[str, bytes]:
    """For one registry, an annotated Secret overrides a dockerconfigjson, which overrides a dockercfg."""
    auths: dict[str, Json] = {}
    for kind in DOCKER_KEYS:
        for secret in secrets:
            if secret.get("type") == kind:
                auths |= docker_auths(secret)
    owners: dict[str, Json] = {}
    for secret, _, registry in _annotated(secrets, BASIC, "tekton.dev/docker-"):
        if (owner := owners.setdefault(registry, secret)) is not secret:
            raise _fault(secret, f'Secret "{_name(owner)}" already has the docker credentials for {registry}')
        user, password = _text(secret, "username"), _text(secret, "password")
        auth = base64.b64encode(f"{user}:{password}".encode()).decode()
        auths[registry] = {"username": user, "password": password, "auth": auth}
    return {".docker/config.json": orjson.dumps({"auths": auths}, option=orjson.OPT_SORT_KEYS)} if auths else {}
