"""Run one stage for DVC."""

import os

from tapetum.core.errors import UserError
from tapetum.pipelines.computing import build, output_paths, run_pipeline
from tapetum.pipelines.dvc_commands import LINK_ONLY, holding, recorded
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.stage import ALWAYS_RUN
from tapetum.pipelines.wiring import pipeline_of
from tapetum.workflow.scratch import handed_over, prune


def run_stage(profile: str, name: str) -> None:
    with holding(profile):
        if handed_over(profile):
            prune(profile, recorded(profile))
        if name == "resolve":
            from tapetum.pipelines.reading_ahead import read_ahead
            from tapetum.pipelines.resolve import resolve_pipeline

            run_pipeline(resolve_pipeline(profile))
            read_ahead(Plan.read(profile))
            return
        plan = Plan.read(profile)
        if not (stage := plan.stages.get(name)):
            raise UserError(f"The profile {profile} has no resolved stage {name}. Run `dvc repro`.")
        if stage.node in ALWAYS_RUN:
            run_pipeline(pipeline_of(stage))
        elif LINK_ONLY in os.environ and not plan.scratch(stage).is_complete:
            raise UserError(f"{name} is not complete, and this command computes nothing.")
        else:
            build(plan, stage).hand_over(profile, output_paths(stage))
