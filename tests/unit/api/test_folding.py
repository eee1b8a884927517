"""Dense runs and definitions are kept as text, and nothing of them is lost by that."""

import gc

import orjson
import pytest

from baton.api import folding
from baton.api.definition import Definition, library_as_json, library_from_json
from baton.api.pipeline import PipelineSpec
from baton.api.runs import Run
from baton.cache.store import Cache
from baton.definitions.packing import pack
from baton.outside import sink
from baton.pipelines.resolution import snapshot
from tests.support.runs import named, step, task, task_spec
from tests.support.stored import stored

DENSE = task_spec(step(env=named({f"E{n}": "é" for n in range(2000)})))
LONG = task_spec(description="x" * 500_000)


def task_run(spec, shown):
    run = stored("TaskRun", "run", state="Unknown")
    return run | {
        "spec": {"taskSpec": spec, "status": "TaskRunCancelled"},
        "status": run["status"] | {"taskSpec": shown},
    }


def cached(raw):
    cache = Cache()
    cache.put(raw)
    return cache.entry("uid-run").run


@pytest.mark.parametrize("spec", [DENSE, LONG], ids=["dense spec", "long spec"])
@pytest.mark.parametrize("shown", [DENSE, LONG], ids=["dense status", "long status"])
def test_only_what_is_dense_is_folded_and_all_of_it_comes_back(spec, shown):
    whole = task_run(spec, shown)
    run = cached(whole)
    assert ["taskSpec" in run.raw[part] for part in ("spec", "status")] == [spec is LONG, shown is LONG]
    assert (run.spec, run.requested_status) == (whole["spec"], "TaskRunCancelled")
    assert run.unfolded().raw == whole
    assert folding.folded(run.raw) == run.raw
    assert orjson.loads(orjson.dumps(folding.status_to_send(run.raw, run.status))) == whole["status"]
    told, expected = (orjson.loads(sink.message(each, "running", "1", 0).body) for each in (run, Run(whole)))
    assert told == expected


def test_a_change_to_a_folded_spec_shows_without_decoding_it():
    first, same, other = (cached(task_run(each, {})) for each in (DENSE, dict(DENSE), DENSE | {"description": "a"}))
    assert first.spec_as_kept == same.spec_as_kept != other.spec_as_kept


def test_a_stored_object_cannot_pose_as_folded():
    posing = task_run(LONG, LONG) | {"folded": {"spec": {"params": "["}, "status": {"results": "["}}}
    run = cached(posing)
    assert (run.spec, folding.status_to_send(run.raw, {})) == (posing["spec"], {})


@pytest.mark.parametrize(("spec", "is_text"), [(DENSE, True), (LONG, False)], ids=["dense", "long"])
def test_a_librarys_definition_is_the_same_in_either_form(spec, is_text):
    entry = {"name": "t", "source": {"uri": "u"}, "spec": spec}
    library = library_from_json({"key": entry})
    kept = library["key"]
    assert (bool(kept.spec_text), kept.spec, kept.provenance) == (is_text, spec, Definition(entry).provenance)
    assert library_as_json(library) == {"key": entry}


def test_a_parsed_task_leaves_the_garbage_collector_few_objects_to_walk():
    def objects_of(count):
        tasks = [task(f"t{n}", runAfter=[f"t{n - 1}"] if n else []) for n in range(count)]
        fields = {"options": {}, "pipeline": "", "tasks": {}, "library": {}, "timeout": "1h"}
        packed = pack(fields | {"spec": {"pipelineSpec": {"tasks": tasks}}})
        gc.collect()
        before = len(gc.get_objects())
        assert len(snapshot.load(packed).shown["tasks"]) == count
        gc.collect()
        return len(gc.get_objects()) - before

    objects_of(1)
    assert objects_of(500) < 25 * 500


def test_the_empty_default_that_models_share_cannot_be_added_to():
    spec = PipelineSpec.model_validate({})
    with pytest.raises(TypeError, match="shared by all models"):
        spec.tasks += [None]
    assert spec.finally_ == []
