"""A container for each step and sidecar, with the runner's command line in front of the user's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from baton.api import limits
from baton.api.base import Json, seconds
from baton.api.faults import Failure
from baton.api.objects import compact, digest
from baton.expressions import references
from baton.tasks import credentials
from baton.tasks.checks import ON_ERROR
from baton.tasks.steps import Filled, escape

INTERNAL = "tekton-internal"
OWN_FIELDS = ("name", "script", "timeout", "onError", "stdoutConfig", "stderrConfig", "computeResources", "args")


def container_name(prefix: str, name: str) -> str:
    full = f"{prefix}-{name}"
    return full if len(full) <= 63 else f"{full[:54].rstrip('-')}-{digest(name, 8)}"


def wrapped(sidecar: Json) -> bool:
    """Whether the runner stops this sidecar. The kubelet stops a native one, and the operator any other."""
    return bool(sidecar.get("script") or sidecar.get("command")) and not sidecar.get("restartPolicy")


def _check_words(step: str, argv: Sequence[str], env: Sequence[Json]) -> None:
    """The container would fail to start, and not say which one was too long."""
    words = [("an argument", word) for word in argv]
    words += [(f'the variable "{each["name"]}"', f"{each['name']}={each.get('value', '')}") for each in env]
    for what, word in words:
        if (length := len(word.replace("$$", "$").encode())) >= limits.WORD:
            message = f'step "{step}": {what} has {length} bytes; the limit is {limits.WORD}, so pass it in a file'
            raise Failure("PodCreationFailed", message)


@dataclass
class Layout:
    """What the containers of one pod share."""

    root: str
    steps: Sequence[str]
    sidecars: int
    results: Sequence[str]
    env: list[Json]
    salt: str
    credentials: bool
    credentials_named: bool
    """Whether a step names the credentials' folder, which must then be there even if it is empty."""
    numbered: bool
    """Whether steps' folders are also mounted by number, which costs mounts and is rarely wanted."""
    scripts: dict[str, str] = field(default_factory=dict)

    def path(self, name: str) -> str:
        return f"{self.root}/tekton/{name}"

    def folder(self, index: int) -> str:
        return self.path(f"steps/step-{self.steps[index]}")

    def _mount(self, volume: str, path: str, writable: bool = False) -> Json:
        return {"name": f"{INTERNAL}-{volume}", "mountPath": path} | ({} if writable else {"readOnly": True})

    def _container(self, name: str, filled: Filled, mounts: list[Json]) -> Json:
        """Of two mounts at one path, the user's own wins over a workspace, and that over Baton's."""
        fields = filled.fields
        own = [each | {"mountPath": self.root + each["mountPath"]} for each in fields.get("volumeMounts", [])]
        shared = [self._mount("bin", self.path("bin")), self._mount("downward", self.path("scripts"))]
        by_path = {each["mountPath"].rstrip("/"): each for each in (*shared, *mounts, *filled.mounts, *own)}
        rest = {key: value for key, value in fields.items() if key not in OWN_FIELDS}
        return rest | {"name": name, "volumeMounts": list(by_path.values())}

    def _argv(self, name: str, fields: Json) -> list[str]:
        if "script" not in fields:
            return [*fields.get("command", []), *fields.get("args", [])]
        script = fields["script"]
        if "\0" in script:
            raise Failure("TaskRunValidationFailed", f"{name}: a script cannot use a step's result; pass it in env")
        file = f"script-{len(self.scripts)}"
        self.scripts[file] = script.lstrip() if script.lstrip().startswith("#!") else f"#!/bin/sh\nset -e\n{script}"
        return [self.path(f"scripts/{file}"), *fields.get("args", [])]

    def _options(self, index: int, step: Filled) -> list[str]:
        fields = step.fields
        options = ["--dir", self.folder(index), "--report", self.path("termination"), "--limit", str(limits.RESULT)]
        # The kubelet keeps 12 KiB of messages for a pod, shared out evenly, and others may inject containers.
        options += ["--budget", str(min(4096, 12288 // (len(self.steps) + self.sidecars + 2)))]
        if index:
            options += ["--after", self.folder(index - 1)]
        elif self.sidecars:
            options += ["--await", self.path("scripts/ready")]
        if step.skipped:
            options += ["--skip"]
        for guard in step.guards:
            values = guard.get("values", [])
            options += ["--guard", guard["operator"], guard.get("input", ""), str(len(values)), *values]
        if timeout := seconds(fields.get("timeout", "0")):
            options += ["--timeout", str(math.ceil(timeout * 1000))]
        if (on_error := fields.get("onError") or "stopAndFail") not in ON_ERROR:
            raise Failure("TaskRunValidationFailed", f'step "{step.name}": onError cannot be "{on_error[:100]}"')
        options += ["--continue"] * (on_error == "continue")
        for option, path in (
            ("--cwd", fields.get("workingDir", "")),
            ("--stdout", fields.get("stdoutConfig", {}).get("path")),
            ("--stderr", fields.get("stderrConfig", {}).get("path")),
        ):
            options += [option, self._rooted(path)] if path else []
        if self.credentials:
            options += ["--creds", self.path("creds-secrets"), self.root + credentials.FOLDER]
        options += ["--results", self.path("results")] if self.results else []
        options += [word for name in self.results for word in ("--result", name)]
        return options + [word for name in step.results for word in ("--step-result", name)]

    def _rooted(self, path: str) -> str:
        return self.root + path if path.startswith("/") and not path.startswith(self.root) else path

    def step(self, index: int, step: Filled) -> Json:
        mounts = [
            self._mount("workspace", f"{self.root}/workspace", writable=True),
            self._mount("home", self.path("home"), writable=True),
            self._mount("results", self.path("results"), writable=True),
        ]
        for earlier in range(index + 1):
            paths = [self.folder(earlier), *[self.path(f"steps/{earlier}")] * self.numbered]
            mounts += [self._mount(f"step-{earlier}", path, writable=earlier == index) for path in paths]
        if self.credentials:
            mounts += [self._mount("creds", self.path("creds-secrets"))]
        if self.credentials or self.credentials_named:
            mounts += [self._mount(f"creds-{index}", self.root + credentials.FOLDER, writable=True)]
        container = self._container(container_name("step", step.name), step, mounts)
        container["env"] = list({each["name"]: each for each in (*container.get("env", []), *self.env)}.values())
        options, tokens = self._options(index, step), dict[tuple[str, str], str]()
        if (directory := container.pop("workingDir", "")) and not directory.startswith("/"):
            container["workingDir"] = f"{self.root}/workspace"  # where Tekton makes a relative one

        def token(path: str, selector: str) -> str:
            return tokens.setdefault((path, selector), f"<{self.salt}:{len(tokens)}>")

        if any("\0" in each.get("value", "") for each in container["env"]):
            options += [word for each in container["env"] for word in ("--env", each["name"])]
        options, argv, container["env"] = references.settle(
            [options, self._argv(f'step "{step.name}"', step.fields), container["env"]], token
        )
        options += [word for (path, selector), text in tokens.items() for word in ("--ref", text, path, selector)]
        _check_words(step.name, [*options, *argv], container["env"])
        command = [self.path("bin/runner"), "step", *map(escape, options), "--"]
        return compact(
            container | {"command": command, "args": argv, "terminationMessagePath": self.path("termination")}
        )

    def sidecar(self, sidecar: Filled) -> Json:
        last = len(self.steps) - 1
        mounts = [self._mount(f"step-{last}", self.folder(last))]
        container = self._container(container_name("sidecar", sidecar.name), sidecar, mounts)
        argv = self._argv(f'sidecar "{sidecar.name}"', sidecar.fields)
        if wrapped(sidecar.fields):
            command = [self.path("bin/runner"), "sidecar", "--until", self.folder(last), "--grace", "10000", "--"]
            return compact(container | {"command": command, "args": argv})
        own = sidecar.fields.get("script") or sidecar.fields.get("command")
        return compact(container | {"command" if own else "args": argv})

    def volumes(self) -> list[Json]:
        """All of Baton's own, but for the runner and the credentials."""
        folders = ["workspace", "home", "results", *(f"step-{index}" for index in range(len(self.steps)))]
        volumes: list[Json] = [{"name": f"{INTERNAL}-{name}", "emptyDir": {}} for name in folders]
        if self.credentials or self.credentials_named:
            memory = {"emptyDir": {"medium": "Memory"}}
            volumes += [{"name": f"{INTERNAL}-creds-{index}", **memory} for index in range(len(self.steps))]
        files = {file: f"baton.dev/{file}" for file in self.scripts} | {"ready": "tekton.dev/ready"}
        items = [{"path": f, "fieldRef": {"fieldPath": f"metadata.annotations['{key}']"}} for f, key in files.items()]
        return [*volumes, {"name": f"{INTERNAL}-downward", "downwardAPI": {"defaultMode": 0o555, "items": items}}]
