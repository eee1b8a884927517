"""Tekton reads the Kubernetes types inside an inline spec in any letter case. The API server does not."""

from __future__ import annotations

from typing import Any

from baton.api.faults import Fault, Path

_NAMES = """
    add allowPrivilegeEscalation apiVersion appArmorProfile audience capabilities claimName claims command configMap
    configMapKeyRef configMapRef containerName containerPort csi defaultMode devicePath divisor downwardAPI driver drop
    emptyDir ephemeral exec expirationSeconds failureThreshold fieldPath fieldRef fsType grpc host hostIP hostPath
    hostPort httpGet httpHeaders initialDelaySeconds items key limits localhostProfile medium mode name nfs
    nodePublishSecretRef optional path periodSeconds persistentVolumeClaim port postStart prefix preStop privileged
    procMount projected protocol readOnly readOnlyRootFilesystem requests resource resourceFieldRef runAsGroup
    runAsNonRoot runAsUser scheme seccompProfile secret secretKeyRef secretName secretRef seLinuxOptions server
    serviceAccountToken sizeLimit sources successThreshold tcpSocket timeoutSeconds type value volumeAttributes
    volumeClaimTemplate
"""
NAMES = {name.lower(): name for name in _NAMES.split()}
"""The fields of a container, and of the usual kinds of volume."""
USERS_KEYS = ("labels", "annotations", "matchLabels", "limits", "requests", "volumeAttributes", "options")


def mended(value: Any, path: Path, faults: list[Fault]) -> Any:
    if isinstance(value, list):
        return [mended(each, (*path, index), faults) for index, each in enumerate(value)]
    if not isinstance(value, dict):
        return value
    found = {}
    for key, each in value.items():
        name = NAMES.get(str(key).lower(), key)
        if name in value:
            name = key
        else:
            faults.append(Fault((*path, key), f'read as "{name}"', warning=True))
        found[name] = each if name in USERS_KEYS else mended(each, (*path, key), faults)
    return found
