"""Meet every fault of the public datasets before any training.

DVC takes independent stages in any order, so it could train one model for days and then find that
the next one's dataset needs a login. So on their first use, `resolve` fetches and reads all the
datasets that the run will need. Their own stages then only link.
"""

import psutil

from tapetum.data.public.catalogue import public_datasets
from tapetum.pipelines.computing import fill, run_pipeline
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.wiring import pipeline_of
from tapetum.workflow.downloads import refuse_manual_steps


def read_ahead(plan: Plan) -> None:
    absent = {
        stage.subject: stage.settings["public"]
        for stage in plan.stages.values()
        if stage.settings.get("public") and stage.node == "prepare"
        if not plan.path(stage.outputs[0]).exists()
    }
    if not absent:
        return
    needed = [s for s in plan.leading_to(_targets(plan)) if s.subject in absent]
    fetches = [stage for stage in needed if stage.node == "fetch"]
    refuse_manual_steps(public_datasets()[absent[stage.subject]].source for stage in fetches)
    for stage in fetches:
        run_pipeline(pipeline_of(stage))
    for stage in needed:
        if stage.node == "prepare":
            fill(plan, stage)


def _targets(plan: Plan) -> list[str]:
    """The stages that DVC was asked for. It tells a stage nothing of them, but its command does."""
    commands = (parent.cmdline() for parent in psutil.Process().parents()[:2])  # one is a shell
    words = next((each for each in commands if {"repro", "run"} & set(each)), ["resolve"])
    names = [word.rpartition(":")[2] for word in words]
    targets = [stage for name in names for stage in plan.matching(name)]
    return targets if targets or "resolve" in names else list(plan.stages)
