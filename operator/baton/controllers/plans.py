"""The plan for each kind."""

from baton.controllers.reconcile import Planner
from baton.pipelines import plan as pipeline_runs
from baton.pipelines import ready
from baton.tasks import plan as task_runs

PLANS: dict[str, Planner] = {
    "PipelineRun": pipeline_runs.plan,
    "TaskRun": task_runs.plan,
    "Pipeline": ready.plan,
    "Task": ready.plan,
}
