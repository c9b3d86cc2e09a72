"""A stage as a Kedro pipeline. Its node takes its settings from the resolved file, as DVC does."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from kedro.pipeline import Node, Pipeline

from tapetum.core.errors import UserError
from tapetum.core.files import read_json
from tapetum.pipelines.plan import WORKSPACE, Plan
from tapetum.pipelines.stage import Stage

WORKING = {"prepare", "darken", "label", "train"}  # nodes that are given a folder to work in


def pipeline_of(stage: Stage, root: Path = WORKSPACE, *, writes: bool = True) -> Pipeline:
    """Of several ranks, only the first `writes`."""

    def run(resolved: Mapping[str, Any], **loaded: Any) -> Any:
        plan = Plan(resolved, root)
        return _call(plan, plan.stages[stage.name], _nested(loaded))

    def work(resolved: Mapping[str, Any], **loaded: Any) -> Iterator[Any]:
        """Kedro saves what a node yields before the node goes on, so the folder lasts till then."""
        plan = Plan(resolved, root)
        current = plan.stages[stage.name]
        scratch = plan.scratch(current)
        with scratch.working() if writes else nullcontext():
            yield _call(plan, current, _nested(loaded) | _workplace(plan, current, scratch.work))
        if writes and not scratch.outputs.exists():  # `kedro run` saves straight into place
            scratch.delete()

    inputs = {"resolved": f"{stage.profile}.resolved"} | stage.inputs
    outputs = stage.outputs[0] if len(stage.outputs) == 1 else stage.outputs or None
    function = work if stage.node in WORKING else run
    return Pipeline([Node(function, inputs, outputs, name=stage.name, namespace=stage.profile)])


def _call(plan: Plan, stage: Stage, arguments: Mapping[str, Any]) -> Any:
    if stage.code() != plan.sections[stage.name]["code"]:
        raise UserError(
            f"The code of {stage.name} changed after this run began. Run `dvc repro` again."
        )
    more = {"plan": plan} if stage.node == "publish" else {}
    return resolve_name(f"{stage.module}:{stage.node}")(**stage.settings, **arguments, **more)


def _nested(inputs: Mapping[str, Any]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for key, value in inputs.items():
        *groups, last = key.split(".")
        group = arguments
        for part in groups:
            group = group.setdefault(part, {})
        group[last] = value
    return arguments


def _workplace(plan: Plan, stage: Stage, folder: Path) -> dict[str, Any]:
    if stage.node != "train":
        earlier = plan.earlier(stage)
        return {"work": folder} | ({"earlier": read_json(earlier)} if earlier else {})
    from tapetum.workflow.job import Job

    upstream = plan.leading_to(plan.parents[stage.name])
    parameters = stage.settings | {
        "code": plan.sections[stage.name]["code"],
        "inputs": plan.input_digests(stage),
        "upstream": {each.name: each.settings for each in upstream},
    }
    description = {"model": stage.subject, "kind": stage.settings["kind"], "parameters": parameters}
    return {"job": Job(stage.profile, folder, description)}
