"""The chart as the tests use it."""

import json
import shutil

import pytest
import yaml

from tests.support import ROOT
from tests.support.cluster import run

CHART = ROOT / "charts/baton"
NO_CRDS = {"crds": {"install": False}}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}: use `make test`")


def helm(*arguments, values=None, check=True):
    return run("helm", *arguments, "--values", "-", input=json.dumps(values or {}), check=check)


def render(values=None, *options, chart=CHART):
    text = helm("template", "baton", chart, "--namespace", "baton", *options, values=values).stdout
    return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def only(manifests, kind):
    (found,) = (each for each in manifests if each["kind"] == kind)
    return found


def grants(rules):
    """Rules as a set of (resource, verb)."""
    return {(resource, verb) for rule in rules for resource in rule["resources"] for verb in rule["verbs"]}


def operator_roles(values):
    """The rules that are bound to the operator, by namespace. None is the whole cluster."""
    manifests = render(NO_CRDS | values)
    rules = {
        (each["metadata"].get("namespace"), each["metadata"]["name"]): each.get("rules")
        for each in manifests
        if "rules" in each
    }
    granted = {}
    for binding in manifests:
        if any(subject["kind"] == "ServiceAccount" for subject in binding.get("subjects", [])):
            namespace = binding["metadata"].get("namespace")
            granted.setdefault(namespace, set()).update(grants(rules[namespace, binding["roleRef"]["name"]]))
    return granted
