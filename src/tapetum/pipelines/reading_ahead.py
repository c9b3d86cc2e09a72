"""Meet every fault of the downloads before any training.

DVC takes independent stages in any order, so it could train one model for days and then find that
the next one's dataset needs a login. So on their first use, `resolve` fetches and reads all the
public datasets and pretrained weights that the run will need. The datasets' stages then only link.
"""

from collections.abc import Sequence
from typing import Any

import psutil

from tapetum.data.public.catalogue import public_datasets
from tapetum.pipelines.computing import fill, run_pipeline
from tapetum.pipelines.dvc_commands import recorded
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.stage import Stage
from tapetum.pipelines.weights import backbones_of, load_backbones, load_weights
from tapetum.pipelines.wiring import pipeline_of
from tapetum.workflow.downloads import refuse_manual_steps

DEPTH = 4 if psutil.WINDOWS else 2  # of DVC among a stage's parents, past a shell and launchers


def read_ahead(plan: Plan) -> None:
    needed = plan.leading_to(_targets(plan))
    unread = {
        name
        for stage in plan.stages.values()
        if stage.node == "prepare" and stage.settings["public"] and not _has_run(plan, stage)
        for name in (stage.name, *plan.parents[stage.name])
    }
    fetches, prepares = (
        [stage for stage in needed if stage.name in unread and stage.node == node]
        for node in ("fetch", "prepare")
    )
    refuse_manual_steps(public_datasets()[stage.settings["public"]].source for stage in fetches)
    load_backbones(_untried_weights(plan, needed))
    load_weights([s for s in needed if s.node == "label" and not _has_run(plan, s)])
    for stage in fetches:
        run_pipeline(pipeline_of(stage))
    for stage in prepares:
        fill(plan, stage)


def _has_run(plan: Plan, stage: Stage) -> bool:
    return plan.path(stage.outputs[0]).exists()


def _untried_weights(plan: Plan, needed: Sequence[Stage]) -> list[dict[str, Any]]:
    """Those of the models that are not here, or that were trained on another backbone."""
    wanted = {s.name: backbones_of([s.settings]) for s in needed if s.node == "train"}
    if not any(each["pretrained"] for backbones in wanted.values() for each in backbones.values()):
        return []
    lock = recorded(plan.profile)
    untried: dict[str, Any] = {}
    for name, backbones in wanted.items():
        files = (
            lock.get(name, {}).get("params", {}).values()
            if _has_run(plan, plan.stages[name])
            else ()
        )
        tried = backbones_of(file[name]["settings"] for file in files)
        untried |= {key: each for key, each in backbones.items() if key not in tried}
    return [each for each in untried.values() if each["pretrained"]]


def _targets(plan: Plan) -> list[str]:
    """The stages that DVC was asked for. It tells a stage nothing of them, but its command does."""
    commands = (parent.cmdline() for parent in psutil.Process().parents()[:DEPTH])
    words = next((each for each in commands if {"repro", "run"} & set(each)), ["resolve"])
    names = [word.rpartition(":")[2] for word in words]
    targets = [stage for name in names for stage in plan.matching(name)]
    return targets if targets or "resolve" in names else list(plan.stages)
