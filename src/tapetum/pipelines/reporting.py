"""Tables and MLflow runs from whatever is finished. A DVC stage needs all of its inputs."""

from collections.abc import Collection
from dataclasses import replace

from tapetum.pipelines.computing import run_pipeline
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.wiring import pipeline_of


def report_without(plan: Plan, unfinished: Collection[str]) -> None:
    """Results of the `unfinished` stages count as missing, even if old ones lie in their place."""
    for stage in plan.leading_to(["publish"]):
        if stage.node in {"table", "report"} and stage.name in unfinished:
            _run_without(plan, stage.name, unfinished)
    publish_without(plan, {name for name in unfinished if name != "report"})


def publish_without(plan: Plan, unfinished: Collection[str]) -> None:
    _run_without(plan, "publish", unfinished)


def _run_without(plan: Plan, name: str, unfinished: Collection[str]) -> None:
    stage = plan.stages[name]
    missing = {
        output
        for each in map(plan.stages.__getitem__, unfinished)
        for output in each.outputs
        if each.node != "table"
    }
    inputs = {key: value for key, value in stage.inputs.items() if value not in missing}
    run_pipeline(pipeline_of(replace(stage, inputs=inputs), plan.root), plan.root, plan.root)
