"""`baton lint`, its hook and the editors' schema."""

import json
import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support import ROOT
from tests.support.runs import guard, manifest, pipeline_run, task, task_spec

PIPELINE = """\
apiVersion: tekton.dev/v1
kind: Pipeline
metadata: {name: p}
spec:
  params: [{name: branch}]
  tasks:
    - name: build
      taskRef: {name: compile}
      wen: []
    - name: ship
      runAfter: [biuld]
      taskSpec:
        steps:
          - image: busybox
            script: |
              echo shipping
              echo $(params.brnch)
"""
USING = manifest("Pipeline", "p", {"tasks": [{"name": "a", "taskRef": {"name": "compile"}}]})


def test_every_fault_has_its_place_and_the_nearest_name(baton, write):
    Path("p.yaml").write_text(PIPELINE)
    write(manifest("Task", "compiler", task_spec()))
    done = baton("lint", ".")
    assert done.exit_code == 1
    assert [(line.split(": ")[0], line.split("; ")[-1]) for line in done.stdout.splitlines()] == [
        ("p.yaml:8:7", 'did you mean "compiler"?'),
        ("p.yaml:9:7", 'did you mean "when"?'),
        ("p.yaml:11:18", 'did you mean "build"?'),
        ("p.yaml:17:20", 'did you mean "branch"?'),
    ]
    found = json.loads(baton("lint", "-", "-o", "json", "--allow-missing", input=PIPELINE).stdout)
    assert (found["faults"], found["findings"][0]["field"]) == (3, "spec.tasks[0].wen")


def test_a_reference_is_found_among_the_files(baton, write):
    write(USING)
    assert (baton("lint", "f.yaml").exit_code, baton("lint", "--allow-missing", "f.yaml").exit_code) == (1, 0)
    assert baton("lint", "f.yaml", write(manifest("Task", "compile", task_spec()), name="t.yaml")).exit_code == 0


@pytest.mark.parametrize("status", ["failed", "Skipped"])
def test_a_guard_that_can_never_hold_is_a_warning(baton, write, status):
    done = baton("lint", write(pipeline_run("r", [task("a")], [task("z", when=[guard("$(tasks.a.status)", status)])])))
    assert done.exit_code == 0
    assert f'warning: values[0]: $(tasks.a.status) is never "{status}"' in done.stdout


def test_a_malformed_annotation_is_a_fault(baton, write):
    done = baton("lint", write(pipeline_run("r", [task("a")], metadata={"annotations": {"baton.dev/grace": "5m"}})))
    assert (done.exit_code, "unknown annotation" in done.stdout) == (1, True)


def test_the_hook_checks_the_whole_tree(baton, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    words = [*shlex.split(hook["entry"])[1:], *hook["args"]]
    Path("chart.yaml").write_text("name: {{ not Tekton's }}")
    write(USING)
    assert baton(*words).exit_code == 1
    write(manifest("Task", "compile", task_spec()), name="t.yaml")
    assert baton(*words).exit_code == 0


def test_the_schema_takes_the_examples_and_refuses_a_misspelt_field(baton):
    schema = json.loads(baton("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for file in (ROOT / "examples").glob("*.yaml"):
        for each in yaml.safe_load_all(file.read_text()):
            validator.validate(each)
    with pytest.raises(jsonschema.ValidationError, match="wen"):
        validator.validate(pipeline_run("r", [task("a", wen=[])]))
