"""What is kept of each object. Most of the runs in a cluster have finished, so those are cut hardest."""

from __future__ import annotations

from collections.abc import Iterable

from baton.api import objects
from baton.api.base import Json

RUNS = ("PipelineRun", "TaskRun")
IDENTITY = ("name", "namespace", "uid", "resourceVersion", "ownerReferences", "creationTimestamp", "deletionTimestamp")
POD_SPEC = ("schedulingGates", "activeDeadlineSeconds", "nodeName", "terminationGracePeriodSeconds")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def pick(source: Json | None, keys: Iterable[str]) -> Json:
    return {key: source[key] for key in keys if key in source} if source else {}


def ended(item: Json) -> bool:
    """For a run or a pod."""
    if item["kind"] == "Pod":
        return objects.pod_ended(item)
    return objects.finished(item)


def whole(item: Json) -> Json:
    """Everything but the two copies of the object that its metadata carries."""
    metadata = {key: value for key, value in item["metadata"].items() if key != "managedFields"}
    if LAST_APPLIED in metadata.get("annotations", ()):
        metadata["annotations"] = {key: value for key, value in metadata["annotations"].items() if key != LAST_APPLIED}
    return item | {"metadata": metadata}


def foreign(run: Json) -> Json:
    """Another controller's run: only its existence matters."""
    return {"kind": run["kind"], "metadata": pick(run["metadata"], IDENTITY), "foreign": True}


def pod(item: Json, needed: bool) -> Json:
    """`needed` says that its TaskRun may still read the outcome."""
    if ended(item) and not needed:
        status = pick(item["status"], ["phase"])
        return {"kind": "Pod", "metadata": pick(item["metadata"], IDENTITY), "spec": {}, "status": status}
    metadata = _metadata(item, "deletionGracePeriodSeconds")
    return {"kind": "Pod", "metadata": metadata, "spec": pick(item["spec"], POD_SPEC), "status": item.get("status", {})}


def finished_run(run: Json, needed: bool) -> Json:
    """`needed` says that its PipelineRun may still read the outcome."""
    status, metadata = run["status"], _metadata(run)
    if labels := pick(run["metadata"].get("labels"), [objects.GROUP]):
        metadata["labels"] = labels
    kept = pick(status, ("startTime", "completionTime", *(("conditions", "results") if needed else ())))
    kept["annotations"] = pick(status.get("annotations"), [objects.CHILDREN, objects.FORMAT])
    kept.setdefault("conditions", [pick(objects.condition(run), ("status", "reason"))])
    return {"kind": run["kind"], "metadata": metadata, "status": kept, "family": family(run)}


def family(run: Json) -> str:
    """The runs that count against each other in pruning: those of one Pipeline or Task, or of one generateName."""
    if "family" in run:
        return str(run["family"])
    spec = run.get("spec") or {}
    ref = spec.get("pipelineRef") or spec.get("taskRef") or {}
    resolved = (each.get("value") for each in ref.get("params") or () if each.get("name") == "name")
    return str(ref.get("name") or next(resolved, "") or run["metadata"].get("generateName", ""))


def _metadata(item: Json, *more: str) -> Json:
    metadata = pick(item["metadata"], IDENTITY + more)
    annotations = item["metadata"].get("annotations") or {}
    if own := [key for key in annotations if key.startswith("baton.dev/") or key == "tekton.dev/ready"]:
        metadata["annotations"] = pick(annotations, own)
    return metadata
