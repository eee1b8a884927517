"""Generates the CRDs from the models: `python -m baton.api.crds FOLDER`."""

from __future__ import annotations

import sys
from pathlib import Path

import yaml

from baton.api.base import OPEN, Json, Model
from baton.api.kinds import GROUP, KINDS, Kind

# Limits stay out of the schema: the models refuse what is past them, with a better message.
KEPT = {"type", "description", "enum", "required", "x-kubernetes-map-type", *OPEN}


def structural(node: Json, definitions: Json) -> Json:
    """A JSON Schema as Kubernetes wants it: no references, no unions, and a type wherever it is not open."""
    inner: Json = next((option for option in node.get("anyOf", []) if option.get("type") != "null"), {})
    node = inner | node
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    schema = {key: value for key, value in node.items() if key in KEPT}
    if "const" in node:
        schema["enum"] = [node["const"]]
    if "properties" in node:
        schema["properties"] = {name: structural(each, definitions) for name, each in node["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            schema[key] = structural(node[key], definitions)
    return schema if "type" in schema else schema | OPEN


def schema_of(model: type[Model], description: str) -> Json:
    schema = model.model_json_schema()
    return structural(schema, schema.get("$defs", {})) | {"description": description}


def columns(name: str) -> list[Json]:
    state = "Succeeded" if name.endswith("Run") else "Ready"
    condition = f'.status.conditions[?(@.type=="{state}")]'
    paths = {state: f"{condition}.status", "Reason": f"{condition}.reason"}
    times = {"StartTime": ".status.startTime", "CompletionTime": ".status.completionTime"}
    times = times if name.endswith("Run") else {"Age": ".metadata.creationTimestamp"}
    return [
        {"name": title, "type": "date" if title in times else "string", "jsonPath": path}
        for title, path in (paths | times).items()
    ]


def version(name: str, kind: Kind, number: str) -> Json:
    properties = {"spec": schema_of(kind.spec, f"What the {name} asks for.")}
    entry: Json = {"name": number, "served": True, "storage": number == kind.versions[0]}
    if kind.status:
        properties["status"] = schema_of(kind.status, "What Baton found and did.")
        entry |= {"subresources": {"status": {}}, "additionalPrinterColumns": columns(name)}
    schema = {"type": "object", "description": kind.description, "properties": properties}
    return entry | {"schema": {"openAPIV3Schema": schema}}


def crd(name: str, kind: Kind) -> Json:
    plural = f"{name.lower()}s"
    names: Json = {
        "kind": name,
        "plural": plural,
        "singular": name.lower(),
        "categories": ["tekton", "tekton-pipelines"],
    }
    if kind.short_names:
        names["shortNames"] = list(kind.short_names)
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}", "labels": {"app.kubernetes.io/part-of": "baton"}},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": names,
            "conversion": {"strategy": "None"},
            "versions": [version(name, kind, number) for number in kind.versions],
        },
    }


def files() -> dict[str, str]:
    header = "# Generated from operator/baton/api by `make crds`.\n"
    return {
        f"{name.lower()}s.yaml": header + yaml.safe_dump(crd(name, kind), sort_keys=False, width=200)
        for name, kind in KINDS.items()
    }


if __name__ == "__main__":
    for file_name, text in files().items():
        Path(sys.argv[1], file_name).write_text(text)
